//! Whether a few columns of the factors' product are those of A.

use super::data::Data;
use super::problem::Problem;
use super::reference::elements;
use crate::workload::{Transpose, Workload};
use anyhow::{Result, ensure};
use oxblast_verify::Complex64;
use rayon::prelude::*;

/// The columns are compared as sorted lists, so that no pivots are needed.
pub fn check(problem: &Problem, factors: &Data) -> Result<()> {
    let workload @ Workload { n, batch, .. } = &problem.workload;
    let (rows, is_lu) = (workload.operand("a").rows, workload.routine == "Getrf");
    let tolerance = 16.0 * workload.function.precision.epsilon().sqrt();
    for (member, column) in [(0, n / 2), (batch - 1, n - 1)] {
        let [before, after] =
            [problem.data("a"), factors].map(|x| elements(workload, "a", x, member, Transpose::No));
        // Cholesky's two factors are the two triangles of a Hermitian matrix.
        let lower = |i, j| if is_lu && i == j { Complex64::ONE } else { after(i, j) };
        let product = |i: usize| (0..=i.min(column)).map(|k| lower(i, k) * after(k, column)).sum();
        let sorted = |element: &(dyn Fn(usize) -> Complex64 + Sync)| {
            let mut parts: Vec<_> =
                (0..rows).into_par_iter().map(|i| element(i).re + element(i).im).collect();
            parts.sort_by(f64::total_cmp);
            parts
        };
        for (got, expected) in sorted(&product).into_iter().zip(sorted(&|i| before(i, column))) {
            ensure!(
                (got - expected).abs() <= tolerance,
                "wrong result: the factors give {got:.6}, not {expected:.6}, in column {column}"
            );
        }
    }
    Ok(())
}
