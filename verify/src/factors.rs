//! Whether factors multiply to the matrix that they came from.

use ndarray::{Array2, Axis, s};
use num_complex::Complex64;

use crate::storage::{Matrix, Operand, adjoint};
use crate::sum::Sum;
use crate::{HostBuffer, Precision};

/// LAPACK's own tests pass a residual below this many times the order, the norm and the roundoff.
const LAPACK_THRESHOLD: f64 = 30.0;
/// For each element, in roundings of its own terms, which bad scaling does not loosen.
const ELEMENT_THRESHOLD: f64 = 40.0;

pub fn check_cholesky(a: &Matrix, output: &Operand, buffers: &[HostBuffer]) -> Result<(), String> {
    let (factor, order) = (output.load(buffers), a.nrows());
    let lower = if output.form.ku == 0 { factor } else { adjoint(&factor) };
    let lower = lower.slice(s![..order, ..order]).to_owned();
    if let Some(root) = lower.diag().iter().find(|root| !(root.re > 0.0 && root.im == 0.0)) {
        return Err(format!("the factor has {root} on its diagonal"));
    }
    check_product(a, &lower, &adjoint(&lower), buffers[output.buffer].precision())
}

pub fn check_lu(
    a: &Matrix,
    output: &Operand,
    pivots: &Operand,
    buffers: &[HostBuffer],
) -> Result<(), String> {
    let (mut exchanged, precision) = (a.clone(), buffers[output.buffer].precision());
    for (step, _, position) in pivots.elements() {
        let pivot = buffers[pivots.buffer].index(position) as usize;
        if !(step + 1..=a.nrows()).contains(&pivot) {
            return Err(format!("pivot {step} is {pivot}"));
        }
        (0..a.ncols()).for_each(|column| exchanged.swap((step, column), (pivot - 1, column)));
    }
    let [lower, upper] = split(&output.load(buffers));
    // A pivot is the largest by |re| + |im|, which is within a factor of the root of 2 of its norm.
    let bound = (precision.parts() as f64).sqrt() * (1.0 + 8.0 * precision.epsilon());
    if let Some(multiplier) = lower.iter().find(|multiplier| multiplier.norm() > bound) {
        return Err(format!("L has {multiplier}, so a pivot was not the largest of its column"));
    }
    check_product(&exchanged, &lower, &upper, precision)
}

/// L, with its unit diagonal, and U.
pub fn split(factors: &Matrix) -> [Matrix; 2] {
    let ((rows, columns), steps) = (factors.dim(), factors.diag().len());
    let lower = |at @ (i, j)| if i > j { factors[at] } else { f64::from(i == j).into() };
    let upper = |at @ (i, j)| if i <= j { factors[at] } else { Complex64::ZERO };
    [Matrix::from_shape_fn((rows, steps), lower), Matrix::from_shape_fn((steps, columns), upper)]
}

fn check_product(
    a: &Matrix,
    left: &Matrix,
    right: &Matrix,
    precision: Precision,
) -> Result<(), String> {
    let (product, epsilon) = (Sum::product(left, right), precision.epsilon());
    let residual = (&product.value - a).mapv(Complex64::norm);
    for (at, &error) in residual.indexed_iter() {
        let rounding = epsilon * product.magnitude[at];
        if !(error.is_finite() && error <= ELEMENT_THRESHOLD * rounding) {
            return Err(format!(
                "the factors miss element {at:?} by {:.0} roundings",
                error / rounding
            ));
        }
    }
    let norm = |x: &Array2<f64>| x.sum_axis(Axis(0)).fold(0.0, |most, &sum| sum.max(most));
    let unit = a.ncols() as f64 * norm(&a.mapv(Complex64::norm)) * epsilon / 2.0;
    if norm(&residual) > LAPACK_THRESHOLD * unit {
        return Err(format!("LAPACK's residual ratio is {:.0}", norm(&residual) / unit));
    }
    Ok(())
}
