//! The fastest GPU kernels read operands by their strides alone. For them a symmetric, Hermitian or
//! triangular operand is first written out in scratch, a panel at a time.

use std::ops::Range;

use super::{Problem, select};
use crate::error::Result;
use crate::plan::panels::{LD_ALIGNMENT, elements_that_fit, pieces};
use crate::plan::{Plan, Source, cost, source};
use crate::view::{Matrix, Memory, Mirror};

static EXPAND: Source = source!("gemm_expand": "gemm/expand.cl");

/// The side of a task in `kernels/gemm/expand.cl`.
const PATCH: usize = 32;

/// Plans `problem` in parts whose operands may be read at every element. Their `kl` and `ku` only
/// tell where zeros can be skipped.
pub(super) fn in_dense_parts(plan: &mut Plan, problem: &Problem) -> Result<()> {
    let is_a = !problem.a.is_dense();
    let structured = if is_a { problem.a } else { problem.b };
    // A row always fits: the operand would have to fill hundreds of terabytes otherwise.
    let height = elements_that_fit(plan.scratch_left(), structured.element) / structured.cols;
    pieces(structured.rows, height).try_for_each(|rows| {
        let k_range = nonzero_k_range(&structured, &rows);
        let Problem { a, b, c, .. } = *problem;
        plan.with_panel(
            [rows.len(), k_range.len()],
            Matrix { element: structured.element, ..c },
            |plan, panel| {
                let panel = expand(plan, structured, [rows.start, k_range.start], panel);
                let (a, b, c) = if is_a {
                    (panel, b.block(0..b.rows, k_range), c.block(rows, 0..c.cols))
                } else {
                    (a.block(0..a.rows, k_range), panel, c.block(0..c.rows, rows))
                };
                select::plan(plan, &Problem { a, b, c, has_implied_elements: false, ..*problem })
            },
        )
    })
}

/// The time of `in_dense_parts`, as if one panel held all of the operand.
pub(super) fn estimated_ns(plan: &Plan, problem: &Problem) -> f64 {
    let (order, element) = (problem.k(), problem.a.element);
    let ld = order.next_multiple_of(LD_ALIGNMENT);
    let panel = Matrix::column_major(Memory::Scratch, element, 0, [order; 2], ld);
    let [a, b] = [problem.a, problem.b].map(|x| if x.is_dense() { x } else { panel });
    let dense = Problem { a, b, has_implied_elements: false, ..*problem };
    let traffic = 2.0 * (order as f64).powi(2) * element.bytes() as f64;
    cost::streaming_ns(plan, traffic)
        + plan.profile.costs().launch_ns
        + select::estimated_ns(plan, &dense).unwrap_or(f64::INFINITY)
}

fn nonzero_k_range(x: &Matrix, rows: &Range<usize>) -> Range<usize> {
    match x.mirror {
        Mirror::None => rows.start.saturating_sub(x.kl)..x.cols.min(rows.end + x.ku),
        _ => 0..x.cols,
    }
}

/// Fills `panel` with the part of `x` that starts at `corner`, and tells it where its zeros are.
fn expand(plan: &mut Plan, x: Matrix, corner: [usize; 2], panel: Matrix) -> Matrix {
    let kernel = plan.step_down(plan.kernel(&EXPAND, x.element));
    let down = panel.rows.div_ceil(PATCH.min(kernel.group_size));
    plan.launch(kernel, down * panel.cols.div_ceil(PATCH), &[&x, &corner, &panel]);
    match x.mirror {
        Mirror::None if x.kl == 0 => Matrix { kl: 0, ..panel },
        Mirror::None => Matrix { ku: corner[0], ..panel },
        _ => panel,
    }
}
