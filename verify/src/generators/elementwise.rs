//! Routines in which each result comes from one element of each operand.

use crate::{Value, builder::CaseBuilder, expectation::Rule, storage::Form, sum::Sum};
use num_complex::Complex64;

/// Of a division, and of the product with it.
const QUOTIENT_ROUNDINGS: usize = 6;

pub fn swap(builder: &mut CaseBuilder) {
    let vector = Form::vector(builder.length());
    let (x_output, x) = builder.operand("x", vector, Complex64::ONE);
    let (y_output, y) = builder.operand("y", vector, Complex64::ONE);
    builder.expect(&x_output, Sum::of(y));
    builder.expect(&y_output, Sum::of(x));
}

pub fn scal(builder: &mut CaseBuilder) {
    let n = builder.length();
    let alpha = builder.scalar("alpha");
    let (output, mut x) = builder.operand("x", Form::vector(n), Complex64::ONE);
    // BLAS does nothing for a vector that runs backwards.
    builder.is_standard = builder.arguments.size("x_inc").cast_signed() > 0;
    if alpha != Complex64::ZERO {
        return builder.expect(&output, Sum::of(x).scaled(alpha));
    }
    builder.is_standard = false;
    x[(builder.random.usize(..n), 0)] = Complex64::new(f64::NAN, f64::NAN);
    output.store(&mut builder.buffers, |row, _| x[(row, 0)]);
    builder.require(&output, Rule::Near { tolerance: x.mapv(|_| 0.0), value: x * alpha });
}

pub fn copy(builder: &mut CaseBuilder) {
    let vector = Form::vector(builder.length());
    let x = builder.input("x", vector, Complex64::ONE);
    let output = builder.place("y", vector);
    builder.expect(&output, Sum::of(x));
}

pub fn axpy(builder: &mut CaseBuilder) {
    let vector = Form::vector(builder.length());
    let alpha = builder.scalar("alpha");
    let x = builder.input("x", vector, alpha);
    builder.update("y", vector, Sum::of(x).scaled(alpha));
}

pub fn axpy_batched(builder: &mut CaseBuilder) {
    let count = builder.batch_count();
    let vector = Form::vector(builder.length());
    let alphas = builder.scalars("alpha", count);
    let [xs, ys] = ["x", "y"].map(|name| builder.place_batch(name, vector, count));
    // Members may share an input, so all are filled before any is loaded.
    for member in 0..count {
        builder.fill(&xs[member], alphas[member]);
        builder.fill(&ys[member], Complex64::ONE);
    }
    for member in (0..count).filter(|&member| alphas[member] != Complex64::ZERO) {
        let (x, y) = (builder.load(&xs[member]), builder.load(&ys[member]));
        builder.expect(&ys[member], Sum::of(x).scaled(alphas[member]) + Sum::of(y));
    }
}

pub fn axpby(builder: &mut CaseBuilder) {
    let vector = Form::vector(builder.length());
    let [alpha, beta] = [
        ["alpha", "alpha_numerator", "alpha_denominator"],
        ["beta", "beta_numerator", "beta_denominator"],
    ]
    .map(|names| factor(builder, names));
    let x = builder.input("x", vector, alpha);
    let (output, y) = builder.operand("y", vector, beta);
    let sum = Sum::of(x).scaled(alpha) + Sum::of(y).scaled(beta);
    let tolerance = Sum { roundings: sum.roundings + QUOTIENT_ROUNDINGS, ..sum.clone() }
        .tolerance(builder.precision(), false);
    builder.require(&output, Rule::Near { value: sum.value, tolerance });
}

/// A scalar of AXPBY, times the quotient of its two stored values.
fn factor(
    builder: &mut CaseBuilder,
    [name, numerator, denominator]: [&'static str; 3],
) -> Complex64 {
    let (given, is_zero) = (builder.scalar(name), builder.rarely(8));
    let [numerator, denominator] = [numerator, denominator].map(|name| {
        if !is_zero && builder.rarely(3) {
            builder.arguments.set(&format!("{name}_buffer"), Value::Null);
            builder.arguments.set(&format!("{name}_offset"), Value::Size(0));
            return Complex64::ONE;
        }
        let stored = builder.place(name, Form::vector(1));
        let value =
            Complex64::new(builder.away_from_zero(0.25, 4.0), builder.away_from_zero(0.25, 4.0));
        stored.store(&mut builder.buffers, |_, _| if is_zero { Complex64::ZERO } else { value });
        builder.load(&stored)[(0, 0)]
    });
    if is_zero { Complex64::ZERO } else { given * (numerator / denominator) }
}

pub fn had(builder: &mut CaseBuilder) {
    let vector = Form::vector(builder.length());
    let alpha = builder.scalar("alpha");
    let [x, y] = ["x", "y"].map(|name| Sum::of(builder.input(name, vector, alpha)));
    let product =
        Sum { value: x.value * y.value, magnitude: x.magnitude * y.magnitude, roundings: 1 };
    builder.update("z", vector, product.scaled(alpha));
}

pub fn omatcopy(builder: &mut CaseBuilder) {
    let [m, n] = builder.sizes(["m", "n"]);
    let alpha = builder.scalar("alpha");
    // OpenBLAS reads A even if alpha is 0.
    builder.is_standard = alpha.norm() != 0.0;
    let a = builder.input("a", Form::general(m, n), alpha);
    let a = builder.op("a_transpose", a);
    let output = builder.place("b", Form::general(a.nrows(), a.ncols()));
    builder.expect(&output, Sum::of(a).scaled(alpha));
}
