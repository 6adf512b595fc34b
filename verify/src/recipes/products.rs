//! Products with a general, symmetric or Hermitian matrix.

use super::{sided_sizes, stored_triangle};
use crate::storage::{Form, Matrix, Storage, Structure};
use crate::{draft::Draft, sum::Sum};
use num_complex::Complex64;

pub fn gemv(draft: &mut Draft) {
    let [m, n] = draft.sizes(["m", "n"]);
    let mut form = Form::general(m, n);
    if draft.has("kl") {
        // Bounded by the shorter side, or a long matrix would need a long leading dimension too.
        let [below, above] = ["kl", "ku"].map(|name| draft.bandwidth(name, m.min(n)));
        form = Form { below, above, storage: Storage::Band, ..form };
    }
    let alpha = draft.scalar("alpha");
    let a = draft.input("a", form, alpha);
    times_vector(draft, alpha, &draft.op("a_transpose", a));
}

pub fn symv(draft: &mut Draft, structure: Structure) {
    let n = draft.order("n");
    let (name, form) = stored_triangle(draft, draft.triangle(n, structure));
    let alpha = draft.scalar("alpha");
    let a = draft.input(name, form, alpha);
    times_vector(draft, alpha, &a);
}

fn times_vector(draft: &mut Draft, alpha: Complex64, a: &Matrix) {
    let x = draft.input("x", Form::vector(a.ncols()), alpha);
    draft.update("y", Form::vector(a.nrows()), Sum::product(a, &x).scaled(alpha));
}

pub fn gemm(draft: &mut Draft) {
    let count = if draft.has("batch_count") { draft.batch_count() } else { 1 };
    let [m, n, k] = draft.sizes(["m", "n", "k"]);
    let [alphas, betas] = ["alpha", "beta"].map(|name| draft.scalars(name, count));
    let a = draft.place_batch("a", draft.form_before("a_transpose", m, k), count);
    let b = draft.place_batch("b", draft.form_before("b_transpose", k, n), count);
    let c = draft.place_batch("c", Form::general(m, n), count);
    // Members may share an input, so all are filled before any is loaded.
    for member in 0..count {
        draft.fill(&a[member], alphas[member]);
        draft.fill(&b[member], alphas[member]);
        draft.fill(&c[member], betas[member]);
    }
    for member in 0..count {
        let left = draft.op("a_transpose", draft.load(&a[member]));
        let right = draft.op("b_transpose", draft.load(&b[member]));
        let old = Sum::of(draft.load(&c[member])).scaled(betas[member]);
        draft.expect(&c[member], Sum::product(&left, &right).scaled(alphas[member]) + old);
    }
}

pub fn symm(draft: &mut Draft, structure: Structure) {
    let (order, rectangle) = sided_sizes(draft);
    let alpha = draft.scalar("alpha");
    let a = draft.input("a", draft.triangle(order, structure), alpha);
    let b = draft.input("b", rectangle, alpha);
    let product =
        if draft.is("side", "Left") { Sum::product(&a, &b) } else { Sum::product(&b, &a) };
    draft.update("c", rectangle, product.scaled(alpha));
}
