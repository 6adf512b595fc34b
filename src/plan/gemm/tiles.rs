//! How a GPU's work-groups share C: in whole tiles, and then in slices of the depth for the tiles
//! that would leave compute units idle. `kernels/gemm/tiles.cl` is the other half.

use super::Problem;
use crate::error::{Error, Result};
use crate::plan::kernel::source;
use crate::plan::{Kernel, Plan, Source};

static SUM_SLICES: Source =
    source!("gemm_sum_slices": "gemm/product.cl", "gemm/tiles.cl", "gemm/sum_slices.cl");

/// Kernels number their tiles in 32 bits.
const MAX_TILES: usize = i32::MAX as usize;
/// Partial sums are a small part of the scratch cap, and stay in a large GPU's cache.
const MAX_PARTIAL_BYTES: usize = 32 << 20;
/// What slicing costs before it gains anything: a second launch.
const SLICING_SECONDS: f64 = 7e-6;
/// How fast one compute unit writes partial sums and reads them back.
const PARTIAL_BYTES_PER_SECOND: f64 = 8e9;

/// What the choice of slices needs to know of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct TileCost {
    pub rows: usize,
    pub cols: usize,
    pub depth_step: usize,
    /// The work-groups that a compute unit holds at once.
    pub resident: usize,
    /// For one depth of one tile, on a compute unit that is full.
    pub seconds_per_depth: f64,
    /// For one depth of one tile that has the compute unit to itself, and waits for memory.
    pub lone_seconds_per_depth: f64,
    /// To start and store a tile, counted in depths.
    pub overhead_depths: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    tile: TileCost,
    down: usize,
    across: usize,
    whole: usize,
    sliced: usize,
    slices: usize,
    slice_depth: usize,
    /// An estimate, good only for comparing tilings.
    pub seconds: f64,
}

impl TileCost {
    /// The time until the busiest compute unit has done its share of `tasks`.
    fn seconds(&self, tasks: usize, depth: usize, units: usize) -> f64 {
        let share = tasks.div_ceil(units);
        let round = |groups: usize| match groups {
            0 => 0.0,
            _ => {
                // Between a lone work-group's time and a full unit's.
                let waiting = (self.lone_seconds_per_depth - self.seconds_per_depth).max(0.0);
                let unhidden = (self.resident - groups) as f64 / (self.resident - 1).max(1) as f64;
                groups as f64 * self.seconds_per_depth + waiting * unhidden
            }
        };
        let per_depth =
            (share / self.resident) as f64 * round(self.resident) + round(share % self.resident);
        per_depth * (depth.next_multiple_of(self.depth_step) + self.overhead_depths) as f64
    }
}

impl Tiling {
    /// The fastest way to do `problem` in tiles of this kind.
    pub(super) fn best(plan: &Plan, problem: &Problem, tile: TileCost) -> Self {
        let (units, depth) = (plan.profile.facts.compute_units, problem.depth());
        let (down, across) =
            (problem.c.rows.div_ceil(tile.rows), problem.c.cols.div_ceil(tile.cols));
        let tiles = (down * across).saturating_mul(problem.count);
        // The tiles outside a triangle end at once.
        let busy_tiles = if problem.c.is_dense() { tiles } else { (tiles + down.max(across)) / 2 };
        let seconds = tile.seconds(busy_tiles, depth, units);
        let mut best = Self {
            tile,
            down,
            across,
            whole: tiles,
            sliced: 0,
            slices: 0,
            slice_depth: 0,
            seconds,
        };

        let round = units * tile.resident;
        let (whole, sliced) = (tiles / round * round, tiles % round);
        if sliced == 0 || seconds < SLICING_SECONDS || (whole > 0 && busy_tiles < tiles) {
            return best;
        }
        let slice_bytes = sliced * tile.rows * tile.cols * plan.precision.value_bytes();
        let most_slices = MAX_PARTIAL_BYTES.min(plan.scratch_left()) / slice_bytes;
        // The best counts are those that just fill each compute unit some number of times.
        let counts = (1..=3 * tile.resident).map(|share| (share * units / sliced).min(most_slices));
        for count in counts.filter(|&count| count > 1) {
            let slice_depth = depth.div_ceil(count).next_multiple_of(tile.depth_step);
            let slices = depth.div_ceil(slice_depth);
            let seconds = tile.seconds(whole, depth, units)
                + tile.seconds(sliced.min(busy_tiles) * slices, slice_depth, units)
                + SLICING_SECONDS
                + (slices * slice_bytes) as f64 / (PARTIAL_BYTES_PER_SECOND * units as f64);
            if seconds < best.seconds {
                best = Self { whole, sliced, slices, slice_depth, seconds, ..best };
            }
        }
        best
    }

    /// Launches `kernel`, which takes `PRODUCT, TILING, SCRATCH(partials)`, and what must follow it.
    pub(super) fn launch(&self, plan: &mut Plan, problem: &Problem, kernel: Kernel) -> Result<()> {
        let &Self { tile, down, across, whole, sliced, slices, slice_depth, .. } = self;
        let tasks = whole.saturating_add(sliced * slices);
        if tasks > MAX_TILES {
            return Err(Error::InvalidDimension(format!(
                "the call has {tasks} tiles of C, and may have {MAX_TILES}"
            )));
        }
        let view = [down, across, whole, sliced, slices, slice_depth, tile.rows, tile.cols];
        if sliced == 0 {
            // C stands in for the scratch that is not needed.
            plan.launch(kernel, tasks, &[problem, &view, &problem.c.memory, &0]);
            return Ok(());
        }
        let elements = sliced * tile.rows * tile.cols;
        plan.with_scratch(slices * elements * plan.precision.value_bytes(), |plan, partials| {
            plan.launch(kernel, tasks, &[problem, &view, &partials]);
            let sum = plan.kernel(&SUM_SLICES);
            plan.launch(
                sum,
                elements.div_ceil(plan.profile.group_size),
                &[problem, &view, &partials],
            );
        });
        Ok(())
    }
}
