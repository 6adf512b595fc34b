//! The GPU kernels read operands by their steps alone, which keeps them few and fast. So a
//! symmetric, Hermitian or triangular operand is first written out in scratch, a panel at a time.

use std::ops::Range;

use super::Problem;
use crate::error::{Error, Result};
use crate::plan::kernel::source;
use crate::plan::{Plan, Source};
use crate::types::Scalar;
use crate::view::{Matrix, Memory, Mirror};

static EXPAND: Source = source!("gemm_expand": "gemm/expand.cl");

/// The side of a task in `kernels/gemm/expand.cl`.
const PATCH: usize = 32;
/// Panels are whole tiles, where there is room for one.
const PANEL_MULTIPLE: usize = 128;

type Multiply<'a> = &'a dyn Fn(&mut Plan, &Problem) -> Result<()>;

/// Hands `multiply` the parts of `problem`. Every element of their operands may be read, and
/// `below` and `above` only tell where zeros can be skipped.
pub(super) fn in_plain_parts(plan: &mut Plan, problem: Problem, multiply: Multiply) -> Result<()> {
    let (is_a, structured) = match (problem.a.is_dense(), problem.b.is_dense()) {
        _ if problem.alpha == Scalar::ZERO => return multiply(plan, &problem),
        (true, true) => return multiply(plan, &problem),
        (false, _) => (true, problem.a),
        (_, false) => (false, problem.b),
    };
    let height = panel_height(plan, &structured)?;
    for top in (0..structured.rows).step_by(height) {
        let rows = top..structured.rows.min(top + height);
        with_panel(plan, structured, rows.clone(), |plan, panel, depths| {
            let Problem { a, b, c, .. } = problem;
            let part = if is_a {
                Problem {
                    a: panel,
                    b: b.block(0..b.rows, depths),
                    c: c.block(rows, 0..c.cols),
                    ..problem
                }
            } else {
                Problem {
                    a: a.block(0..a.rows, depths),
                    b: panel,
                    c: c.block(0..c.rows, rows),
                    ..problem
                }
            };
            multiply(plan, &part)
        })?;
    }
    Ok(())
}

fn panel_height(plan: &Plan, structured: &Matrix) -> Result<usize> {
    let most = plan.scratch_left() / (structured.cols * plan.precision.element_bytes());
    if most == 0 {
        return Err(Error::InvalidDimension(format!(
            "a row of {} elements exceeds the scratch cap",
            structured.cols
        )));
    }
    if most >= structured.rows || most < PANEL_MULTIPLE {
        return Ok(most);
    }
    // Equal panels, since a last thin one would leave the device idle.
    let panels = structured.rows.div_ceil(most / PANEL_MULTIPLE * PANEL_MULTIPLE);
    Ok(structured.rows.div_ceil(panels).next_multiple_of(PANEL_MULTIPLE))
}

/// Writes out `rows` over the depths at which they are not all zero, and hands both to `add`.
fn with_panel(
    plan: &mut Plan,
    structured: Matrix,
    rows: Range<usize>,
    add: impl FnOnce(&mut Plan, Matrix, Range<usize>) -> Result<()>,
) -> Result<()> {
    let is_triangular = structured.mirror == Mirror::None;
    let (is_upper, is_lower) =
        (is_triangular && structured.below == 0, is_triangular && structured.above == 0);
    let depths =
        if is_upper { rows.start } else { 0 }..if is_lower { rows.end } else { structured.cols };
    let element_bytes = plan.precision.element_bytes();
    plan.with_scratch(rows.len() * depths.len() * element_bytes, |plan, scratch| {
        let offset = scratch.byte_offset / element_bytes;
        let mut panel =
            Matrix::column_major(Memory::Scratch, offset, rows.len(), depths.len(), rows.len());
        let tasks =
            rows.len().div_ceil(PATCH.min(plan.profile.group_size)) * depths.len().div_ceil(PATCH);
        plan.launch(
            plan.kernel(&EXPAND),
            tasks,
            &[&structured, &[rows.start, depths.start], &panel],
        );
        if is_upper {
            panel.below = 0;
        } else if is_lower {
            panel.above = rows.start;
        }
        add(plan, panel, depths)
    })
}
