//! Routines in which each result comes from one element of each operand.

use crate::{draft::Draft, expectation::Rule, storage::Form, sum::Sum};
use num_complex::Complex64;

pub fn swap(draft: &mut Draft) {
    let vector = Form::vector(draft.length());
    let (x_output, x) = draft.operand("x", vector, Complex64::ONE);
    let (y_output, y) = draft.operand("y", vector, Complex64::ONE);
    draft.expect(&x_output, Sum::of(y));
    draft.expect(&y_output, Sum::of(x));
}

pub fn scal(draft: &mut Draft) {
    let n = draft.length();
    let alpha = draft.scalar("alpha");
    let (output, mut x) = draft.operand("x", Form::vector(n), Complex64::ONE);
    // BLAS does nothing for a vector that runs backwards.
    draft.is_standard = draft.arguments.size("x_inc").cast_signed() > 0;
    if alpha != Complex64::ZERO {
        return draft.expect(&output, Sum::of(x).scaled(alpha));
    }
    draft.is_standard = false;
    x[(draft.random.usize(..n), 0)] = Complex64::new(f64::NAN, f64::NAN);
    output.store(&mut draft.buffers, |row, _| x[(row, 0)]);
    draft.require(&output, Rule::Near { tolerance: x.mapv(|_| 0.0), value: x * alpha });
}

pub fn copy(draft: &mut Draft) {
    let vector = Form::vector(draft.length());
    let x = draft.input("x", vector, Complex64::ONE);
    let output = draft.place("y", vector);
    draft.expect(&output, Sum::of(x));
}

pub fn axpy(draft: &mut Draft) {
    let vector = Form::vector(draft.length());
    let alpha = draft.scalar("alpha");
    let x = draft.input("x", vector, alpha);
    draft.update("y", vector, Sum::of(x).scaled(alpha));
}

pub fn axpy_batched(draft: &mut Draft) {
    let count = draft.batch_count();
    let vector = Form::vector(draft.length());
    let alphas = draft.scalars("alpha", count);
    let [xs, ys] = ["x", "y"].map(|name| draft.place_batch(name, vector, count));
    // Members may share an input, so all are filled before any is loaded.
    for member in 0..count {
        draft.fill(&xs[member], alphas[member]);
        draft.fill(&ys[member], Complex64::ONE);
    }
    for member in (0..count).filter(|&member| alphas[member] != Complex64::ZERO) {
        let (x, y) = (draft.load(&xs[member]), draft.load(&ys[member]));
        draft.expect(&ys[member], Sum::of(x).scaled(alphas[member]) + Sum::of(y));
    }
}

pub fn had(draft: &mut Draft) {
    let vector = Form::vector(draft.length());
    let alpha = draft.scalar("alpha");
    let [x, y] = ["x", "y"].map(|name| Sum::of(draft.input(name, vector, alpha)));
    let product =
        Sum { value: x.value * y.value, magnitude: x.magnitude * y.magnitude, roundings: 1 };
    draft.update("z", vector, product.scaled(alpha));
}

pub fn omatcopy(draft: &mut Draft) {
    let [m, n] = draft.sizes(["m", "n"]);
    let alpha = draft.scalar("alpha");
    let a = draft.input("a", Form::general(m, n), alpha);
    let a = draft.op("a_transpose", a);
    let output = draft.place("b", Form::general(a.nrows(), a.ncols()));
    draft.expect(&output, Sum::of(a).scaled(alpha));
}
