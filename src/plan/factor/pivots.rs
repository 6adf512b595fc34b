//! Exchanges the rows of a matrix as LU's pivots say.

use std::ops::Range;

use super::{Integers, Stack, in_small_groups};
use crate::plan::{Plan, Source, source};
use crate::settings::Family;

static APPLY_PIVOTS: Source = source!("apply_pivots":
    "factor/integers.cl", "factor/exchange.cl", "factor/apply_pivots.cl");

/// The contiguous columns that a CPU's core exchanges at once.
const CPU_RUN: usize = 256;

/// Applies some `steps` to all columns of B but the `skipped`.
pub fn apply(
    plan: &mut Plan,
    pivots: Integers,
    steps: Range<usize>,
    b: Stack,
    skipped: Range<usize>,
) {
    launch(plan, pivots, steps, false, b, skipped);
}

pub fn undo(plan: &mut Plan, pivots: Integers, steps: Range<usize>, b: Stack) {
    launch(plan, pivots, steps, true, b, 0..0);
}

fn launch(
    plan: &mut Plan,
    pivots: Integers,
    steps: Range<usize>,
    is_backward: bool,
    b: Stack,
    skipped: Range<usize>,
) {
    let has_runs =
        plan.profile.family == Family::Cpu && b.first.col_stride == 1 && skipped.is_empty();
    let run = if has_runs { CPU_RUN } else { 1 };
    let runs = (b.first.cols - skipped.len()).div_ceil(run);
    let kernel = in_small_groups(plan, &APPLY_PIVOTS, b.first.element);
    let tasks = (runs * b.count).div_ceil(kernel.group_size);
    let (steps, columns) = ([steps.start, steps.end], [run, runs, skipped.start, skipped.end]);
    plan.launch(
        kernel,
        tasks,
        &[&Some(pivots), &steps, &is_backward, &b.first, &b.batch(), &columns],
    );
}
