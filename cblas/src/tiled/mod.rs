//! Level 3 on the device. The operands are cut into tiles, whose transfers overlap the kernels, and
//! which need not all fit on the device at once.

mod kernel;
mod pipeline;
mod problem;
mod schedule;
mod whole;
mod workspace;

pub use pipeline::{OnFailure, compute};
pub use problem::{Kind, Problem, Symmetry};
pub use whole::Whole;
