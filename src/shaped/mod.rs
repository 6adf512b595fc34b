//! Matrices that own their buffer and know their shape, above the routines with BLAS's names.

mod arithmetic;
mod matrix;
#[cfg(feature = "ndarray")]
mod ndarray;
mod queue;
mod view;

pub use matrix::DeviceMatrix;
pub use queue::Queue;
pub use view::{View, ViewMut};
