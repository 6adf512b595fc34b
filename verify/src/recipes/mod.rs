//! For each routine, how to draw a case and what it must compute.

mod convolution;
mod elementwise;
mod products;
mod reductions;
mod rotations;
mod triangular;
mod updates;

use crate::draft::Draft;
use crate::storage::{Form, Matrix, Storage, Structure, adjoint};
use Structure::{Hermitian, Symmetric};

/// Panics for a routine that is in the table but not here, which fails that routine's test.
pub(crate) fn follow(draft: &mut Draft) {
    match draft.function.routine.name {
        "Rotg" => rotations::rotg(draft),
        "Rotmg" => rotations::rotmg(draft),
        "Rot" => rotations::rot(draft),
        "Rotm" => rotations::rotm(draft),
        "Swap" => elementwise::swap(draft),
        "Scal" => elementwise::scal(draft),
        "Copy" => elementwise::copy(draft),
        "Axpy" => elementwise::axpy(draft),
        "AxpyBatched" => elementwise::axpy_batched(draft),
        "Had" => elementwise::had(draft),
        "Omatcopy" => elementwise::omatcopy(draft),
        "Dot" | "Dotu" => reductions::dot(draft, Symmetric),
        "Dotc" => reductions::dot(draft, Hermitian),
        "Nrm2" => reductions::nrm2(draft),
        "Asum" => reductions::asum(draft),
        "Sum" => reductions::sum(draft),
        "Amax" | "Amin" => reductions::extreme(draft, true),
        "Max" | "Min" => reductions::extreme(draft, draft.precision().is_complex()),
        "Gemv" | "Gbmv" => products::gemv(draft),
        "Symv" | "Sbmv" | "Spmv" => products::symv(draft, Symmetric),
        "Hemv" | "Hbmv" | "Hpmv" => products::symv(draft, Hermitian),
        "Gemm" | "GemmBatched" | "GemmStridedBatched" => products::gemm(draft),
        "Symm" => products::symm(draft, Symmetric),
        "Hemm" => products::symm(draft, Hermitian),
        "Ger" | "Geru" => updates::ger(draft, Symmetric),
        "Gerc" => updates::ger(draft, Hermitian),
        "Syr" | "Spr" | "Syr2" | "Spr2" => updates::syr(draft, Symmetric),
        "Her" | "Hpr" | "Her2" | "Hpr2" => updates::syr(draft, Hermitian),
        "Syrk" | "Syr2k" => updates::syrk(draft, Symmetric),
        "Herk" | "Her2k" => updates::syrk(draft, Hermitian),
        "Trmv" | "Tbmv" | "Tpmv" | "Trmm" => triangular::multiply(draft),
        "Trsv" | "Tbsv" | "Tpsv" | "Trsm" => triangular::solve(draft),
        "Im2col" => convolution::im2col(draft),
        "Col2im" => convolution::col2im(draft),
        "Convgemm" => convolution::convgemm(draft),
        name => panic!("{name} has no recipe"),
    }
}

/// The name and form of a level 2 routine's triangle: packed, a band, or full.
fn stored_triangle(draft: &mut Draft, full: Form) -> (&'static str, Form) {
    if draft.has("ap") {
        ("ap", Form { storage: Storage::Packed, ..full })
    } else if draft.has("k") {
        let k = draft.bandwidth("k", full.rows);
        let (below, above) = if draft.is("triangle", "Upper") { (0, k) } else { (k, 0) };
        ("a", Form { below, above, storage: Storage::Band, ..full })
    } else {
        ("a", full)
    }
}

/// Sets `m` and `n` for a routine with a side. Returns the order of A, and the form of B.
fn sided_sizes(draft: &mut Draft) -> (usize, Form) {
    let (square, free) = if draft.is("side", "Left") { ("m", "n") } else { ("n", "m") };
    let order = draft.order(square);
    draft.sizes([free]);
    (order, Form::general(draft.arguments.size("m"), draft.arguments.size("n")))
}

/// The transpose, conjugated for the Hermitian form of a routine.
fn mirror(matrix: &Matrix, structure: Structure) -> Matrix {
    if structure == Hermitian { adjoint(matrix) } else { matrix.t().to_owned() }
}
