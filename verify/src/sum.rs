//! Reference results, with what is needed to bound their rounding error.

use crate::{Precision, storage::Matrix};
use ndarray::Array2;
use num_complex::Complex64;
use std::ops::Add;

/// A matrix whose elements are sums of products.
///
/// In any order of summation, an element is off by at most `roundings * epsilon * magnitude`.
#[derive(Clone)]
pub(crate) struct Sum {
    pub value: Matrix,
    /// The same sums over |re| + |im| of each factor.
    pub magnitude: Array2<f64>,
    /// The most operations on elements that a term can pass through.
    pub roundings: usize,
}

impl Sum {
    pub fn of(value: Matrix) -> Self {
        Self { magnitude: magnitudes(&value), value, roundings: 0 }
    }

    pub fn product(left: &Matrix, right: &Matrix) -> Self {
        let is_real = |matrix: &Matrix| matrix.iter().all(|value| value.im == 0.0);
        let real = |matrix: &Matrix| matrix.mapv(|value| value.re);
        let value = if is_real(left) && is_real(right) {
            real(left).dot(&real(right)).mapv(Complex64::from)
        } else {
            left.dot(right)
        };
        Self { value, magnitude: magnitudes(left).dot(&magnitudes(right)), roundings: left.ncols() }
    }

    /// With `left` as a further factor, which is not multiplied out with the others.
    pub fn multiplied_by(self, left: &Matrix) -> Self {
        let Self { value, roundings, .. } = Self::product(left, &self.value);
        Self {
            value,
            magnitude: magnitudes(left).dot(&self.magnitude),
            roundings: self.roundings + roundings,
        }
    }

    /// Multiplies as BLAS does: a factor of zero gives zeros, even from NaN.
    pub fn scaled(mut self, factor: Complex64) -> Self {
        if factor == Complex64::ZERO {
            self.value.fill(Complex64::ZERO);
            return Self::of(self.value);
        }
        self.value *= factor;
        self.magnitude *= factor.l1_norm();
        self.roundings += 1;
        self
    }

    /// How far each part of each element may be from `value`.
    ///
    /// Terms that are multiples of a half add up without any error while their magnitude fits the
    /// significand. This is what keeps the test of a long sum sharp.
    pub fn tolerance(&self, precision: Precision, terms_are_halves: bool) -> Array2<f64> {
        let relative = (self.roundings * precision.parts()) as f64 * precision.epsilon();
        let exact_up_to = if terms_are_halves { 1.0 / precision.epsilon() } else { 0.0 };
        self.magnitude.mapv(|size| if size <= exact_up_to { 0.0 } else { relative * size })
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            magnitude: self.magnitude + other.magnitude,
            roundings: self.roundings + other.roundings + 1,
        }
    }
}

fn magnitudes(matrix: &Matrix) -> Array2<f64> {
    matrix.mapv(|value| value.l1_norm())
}
