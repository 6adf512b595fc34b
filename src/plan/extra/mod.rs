//! The matrix routines beyond BLAS.

mod convolution;
mod copy;

pub use convolution::{Convolution, convolve, fold, unfold};
pub use copy::{clear, copy};
