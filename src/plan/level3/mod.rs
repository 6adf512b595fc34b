//! What level 3 needs around GEMM.

mod hermitian;
mod join;
mod rank_update;
mod solve;

pub use hermitian::hemm;
pub use rank_update::{RankUpdate, rank_2k, rank_k};
pub use solve::{solve, solve_batch};

use super::gemm::{Product, Structured, gemm};
use super::panels::pieces;
use super::{Plan, Source, extra, source};
use crate::error::Result;
use crate::types::Scalar;
use crate::view::Matrix;

static FIX_UP: Source = source!("trmm_fix_up":
    "level3/as_lower.cl", "level3/fix_up.cl", "level3/trmm_fix_up.cl");

/// Fewer would fix a column sooner, and cost more on finite data, where there is nothing to fix.
const FIX_UP_ROWS_PER_THREAD: usize = 64;

/// A triangular A on the left of a dense B, which takes the result. A zero alpha reads neither.
#[derive(Clone, Copy)]
pub struct Triangular {
    pub alpha: Scalar,
    pub a: Matrix,
    pub b: Matrix,
}

/// C = alpha A B + beta C, for a symmetric A on the left.
pub fn symm(plan: &mut Plan, product: Product) -> Result<()> {
    match Structured::if_faster(plan, product, 0) {
        Some(structured) => structured.launch(plan),
        None => gemm(plan, product),
    }
}

/// B = alpha A B. Panels of B are copied to scratch, so that one GEMM computes each result.
pub fn multiply(plan: &mut Plan, Triangular { alpha, a, b }: Triangular) -> Result<()> {
    if alpha == Scalar::ZERO {
        extra::clear(plan, b);
        return Ok(());
    }
    // A column always fits: A would have to fill hundreds of terabytes otherwise.
    pieces(b.cols, plan.panel_capacity(b.element) / b.rows).try_for_each(|cols| {
        let c = b.block(0..b.rows, cols);
        plan.with_panel([c.rows, c.cols], c, |plan, before| {
            extra::copy(plan, Scalar::ONE, c, before);
            let product = Product::new(alpha, a, before, Scalar::ZERO, c);
            match Structured::if_faster(plan, product, 1) {
                Some(structured) => structured.launch(plan),
                None => gemm(plan, product).map(|()| fix_up(plan, product)),
            }
        })
    })
}

/// Takes out of C the NaNs that GEMM has made of the zeros that A only implies.
fn fix_up(plan: &mut Plan, Product { alpha, a, b, c, .. }: Product) {
    if c.rows > 1 || (a.unit_diagonal && c.element.is_complex()) {
        let kernel = plan.step_down(plan.kernel(&FIX_UP, c.element));
        let threads_per_col =
            c.rows.div_ceil(FIX_UP_ROWS_PER_THREAD).next_power_of_two().min(kernel.group_size);
        let tasks = (c.cols * threads_per_col).div_ceil(kernel.group_size);
        plan.launch(kernel, tasks, &[&alpha, &a, &b, &c, &threads_per_col]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::MAX_SCRATCH_BYTES;
    use crate::profile::Profile;
    use crate::types::{Diagonal, Triangle};
    use crate::view::{ElementType, Memory, Mirror};

    fn dense(buffer: usize, element: ElementType, [rows, cols]: [usize; 2]) -> Matrix {
        Matrix::column_major(Memory::Caller(buffer), element, 0, [rows, cols], rows)
    }

    /// The kernels that `add` launches on a GPU, in single complex, less the repeats of split-K.
    fn launched(add: impl FnOnce(&mut Plan) -> Result<()>) -> Vec<&'static str> {
        let mut plan = Plan::new(Profile::test_gpu(), ElementType::C32);
        add(&mut plan).unwrap();
        let launches = plan.launches.iter().filter(|launch| !launch.is_preparatory);
        launches.map(|launch| launch.kernel.source.name).collect()
    }

    #[test]
    fn a_hermitian_matrix_is_written_out_only_for_many_columns() {
        let kernels = |n| {
            let [b, c] = [1, 2].map(|buffer| dense(buffer, ElementType::C32, [3000, n]));
            let a = dense(0, ElementType::C32, [3000; 2]);
            let a = a.triangle(Triangle::Lower, Mirror::Hermitian);
            let product = Product::new(Scalar::ONE, a, b, Scalar::ZERO, c);
            launched(|plan| hemm(plan, product, false))
        };
        assert_eq!(kernels(20), ["gemm_structured"]);
        assert_eq!(kernels(3000), ["gemm_expand", "gemm_tiled", "hemm_fix_up"]);
    }

    #[test]
    fn factors_are_joined_unless_they_are_far_larger_than_c() {
        let kernels = |n, k| {
            let [a, b] = [0, 1].map(|buffer| dense(buffer, ElementType::C32, [n, k]));
            let c = dense(2, ElementType::C32, [n; 2]).triangle(Triangle::Upper, Mirror::Hermitian);
            let (alpha, beta) = (Scalar::ONE, Scalar::ONE);
            launched(|plan| {
                rank_2k(plan, RankUpdate { alpha, beta, c, is_write_only: false }, a, b)
            })
        };
        assert_eq!(kernels(4000, 200), ["join_factors", "gemm_tiled"]);
        assert_eq!(kernels(200, 10_000), ["gemm_tiled", "gemm_tiled"]);
    }

    #[test]
    fn scratch_keeps_within_its_cap_at_ten_times_the_usual_size() {
        for profile in [Profile::test_gpu(), Profile::test_cpu()] {
            for element in [ElementType::F16, ElementType::C64] {
                let b = Matrix::column_major(Memory::Caller(0), element, 0, [40_961; 2], 40_961);
                let (alpha, a) = (Scalar::ONE, b.triangular(Triangle::Upper, Diagonal::Unit));
                let c = b.triangle(Triangle::Upper, Mirror::Symmetric);
                let mut plan = Plan::new(profile.clone(), element.accumulator());
                multiply(&mut plan, Triangular { alpha, a, b }).unwrap();
                if element.is_complex() {
                    let a = b.triangle(Triangle::Upper, Mirror::Hermitian);
                    hemm(&mut plan, Product::new(alpha, a, b, alpha, b), false).unwrap();
                }
                for is_write_only in [false, true] {
                    let update = RankUpdate { alpha, beta: Scalar::ZERO, c, is_write_only };
                    rank_2k(&mut plan, update, b, b).unwrap();
                }
                assert!((MAX_SCRATCH_BYTES / 4..=MAX_SCRATCH_BYTES).contains(&plan.scratch_bytes));
            }
        }
    }
}
