//! Exchanges the rows of a matrix as LU's pivots say.

use std::ops::Range;

use super::{Integers, Stack, TEAMS};
use crate::plan::{Plan, Source, source};
use crate::settings::Family;

static CPU_PIVOTS: Source =
    source!("cpu_pivots": "factor/integers.cl", "factor/exchange.cl", "factor/cpu_pivots.cl");
static GPU_PIVOTS: Source = source!("gpu_pivots": TEAMS, "factor/gpu_pivots.cl");

/// The contiguous columns that a CPU's core exchanges at once.
const CPU_RUN: usize = 256;
/// The steps that a GPU takes at once. Each lane's work grows with them.
const GPU_STEPS: [usize; 2] = [8, 32];

/// Applies some `steps` to all columns of B but the `skipped`, which only a GPU may have.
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
    let (element, cols) = (b.first.element, b.first.cols - skipped.len());
    let (kernel, tasks, columns) = if plan.profile.family == Family::Cpu {
        let run = if b.first.col_stride == 1 { CPU_RUN } else { 1 };
        let runs = cols.div_ceil(run);
        (plan.kernel(&CPU_PIVOTS, element), runs * b.count, [run, runs])
    } else {
        let team = if steps.len() <= GPU_STEPS[0] { GPU_STEPS[0] } else { GPU_STEPS[1] };
        let kernel = plan.step_down(plan.kernel(&GPU_PIVOTS, element).define("LARGEST_TEAM", team));
        let tasks = (cols * b.count).div_ceil(kernel.group_size.div_ceil(team));
        (kernel, tasks, [skipped.start, skipped.end])
    };
    let steps = [steps.start, steps.end];
    plan.launch(
        kernel,
        tasks,
        &[&Some(pivots), &steps, &is_backward, &b.first, &b.batch(), &columns],
    );
}
