//! The cost model: how long a kernel is expected to take. It holds no times of its own. They come
//! from the profile, as a rule's estimates or as the device's `cost:` lines, under the names used
//! here.
//!
//! A kernel that computes C in tiles takes, in nanoseconds,
//!
//! ```text
//! time    = max(launch_ns, start_ns + max(compute, memory))
//! memory  = bytes of A, B and C / (memory_bytes_per_ns * compute units)
//! compute = (ceil(tiles / compute units) + tail) * (round_up(k, tile_k) + overhead) * step
//! step    = tile_m * tile_n * (4 if complex) / speed
//! tail    = (lone / 100 - 1) * (resident - last_wave) / (resident - 1)
//! ```
//!
//! where `max` is a soft one, and `last_wave`, from 1 to `resident`, is the number of work-groups
//! in a compute unit's last wave. The tail is the latency that too low an occupancy leaves
//! unhidden. The percentages `alignN`, `a_k_major` and `b_k_major` scale the speed where they
//! apply.
//!
//! Five cases adjust this. With TMA, a step takes at least the bytes that it loads over
//! `load_bytes_per_ns`. Operands that exceed the cache reach the full bandwidth only if most
//! compute units have as many tasks as the root of `resident`. If the tasks make between one and
//! two waves, the time is halfway to that of two full waves, since the second may be unbalanced. If
//! C is a triangle, only the tiles that meet it count. And for unaligned operands a kernel may add
//! `scalar_store_overhead` to `overhead`, and scale the tail by `scalar_load_latency`.
//!
//! With split-K the whole tiles and the splits are each timed like that, with half a tile more for
//! each compute unit if the two share a wave, and `scratch_ns` adds to `launch_ns`. The reduction
//! takes a second launch if the device has no hand-over, and
//!
//! ```text
//! bytes of all partial accumulators / (partial_bytes_per_ns * compute units)
//!   + for each level of its tree, split_k_ns + bytes that a node adds / reduce_bytes_per_ns
//! ```
//!
//! The direct kernel takes `direct_start_ns`, and for each k the longer of `direct_step_ns` and the
//! time of a compute unit's elements of C.

use super::Plan;
use super::gemm::{Grid, Problem, SplitK, is_k_major, leading_dimension};
use super::handover::COUNTERS;
use crate::profile::tuning::{Choice, Parameter};
use crate::settings::Family;
use crate::view::Matrix;

/// So much stays in a large GPU's cache.
const CACHED_BYTES: usize = 32 << 20;
/// Partial accumulators stay in that cache, and are a small part of the scratch cap.
const MAX_PARTIAL_BYTES: usize = CACHED_BYTES;
/// From beyond the cache, a compute unit draws at most this multiple of its share of the bandwidth.
const MOST_BANDWIDTH_SHARE: f64 = 1.25;
/// How often split-K may fill each compute unit. Each is a candidate.
const FILLS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The work-items whose loads are served together, and the bytes that one access can serve.
const WARP_SIZE: f64 = 32.0;
const CACHE_LINE_BYTES: f64 = 128.0;
/// As `K_UNROLL` in `kernels/gemm/direct.cl`.
const DIRECT_K_UNROLL: usize = 8;

/// What a rule for any kernel with tiles says of its speed.
pub const ESTIMATES: &[Parameter] = &[
    Parameter::optional("resident", &[1, 2, 3, 4, 5, 6, 8, 10, 12, 16], 2),
    Parameter::optional("speed", &[], 100),
    Parameter::optional("lone", &[], 150),
    Parameter::rare("overhead", 16),
    Parameter::rare("start_ns", 3000),
    Parameter::rare("a_k_major", 100),
    Parameter::rare("b_k_major", 100),
    Parameter::rare("align2", 100),
    Parameter::rare("align4", 100),
    Parameter::rare("align8", 100),
    Parameter::rare("align16", 100),
];

/// The costs that the device's part of a product's time depends on.
pub const FITTED_COSTS: &[&str] = &[
    "split_k_ns",
    "partial_bytes_per_ns",
    "reduce_bytes_per_ns",
    "memory_bytes_per_ns",
    "load_bytes_per_ns",
    "direct_start_ns",
    "direct_step_ns",
    "direct_speed",
    "direct_line_ps",
    "scalar_load_latency",
    "scalar_store_overhead",
];

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// Of a call among many.
    pub ns: f64,
    /// The parts of that, which overlap.
    pub host_ns: f64,
    pub device_ns: f64,
    /// If the kernel has tiles, and so can split K.
    tiles: Option<TileCost>,
}

