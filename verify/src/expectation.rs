//! What an output must hold after a call.

use crate::storage::{Matrix, Operand, Structure};
use crate::{HostBuffer, Precision, factors, sum::Sum};
use ndarray::Array2;
use num_complex::Complex64;

/// The roundings that a solve may leave in its residual, beside one for each term of a row.
const DIVISION_ROUNDINGS: usize = 8;
/// The errors of a longer row mostly cancel, and allowing for each would hide a lost term.
const MOST_TERMS_COUNTED: usize = 32;

#[derive(Clone)]
pub(crate) struct Expectation {
    pub output: Operand,
    pub rule: Rule,
}

#[derive(Clone)]
pub(crate) enum Rule {
    /// Each part is the rounding of a number within `tolerance` of `value`.
    Near {
        value: Matrix,
        tolerance: Array2<f64>,
    },
    /// The same for the real part of one element. The imaginary part is left alone.
    RealPartNear {
        value: f64,
        tolerance: f64,
    },
    Index(usize),
    /// The output `x` solves `a x = b`, or `x a = b`, with a small residual in each element.
    Solves {
        a: Matrix,
        b: Matrix,
        a_is_left: bool,
    },
    /// The same for the product of several factors, on the left.
    SolvesInTurn {
        factors: Vec<Matrix>,
        b: Matrix,
    },
    /// The output holds the Cholesky factor of `a`, which may be only its leading block.
    Cholesky(Matrix),
    /// The output holds L and U of `a`, for the pivots in that other output.
    Lu {
        a: Matrix,
        pivots: Operand,
    },
    /// Another rule checks it.
    Any,
}

impl Expectation {
    pub fn check(&self, buffers: &[HostBuffer]) -> Result<(), String> {
        let Operand { name, origin, form, .. } = self.output;
        let buffer = &buffers[self.output.buffer];
        let precision = buffer.precision();
        let is_near = |got: f64, value: f64, tolerance: f64| {
            (precision.round(value - tolerance)..=precision.round(value + tolerance)).contains(&got)
                || (got.is_nan() && value.is_nan())
        };
        match &self.rule {
            Rule::Near { value, tolerance } => self.each_element(|at, position| {
                let (got, value, tolerance) = (buffer.get(position), value[at], tolerance[at]);
                let imaginary_fits = match form.structure {
                    Structure::Hermitian if at.0 == at.1 => got.im == 0.0,
                    _ => !precision.is_complex() || is_near(got.im, value.im, tolerance),
                };
                (!is_near(got.re, value.re, tolerance) || !imaginary_fits).then(|| {
                    format!("is {}, not {} within {tolerance:.1e}", show(got), show(value))
                })
            }),
            &Rule::RealPartNear { value, tolerance } => match buffer.get(origin).re {
                got if is_near(got, value, tolerance) => Ok(()),
                got => Err(format!("{name} is {got:?}, not {value:?} within {tolerance:.1e}")),
            },
            &Rule::Index(index) => match buffer.index(origin) as usize {
                got if got == index => Ok(()),
                got => Err(format!("{name} is {got}, not {index}")),
            },
            Rule::Solves { a, b, a_is_left } => {
                let x = self.output.load(buffers);
                let product = if *a_is_left { Sum::product(a, &x) } else { Sum::product(&x, a) };
                self.has_small_residual(&x, &product, b, precision)
            }
            Rule::SolvesInTurn { factors, b } => {
                let x = self.output.load(buffers);
                let product = factors.iter().rev().fold(Sum::of(x.clone()), Sum::multiplied_by);
                self.has_small_residual(&x, &product, b, precision)
            }
            Rule::Cholesky(a) => factors::check_cholesky(a, &self.output, buffers),
            Rule::Lu { a, pivots } => factors::check_lu(a, &self.output, pivots, buffers),
            Rule::Any => Ok(()),
        }
    }

    fn has_small_residual(
        &self,
        x: &Matrix,
        product: &Sum,
        b: &Matrix,
        precision: Precision,
    ) -> Result<(), String> {
        let terms = product.roundings.min(MOST_TERMS_COUNTED);
        let allowed = (terms + DIVISION_ROUNDINGS) * precision.parts();
        self.each_element(|at, _| {
            let residual = (product.value[at] - b[at]).l1_norm();
            let rounding = precision.epsilon() * (product.magnitude[at] + b[at].l1_norm());
            let is_small = residual.is_finite() && residual <= allowed as f64 * rounding;
            (!is_small).then(|| {
                let (got, left) = (show(x[at]), residual / rounding);
                format!("is {got}, with a residual of {left:.0} roundings, not {allowed}")
            })
        })
    }

    /// Copies the bytes that the call may write, so that all the others can be compared.
    pub fn copy_output(&self, from: &[HostBuffer], to: &mut [HostBuffer]) {
        let (from, to) = (&from[self.output.buffer], &mut to[self.output.buffer]);
        let element = from.precision().bytes();
        let written = match self.rule {
            Rule::RealPartNear { .. } => from.precision().real().bytes(),
            _ => element,
        };
        let (from, to) = (from.bytes(), to.bytes_mut());
        for (.., position) in self.output.elements() {
            let bytes = position * element..position * element + written;
            to[bytes.clone()].copy_from_slice(&from[bytes]);
        }
    }

    /// Reports the first element that `fault` objects to, and how many there are.
    fn each_element(
        &self,
        fault: impl Fn((usize, usize), usize) -> Option<String>,
    ) -> Result<(), String> {
        let mut faults = self.output.elements().filter_map(|(row, column, position)| {
            fault((row, column), position).map(|fault| (row, column, fault))
        });
        let Some((row, column, first)) = faults.next() else { return Ok(()) };
        let (wrong, all) = (1 + faults.count(), self.output.elements().count());
        Err(format!("{}[{row}, {column}] {first} ({wrong} of {all} are wrong)", self.output.name))
    }
}

fn show(value: Complex64) -> String {
    if value.im == 0.0 {
        format!("{:?}", value.re)
    } else {
        format!("({:?}, {:?})", value.re, value.im)
    }
}
