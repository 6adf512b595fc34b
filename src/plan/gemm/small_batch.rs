//! The GPU kernel for a large batch of small products, whose tiles are sized to the members. It
//! pays where fixed tiles would be mostly padding.

use super::{PROBLEM, Problem, leading_dimension, tiled};
use crate::plan::cost::TileCost;
use crate::plan::{Kernel, Plan, Source, source};
use crate::profile::tuning::{Choice, Subject, Work};
use crate::view::Matrix;

static SOURCE: Source = source!("gemm_small_batch": PROBLEM, "gemm/small_batch.cl");

/// The rows, and the columns, that a work-item computes.
const ITEM_SIDE: usize = 4;
/// What a work-item loads of an operand for one k-tile.
const ITEM_QUADS: usize = 2;
const LOCAL_BYTES: usize = 16 << 10;
/// Larger members fill fixed tiles well.
const LONGEST_SIDE: usize = 128;
/// The most tiles along a side of a member.
const MOST_CUTS: usize = 4;
/// It has no split-K, so the batch alone must give each compute unit so many tasks.
const FEWEST_TASKS_PER_UNIT: usize = 4;
/// Each with its time for the same work. The larger waits longer at its barriers, but some teams
/// fill it better.
const GROUP_SIZES: [(usize, f64); 2] = [(128, 1.0), (256, 1.25)];
/// Staging a quad takes about as long as so many real steps of the main loop.
const STAGING_STEPS: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct SmallBatch {
    group_size: usize,
    /// The work-items of a team, down and across its tile.
    lanes: [usize; 2],
    /// The tiles of a member, down and across.
    cuts: [usize; 2],
    teams: usize,
}

impl SmallBatch {
    /// `None` unless it takes less than `to_beat` nanoseconds.
    pub fn if_faster(plan: &Plan, problem: &Problem, to_beat: f64) -> Option<Self> {
        if !suits(plan, problem) {
            return None;
        }
        let groups = GROUP_SIZES.into_iter().filter(|x| x.0 <= plan.profile.group_size);
        let cuts = || (1..=MOST_CUTS).flat_map(|down| (1..=MOST_CUTS).map(move |x| [down, x]));
        let layouts = groups.flat_map(|(group_size, slowdown)| {
            let layouts = cuts().filter_map(move |cuts| Self::new(&problem.c, group_size, cuts));
            layouts.map(move |x| (x, slowdown * x.work_per_member(plan)))
        });
        let (best, work) = layouts.min_by(|x, y| x.1.total_cmp(&y.1))?;
        let is_faster = best.tasks(problem) >= fewest_tasks(plan)
            && estimated_ns(plan, problem, work)? < to_beat
            && !plan.is_refused(&best.kernel(plan, problem));
        is_faster.then_some(best)
    }

    pub fn launch(self, plan: &mut Plan, problem: &Problem) {
        let Self { lanes: [lanes_m, lanes_n], cuts: [down, across], teams, .. } = self;
        // The strides are odd, as in `stride_of`.
        let room = staged_quads(plan) / (teams * ((lanes_m | 1) + (lanes_n | 1)));
        let longest = room.min(ITEM_QUADS * lanes_m.min(lanes_n));
        let tile_k = problem.k().div_ceil(problem.k().div_ceil(longest));
        let tiles = down * across * problem.count;
        let layout = [lanes_m, lanes_n, down, across, teams, tiles, tile_k, 0];
        plan.launch(self.kernel(plan, problem), self.tasks(problem), &[problem, &layout]);
    }

    fn new(c: &Matrix, group_size: usize, cuts @ [down, across]: [usize; 2]) -> Option<Self> {
        let lanes = [c.rows.div_ceil(down * ITEM_SIDE), c.cols.div_ceil(across * ITEM_SIDE)];
        let teams = group_size / (lanes[0] * lanes[1]);
        (teams > 0).then_some(Self { group_size, lanes, cuts, teams })
    }

    fn tasks(self, problem: &Problem) -> usize {
        (self.cuts[0] * self.cuts[1] * problem.count).div_ceil(self.teams)
    }

    /// In multiply-adds for each k, with those of idle work-items and the equal of the staging.
    fn work_per_member(self, plan: &Plan) -> f64 {
        let items = (self.cuts[0] * self.cuts[1] * self.group_size) as f64 / self.teams as f64;
        let quads: f64 = self.lanes.iter().map(|&lanes| 1.0 / lanes as f64).sum();
        items * (ITEM_SIDE * ITEM_SIDE) as f64 * (1.0 + STAGING_STEPS * quads / real_steps(plan))
    }

    fn kernel(self, plan: &Plan, problem: &Problem) -> Kernel {
        let kernel = problem.kernel(plan, &SOURCE).with_group_size(self.group_size);
        kernel.define("STAGED_QUADS", staged_quads(plan)).define("ITEM_QUADS", ITEM_QUADS)
    }
}

fn suits(plan: &Plan, problem: &Problem) -> bool {
    let Problem { a, b, c, count, .. } = problem;
    // The kernel counts in 32 bits.
    let most = i32::MAX as usize / 2;
    let is_compact =
        |x: &Matrix| (leading_dimension(x) + 1).saturating_mul(x.rows.max(x.cols)) <= most;
    // Larger accumulators would spill.
    let largest_value = if plan.profile.device.features.has_few_registers { 4 } else { 8 };
    (fewest_tasks(plan)..most / MOST_CUTS.pow(2)).contains(count)
        && c.rows.max(c.cols) <= LONGEST_SIDE
        && [a, b, c].into_iter().all(|x| x.is_dense() && is_compact(x))
        && plan.accumulator.bytes() <= largest_value
        && plan.profile.device.local_memory_bytes >= LOCAL_BYTES
}

/// It takes each member for one tile, and its main loop to have a share of the speed of the
/// device's best `gemm_tiled`.
fn estimated_ns(plan: &Plan, problem: &Problem, work_per_member: f64) -> Option<f64> {
    let (costs, Matrix { rows, cols, .. }) = (plan.profile.costs(), problem.c);
    let subject = Subject { work: Work::Gemm, precision: plan.accumulator.tuned_as() };
    let best = tiled::best_speed(&plan.profile, subject, problem.sizes())?;
    let speed = best * costs.small_batch_speed / 100.0 * (rows * cols) as f64 / work_per_member;
    let choice = Choice::unchecked(&tiled::PARAMETERS, &[rows, cols, 1, 2, 2])
        .with("speed", speed.ceil() as usize)
        .with("overhead", (costs.small_batch_overhead / real_steps(plan)) as usize);
    Some(TileCost::of(&choice, problem).estimate(plan, problem).ns)
}

/// That one step of the main loop is worth.
fn real_steps(plan: &Plan) -> f64 {
    plan.accumulator.parts().pow(2) as f64
}

fn fewest_tasks(plan: &Plan) -> usize {
    FEWEST_TASKS_PER_UNIT * plan.profile.device.compute_units
}

fn staged_quads(plan: &Plan) -> usize {
    LOCAL_BYTES / (ITEM_SIDE * plan.accumulator.bytes())
}
