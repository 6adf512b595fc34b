//! Launches a kernel whose work-groups each compute a tile of C, with split-K for the last tiles.
//! `kernels/gemm/tile_scheduler.cl` is the other half.

use super::{Grid, Problem};
use crate::error::{Error, Result};
use crate::plan::handover::Counters;
use crate::plan::{Files, Kernel, Pass, Plan, Scratch, files};

/// Tells a work-group its tile and its range of k, and adds up splits. It comes after `PROBLEM`.
pub const TILE_SCHEDULER: Files =
    files!("common/handover.cl", "gemm/tile_scheduler.cl", "gemm/split_k.cl");

/// Kernels number their tiles in 32 bits.
const MAX_TILES: usize = i32::MAX as usize;

/// The last `tiles` are each computed by `splits` work-groups, which take `k` of the k-range each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SplitK {
    pub tiles: usize,
    pub splits: usize,
    pub k: usize,
    /// With a hand-over, how many partial sums each node of the reduction's tree adds: at least 2.
    pub fan_in: usize,
}

impl SplitK {
    pub const NONE: Self = Self { tiles: 0, splits: 0, k: 0, fan_in: 0 };
}

/// What a launch does, as in `tile_scheduler.cl`.
#[derive(Clone, Copy)]
enum Phase {
    Everything,
    Splits,
    WholeTilesAndReductions,
}

/// Launches `kernel`, which takes `PRODUCT, TILING, SPLIT_K`. Without a hand-over, split-K takes
/// two launches of it.
pub fn launch(
    plan: &mut Plan,
    problem: &Problem,
    kernel: Kernel,
    tile: [usize; 3],
    split_k: SplitK,
) -> Result<()> {
    launch_with(plan, problem, kernel, tile, [tile[0], tile[1]], split_k, &[])
}

/// As `launch`, for a kernel that takes `further` arguments after those, and whose tiles have
/// `extents` that may be less than it has accumulators for.
pub fn launch_with(
    plan: &mut Plan,
    problem: &Problem,
    mut kernel: Kernel,
    [tile_m, tile_n, _]: [usize; 3],
    extents: [usize; 2],
    SplitK { tiles, splits, k, fan_in }: SplitK,
    further: &[&dyn Pass],
) -> Result<()> {
    let Grid { down, across, numbered, .. } = Grid::of(&problem.c, extents);
    let whole = numbered.saturating_mul(problem.count) - tiles;
    let tasks = whole.saturating_add(tiles * splits);
    if tasks > MAX_TILES {
        return Err(Error::InvalidDimension(format!(
            "the call has {tasks} tiles of C, and may have {MAX_TILES}"
        )));
    }
    // One that needs no compiler option is always built in, which halves the number of variants.
    kernel.handover = plan.handover().filter(|x| tiles > 0 || x.options().is_empty());
    // The scheduler adds these to rows in 32 bits.
    let [kl, ku] = [problem.c.kl, problem.c.ku].map(|x| x.min(i32::MAX as usize));
    let numbering = [numbered, kl, ku, 0];
    let add = |plan: &mut Plan, kernel: Kernel, tasks, phase: Phase, partials: Option<Scratch>| {
        let tiling = [down, across, whole, tiles, splits, k, fan_in, phase as usize];
        let counters = partials.and(kernel.handover).map(|_| Counters);
        plan.launch(kernel, tasks, &[problem, &tiling, &numbering, &partials, &counters, &further]);
    };
    if tiles == 0 {
        add(plan, kernel, tasks, Phase::Everything, None);
        return Ok(());
    }
    let bytes = tiles * splits * tile_m * tile_n * plan.accumulator.bytes();
    plan.with_scratch(bytes, |plan, partials| {
        if kernel.handover.is_some() {
            return add(plan, kernel, tasks, Phase::Everything, Some(partials));
        }
        add(plan, kernel.clone(), tiles * splits, Phase::Splits, Some(partials));
        plan.mark_last_as_preparatory();
        add(plan, kernel, whole + tiles, Phase::WholeTilesAndReductions, Some(partials));
    });
    Ok(())
}
