//! The portable GPU kernel: what a tile shape costs, and how the operands are read.

use super::tiles::TileCost;
use super::{Problem, lines_are_rows};
use crate::plan::kernel::source;
use crate::plan::{Kernel, Plan, Source};
use crate::profile::tile_shapes::TileShape;
use crate::types::Precision;

static TILED: Source = source!("gemm_tiled":
    "gemm/product.cl", "gemm/tiles.cl", "gemm/tiled_seat.cl", "gemm/tiled_feed.cl",
    "gemm/tiled_pipeline.cl", "gemm/tiled_store.cl", "gemm/tiled.cl");

static TILED_ASYNC: Source = source!("nvidia_tiled_async":
    "gemm/product.cl", "gemm/tiles.cl", "gemm/tiled_seat.cl", "gemm/tiled_feed.cl",
    "gemm/tiled_pipeline_nvidia.cl", "gemm/tiled_store.cl", "gemm/tiled.cl");

/// Starting and storing a tile take about as long as this many depths.
const OVERHEAD_DEPTHS: usize = 40;

pub(super) fn cost(plan: &Plan, problem: &Problem, shape: TileShape) -> TileCost {
    let [rows, cols, depth_step] = shape.tile;
    let multiply_adds = (rows * cols * plan.precision.parts().pow(2)) as f64;
    // Without registers for the steps in flight, a second work-group fits.
    let resident =
        if is_async(plan, problem, shape) { shape.resident.max(2) } else { shape.resident };
    let seconds_per_depth = multiply_adds / (shape.multiply_adds_per_ns * 1e9);
    let lone_seconds_per_depth = seconds_per_depth * shape.lone_slowdown;
    TileCost {
        rows,
        cols,
        depth_step,
        resident,
        seconds_per_depth,
        lone_seconds_per_depth,
        overhead_depths: OVERHEAD_DEPTHS,
    }
}

pub(super) fn kernel(plan: &Plan, problem: &Problem, shape: TileShape) -> Kernel {
    let is_aligned = problem.is_aligned(shape.run);
    let (a_rows, b_rows) = (lines_are_rows(&problem.a), lines_are_rows(&problem.b));
    // Longer reads along the depth collide in local memory, which pays only if both operands need them.
    let depth_span: usize = if is_aligned && a_rows && b_rows { 16 } else { 8 };
    plan.kernel(if is_async(plan, problem, shape) { &TILED_ASYNC } else { &TILED })
        .with_group_size(shape.group_size())
        .define("TILE_M", shape.tile[0])
        .define("TILE_N", shape.tile[1])
        .define("TILE_K", shape.tile[2])
        .define("ITEM_M", shape.item[0])
        .define("ITEM_N", shape.item[1])
        .define("RUN", shape.run)
        .define("RUN_REALS", shape.run * plan.precision.parts())
        .define("A_LINES_ARE_ROWS", a_rows)
        .define("B_LINES_ARE_ROWS", b_rows)
        .define("WIDTH", if is_aligned { shape.run } else { 1 })
        .define("DEPTH_SPAN", depth_span)
}

fn is_async(plan: &Plan, problem: &Problem, shape: TileShape) -> bool {
    // The third stage of the largest tile exceeds what NVIDIA reports, which Hopper is known to allow.
    let capability = plan.profile.facts.nvidia_capability;
    let fits = shape.stage_values() * 3 * size_of::<f32>() <= plan.profile.facts.local_memory_bytes;
    (capability == Some(90) || capability >= Some(80) && fits)
        && plan.precision == Precision::Single
        && shape.tile[2] == 16
        && !problem.is_aligned(shape.run)
}
