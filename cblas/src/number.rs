//! The four element types.

use clblast::{RealElement, WideElement};
use num_complex::ComplexFloat;

/// `f32`, `f64`, `Complex32` or `Complex64`.
pub trait Number: WideElement + ComplexFloat {}
impl<T: WideElement + ComplexFloat> Number for T {}

/// `f32` or `f64`.
pub trait Real: Number + RealElement + PartialOrd {}
impl<T: Number + RealElement + PartialOrd> Real for T {}