/// The terms of the formula for one kernel on one problem.
#[derive(Clone, Copy, Debug)]
pub struct TileCost {
    tile: [usize; 3],
    /// The tiles that get a task, and those of them that have work. The others end at once.
    tiles: usize,
    busy_tiles: usize,
    /// Of the accumulators that a split hands over.
    accumulator_rows: usize,
    /// The occupancy, in work-groups for each compute unit.
    resident: usize,
    /// The time of one k of one tile at full occupancy.
    step_ns: f64,
    /// The time of a work-group that runs alone, over its time at full occupancy.
    lone: f64,
    /// The prologue and the epilogue, in steps.
    overhead: f64,
    start_ns: f64,
    /// The scratch that the kernel needs besides the partial accumulators.
    scratch_bytes: usize,
}

/// Where either may bound a time, and they overlap only in part.
fn soft_max(x: f64, y: f64) -> f64 {
    (x * x).hypot(y * y).sqrt()
}

impl Estimate {
    /// The CPU family has no estimates in time, so there the order of the kernels decides.
    pub const UNKNOWN: Self =
        Self { ns: f64::INFINITY, host_ns: 0.0, device_ns: f64::INFINITY, tiles: None };

    fn new(host_ns: f64, device_ns: f64, tiles: Option<TileCost>) -> Self {
        Self { ns: soft_max(host_ns, device_ns), host_ns, device_ns, tiles }
    }

    /// The time of the call, if the device's part takes so long.
    pub fn ns_with_device(&self, device_ns: f64) -> f64 {
        soft_max(self.host_ns, device_ns)
    }

    pub fn direct(plan: &Plan, problem: &Problem) -> Self {
        if plan.profile.family == Family::Cpu {
            return Self::UNKNOWN;
        }
        let (costs, units) = (plan.profile.costs(), plan.profile.device.compute_units);
        let Problem { a, c, count, .. } = problem;
        let elements = (c.rows * c.cols) as f64 * *count as f64 / units as f64;
        // Neighbouring work-items read neighbouring rows of A.
        let stride = if is_k_major(a) { leading_dimension(a) } else { 1 } as f64;
        let lines = (stride * a.element.bytes() as f64 / CACHE_LINE_BYTES).min(1.0);
        let ns_per_element = plan.accumulator.parts() as f64 / costs.direct_speed
            + lines * costs.direct_line_ps / 1000.0;
        let step_ns = soft_max(costs.direct_step_ns, elements.max(WARP_SIZE) * ns_per_element);
        let k = problem.k().next_multiple_of(DIRECT_K_UNROLL);
        let device_ns = costs.direct_start_ns + k as f64 * step_ns;
        Self::new(costs.launch_ns, device_ns, None)
    }

    pub fn with_split_k(&self, plan: &Plan, problem: &Problem, split_k: SplitK) -> Self {
        self.tiles.map_or(*self, |cost| cost.estimate_split(plan, problem, split_k))
    }

    /// The ways to split K that are worth weighing. There are none if no split could come in under
    /// `to_beat`.
    pub fn splits(&self, plan: &Plan, problem: &Problem, to_beat: f64) -> Vec<SplitK> {
        let may_win = |cost: &TileCost| cost.least_split_ns(plan, problem) < to_beat;
        let cost = self.tiles.filter(|cost| plan.may_split() && may_win(cost));
        cost.map_or_else(Vec::new, |cost| cost.splits(plan, problem))
    }
}

impl TileCost {
    /// The first three of the parameters are the tile, and their estimates are `ESTIMATES`.
    pub fn of(choice: &Choice, problem: &Problem) -> Self {
        Self::with_loads(choice, problem, 0.0)
    }

    /// As `of`, where the loads for each k take so long, beside the multiply-adds.
    pub fn with_loads(choice: &Choice, problem: &Problem, load_ns: f64) -> Self {
        let tile @ [tile_m, tile_n, _] = choice.values();
        let [resident, speed, lone, overhead, start_ns, percents @ ..] = choice.estimates::<11>();
        let [a_k_major, b_k_major, by_alignment @ ..] = percents;
        let alignment = problem.alignment();
        let by_alignment = [2, 4, 8, 16].into_iter().zip(by_alignment).find(|x| alignment <= x.0);
        let percents = [
            by_alignment.map(|(_, percent)| percent),
            is_k_major(&problem.a).then_some(a_k_major),
            is_k_major(&problem.b).then_some(b_k_major),
        ];
        let share: f64 = percents.into_iter().flatten().map(|x| x as f64 / 100.0).product();
        let multiply_adds = tile_m * tile_n * problem.c.element.parts().pow(2);
        let grid = Grid::of(&problem.c, [tile_m, tile_n]);
        Self {
            tile,
            tiles: grid.numbered.saturating_mul(problem.count),
            busy_tiles: grid.busy.saturating_mul(problem.count),
            accumulator_rows: tile_m,
            resident,
            step_ns: soft_max(multiply_adds as f64 / speed as f64, load_ns) / share,
            lone: lone as f64 / 100.0,
            overhead: overhead as f64,
            start_ns: start_ns as f64,
            scratch_bytes: 0,
        }
    }

