//! How a product of a matrix and a vector is cut into tasks.

use crate::plan::Plan;
use crate::plan::level1::pack;
use crate::types::Precision;

/// A CPU core keeps the sums of this many rows in its fastest cache.
pub const CPU_BLOCK_ROWS: usize = 1024;

/// A team of fewer work-items reads less than a cache line of a GPU.
const SMALLEST_TEAM: usize = 8;
/// With more lanes, a block of a structured matrix has too few rows to read whole sectors.
const MOST_STRUCTURED_LANES: usize = 32;

/// Costs on a GPU are counted in turns. In one, each work-item issues its loads and waits for them.
const TASK_TURNS: f64 = 0.5;
const MERGING_TURNS: f64 = 5.0;
/// Writing a task's sums to scratch and gathering them again costs as much as this many columns.
const PARTIAL_SUM_COLS: f64 = 8.0;

/// A task sums `block_rows` rows over `slice_cols` columns, and `lanes` work-items share a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    pub block_rows: usize,
    pub lanes: usize,
    pub slices: usize,
    pub slice_cols: usize,
}

/// One way to arrange a GPU's work-group.
#[derive(Clone, Copy)]
struct Shape {
    block_rows: usize,
    lanes: usize,
    cols_per_turn: usize,
    /// How many such work-groups have enough loads in flight for one compute unit.
    saturating: usize,
}

impl Shape {
    /// The work-groups that are sure to run at once.
    fn resident(self, plan: &Plan) -> usize {
        2 * self.saturating * plan.profile.facts.compute_units
    }

    /// An estimate of the whole product's time.
    fn turns(self, plan: &Plan, tiling: Tiling, rows: usize, width: usize) -> f64 {
        let (tasks, resident) =
            (rows.div_ceil(self.block_rows) * tiling.slices, self.resident(plan));
        let (partials, merging) = match tiling.slices {
            1 => (0.0, 0.0),
            _ => (PARTIAL_SUM_COLS / self.cols_per_turn as f64, MERGING_TURNS),
        };
        let reading = tiling.slice_cols.min(width).div_ceil(self.cols_per_turn);
        let each = reading as f64 + TASK_TURNS + partials;
        // Beyond half of the resident ones, more tasks only make each other wait for memory.
        let crowding = (2.0 * tasks as f64 / resident as f64).max(1.0);
        // Tasks that start late run on after the memory has been left half idle.
        let tail = if tasks > resident { each / 2.0 } else { 0.0 };
        each * crowding + tail + merging
    }
}

impl Tiling {
    pub fn dense_columns(plan: &Plan, rows: usize, cols: usize) -> Self {
        let (chunk, in_flight, saturating) = dense_loads(plan.precision);
        let shapes = teams(plan, rows.div_ceil(chunk)).map(|team| {
            let lanes = plan.profile.group_size / team;
            Shape { block_rows: team * chunk, lanes, cols_per_turn: lanes * in_flight, saturating }
        });
        Self::fastest(plan, shapes, rows, cols, cols)
    }

    pub fn dense_rows(plan: &Plan, rows: usize, cols: usize) -> Self {
        let (chunk, in_flight, saturating) = dense_loads(plan.precision);
        // As `TEAM_ROWS`.
        let team_rows = if chunk == 1 { 2 } else { 4 };
        let item_cols = in_flight / team_rows * chunk;
        let shapes = teams(plan, cols.div_ceil(item_cols)).map(|team| {
            let block_rows = plan.profile.group_size / team * team_rows;
            Shape { block_rows, lanes: team, cols_per_turn: team * item_cols, saturating }
        });
        Self::fastest(plan, shapes, rows, cols, cols)
    }

    /// `width` is the most elements that a row stores.
    pub fn structured(plan: &Plan, rows: usize, cols: usize, width: usize) -> Self {
        let (group_size, in_flight) = (plan.profile.group_size, 4);
        let wanted = width.div_ceil(2 * in_flight).next_power_of_two();
        let lanes = wanted.min(MOST_STRUCTURED_LANES).min(group_size);
        let (block_rows, cols_per_turn) = (group_size / lanes, lanes * in_flight);
        let shape = Shape { block_rows, lanes, cols_per_turn, saturating: 4 };
        Self::fastest(plan, [shape].into_iter(), rows, cols, width)
    }

