//! Updates of rank 1, 2, k and 2k.

use super::{mirror, stored_triangle};
use crate::storage::{Form, Matrix, Structure};
use crate::{Value, constant, draft::Draft, sum::Sum};
use num_complex::Complex64;

pub fn ger(draft: &mut Draft, structure: Structure) {
    let [m, n] = draft.sizes(["m", "n"]);
    let alpha = draft.scalar("alpha");
    let x = draft.input("x", Form::vector(m), alpha);
    let y = draft.input("y", Form::vector(n), alpha);
    draft.update("a", Form::general(m, n), Sum::product(&x, &mirror(&y, structure)).scaled(alpha));
}

pub fn syr(draft: &mut Draft, structure: Structure) {
    let n = draft.order("n");
    let alpha = draft.scalar("alpha");
    let x = draft.input("x", Form::vector(n), alpha);
    let y = draft.has("y").then(|| draft.input("y", Form::vector(n), alpha));
    let (name, form) = stored_triangle(draft, draft.triangle(n, structure));
    draft.update(name, form, mirrored_product(alpha, &x, y.as_ref(), structure));
}

pub fn syrk(draft: &mut Draft, structure: Structure) {
    let transpose = if draft.has("b") { "ab_transpose" } else { "a_transpose" };
    if draft.precision().is_complex() && !draft.is(transpose, "No") {
        // BLAS allows only the transpose that goes with the structure.
        let allowed = if structure == Structure::Hermitian { "Conjugate" } else { "Yes" };
        draft.arguments.set(transpose, Value::Choice(constant("Transpose", allowed)));
    }
    let n = draft.order("n");
    let [k] = draft.sizes(["k"]);
    let alpha = draft.scalar("alpha");
    let factor = |draft: &mut Draft, name| {
        let stored = draft.input(name, draft.form_before(transpose, n, k), alpha);
        draft.op(transpose, stored)
    };
    let a = factor(draft, "a");
    let b = draft.has("b").then(|| factor(draft, "b"));
    let term = mirrored_product(alpha, &a, b.as_ref(), structure);
    draft.update("c", draft.triangle(n, structure), term);
}

/// `alpha a a'`, or with a second factor `alpha a b'` plus its mirror image.
fn mirrored_product(alpha: Complex64, a: &Matrix, b: Option<&Matrix>, structure: Structure) -> Sum {
    let term = Sum::product(a, &mirror(b.unwrap_or(a), structure)).scaled(alpha);
    if b.is_none() {
        return term;
    }
    let (value, magnitude) = (mirror(&term.value, structure), term.magnitude.t().to_owned());
    Sum { value, magnitude, roundings: term.roundings } + term
}
