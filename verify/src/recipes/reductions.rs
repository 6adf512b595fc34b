//! Routines that turn vectors into one number.

use super::mirror;
use crate::storage::{Form, Matrix, Operand, Structure};
use crate::{Precision, draft::Draft, expectation::Rule, sum::Sum};
use num_complex::Complex64;

pub fn dot(draft: &mut Draft, structure: Structure) {
    let vector = Form::vector(draft.length());
    let output = draft.place("dot", Form::vector(1));
    let [x, y] = ["x", "y"].map(|name| draft.input(name, vector, Complex64::ONE));
    draft.expect(&output, Sum::product(&mirror(&x, structure), &y));
}

pub fn sum(draft: &mut Draft) {
    let (output, _, x) = one_vector(draft, "sum");
    draft.expect(&output, total(&x));
}

pub fn asum(draft: &mut Draft) {
    let (output, _, x) = one_vector(draft, "asum");
    draft.expect_real_part(&output, total(&x.mapv(|value| value.l1_norm().into())));
}

pub fn nrm2(draft: &mut Draft) {
    let (output, input, x) = one_vector(draft, "nrm2");
    // The squares of the scaled elements overflow or underflow; their norm does not.
    let extreme = match draft.precision().real() {
        Precision::Half => 8,
        Precision::Single => 90,
        _ => 900,
    };
    let scale = 2f64.powi(draft.pick(&[0, 0, extreme, -extreme]));
    // At times only the later elements are scaled, so that partial sums of both kinds meet.
    let first_scaled =
        if scale > 1.0 && draft.rarely(2) { draft.random.usize(..x.len()) } else { 0 };
    input.store(&mut draft.buffers, |row, _| {
        x[(row, 0)] * if row < first_scaled { 1.0 } else { scale }
    });

    let x = draft.load(&input);
    let norm = x.iter().fold(0.0, |norm: f64, value| norm.hypot(value.norm()));
    // Scaling need not be exact, and the worst case of a long sum would hide a lost term.
    let terms = x.len() * draft.precision().parts();
    let roundings = 8 + terms.min(4 * terms.isqrt());
    let tolerance = roundings as f64 * draft.precision().epsilon() * norm;
    draft.require(&output, Rule::RealPartNear { value: norm, tolerance });
}

/// AMAX, AMIN, MAX and MIN, with ties, NaN and infinities.
pub fn extreme(draft: &mut Draft, by_magnitude: bool) {
    let (name, direction) = if draft.has("imax") { ("imax", 1.0) } else { ("imin", -1.0) };
    let (output, input, mut x) = one_vector(draft, name);
    let n = x.len();
    let rank =
        |value: &Complex64| direction * if by_magnitude { value.l1_norm() } else { value.re };

    // Parts in sixteenths, so that |re| + |im| is exact in every precision.
    let part = |draft: &mut Draft| (draft.away_from_zero(1.0, 2.0) * 16.0).round() / 16.0;
    x.mapv_inplace(|_| Complex64::new(part(draft), part(draft)));
    let (winner, decoy) = match (by_magnitude, direction > 0.0) {
        // A complex decoy would win by modulus; a signed one by magnitude.
        (true, true) => (Complex64::new(-5.0, 5.0), Complex64::new(1.0, 8.0)),
        (true, false) => (Complex64::new(-0.5, 0.0), Complex64::new(0.3125, 0.3125)),
        (false, _) => ((3.0 * direction).into(), (-9.0 * direction).into()),
    };
    let mut plant = |draft: &mut Draft, value: Complex64| x[(draft.random.usize(..n), 0)] = value;
    plant(draft, decoy);
    for _ in 0..draft.random.usize(..=3) {
        let sign = if by_magnitude { draft.pick(&[1.0, -1.0]) } else { 1.0 };
        plant(draft, winner * sign);
    }
    if draft.rarely(8) {
        let infinity = draft.pick(&[f64::INFINITY, f64::NEG_INFINITY]);
        plant(draft, infinity.into());
    }
    if !by_magnitude && draft.rarely(3) {
        // Nothing beats a search that starts from zero.
        x -= Complex64::from(16.0 * direction);
    }
    if draft.rarely(12) {
        x.fill(Complex64::ZERO);
    }
    if n > 2 && draft.rarely(3) {
        draft.is_standard = false;
        for row in [0, draft.random.usize(..n)] {
            x[(row, 0)].re = f64::NAN;
        }
    }
    input.store(&mut draft.buffers, |row, _| x[(row, 0)]);

    let ranks = draft.load(&input).into_iter().map(|value| rank(&value)).enumerate();
    let numbers = ranks.filter(|(_, rank)| !rank.is_nan());
    let first_best = numbers.reduce(|best, next| if next.1 > best.1 { next } else { best });
    draft.require(&output, Rule::Index(first_best.expect("not all are NaN").0));
}

/// The result's place, and the vector `x` as stored and as a matrix.
fn one_vector(draft: &mut Draft, result: &'static str) -> (Operand, Operand, Matrix) {
    let vector = Form::vector(draft.length());
    let output = draft.place(result, Form::vector(1));
    let (input, x) = draft.operand("x", vector, Complex64::ONE);
    // BLAS gives 0 for a lone vector that runs backwards.
    draft.is_standard = draft.arguments.size("x_inc").cast_signed() > 0;
    (output, input, x)
}

fn total(x: &Matrix) -> Sum {
    Sum::product(&Matrix::ones((1, x.nrows())), x)
}
