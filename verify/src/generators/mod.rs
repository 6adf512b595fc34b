//! For each routine, how to generate a case and what it must compute.

mod convolution;
mod elementwise;
mod factorizations;
mod products;
mod reductions;
mod rotations;
mod triangular;
mod updates;

use crate::builder::CaseBuilder;
use crate::storage::{Form, Matrix, Storage, Structure, adjoint};
use Structure::{Hermitian, Symmetric};

/// Panics for a routine that is in the table but not here, which fails that routine's test.
pub(crate) fn generate(builder: &mut CaseBuilder) {
    match builder.function.routine.name {
        "Rotg" => rotations::rotg(builder),
        "Rotmg" => rotations::rotmg(builder),
        "Rot" => rotations::rot(builder),
        "Rotm" => rotations::rotm(builder),
        "Swap" => elementwise::swap(builder),
        "Scal" => elementwise::scal(builder),
        "Copy" => elementwise::copy(builder),
        "Axpy" => elementwise::axpy(builder),
        "AxpyBatched" => elementwise::axpy_batched(builder),
        "Axpby" => elementwise::axpby(builder),
        "Had" => elementwise::had(builder),
        "Omatcopy" => elementwise::omatcopy(builder),
        "Dot" | "Dotu" => reductions::dot(builder, Symmetric),
        "Dotc" => reductions::dot(builder, Hermitian),
        "Nrm2" => reductions::nrm2(builder),
        "Asum" => reductions::asum(builder),
        "Sum" => reductions::sum(builder),
        "Amax" | "Amin" => reductions::extreme(builder, true),
        "Max" | "Min" => reductions::extreme(builder, builder.precision().is_complex()),
        "Gemv" | "Gbmv" => products::gemv(builder),
        "Symv" | "Sbmv" | "Spmv" => products::symv(builder, Symmetric),
        "Hemv" | "Hbmv" | "Hpmv" => products::symv(builder, Hermitian),
        "Gemm" | "GemmBatched" | "GemmStridedBatched" => products::gemm(builder),
        "Symm" => products::symm(builder, Symmetric),
        "Hemm" => products::symm(builder, Hermitian),
        "Ger" | "Geru" => updates::ger(builder, Symmetric),
        "Gerc" => updates::ger(builder, Hermitian),
        "Syr" | "Spr" | "Syr2" | "Spr2" => updates::syr(builder, Symmetric),
        "Her" | "Hpr" | "Her2" | "Hpr2" => updates::syr(builder, Hermitian),
        "Syrk" | "Syr2k" => updates::syrk(builder, Symmetric),
        "Herk" | "Her2k" => updates::syrk(builder, Hermitian),
        "Trmv" | "Tbmv" | "Tpmv" | "Trmm" => triangular::multiply(builder),
        "Trsv" | "Tbsv" | "Tpsv" | "Trsm" => triangular::solve(builder),
        "TrsmStridedBatched" => triangular::solve_batch(builder),
        "Potrf" => factorizations::potrf(builder),
        "Potrs" => factorizations::potrs(builder),
        "Getrf" => factorizations::getrf(builder),
        "Getrs" => factorizations::getrs(builder),
        "Im2col" => convolution::im2col(builder),
        "Col2im" => convolution::col2im(builder),
        "Convgemm" => convolution::convgemm(builder),
        name => panic!("{name} has no generator"),
    }
}

/// The name and form of a level 2 routine's triangle: packed, a band, or full.
fn stored_triangle(builder: &mut CaseBuilder, full: Form) -> (&'static str, Form) {
    if builder.has("ap") {
        ("ap", Form { storage: Storage::Packed, ..full })
    } else if builder.has("k") {
        let k = builder.bandwidth("k", full.rows);
        let (kl, ku) = if builder.is("triangle", "Upper") { (0, k) } else { (k, 0) };
        ("a", Form { kl, ku, storage: Storage::Band, ..full })
    } else {
        ("a", full)
    }
}

/// Sets `m` and `n` for a routine with a side. Returns the order of A, and the form of B.
fn sided_sizes(builder: &mut CaseBuilder) -> (usize, Form) {
    let (square, free) = if builder.is("side", "Left") { ("m", "n") } else { ("n", "m") };
    let order = builder.order(square);
    builder.sizes([free]);
    (order, Form::general(builder.arguments.size("m"), builder.arguments.size("n")))
}

/// The transpose, conjugated for the Hermitian form of a routine.
fn mirror(matrix: &Matrix, structure: Structure) -> Matrix {
    if structure == Hermitian { adjoint(matrix) } else { matrix.t().to_owned() }
}
