//! The GPU kernel that reads a symmetric, Hermitian or triangular A in place. It has no matrix
//! instructions, and so pays where B has few columns, or where launches take most of the time.

use super::tiles::{self, TILE_SCHEDULER};
use super::{Batch, PROBLEM, Problem, Product, SplitK, expand, tiled};
use crate::error::Result;
use crate::plan::cost::TileCost;
use crate::plan::{Plan, Source, source};
use crate::profile::tuning::Choice;
use crate::types::Scalar;

static SOURCE: Source = source!("gemm_structured":
    PROBLEM, TILE_SCHEDULER, "gemm/structured/tile_loader.cl", "gemm/structured/mainloop.cl");

/// The work-items down and across a tile.
const ITEMS: [usize; 2] = [32, 4];
/// The columns of B that local memory has room for.
const WIDEST_TILE: usize = 32;
/// A tile's width is a multiple of this.
const NARROWEST_TILE: usize = 8;

/// The launch of a product with a structured A on its left. Its results need no fix-up.
pub struct Structured {
    problem: Problem,
    tile: [usize; 3],
    split_k: SplitK,
}

impl Structured {
    /// `None` unless it beats a GEMM on the written-out A, which so many fix-up launches join.
    pub fn if_faster(plan: &mut Plan, product: Product, fix_ups: usize) -> Option<Self> {
        if product.alpha == Scalar::ZERO || plan.profile.forces_gemm() || !fits(plan, &product) {
            return None;
        }
        let usual = Problem::new(plan, product, &Batch::strided(1, [0; 3]));
        // This kernel takes a row-major C as it is.
        let problem = Problem { a: product.a, b: product.b.transpose(), c: product.c, ..usual };
        let tile = tile(plan, &product);
        let whole =
            TileCost::of(&estimates(plan, &usual, tile)?, &problem).estimate(plan, &problem);
        let splits = whole.splits(plan, &problem, whole.device_ns).into_iter();
        let (split_k, estimate) = (splits.map(|x| (x, whole.with_split_k(plan, &problem, x))))
            .fold((SplitK::NONE, whole), |best, x| if x.1.ns < best.1.ns { x } else { best });
        // The first test spares small products the search for a dense kernel.
        let spare_ns = estimate.ns - fix_ups as f64 * plan.profile.costs().launch_ns;
        let is_faster = spare_ns < plan.profile.costs().launch_ns
            || spare_ns < expand::estimated_ns(plan, &usual);
        Some(Self { problem, tile, split_k }).filter(|x| is_faster && !x.is_refused(plan))
    }

    pub fn launch(&self, plan: &mut Plan) -> Result<()> {
        let [tile_m, tile_n, tile_k] = self.tile;
        let kernel = (self.problem.kernel(plan, &SOURCE).with_group_size(ITEMS[0] * ITEMS[1]))
            .define("TILE_M", tile_m)
            .define("TILE_N", tile_n)
            .define("TILE_K", tile_k)
            .define("ITEM_M", tile_m / ITEMS[0])
            .define("ITEM_N", tile_n / ITEMS[1]);
        tiles::launch(plan, &self.problem, kernel, self.tile, self.split_k)
    }

    fn is_refused(&self, plan: &Plan) -> bool {
        !plan.refusals.is_empty() && {
            let mut dry_run = plan.for_dry_run();
            self.launch(&mut dry_run).is_err()
                || dry_run.launches.iter().any(|launch| plan.is_refused(&launch.kernel))
        }
    }
}

fn fits(plan: &Plan, product: &Product) -> bool {
    let [tile_m, _, tile_k] = tile(plan, product);
    // Each tile has up to two values of padding for each k, and a hand-over takes one more.
    let local_bytes = (tile_k * (tile_m + WIDEST_TILE + 4) + 1) * plan.accumulator.bytes();
    plan.profile.group_size >= ITEMS[0] * ITEMS[1]
        && local_bytes <= plan.profile.device.local_memory_bytes
}

/// The accumulators and the next tiles must fit into a work-item's registers.
fn tile(plan: &Plan, product: &Product) -> [usize; 3] {
    let [tile_m, widest, tile_k] =
        match (plan.accumulator.bytes(), plan.profile.device.features.has_few_registers) {
            (4 | 8, false) => [128, WIDEST_TILE, 16],
            (4, true) => [128, WIDEST_TILE / 2, 8],
            (8, true) => [64, WIDEST_TILE / 2, 4],
            (_, false) => [64, WIDEST_TILE, 8],
            (_, true) => [64, NARROWEST_TILE, 4],
        };
    let n = product.c.cols;
    let tile_n = n.div_ceil(n.div_ceil(widest)).next_multiple_of(NARROWEST_TILE);
    // The most accumulators leave room for only half the loads, on AMD's RDNA.
    let is_crowded = plan.accumulator.bytes() == 8 && tile_n == WIDEST_TILE;
    [tile_m, tile_n, if is_crowded { tile_k / 2 } else { tile_k }]
}

/// It is taken to be a little slower than the device's best `gemm_tiled`, whose main loop is much
/// the same, unless it has to wait for A.
fn estimates(plan: &Plan, problem: &Problem, tile: [usize; 3]) -> Option<Choice> {
    let (profile, element) = (&plan.profile, problem.a.element);
    let best = tiled::best_speed(profile, problem.subject(), problem.sizes())?;
    let busy = best * profile.costs().structured_speed / 100.0;
    let per_element = tile[1] * element.parts().pow(2);
    let streaming =
        profile.costs().memory_bytes_per_ns * per_element as f64 / element.bytes() as f64;
    let choice = Choice::unchecked(&tiled::PARAMETERS, &[tile[0], tile[1], tile[2], 2, 2]);
    Some(
        choice
            .with("speed", busy.min(streaming).ceil() as usize)
            .with("resident", 3)
            .with("lone", 200),
    )
}