    /// For A and B that pass through the registers one element at a time.
    pub fn with_scalar_loads(self, plan: &Plan) -> Self {
        let latency = plan.profile.costs().scalar_load_latency / 100.0;
        Self { lone: self.lone.max(1.0 + (self.lone - 1.0) * latency), ..self }
    }

    /// For a C that is stored through local memory. It is seldom aligned where A and B are not.
    pub fn with_scalar_stores(self, plan: &Plan) -> Self {
        Self { overhead: self.overhead + plan.profile.costs().scalar_store_overhead, ..self }
    }

    /// For a kernel that has accumulators for more rows than its tile.
    pub fn with_accumulator_rows(self, accumulator_rows: usize) -> Self {
        Self { accumulator_rows, ..self }
    }

    /// For a kernel that always needs so much scratch.
    pub fn with_scratch(self, scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..self }
    }

    /// Without split-K.
    pub fn estimate(self, plan: &Plan, problem: &Problem) -> Estimate {
        self.estimate_split(plan, problem, SplitK::NONE)
    }

    fn estimate_split(self, plan: &Plan, problem: &Problem, split_k: SplitK) -> Estimate {
        let (costs, all, busy) = (plan.profile.costs(), self.tiles, self.busy_tiles);
        let (mut host_ns, mut device_ns) = (costs.launch_ns, self.start_ns);
        if split_k.tiles > 0 || self.scratch_bytes > 0 {
            host_ns += costs.scratch_ns;
        }
        let compute_ns = if split_k.tiles == 0 {
            self.ns(plan, 0, busy, problem.k())
        } else {
            let (whole, splits) = (all - split_k.tiles, split_k.tiles.min(busy) * split_k.splits);
            let second_launch_ns = if plan.handover().is_some() { 0.0 } else { costs.launch_ns };
            host_ns += second_launch_ns;
            device_ns += second_launch_ns + self.reduction_ns(plan, split_k);
            self.whole_ns(plan, whole, problem.k()) + self.ns(plan, whole, splits, split_k.k)
        };
        let tasks = busy + split_k.tiles.min(busy) * split_k.splits.saturating_sub(1);
        device_ns += soft_max(compute_ns, memory_ns(plan, problem, tasks, self.resident));
        Estimate::new(host_ns, device_ns, Some(self))
    }

    fn tile_bytes(&self, plan: &Plan) -> usize {
        self.accumulator_rows * self.tile[1] * plan.accumulator.bytes()
    }

    fn reduction_ns(&self, plan: &Plan, SplitK { tiles, splits, fan_in, .. }: SplitK) -> f64 {
        let (costs, units) = (plan.profile.costs(), plan.profile.device.compute_units);
        let tile_bytes = self.tile_bytes(plan) as f64;
        let mut ns =
            (tiles * splits) as f64 * tile_bytes / (costs.partial_bytes_per_ns * units as f64);
        let mut left = splits;
        while left > 1 {
            ns +=
                costs.split_k_ns + left.min(fan_in) as f64 * tile_bytes / costs.reduce_bytes_per_ns;
            left = left.div_ceil(fan_in);
        }
        ns
    }

    /// With the work spread evenly, and the shortest reduction.
    fn least_split_ns(&self, plan: &Plan, problem: &Problem) -> f64 {
        let steps = self.busy_tiles as f64 * (problem.k() as f64 + self.overhead);
        let units = plan.profile.device.compute_units as f64;
        self.start_ns + plan.profile.costs().split_k_ns + steps * self.step_ns / units
    }

    /// They split the tiles of the last wave, or those that only some compute units would get.
    fn splits(&self, plan: &Plan, problem: &Problem) -> Vec<SplitK> {
        let (all, busy, k) = (self.tiles, self.busy_tiles, problem.k());
        let (units, mut found) = (plan.profile.device.compute_units, Vec::<SplitK>::new());
        let room = MAX_PARTIAL_BYTES.min(plan.scratch_left().saturating_sub(self.scratch_bytes));
        let most_tasks = COUNTERS.min(room / self.tile_bytes(plan));
        // Which of a large triangle's last tiles have work is not known here.
        let can_split = |&tiles: &usize| tiles > 0 && (tiles == all || busy == all);
        for tiles in [all % units, all % self.wave(plan)].into_iter().filter(can_split) {
            let working = tiles.min(busy);
            let partial_fills = (1..).map(|power| 1 << power).take_while(|x| x * working < units);
            let fills = FILLS.into_iter().take_while(|&fill| fill <= 3 * self.resident);
            for count in partial_fills.chain(fills.map(|fill| fill * units / working)) {
                let count = count.min(most_tasks / tiles).max(1);
                let k_per_split = k.div_ceil(count).next_multiple_of(self.tile[2]);
                let splits = k.div_ceil(k_per_split);
                if splits > 1 && !found.iter().any(|x| (x.tiles, x.splits) == (tiles, splits)) {
                    let flat = SplitK { tiles, splits, k: k_per_split, fan_in: splits };
                    found.push(self.with_best_fan_in(plan, flat));
                }
            }
        }
        found
    }

    /// Of a tree with one level or two.
    fn with_best_fan_in(&self, plan: &Plan, flat: SplitK) -> SplitK {
        let tree = SplitK { fan_in: (flat.splits - 1).isqrt() + 1, ..flat };
        let is_faster = self.reduction_ns(plan, tree) < self.reduction_ns(plan, flat);
        if is_faster && plan.handover().is_some() { tree } else { flat }
    }

    /// The work-groups that the device runs at once.
    fn wave(&self, plan: &Plan) -> usize {
        plan.profile.device.compute_units * self.resident
    }

    /// The time of `tasks` that come after `earlier` ones of the same launch.
    ///
    /// If they make one full wave, but not two, the second may be unbalanced: the work-groups of a
    /// compute unit can end together, and the first free units fill up again. The time is then
    /// halfway between the best and the worst case.
    fn ns(&self, plan: &Plan, earlier: usize, tasks: usize, k: usize) -> f64 {
        let (all, at_best) = (earlier + tasks, self.balanced_ns(plan, tasks, k));
        if !(self.wave(plan)..2 * self.wave(plan)).contains(&all) {
            return at_best;
        }
        let filled_up = all.next_multiple_of(self.wave(plan)) - earlier;
        at_best.midpoint(self.balanced_ns(plan, filled_up, k))
    }

    /// The time of whole tiles that splits follow. If the two share a wave, some compute unit may
    /// get a whole tile in place of a split.
    fn whole_ns(&self, plan: &Plan, tiles: usize, k: usize) -> f64 {
        let at_best = self.ns(plan, 0, tiles, k);
        if tiles.is_multiple_of(self.wave(plan)) {
            return at_best;
        }
        at_best.midpoint(self.ns(plan, 0, tiles + plan.profile.device.compute_units, k))
    }

    fn balanced_ns(&self, plan: &Plan, tasks: usize, k: usize) -> f64 {
        let tiles_per_unit = tasks.div_ceil(plan.profile.device.compute_units);
        let tail = match tiles_per_unit % self.resident {
            0 => 0.0,
            last_wave => {
                (self.lone - 1.0)
                    * ((self.resident - last_wave) as f64 / (self.resident - 1) as f64)
            }
        };
        let steps = k.next_multiple_of(self.tile[2]) as f64 + self.overhead;
        (tiles_per_unit as f64 + tail) * steps * self.step_ns
    }
}

