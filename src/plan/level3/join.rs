//! Two factors side by side in scratch, which turns A B' + B A' into the one product (A B) (B A)'.

use crate::plan::panels::LD_ALIGNMENT;
use crate::plan::{Plan, Source, source};
use crate::types::Scalar;
use crate::view::Matrix;

static JOIN: Source = source!("join_factors": "level3/join.cl");

const TILE_SIZE: usize = 1024;

/// The columns that a factor and its partner take in scratch. They are laid out as (A B A).
pub(super) fn joined_cols(factor: &Matrix) -> usize {
    3 * padded_cols(factor)
}

/// Where rows are contiguous, columns of zeros keep B aligned for vector loads.
fn padded_cols(factor: &Matrix) -> usize {
    factor.cols.next_multiple_of(if factor.col_stride == 1 { LD_ALIGNMENT } else { 1 })
}

/// Lends (alpha A, B) and (B, alpha A) to the launches that `add` adds.
pub(super) fn with_joined<T>(
    plan: &mut Plan,
    alpha: Scalar,
    [a, b]: [Matrix; 2],
    add: impl FnOnce(&mut Plan, [Matrix; 2]) -> T,
) -> T {
    let (rows, k) = (a.rows, padded_cols(&a));
    plan.with_panel([rows, joined_cols(&a)], a, |plan, panel| {
        let [a, b, part] = [a, b, panel.block(0..rows, 0..k)]
            .map(|x| if a.col_stride == 1 { x.transpose() } else { x });
        let tile_rows = part.rows.next_power_of_two().min(TILE_SIZE);
        let tasks = part.rows.div_ceil(tile_rows) * part.cols.div_ceil(TILE_SIZE / tile_rows);
        let kernel = plan.step_down(plan.kernel(&JOIN, a.element).define("TILE_SIZE", TILE_SIZE));
        let (spacing, log_rows) = (k * panel.col_stride, tile_rows.ilog2() as usize);
        plan.launch(kernel, tasks, &[&alpha, &a, &b, &part, &spacing, &log_rows]);
        add(plan, [0, k].map(|first| panel.block(0..rows, first..first + 2 * k)))
    })
}