    /// For a CPU. The rows of a matrix that is not dense differ in length, so a core takes several
    /// blocks of them.
    pub fn by_lines(plan: &Plan, rows: usize, cols: usize, width: usize, is_dense: bool) -> Self {
        let worthwhile = rows.saturating_mul(width).div_ceil(plan.profile.span);
        let cores = plan.profile.facts.compute_units.min(worthwhile);
        let share = rows.div_ceil(if is_dense { cores } else { 4 * cores });
        let block_rows = share.next_multiple_of(4 * pack(plan.precision)).min(CPU_BLOCK_ROWS);
        let slices = cores / rows.div_ceil(block_rows);
        let whole = Self { block_rows, lanes: 1, slices: 1, slice_cols: cols };
        whole.sliced(plan, rows, slices, pack(plan.precision))
    }

    /// That of the launch which adds up the slices: a few of them for each work-item.
    pub fn for_merging(self, group_size: usize) -> Self {
        let lanes = self.slices.div_ceil(4).next_power_of_two().min(group_size);
        Self { block_rows: group_size / lanes, lanes, slices: 1, slice_cols: 0 }
    }

    /// Each shape is tried whole, and in as many slices as are sure to run all at once.
    fn fastest(
        plan: &Plan,
        shapes: impl Iterator<Item = Shape>,
        rows: usize,
        cols: usize,
        width: usize,
    ) -> Self {
        let candidates = shapes.flat_map(|shape| {
            let Shape { block_rows, lanes, cols_per_turn, .. } = shape;
            let whole = Self { block_rows, lanes, slices: 1, slice_cols: cols };
            let slices = shape.resident(plan) / rows.div_ceil(block_rows);
            [whole, whole.sliced(plan, rows, slices, cols_per_turn)]
                .map(|tiling| (tiling, shape.turns(plan, tiling, rows, width)))
        });
        candidates.min_by(|(_, x), (_, y)| x.total_cmp(y)).expect("there is a shape").0
    }

    /// In at most `slices`, each a multiple of `step` columns, as far as scratch allows.
    fn sliced(self, plan: &Plan, rows: usize, slices: usize, step: usize) -> Self {
        let room = plan.scratch_left() / plan.precision.value_bytes() / rows;
        let cols = self.slice_cols;
        let slice_cols = cols.div_ceil(slices.min(room).max(1)).next_multiple_of(step);
        Self { slices: cols.div_ceil(slice_cols), slice_cols, ..self }
    }
}

/// `CHUNK`, `IN_FLIGHT`, and the work-groups for a compute unit that follow from it.
fn dense_loads(precision: Precision) -> (usize, usize, usize) {
    let in_flight = if precision == Precision::Half { 4 } else { 8 };
    (16 / precision.element_bytes(), in_flight, 8 / in_flight)
}

/// The sizes of team worth trying, largest first, for lines that `needed` work-items would span.
fn teams(plan: &Plan, needed: usize) -> impl Iterator<Item = usize> {
    let largest = needed.next_power_of_two().min(plan.profile.group_size);
    (SMALLEST_TEAM.min(largest).ilog2()..=largest.ilog2()).rev().map(|power| 1 << power)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;

    fn dense_tilings(rows: usize, cols: usize) -> [Tiling; 2] {
        let plan = Plan::new(Profile::test_gpu(), Precision::Single);
        [Tiling::dense_columns(&plan, rows, cols), Tiling::dense_rows(&plan, rows, cols)]
    }

    #[test]
    fn large_matrices_of_any_shape_fill_a_gpu() {
        for rows in [1, 7, 64, 1000, 8191, 8192, 13_000, 500_000, 1 << 24] {
            for tiling in dense_tilings(rows, (1 << 26) / rows) {
                let tasks = rows.div_ceil(tiling.block_rows) * tiling.slices;
                assert!(tasks >= 120, "{rows} rows: {tiling:?}");
            }
        }
    }

    #[test]
    fn square_matrices_take_one_launch() {
        for order in [1, 100, 1000, 4096, 8192, 20_000] {
            for tiling in dense_tilings(order, order) {
                assert_eq!(tiling.slices, 1, "order {order}: {tiling:?}");
            }
        }
    }

    #[test]
    fn a_few_long_rows_are_sliced_among_the_cores_of_a_cpu() {
        let plan = Plan::new(Profile::test_cpu(), Precision::Single);
        assert_eq!(Tiling::by_lines(&plan, 8, 1 << 20, 1 << 20, true).slices, 16);
        assert_eq!(Tiling::by_lines(&plan, 8, 100, 100, true).slices, 1);
    }
}
