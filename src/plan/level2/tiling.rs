//! How a product of a matrix and a vector is cut into tasks.

use crate::plan::Plan;
use crate::plan::handover::COUNTERS;
use crate::plan::level1::vec512_len;
use crate::view::ElementType;

/// A core adds a row's terms one by one. Over many more, their roundings would show even in half.
pub const CPU_LONGEST_SUM: usize = 1 << 14;

/// A smaller logical warp reads less than a cache line of a GPU.
const MIN_WARP_SIZE: usize = 8;
/// So many lanes read a kilobyte of a row at once, which is as fast as any more.
const LONG_READ_LANES: usize = 64;
/// So many loads of a lane outweigh the reduction of its sums.
const LANE_LOADS: usize = 32;
/// With so many blocks for each compute unit, the last wave matters little.
const WAVES: usize = 6;
/// With more, a block of a structured matrix has too few rows to read whole sectors.
const MAX_STRUCTURED_THREADS_PER_ROW: usize = 32;

/// The size of each of a batch's `members`.
#[derive(Clone, Copy)]
pub struct Extent {
    pub rows: usize,
    pub cols: usize,
    /// The most elements that a row stores.
    pub width: usize,
    pub members: usize,
}

impl Extent {
    fn blocks(self, block_rows: usize) -> usize {
        self.rows.div_ceil(block_rows) * self.members
    }
}

/// A task sums `block_rows` rows over `split_cols` columns. Split-K makes `splits` tasks of a
/// block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    pub block_rows: usize,
    pub threads_per_row: usize,
    pub splits: usize,
    pub split_cols: usize,
}

/// How a GPU's work-group is arranged.
struct Shape {
    block_rows: usize,
    threads_per_row: usize,
    cols_per_iteration: usize,
    /// How many such work-groups have enough loads in flight to saturate the memory bandwidth.
    saturating_groups: usize,
}

/// `IN_FLIGHT` in the dense kernels. The column-major one needs more, as it has only one work-group
/// on each compute unit. Unaligned halves take twice the registers.
pub fn loads_in_flight(plan: &Plan, element: ElementType, is_column_major: bool) -> usize {
    let has_room = !plan.profile.device.features.has_few_registers;
    let loads = if is_column_major && has_room { 16 } else { 8 };
    if element.bytes() == 2 { loads / 2 } else { loads }
}

/// A CPU core keeps the sums of this many rows in its fastest cache.
pub fn cpu_block_rows(plan: &Plan) -> usize {
    (16 << 10) / plan.accumulator.bytes()
}

impl Tiling {
    /// Takes the shortest blocks that fit in one wave, so that they pass through the columns
    /// together.
    pub fn dense_columns(plan: &Plan, element: ElementType, extent: Extent) -> Self {
        let (vec128_len, units) = (vec128_len(element), plan.profile.device.compute_units);
        let needed = extent.rows.div_ceil(vec128_len);
        let warp_size = fit_to_group(
            plan,
            (needed * extent.members).div_ceil(units).max(MIN_WARP_SIZE).min(needed),
        );
        let threads_per_row = plan.profile.group_size / warp_size;
        let cols_per_iteration = threads_per_row * loads_in_flight(plan, element, true);
        let saturating_groups = units.div_ceil(2);
        let shape = Shape {
            block_rows: warp_size * vec128_len,
            threads_per_row,
            cols_per_iteration,
            saturating_groups,
        };
        Self::of_shape(plan, shape, extent)
    }

    /// Takes large logical warps, since long contiguous reads are the fastest. But where there are
    /// rows enough, each lane gets so many loads that adding up the lanes' sums costs little.
    pub fn dense_rows(plan: &Plan, element: ElementType, extent: Extent) -> Self {
        let vec128_len = vec128_len(element);
        // As `WARP_ROWS`.
        let warp_rows = if vec128_len == 1 { 2 } else { 4 };
        let item_cols = loads_in_flight(plan, element, false) / warp_rows * vec128_len;
        let block_rows = |warp_size| plan.profile.group_size / warp_size * warp_rows;
        let saturating_groups = plan.profile.device.compute_units;
        let mut warp_size = fit_to_group(plan, extent.cols.div_ceil(item_cols));
        while warp_size > LONG_READ_LANES
            && extent.cols * warp_rows < LANE_LOADS * warp_size * vec128_len
            && extent.blocks(block_rows(warp_size / 2)) >= WAVES * saturating_groups
        {
            warp_size /= 2;
        }
        let shape = Shape {
            block_rows: block_rows(warp_size),
            threads_per_row: warp_size,
            cols_per_iteration: warp_size * item_cols,
            saturating_groups,
        };
        Self::of_shape(plan, shape, extent)
    }

    pub fn structured(plan: &Plan, extent: Extent) -> Self {
        let in_flight = 4;
        let useful = extent.width.div_ceil(2 * in_flight);
        let threads_per_row = fit_to_group(plan, useful.min(MAX_STRUCTURED_THREADS_PER_ROW));
        let shape = Shape {
            block_rows: plan.profile.group_size / threads_per_row,
            threads_per_row,
            cols_per_iteration: threads_per_row * in_flight,
            saturating_groups: 4 * plan.profile.device.compute_units,
        };
        Self::of_shape(plan, shape, extent)
    }

