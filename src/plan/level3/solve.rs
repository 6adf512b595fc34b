//! Recursive TRSM. Halving the triangle leaves nearly all of the work to large GEMMs, and the rest
//! to a kernel that solves one block of the diagonal by substitution.

use super::Triangular;
use crate::error::Result;
use crate::plan::factor::small::{self, Exchange};
use crate::plan::factor::{Stack, cut};
use crate::plan::gemm::{self, Batch, Product};
use crate::plan::level1::map;
use crate::plan::level2::triangular;
use crate::plan::substitution::Substitution;
use crate::plan::{Kernel, Plan, Source, extra, source};
use crate::settings::Family;
use crate::types::Scalar;

static SOLVE_TILE: Source = source!("solve_tile":
    "common/fp_barrier.cl", "common/divide.cl", "level3/as_lower.cl", "solve/tile.cl");

/// The part of B that a CPU's core solves at a time.
#[derive(Clone, Copy)]
struct Tile {
    rows: usize,
    cols: usize,
}

/// The fastest comes first, and the last fits the 1 KiB of local memory that every device has.
const TILES: [Tile; 5] = [
    Tile { rows: 64, cols: 32 },
    Tile { rows: 64, cols: 16 },
    Tile { rows: 32, cols: 16 },
    Tile { rows: 16, cols: 8 },
    Tile { rows: 4, cols: 4 },
];

/// The best tile for the next launch that fits and that the driver takes, with its kernel.
fn choose_tile(plan: &Plan, b: &Stack) -> (Tile, Kernel) {
    // Holds a block of A and a tile of B, each with a column of padding.
    let bytes = |tile: &Tile| tile.rows * (tile.rows + tile.cols + 2) * plan.accumulator.bytes();
    let with_kernel = |tile: Tile| {
        let kernel = plan.kernel(&SOLVE_TILE, b.first.element);
        (tile, kernel.define("ROWS", tile.rows).define("COLS", tile.cols))
    };
    let fits = |tile: &Tile| bytes(tile) < plan.profile.device.local_memory_bytes;
    // The kernel stages a whole tile, which a batch would pay for with each member.
    let is_needed = |tile: &Tile| b.count == 1 || tile.rows < 2 * b.first.rows;
    let mut choices = TILES.into_iter().filter(fits).filter(is_needed).map(with_kernel);
    let accepted = choices.find(|(_, kernel)| !plan.is_refused(kernel));
    accepted.unwrap_or_else(|| with_kernel(TILES[TILES.len() - 1]))
}

/// Solves A X = alpha B, and leaves X in B.
pub fn solve(plan: &mut Plan, Triangular { alpha, a, b }: Triangular) -> Result<()> {
    solve_batch(plan, alpha, Stack::single(a), Stack::single(b))
}

/// The same for each member of a batch.
pub fn solve_batch(plan: &mut Plan, alpha: Scalar, a: Stack, b: Stack) -> Result<()> {
    if alpha == Scalar::ZERO && b.count == 1 {
        extra::clear(plan, b.first);
    } else if alpha == Scalar::ZERO {
        // GEMM clears a batch, and reads none of its operands.
        let [left, right] =
            [b.first.block(0..b.first.rows, 0..1), b.first.block(0..1, 0..b.first.cols)];
        let product = Product::new(alpha, left, right, Scalar::ZERO, b.first);
        gemm::batched(plan, product, &Batch::strided(b.count, [b.stride; 3]))?;
    } else if b.first.cols == 1 && b.count == 1 {
        map::scale_or_clear(plan, alpha, b.first.first_column());
        triangular::solve(plan, a.first, b.first.first_column());
    } else {
        solve_recursively(plan, alpha, a, b)?;
    }
    Ok(())
}

/// Adds the launch that solves the whole system, and tells whether it is small enough for that.
fn solve_in_one_launch(plan: &mut Plan, alpha: Scalar, a: Stack, b: Stack) -> bool {
    if small::suits(&b) {
        small::launch(plan, alpha, &[a], Exchange::None, b);
        return true;
    }
    if plan.profile.family == Family::Cpu {
        let (tile, kernel) = choose_tile(plan, &b);
        let (is_small, tasks) = (b.first.rows <= tile.rows, b.first.cols.div_ceil(tile.cols));
        if is_small {
            let batch = [a.stride, b.stride, tasks.cast_signed(), 0];
            plan.launch(kernel, tasks * b.count, &[&alpha, &a.first, &b.first, &batch]);
        }
        return is_small;
    }
    let substitution = Substitution::choose(plan, &a.first, b.first.cols, b.count);
    let is_small = b.first.rows <= substitution.rows();
    if is_small {
        substitution.launch(plan, alpha, a, b, 0);
    }
    is_small
}

fn solve_recursively(plan: &mut Plan, alpha: Scalar, a: Stack, b: Stack) -> Result<()> {
    if solve_in_one_launch(plan, alpha, a, b) {
        return Ok(());
    }
    let (order, cols) = (b.first.rows, b.first.cols);
    let (top, bottom) = (0..cut(order), cut(order)..order);
    let (first, second) = if a.first.ku == 0 { (top, bottom) } else { (bottom, top) };
    let [solved, rest] = [&first, &second].map(|rows| b.block(rows.clone(), 0..cols));

    solve_recursively(plan, alpha, a.block(first.clone(), first.clone()), solved)?;
    rest.subtract_product(plan, alpha, a.block(second.clone(), first), solved)?;
    solve_recursively(plan, Scalar::ONE, a.block(second.clone(), second), rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;
    use crate::types::{Diagonal, Triangle};
    use crate::view::{ElementType, Matrix, Memory};

    #[test]
    fn each_block_of_the_diagonal_is_one_launch_over_nearly_all_of_a_gpu() {
        for (triangle, order) in [(Triangle::Lower, 4096), (Triangle::Upper, 4001)] {
            let b =
                Matrix::column_major(Memory::Caller(0), ElementType::F32, 0, [order, order], order);
            let a = b.triangular(triangle, Diagonal::NonUnit);
            let mut plan = Plan::new(Profile::test_gpu(), ElementType::F32);
            solve(&mut plan, Triangular { alpha: Scalar::ONE, a, b }).unwrap();

            plan.launches.retain(|launch| launch.kernel.source.name == "solve_diagonal");
            assert_eq!(plan.launches.len(), order.div_ceil(256));
            let units = plan.profile.device.compute_units;
            assert!(plan.launches.iter().all(|launch| launch.groups > units * 9 / 10));
        }
    }
}
