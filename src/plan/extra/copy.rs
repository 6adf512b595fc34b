//! Copies of dense matrices, which may scale, transpose and conjugate.

use crate::plan::{Plan, Source, source};
use crate::profile::tuning::Work;
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::Matrix;

static COPY_MATRIX: Source = source!("copy_matrix": 
    "common/tile_loop.cl", "common/prefetch.cl", "extra/copy_matrix.cl");

/// Gives each work-item of a GPU several loads in flight.
const GPU_TILE_BYTES: usize = 16 << 10;
/// Fills a core's fastest cache.
const CPU_TILE_BYTES: usize = 32 << 10;

/// B = alpha A. A zero alpha leaves A unread, and if B is a triangle, only that is copied.
pub fn copy(plan: &mut Plan, alpha: Scalar, a: Matrix, b: Matrix) {
    let (a, b) = if b.row_stride == 1 { (a, b) } else { (a.transpose(), b.transpose()) };
    let best = if plan.profile.family == Family::Cpu { CPU_TILE_BYTES } else { GPU_TILE_BYTES };
    let bytes = best.min(plan.profile.device.local_memory_bytes / 2);
    let size = 1 << (bytes / plan.accumulator.bytes()).ilog2();
    let [rows, cols] = tile_sides(size, a);
    let tasks = b.rows.div_ceil(rows) * b.cols.div_ceil(cols);
    let tiling = [rows, cols].map(|side| side.ilog2() as usize);
    let kernel = plan
        .kernel(&COPY_MATRIX, b.element)
        .define("TILE_SIZE", size)
        .define("IS_TRIANGLE", !b.is_dense());
    plan.tuned_for(Work::Omatcopy, kernel, |plan, kernel| {
        plan.launch(kernel, tasks, &[&alpha, &a, &b, &tiling]);
    });
}

/// Fills a matrix with zeros, without reading it.
pub fn clear(plan: &mut Plan, matrix: Matrix) {
    copy(plan, Scalar::ZERO, matrix, matrix);
}

/// The rows and columns of a tile of `size` elements, for a copy of A into a column-major matrix.
fn tile_sides(size: usize, a: Matrix) -> [usize; 2] {
    // A transposing copy needs contiguous accesses both ways, and a straight one only down columns.
    let cols = if a.row_stride == 1 { 1 } else { 1 << (size.ilog2() / 2) };
    let rows = (size / a.cols.next_power_of_two().min(cols)).min(a.rows.next_power_of_two());
    [rows, size / rows]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::{ElementType, Memory};

    #[test]
    fn tiles_follow_the_layout_and_the_shape() {
        let matrix = |rows, cols| {
            Matrix::column_major(Memory::Scratch, ElementType::F32, 0, [rows, cols], rows)
        };
        assert_eq!(tile_sides(1024, matrix(5000, 5000)), [1024, 1]);
        assert_eq!(tile_sides(1024, matrix(3, 5000)), [4, 256]);
        assert_eq!(tile_sides(1024, matrix(5000, 5000).transpose()), [32, 32]);
        assert_eq!(tile_sides(1024, matrix(3, 5000).transpose()), [256, 4]);
        assert_eq!(tile_sides(1024, matrix(5000, 3).transpose()), [4, 256]);
    }
}
