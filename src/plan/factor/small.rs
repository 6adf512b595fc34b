//! One launch for a batch of tiny triangular systems, with the row exchanges of LU.

use super::{Integers, SHARED_GROUP_SIZE, Stack};
use crate::plan::{Plan, Source, source};
use crate::types::Scalar;

static SOLVE_SMALL: Source = source!("solve_small":
    "common/fp_barrier.cl", "common/divide.cl", "level3/as_lower.cl", "factor/integers.cl",
    "factor/exchange.cl", "solve/small.cl");

/// The blocked kernels would leave most of a work-group, or of a tile, idle.
const LARGEST_ORDER: usize = 16;

/// When the rows of B are exchanged. After the triangles, that undoes the pivots.
#[derive(Clone, Copy)]
pub enum Exchange {
    None,
    Before(Integers),
    After(Integers),
}

pub fn suits(b: &Stack) -> bool {
    b.count > 1 && b.first.rows <= LARGEST_ORDER
}

/// Solves with one triangle, or with two of one matrix in turn.
pub fn launch(plan: &mut Plan, alpha: Scalar, triangles: &[Stack], exchange: Exchange, b: Stack) {
    let (first, last) = (triangles[0], triangles[triangles.len() - 1]);
    // The bits of `Step` in the kernel.
    let (pivots, steps) = match exchange {
        Exchange::None => (None, 0),
        Exchange::Before(pivots) => (Some(pivots), 1),
        Exchange::After(pivots) => (Some(pivots), 4),
    };
    let steps = steps | if triangles.len() == 2 { 2 } else { 0 };
    // Small work-groups spread few systems over many compute units.
    let group_size = plan.profile.group_size.min(SHARED_GROUP_SIZE);
    let kernel =
        plan.step_down(plan.kernel(&SOLVE_SMALL, b.first.element).with_group_size(group_size));
    let tasks = (b.count * b.first.cols).div_ceil(kernel.group_size);
    let batch = [first.stride, b.stride, b.count.cast_signed(), steps];
    plan.launch(kernel, tasks, &[&alpha, &first.first, &last.first, &pivots, &b.first, &batch]);
}
