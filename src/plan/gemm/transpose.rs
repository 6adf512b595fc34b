//! Neighbouring work-items of `gemm_registers` load neighbouring rows of A, which cannot coalesce
//! if A is k-major. So a large product first transposes A into scratch, a panel at a time.

use super::{GemmKernel, Problem, is_k_major, select};
use crate::error::Result;
use crate::plan::panels::{TILE_SIDE, pieces};
use crate::plan::{Plan, extra};
use crate::types::Scalar;
use crate::view::ElementType::I8x2;

/// With fewer columns in C, or fewer elements in A, the copy would cost more than it gains.
const FEWEST_COLS: usize = 256;
const FEWEST_ELEMENTS: usize = 1 << 18;

pub(super) fn pays(plan: &Plan, problem: &Problem, chosen: &dyn GemmKernel) -> bool {
    let Problem { alpha, a, c, count, members, .. } = problem;
    // A call's event times only its last launch, and pairs of int8 must stay k-major.
    let is_allowed = !plan.is_profiled && a.element != I8x2 && *alpha != Scalar::ZERO;
    let is_single = *count == 1 && members.is_none() && a.is_dense() && c.is_dense();
    !chosen.coalesces_k_major_a()
        && is_k_major(a)
        && is_allowed
        && is_single
        && c.cols >= FEWEST_COLS
        && a.rows * a.cols >= FEWEST_ELEMENTS
        && a.rows.min(height(plan, problem)) >= TILE_SIDE
}

pub(super) fn with_transposed_a(plan: &mut Plan, problem: &Problem) -> Result<()> {
    pieces(problem.a.rows, height(plan, problem)).try_for_each(|rows| {
        let fusion = problem.fusion.starting_at([rows.start, 0], 0);
        let [a, c] = [problem.a, problem.c].map(|x| x.block(rows.clone(), 0..x.cols));
        plan.with_panel([a.rows, a.cols], a.transpose(), |plan, panel| {
            extra::copy(plan, Scalar::ONE, a, panel);
            select::plan(plan, &Problem { a: panel, c, fusion, ..*problem })
        })
    })
}

/// The most rows in a panel.
fn height(plan: &Plan, problem: &Problem) -> usize {
    plan.panel_capacity(problem.a.element) / problem.k()
}
