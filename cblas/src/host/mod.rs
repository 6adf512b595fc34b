//! The caller's memory. Only the elements that BLAS references are ever read or written: the
//! others may belong to another thread, or not exist.

mod footprint;
mod memory;
mod operands;

pub use footprint::{Footprint, LINE_ALIGNMENT};
pub use memory::{Integers, Pointer, Region, zeros};
pub use operands::{Matrix, Vector, swapped_if};
