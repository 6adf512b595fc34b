//! The cost model: how long a kernel is expected to take. It holds no times of its own. They come
//! from the profile, as a rule's estimates or as the device's `cost:` lines, under the names used
//! here.
//!
//! A kernel that computes C in tiles takes, in nanoseconds,
//!
//! ```text
//! time = (ceil(tiles / compute units) + tail) * (round_up(k, tile_k) + overhead) * step
//! step = tile_m * tile_n * (4 if complex) / (speed * alignN / 100)
//! tail = (lone / 100 - 1) * (resident - last_wave) / (resident - 1)
//! ```
//!
//! where `last_wave`, from 1 to `resident`, is the number of work-groups in a compute unit's last
//! wave. The tail is the latency that too low an occupancy leaves unhidden.
//!
//! Three cases adjust this. If the tasks make between one and two waves, the time is halfway to
//! that of two full waves, since the second may be unbalanced. If C is a triangle, only the tiles
//! that meet it count. And a kernel may add `setup_launch_ns`, or for unaligned operands add
//! `scalar_store_overhead` to `overhead` and scale the tail by `scalar_load_latency`.
//!
//! With split-K the whole tiles and the splits are each timed like that, and the reduction adds
//!
//! ```text
//! split_k_ns + bytes of partial accumulators / (partial_bytes_per_ns * compute units)
//! ```
//!
//! The direct kernel takes `k * max(direct_step_ns, reals in C / (direct_speed * compute units))`.

use super::Plan;
use super::gemm::{Problem, SplitK};
use super::handover::COUNTERS;
use crate::profile::tuning::{Choice, Parameter};
use crate::settings::Family;

/// Partial accumulators are a small part of the scratch cap, and stay in a large GPU's cache.
const MAX_PARTIAL_BYTES: usize = 32 << 20;

/// What a rule for any kernel with tiles says of its speed.
pub const ESTIMATES: &[Parameter] = &[
    Parameter::optional("resident", &[1, 2, 3, 4, 5, 6, 8, 10, 12, 16], 2),
    Parameter::optional("speed", &[], 100),
    Parameter::optional("lone", &[], 150),
    Parameter::rare("overhead", 16),
    Parameter::rare("align2", 100),
    Parameter::rare("align4", 100),
    Parameter::rare("align8", 100),
    Parameter::rare("align16", 100),
];

/// It is good only for comparing kernels on one problem.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub ns: f64,
    /// If the kernel has tiles, and so can split K.
    tiles: Option<TileCost>,
}

/// The terms of the formula for one kernel on one problem.
#[derive(Clone, Copy, Debug)]
pub struct TileCost {
    tile: [usize; 3],
    /// The occupancy, in work-groups for each compute unit.
    resident: usize,
    /// The time of one k of one tile at full occupancy.
    step_ns: f64,
    /// How much longer a work-group takes alone, as a fraction of its time at full occupancy.
    lone_penalty: f64,
    /// The prologue and the epilogue, in steps.
    overhead: f64,
    /// The time and the scratch of a launch that comes before the kernel.
    setup: (f64, usize),
}

impl Estimate {
    /// The CPU family has no estimates in time, so there the order of the kernels decides.
    pub const UNKNOWN: Self = Self { ns: f64::INFINITY, tiles: None };

    pub fn direct(plan: &Plan, elements: usize, k: usize) -> Self {
        if plan.profile.family == Family::Cpu {
            return Self::UNKNOWN;
        }
        let (costs, units) = (plan.profile.costs(), plan.profile.device.compute_units);
        let reals = elements as f64 * plan.accumulator.parts() as f64;
        let step_ns = costs.direct_step_ns.max(reals / (costs.direct_speed * units as f64));
        Self { ns: k as f64 * step_ns, tiles: None }
    }

    /// The fastest way to split K in the last wave's tiles, if any beats this estimate. The search
    /// ends where it cannot come in under `to_beat`.
    pub fn best_split_k(
        &self,
        plan: &Plan,
        problem: &Problem,
        to_beat: f64,
    ) -> Option<(SplitK, Self)> {
        let (costs, units) = (plan.profile.costs(), plan.profile.device.compute_units);
        let cost =
            self.tiles.as_ref().filter(|_| costs.split_k_ns < to_beat && plan.may_split())?;
        let ((all, busy), wave, k) = (cost.count_tiles(problem), cost.wave(plan), problem.k());
        let tiles = all % if cost.risks_imbalance(plan, all) { wave } else { units };
        let whole = all - tiles;
        if tiles == 0 || (whole > 0 && busy < all) {
            return None;
        }
        let ([tile_m, tile_n, tile_k], (setup_ns, setup_bytes)) = (cost.tile, cost.setup);
        let split_bytes = tiles * tile_m * tile_n * plan.accumulator.bytes();
        let scratch = plan.scratch_left().saturating_sub(setup_bytes);
        let mut most_splits = (MAX_PARTIAL_BYTES.min(scratch) / split_bytes).min(COUNTERS / tiles);
        // If the first wave were full, a compute unit could get nothing but whole tiles.
        if (1..wave).contains(&whole) {
            most_splits = most_splits.min((wave - whole - 1) / tiles);
        }
        let ns_per_split = split_bytes as f64 / (costs.partial_bytes_per_ns * units as f64);
        let lower_bound = busy as f64 * k as f64 * cost.step_ns / units as f64;
        // The best counts are those that just fill each compute unit some number of times.
        let counts = (1..=3 * cost.resident).map(|share| (share * units / tiles).min(most_splits));
        let (mut best, mut best_ns) = (None, self.ns - setup_ns);
        for count in counts.filter(|&count| count > 1) {
            let k_per_split = k.div_ceil(count).next_multiple_of(tile_k);
            let splits = k.div_ceil(k_per_split);
            let reduction = costs.split_k_ns + splits as f64 * ns_per_split;
            // Trying every count would take longer than a small product does.
            if lower_bound + reduction >= best_ns.min(to_beat) {
                break;
            }
            let ns = cost.ns(plan, 0, whole, k)
                + cost.ns(plan, whole, tiles.min(busy) * splits, k_per_split)
                + reduction;
            if ns < best_ns {
                (best, best_ns) = (
                    Some(SplitK { tiles, splits, k: k_per_split, fan_in: splits.clamp(2, 8) }),
                    ns,
                );
            }
        }
        Some((best?, Self { ns: setup_ns + best_ns, ..*self }))
    }
}