/// Of reading A and B and writing C, once each.
fn memory_ns(plan: &Plan, problem: &Problem, tasks: usize, resident: usize) -> f64 {
    let bytes = |x: &Matrix| x.rows as f64 * x.as_stored().cols as f64 * x.element.bytes() as f64;
    let Problem { a, b, c, count, .. } = problem;
    let passes_over_c = if problem.reads_c() { 2.0 } else { 1.0 };
    let all = (bytes(a) + bytes(b) + passes_over_c * bytes(c)) * *count as f64;
    // The smaller a work-group, the more of them it takes to keep enough loads in flight.
    let saturating = plan.profile.device.compute_units as f64 * (resident as f64).sqrt();
    let share = MOST_BANDWIDTH_SHARE * tasks as f64 / saturating;
    streaming_ns(plan, all) / if all > CACHED_BYTES as f64 { share.min(1.0) } else { 1.0 }
}

/// The time in which a GPU moves so many bytes to or from its memory.
pub fn streaming_ns(plan: &Plan, bytes: f64) -> f64 {
    bytes / (plan.profile.costs().memory_bytes_per_ns * plan.profile.device.compute_units as f64)
}

/// The multiply-adds for each k that the busiest core of a CPU spends on `count` blocks of C,
/// packing included.
pub fn cpu_blocks(plan: &Plan, count: usize, [rows, cols]: [usize; 2]) -> usize {
    let work = rows * cols + plan.profile.costs().pack_multiply_adds as usize * (rows + cols);
    count.div_ceil(plan.profile.device.compute_units).saturating_mul(work)
}
