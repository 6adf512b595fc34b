//! SYMV and HEMV on a GPU, by a kernel that reads the stored triangle once.

use super::is_column_major;
use super::product::{BLOCK_SUMS, Product};
use crate::plan::level1::partials::Partials;
use crate::plan::{Kernel, Plan, Source, source};
use crate::settings::Family;
use crate::view::{Matrix, Mirror};

static SYMMETRIC: Source = source!("level2_symmetric":
    "level2/storage.cl", BLOCK_SUMS, "common/scheduling_fence.cl", "level2/column.cl",
    "level2/symmetric.cl");

/// Smaller matrices stay in the cache, where a second reading takes less than adding up the splits.
const SMALLEST_ORDER: usize = 512;

/// Adds the launches for a whole matrix, unless another kernel should do it.
pub(super) fn try_add(plan: &mut Plan, product: &Product) -> bool {
    let Product { alpha, a, x, beta, y, .. } = *product;
    let is_full = a.mirror != Mirror::None && a.kl.max(a.ku) + 1 >= a.rows;
    let is_worthwhile = plan.profile.family == Family::Gpu && a.rows >= SMALLEST_ORDER;
    if !(is_full && is_worthwhile && plan.may_split()) {
        return false;
    }
    let kernel = plan.step_down(kernel(plan, &a));
    let side = warp_size(kernel.group_size) * item_rows(plan);
    let blocks = a.rows.div_ceil(side);
    let bytes = (blocks * side).saturating_mul((blocks + 1) * plan.accumulator.bytes());
    if plan.is_refused(&kernel) || bytes > plan.scratch_left() {
        return false;
    }
    let partials = Partials { tasks: blocks * (blocks + 1) / 2, results: blocks, bytes };
    partials.launch(plan, kernel, &[&alpha, &by_columns(a), &x, &beta, &y]);
    true
}

fn kernel(plan: &Plan, a: &Matrix) -> Kernel {
    let in_flight = 128 / plan.accumulator.bytes().max(4);
    let has_room = !plan.profile.device.features.has_few_registers;
    Partials::kernel(plan, &SYMMETRIC, a.element)
        .define("ITEM_ROWS", item_rows(plan))
        .define("IN_FLIGHT", if has_room { in_flight } else { in_flight / 2 })
}

/// A work-item holds a sum and an element of x for each of its rows.
fn item_rows(plan: &Plan) -> usize {
    let bytes = if plan.profile.device.features.has_few_registers { 32 } else { 64 };
    (bytes / plan.accumulator.bytes()).min(8)
}

/// As `WARP_SIZE`: the side of the largest square of work-items.
fn warp_size(group_size: usize) -> usize {
    1 << (group_size.ilog2() / 2)
}

/// The same matrix, seen as column-major.
fn by_columns(a: Matrix) -> Matrix {
    match a.mirror {
        _ if is_column_major(&a) => a,
        Mirror::Hermitian => a.transpose().conjugate(),
        _ => a.transpose(),
    }
}
