//! Updates of rank 1 and 2.

use super::is_column_major;
use crate::plan::level1::VECTORIZED;
use crate::plan::{Kernel, Plan, Source, source};
use crate::profile::tuning::Work;
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::{Matrix, Vector};

static GPU: Source = source!("level2_gpu_update":
    "level2/storage.cl", "common/scheduling_fence.cl", "level2/column.cl", "level2/gpu_update.cl",
    "level2/update.cl");
static CPU: Source = source!("level2_cpu_update":
    VECTORIZED, "level2/storage.cl", "level2/cpu_update.cl", "level2/update.cl");

/// A logical warp of this size reads whole cache lines, and leaves a work-group several columns
/// that reuse the same part of x.
const MAX_WARP_SIZE: usize = 32;

/// alpha x y^T.
#[derive(Clone, Copy)]
pub struct Term {
    pub alpha: Scalar,
    pub x: Vector,
    pub y: Vector,
}

impl Term {
    pub fn transpose(self) -> Self {
        Self { x: self.y, y: self.x, ..self }
    }

    pub fn conjugate(self) -> Self {
        Self { alpha: self.alpha.conj(), x: self.x.conjugate(), y: self.y.conjugate() }
    }
}

/// Adds one or two terms to the stored part of A, which is no band. A Hermitian A gets a real
/// diagonal. The terms' alphas are zero together, and then nothing is read or written.
pub fn update(plan: &mut Plan, a: Matrix, one: Term, other: Option<Term>) {
    if one.alpha == Scalar::ZERO {
        return;
    }
    let other = other.unwrap_or(Term { alpha: Scalar::ZERO, ..one });
    let (a, one, other) = if is_column_major(&a) {
        (a, one, other)
    } else {
        (a.transpose(), one.transpose(), other.transpose())
    };
    let [item_rows, item_cols] = item_block(plan);
    let kernel = match plan.profile.family {
        Family::Gpu => plan
            .kernel(&GPU, a.element)
            .define("ITEM_ROWS", item_rows)
            .define("ITEM_COLS", item_cols),
        Family::Cpu => plan.kernel(&CPU, a.element),
    };
    plan.tuned_for(Work::Ger, kernel, |plan, kernel| update_columns(plan, kernel, a, one, other));
}

/// The rows and columns that a GPU's work-item holds.
fn item_block(plan: &Plan) -> [usize; 2] {
    match plan.accumulator.bytes() {
        4 => [4, 4],
        8 => [4, 2],
        _ => [2, 2],
    }
}

fn update_columns(plan: &mut Plan, kernel: Kernel, a: Matrix, one: Term, other: Term) {
    let (group_size, [item_rows, item_cols]) = (plan.profile.group_size, item_block(plan));
    // A matrix with few columns needs few warps.
    let widest = MAX_WARP_SIZE.max(group_size / a.cols.div_ceil(item_cols));
    let warp_size = a.rows.div_ceil(item_rows).min(widest).next_power_of_two().min(group_size);
    let (block_rows, block_cols) = match plan.profile.family {
        Family::Gpu => (warp_size * item_rows, group_size / warp_size * item_cols),
        Family::Cpu => (plan.profile.span, plan.profile.span.div_ceil(a.rows)),
    };
    let blocks_down = a.rows.div_ceil(block_rows);
    let tiling = [warp_size, block_rows, block_cols, blocks_down];
    plan.launch(
        kernel,
        blocks_down * a.cols.div_ceil(block_cols),
        &[&a, &one.alpha, &one.x, &one.y, &other.alpha, &other.x, &other.y, &tiling],
    );
}
