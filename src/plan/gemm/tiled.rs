//! GEMM on a GPU of any vendor: picks the tile shape, and how each operand is read.

use super::Problem;
use super::tiles::{TileCost, Tiling};
use crate::error::{Error, Result};
use crate::plan::kernel::source;
use crate::plan::{Plan, Source};
use crate::profile::tile_shapes::{TileShape, tile_shapes};
use crate::view::Matrix;

static TILED: Source = source!("gemm_tiled": "gemm/product.cl", "gemm/tiles.cl", "gemm/tiled_feed.cl", "gemm/tiled.cl");

pub(super) fn plan(plan: &mut Plan, problem: &Problem) -> Result<()> {
    let candidates = tile_shapes(&plan.profile, plan.precision)
        .map(|shape| (shape, Tiling::best(plan, problem, cost(plan, shape))));
    let fastest = candidates.min_by(|(_, x), (_, y)| x.seconds.total_cmp(&y.seconds));
    let (shape, tiling) =
        fastest.ok_or_else(|| Error::Internal("no tile fits the device".to_owned()))?;

    let Problem { a, b, c, offset_bits, .. } = problem;
    // One variant serves both operands being aligned, and one all other cases.
    let is_aligned =
        is_aligned(a, offset_bits[0], shape.run) && is_aligned(b, offset_bits[1], shape.run);
    let width = if is_aligned { shape.run } else { 1 };
    let kernel = plan
        .kernel(&TILED)
        .with_group_size(shape.group_size())
        .define("TILE_M", shape.tile[0])
        .define("TILE_N", shape.tile[1])
        .define("TILE_K", shape.tile[2])
        .define("ITEM_M", shape.item[0])
        .define("ITEM_N", shape.item[1])
        .define("RUN", shape.run)
        .define("RUN_REALS", shape.run * plan.precision.parts())
        .define("A_LINES_ARE_ROWS", lines_are_rows(a))
        .define("B_LINES_ARE_ROWS", lines_are_rows(b))
        .define("A_WIDTH", width)
        .define("B_WIDTH", width)
        .define("A_STRUCTURED", !a.is_dense())
        .define("B_STRUCTURED", !b.is_dense())
        .define("C_STRUCTURED", !c.is_dense())
        .define("K_SPAN", 8usize)
        .define("FETCH_SLACK", 2usize)
        .define("FAST_PATH", true)
        .define("ZORDER", true)
        .define("ORDER", 0usize)
        .define("PIPELINE", true)
        .define("LOOP", true);
    tiling.launch(plan, problem, kernel)
}

fn cost(plan: &Plan, shape: TileShape) -> TileCost {
    let [rows, cols, depth_step] = shape.tile;
    let work = (rows * cols * plan.precision.parts().pow(2)) as f64;
    let seconds_per_depth = work / (shape.multiply_adds_per_ns * 1e9);
    TileCost {
        rows,
        cols,
        depth_step,
        resident: shape.resident,
        seconds_per_depth,
        lone_seconds_per_depth: seconds_per_depth * shape.lone_slowdown,
        overhead_depths: 48,
    }
}

fn lines_are_rows(operand: &Matrix) -> bool {
    operand.row_step != 1
}

/// Whether the operand's lines are made of whole, aligned runs.
fn is_aligned(operand: &Matrix, offset_bits: usize, run: usize) -> bool {
    let (length, step) = if lines_are_rows(operand) {
        (operand.cols, operand.row_step)
    } else {
        (operand.rows, operand.col_step)
    };
    (operand.offset | offset_bits | length | step).is_multiple_of(run)
}
