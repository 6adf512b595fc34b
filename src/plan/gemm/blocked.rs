//! GEMM on a CPU: C is cut into blocks, so that every core gets the same work.

use super::Problem;
use crate::plan::kernel::source;
use crate::plan::{Plan, SCRATCH_ALIGNMENT, Source};

static BLOCKED: Source =
    source!("gemm_blocked": "gemm/product.cl", "gemm/blocked_pack.cl", "gemm/blocked.cl");

const PANEL_VECTORS: usize = 3;
/// The depths that are packed at a time, in reals.
const PACKED_DEPTHS: usize = 256;
/// The packed part of A takes less than half of a small second-level cache.
const PACKED_A_BYTES: usize = 192 << 10;
/// Beyond this, packing is too small a part of the work to gain from larger blocks.
const MAX_BLOCK_SIDE: usize = 576;
/// Packing an element takes about as long as this many multiply-adds.
const PACKING_COST: usize = 24;

/// The part of C whose sums fill the vector registers.
#[derive(Clone, Copy)]
struct Panel {
    lanes: usize,
    /// In reals, as all rows are for packing.
    rows: usize,
    cols: usize,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    rows: usize,
    cols: usize,
}

pub(super) fn plan(plan: &mut Plan, problem: &Problem) {
    let (parts, real_bytes) = (plan.precision.parts(), plan.precision.real_bytes());
    let panel = Panel::new(plan.profile.facts.float_lanes, real_bytes);
    let cores = plan.profile.facts.compute_units;
    let packed_rows = PACKED_A_BYTES / (PACKED_DEPTHS * real_bytes) / panel.rows * panel.rows;
    let depths = (problem.depth() * parts).next_multiple_of(4).min(PACKED_DEPTHS);
    let scratch_bytes = |block: Block| {
        let rows = block.rows * parts;
        let reals = rows * block.cols + (rows.min(packed_rows) + block.cols) * depths;
        (reals * real_bytes).next_multiple_of(SCRATCH_ALIGNMENT)
    };

    let smallest = Block { rows: panel.rows / parts, cols: panel.cols };
    let mut largest = Block { rows: MAX_BLOCK_SIDE / parts, cols: MAX_BLOCK_SIDE };
    while cores * scratch_bytes(largest) > plan.scratch_left() && largest.rows > smallest.rows {
        largest = Block {
            rows: largest.rows - smallest.rows,
            cols: (largest.rows - smallest.rows) * parts,
        };
    }
    let block = best_block(problem, cores, smallest, largest);

    let mut kernel = plan
        .kernel(&BLOCKED)
        .define("LANES", panel.lanes)
        .define("PANEL_VECTORS", PANEL_VECTORS)
        .define("PANEL_COLS", panel.cols)
        .define("PACKED_ROWS", packed_rows);
    // Scratch is per work-group, so their number is fixed even where this family is forced on a GPU.
    kernel.groups = Some(cores);
    let tasks = block.count(problem);
    plan.with_scratch(cores.min(tasks) * scratch_bytes(block), |plan, scratch| {
        let blocks = [block.rows, block.cols, depths, scratch_bytes(block) / real_bytes];
        plan.launch(kernel, tasks, &[problem, &blocks, &scratch]);
    });
}

impl Panel {
    fn new(float_lanes: usize, real_bytes: usize) -> Self {
        // A CPU with 512-bit vectors also has 32 registers where others may have 16.
        let (vector_bytes, cols) = match float_lanes {
            16.. => (64, 8),
            8.. => (32, 4),
            _ => (16, 4),
        };
        let lanes = (vector_bytes / real_bytes).max(4);
        Self { lanes, rows: PANEL_VECTORS * lanes, cols }
    }
}

impl Block {
    fn count(self, problem: &Problem) -> usize {
        problem.c.rows.div_ceil(self.rows) * problem.c.cols.div_ceil(self.cols) * problem.count
    }
}

/// The block, a multiple of `smallest` up to `largest`, with which the busiest core is done first.
fn best_block(problem: &Problem, cores: usize, smallest: Block, largest: Block) -> Block {
    let sides = |length: usize, multiple: usize, limit: usize| {
        let fewest = length.div_ceil(limit);
        // A triangle is shared out evenly only in many blocks.
        let is_dense = problem.a.is_dense() && problem.b.is_dense() && problem.c.is_dense();
        let fewest = if is_dense { fewest } else { fewest.max(length.div_ceil(limit / 2)) };
        (fewest..fewest + cores.min(32))
            .map(move |cuts| length.div_ceil(cuts).next_multiple_of(multiple))
    };
    let all_cols = sides(problem.c.cols, smallest.cols, largest.cols);
    let blocks = sides(problem.c.rows, smallest.rows, largest.rows)
        .flat_map(|rows| all_cols.clone().map(move |cols| Block { rows, cols }));
    let time = |block: &Block| {
        let work = block.rows * block.cols + PACKING_COST * (block.rows + block.cols);
        block.count(problem).div_ceil(cores).saturating_mul(work)
    };
    blocks.min_by_key(time).unwrap_or(smallest)
}
