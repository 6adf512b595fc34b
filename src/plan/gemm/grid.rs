//! The tiles of C, as `kernels/gemm/tile_scheduler.cl` numbers them.

use crate::view::Matrix;

/// In a triangle with no more tiles than this on a side, only those with work are numbered. Among
/// empty ones they would leave some compute units with many, and others with none. In a larger one
/// that evens out, and the swizzle counts for more.
const LONGEST_COMPACT_SIDE: usize = 64;

/// For one member of a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub down: usize,
    pub across: usize,
    /// The tiles that get a task.
    pub numbered: usize,
    /// Those of them that have work.
    pub busy: usize,
}

impl Grid {
    pub fn of(c: &Matrix, [height, width]: [usize; 2]) -> Self {
        let (down, across) = (c.rows.div_ceil(height), c.cols.div_ceil(width));
        let all = down * across;
        if c.is_dense() {
            return Self { down, across, numbered: all, busy: all };
        }
        let busy_in_row = |top: usize| {
            let end = across.min((top + height - 1 + c.ku) / width + 1);
            end.saturating_sub(top.saturating_sub(c.kl) / width)
        };
        let busy = (0..c.rows).step_by(height).map(busy_in_row).sum();
        let numbered = if down.max(across) <= LONGEST_COMPACT_SIDE { busy } else { all };
        Self { down, across, numbered, busy }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::{Diagonal, Triangle};
    use crate::view::{ElementType, Memory};

    #[test]
    fn the_busy_tiles_are_those_that_meet_the_triangle() {
        for triangle in [Triangle::Lower, Triangle::Upper] {
            for (sizes, tile) in [([100, 100], [16, 48]), ([333, 70], [32, 8]), ([9, 200], [4, 4])]
            {
                let c = Matrix::column_major(Memory::Scratch, ElementType::F32, 0, sizes, sizes[0]);
                let c = c.triangular(triangle, Diagonal::NonUnit);
                let Grid { down, across, numbered, busy } = Grid::of(&c, tile);
                let meets = |number: &usize| {
                    let [top, left] = [number / across * tile[0], number % across * tile[1]];
                    match triangle {
                        Triangle::Lower => left < top + tile[0],
                        Triangle::Upper => top < left + tile[1],
                    }
                };
                assert_eq!([numbered, busy], [(0..down * across).filter(meets).count(); 2]);
            }
        }
    }
}
