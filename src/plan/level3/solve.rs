//! Recursive TRSM. Halving the triangle leaves nearly all of the work to large GEMMs, and the rest
//! to a kernel that solves one block of the diagonal by substitution.

use super::Triangular;
use crate::error::Result;
use crate::plan::gemm::{Product, gemm};
use crate::plan::level1::map;
use crate::plan::level2::triangular;
use crate::plan::substitution::Substitution;
use crate::plan::{Kernel, Plan, Source, extra, source};
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::ElementType;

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
fn choose_tile(plan: &Plan, element: ElementType) -> (Tile, Kernel) {
    // Holds a block of A and a tile of B, each with a column of padding.
    let bytes = |tile: &Tile| tile.rows * (tile.rows + tile.cols + 2) * plan.accumulator.bytes();
    let with_kernel = |tile: Tile| {
        let kernel = plan.kernel(&SOLVE_TILE, element);
        (tile, kernel.define("ROWS", tile.rows).define("COLS", tile.cols))
    };
    let fits = |tile: &Tile| bytes(tile) < plan.profile.device.local_memory_bytes;
    let mut choices = TILES.into_iter().filter(fits).map(with_kernel);
    let accepted = choices.find(|(_, kernel)| !plan.is_refused(kernel));
    accepted.unwrap_or_else(|| with_kernel(TILES[TILES.len() - 1]))
}

/// Solves A X = alpha B, and leaves X in B.
pub fn solve(plan: &mut Plan, system: Triangular) -> Result<()> {
    let Triangular { alpha, a, b } = system;
    if alpha == Scalar::ZERO {
        extra::clear(plan, b);
    } else if b.cols == 1 {
        map::scale_or_clear(plan, alpha, b.first_column());
        triangular::solve(plan, a, b.first_column());
    } else {
        solve_recursively(plan, system)?;
    }
    Ok(())
}

/// Adds the launch that solves the whole system, and tells whether it is small enough for that.
fn solve_in_one_launch(plan: &mut Plan, Triangular { alpha, a, b }: Triangular) -> bool {
    if plan.profile.family == Family::Cpu {
        let (tile, kernel) = choose_tile(plan, b.element);
        let is_small = a.rows <= tile.rows;
        if is_small {
            plan.launch(kernel, b.cols.div_ceil(tile.cols), &[&alpha, &a, &b]);
        }
        return is_small;
    }
    let substitution = Substitution::choose(plan, &a, b.cols);
    let is_small = a.rows <= substitution.rows();
    if is_small {
        substitution.launch(plan, alpha, a, b, 0);
    }
    is_small
}

fn solve_recursively(plan: &mut Plan, system: Triangular) -> Result<()> {
    if solve_in_one_launch(plan, system) {
        return Ok(());
    }
    let Triangular { alpha, a, b } = system;
    // A cut at a power of two keeps every product aligned, and leaves only the last block partial.
    let cut = a.rows.next_power_of_two() / 2;
    let (top, bottom) = (0..cut, cut..a.rows);
    let (first, second) = if a.ku == 0 { (top, bottom) } else { (bottom, top) };
    let off_diagonal = a.block(second.clone(), first.clone());
    let [first, second] = [(first, alpha), (second, Scalar::ONE)].map(|(rows, alpha)| Triangular {
        alpha,
        a: a.block(rows.clone(), rows.clone()),
        b: b.block(rows, 0..b.cols),
    });

    solve_recursively(plan, first)?;
    gemm(plan, Product::new(-Scalar::ONE, off_diagonal, first.b, alpha, second.b))?;
    solve_recursively(plan, second)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;
    use crate::types::{Diagonal, Triangle};
    use crate::view::{Matrix, Memory};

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
