//! The one device of the process, and the way of operands to it and back.

mod choice;
mod queue;
mod staged;

pub use queue::Queue;
pub use staged::Staged;