    /// For a CPU. The rows of a matrix that is not dense differ in length, so a core takes several
    /// blocks of them.
    pub fn cpu(plan: &Plan, extent: Extent, is_dense: bool) -> Self {
        let Extent { rows, cols, width, members } = extent;
        let worthwhile = (rows * members).saturating_mul(width).div_ceil(plan.profile.span);
        let cores = plan.profile.device.compute_units.min(worthwhile);
        let rows_per_task = (rows * members).div_ceil(if is_dense { cores } else { 4 * cores });
        // Long rows need a second sum each.
        let room = cpu_block_rows(plan) / if width > CPU_LONGEST_SUM { 2 } else { 1 };
        let vec512_len = vec512_len(plan.accumulator);
        let block_rows = rows_per_task.next_multiple_of(4 * vec512_len).min(room).min(rows);
        let whole = Self { block_rows, threads_per_row: 1, splits: 1, split_cols: cols };
        whole.with_split_k(plan, extent, cores / extent.blocks(block_rows), vec512_len)
    }

    /// Uses split-K if the blocks alone would leave the memory idle for longer than the reduction
    /// takes.
    fn of_shape(plan: &Plan, shape: Shape, extent: Extent) -> Self {
        let Shape { block_rows, threads_per_row, cols_per_iteration, saturating_groups } = shape;
        let whole = Self { block_rows, threads_per_row, splits: 1, split_cols: extent.cols };
        let blocks = extent.blocks(block_rows);
        let iterations = extent.width.div_ceil(cols_per_iteration);
        let idle_iterations =
            iterations * saturating_groups.saturating_sub(blocks) / saturating_groups;
        if idle_iterations as f64 <= plan.profile.costs().gemv_reduce_iterations {
            return whole;
        }
        whole.with_split_k(plan, extent, 2 * saturating_groups / blocks, cols_per_iteration)
    }

    /// Makes at most `splits`, each a multiple of `multiple` columns, as far as the plan allows.
    fn with_split_k(self, plan: &Plan, extent: Extent, splits: usize, multiple: usize) -> Self {
        let blocks = extent.blocks(self.block_rows);
        if !plan.may_split() || blocks > COUNTERS {
            return self;
        }
        let room = plan.scratch_left() / plan.accumulator.bytes() / (blocks * self.block_rows);
        let split_cols = extent.cols.div_ceil(splits.min(room).max(1)).next_multiple_of(multiple);
        Self { splits: extent.cols.div_ceil(split_cols), split_cols, ..self }
    }
}

/// As `VEC128_LEN`.
fn vec128_len(element: ElementType) -> usize {
    16 / element.bytes()
}

fn fit_to_group(plan: &Plan, work_items: usize) -> usize {
    work_items.next_power_of_two().min(plan.profile.group_size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;

    fn dense(rows: usize, cols: usize) -> Extent {
        Extent { rows, cols, width: cols, members: 1 }
    }

    fn dense_tilings(rows: usize, cols: usize) -> [Tiling; 2] {
        let plan = Plan::new(Profile::test_gpu(), ElementType::F32);
        [Tiling::dense_columns, Tiling::dense_rows]
            .map(|of| of(&plan, ElementType::F32, dense(rows, cols)))
    }

    #[test]
    fn large_matrices_of_any_shape_keep_the_memory_of_a_gpu_busy() {
        for rows in [1, 7, 64, 1000, 8191, 8192, 13_000, 500_000, 1 << 24] {
            for tiling in dense_tilings(rows, (1 << 26) / rows) {
                let tasks = rows.div_ceil(tiling.block_rows) * tiling.splits;
                assert!(tasks >= 66, "{rows} rows: {tiling:?}");
            }
        }
    }

    #[test]
    fn square_matrices_take_one_launch() {
        for order in [1, 100, 1000, 4096, 8192, 20_000] {
            for tiling in dense_tilings(order, order) {
                assert_eq!(tiling.splits, 1, "order {order}: {tiling:?}");
            }
        }
    }

    #[test]
    fn a_few_long_rows_are_split_among_the_cores_of_a_cpu() {
        let plan = Plan::new(Profile::test_cpu(), ElementType::F32);
        assert_eq!(Tiling::cpu(&plan, dense(8, 1 << 20), true).splits, 16);
        assert_eq!(Tiling::cpu(&plan, dense(8, 100), true).splits, 1);
    }

    #[test]
    fn a_cpu_leaves_room_for_the_second_sums_of_long_rows() {
        let plan = Plan::new(Profile::test_cpu(), ElementType::F32);
        let block_rows = |cols| Tiling::cpu(&plan, dense(1 << 20, cols), true).block_rows;
        let room = cpu_block_rows(&plan);
        assert_eq!([CPU_LONGEST_SUM, CPU_LONGEST_SUM + 1].map(block_rows), [room, room / 2]);
    }
}