impl TileCost {
    /// The first three of the parameters are the tile, and their estimates are `ESTIMATES`.
    pub fn of(choice: &Choice, problem: &Problem) -> Self {
        let tile @ [tile_m, tile_n, _] = choice.values();
        let [resident, speed, lone, overhead, by_alignment @ ..]: [usize; 8] = choice.estimates();
        let mut by_alignment = [2, 4, 8, 16].into_iter().zip(by_alignment);
        let alignment = problem.alignment();
        let percent = by_alignment.find(|x| alignment <= x.0).map_or(100, |x| x.1);
        let multiply_adds = tile_m * tile_n * problem.c.element.parts().pow(2);
        Self {
            tile,
            resident,
            step_ns: multiply_adds as f64 / (speed as f64 * percent as f64 / 100.0),
            lone_penalty: (lone as f64 / 100.0 - 1.0).max(0.0),
            overhead: overhead as f64,
            setup: (0.0, 0),
        }
    }

    /// For A and B that pass through the registers one element at a time.
    pub fn with_scalar_loads(self, plan: &Plan) -> Self {
        Self {
            lone_penalty: self.lone_penalty * plan.profile.costs().scalar_load_latency / 100.0,
            ..self
        }
    }

    /// For a C that is stored through local memory. It is seldom aligned where A and B are not.
    pub fn with_scalar_stores(self, plan: &Plan) -> Self {
        Self { overhead: self.overhead + plan.profile.costs().scalar_store_overhead, ..self }
    }

    /// For a kernel that follows a small launch, which fills so much scratch.
    pub fn with_setup_launch(self, plan: &Plan, scratch_bytes: usize) -> Self {
        Self { setup: (plan.profile.costs().setup_launch_ns, scratch_bytes), ..self }
    }

    /// Without split-K.
    pub fn estimate(self, plan: &Plan, problem: &Problem) -> Estimate {
        let (_, busy) = self.count_tiles(problem);
        Estimate { ns: self.setup.0 + self.ns(plan, 0, busy, problem.k()), tiles: Some(self) }
    }

    /// All tiles, and those that have work: the ones outside a triangle of C end at once.
    fn count_tiles(&self, problem: &Problem) -> (usize, usize) {
        let [down, across] = problem.tile_grid([self.tile[0], self.tile[1]]);
        let all = (down * across).saturating_mul(problem.count);
        (all, if problem.c.is_dense() { all } else { (all + down.max(across)) / 2 })
    }

    /// The work-groups that the device runs at once.
    fn wave(&self, plan: &Plan) -> usize {
        plan.profile.device.compute_units * self.resident
    }

    /// Whether these tasks make one full wave, but not two. The second may then be unbalanced: the
    /// work-groups of a compute unit can end together, and the first free units fill up again.
    fn risks_imbalance(&self, plan: &Plan, tasks: usize) -> bool {
        (self.wave(plan)..2 * self.wave(plan)).contains(&tasks)
    }

    /// The time of `tasks` that come after `earlier` ones of the same launch. Where there is a risk
    /// of imbalance, it is halfway between the best and the worst case.
    fn ns(&self, plan: &Plan, earlier: usize, tasks: usize, k: usize) -> f64 {
        let (all, at_best) = (earlier + tasks, self.balanced_ns(plan, tasks, k));
        if !self.risks_imbalance(plan, all) {
            return at_best;
        }
        let filled_up = all.next_multiple_of(self.wave(plan)) - earlier;
        at_best.midpoint(self.balanced_ns(plan, filled_up, k))
    }

    fn balanced_ns(&self, plan: &Plan, tasks: usize, k: usize) -> f64 {
        let tiles_per_unit = tasks.div_ceil(plan.profile.device.compute_units);
        let tail = match tiles_per_unit % self.resident {
            0 => 0.0,
            last_wave => {
                self.lone_penalty
                    * ((self.resident - last_wave) as f64 / (self.resident - 1) as f64)
            }
        };
        let steps = k.next_multiple_of(self.tile[2]) as f64 + self.overhead;
        (tiles_per_unit as f64 + tail) * steps * self.step_ns
    }
}

/// The multiply-adds for each k that the busiest core of a CPU spends on `count` blocks of C,
/// packing included.
pub fn cpu_blocks(plan: &Plan, count: usize, [rows, cols]: [usize; 2]) -> usize {
    let work = rows * cols + plan.profile.costs().pack_multiply_adds as usize * (rows + cols);
    count.div_ceil(plan.profile.device.compute_units).saturating_mul(work)
}
