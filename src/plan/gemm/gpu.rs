//! GEMM on a GPU: estimates the time of every kernel that could do it, and takes the fastest.

use std::cell::LazyCell;

use super::tiles::Tiling;
use super::{Problem, nvidia, tiled};
use crate::error::Result;
use crate::plan::kernel::source;
use crate::plan::{Plan, Source};
use crate::profile::tile_shapes::TileShape;
use crate::profile::tuning::{Rule, Scope};

static DIRECT: Source = source!("gemm_direct": "gemm/product.cl", "gemm/direct.cl");

/// Work that takes no longer than its launch is not worth choosing a kernel for.
const LAUNCH_SECONDS: f64 = 5e-6;
/// What the direct kernel takes for a depth while it waits for memory, and when it is busy.
const DIRECT_SECONDS_PER_DEPTH: f64 = 40e-9;
const DIRECT_MULTIPLY_ADDS_PER_SECOND: f64 = 9e9;
/// Small work-groups spread a small problem over many compute units.
const DIRECT_GROUP_SIZE: usize = 64;
/// A class's tile was measured on sizes that it suits. It gets rivals where it would cover more
/// than this many times C.
const MOST_PADDING: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
enum Candidate {
    Direct { seconds: f64 },
    Tiled(TileShape, Tiling),
    Nvidia(nvidia::Shape, Tiling),
}

pub(super) fn plan(plan: &mut Plan, problem: &Problem) -> Result<()> {
    match choose(plan, problem) {
        Candidate::Direct { .. } => {
            let group_size = plan.profile.group_size.min(DIRECT_GROUP_SIZE);
            let elements = problem.c.rows * problem.c.cols * problem.count;
            let kernel = plan.kernel(&DIRECT).with_group_size(group_size);
            plan.launch(kernel, elements.div_ceil(group_size), &[problem, &elements]);
            Ok(())
        }
        Candidate::Tiled(shape, tiling) => {
            tiling.launch(plan, problem, tiled::kernel(plan, problem, shape))
        }
        Candidate::Nvidia(shape, tiling) => nvidia::launch(plan, problem, &shape, tiling),
    }
}

fn choose(plan: &Plan, problem: &Problem) -> Candidate {
    let rules = LazyCell::new(|| rules(plan, problem));
    // Tiles for just these sizes were chosen by measuring, which counts for more than an estimate.
    let is_measured = plan.profile.tuning.names_sizes() && rules.iter().any(Rule::names_sizes);
    let direct = direct(plan, problem).filter(|_| !is_measured);
    let forced = plan.profile.forced_gemm_variant;
    if let (Some(direct), None) =
        (direct.filter(|direct| direct.seconds() < LAUNCH_SECONDS), forced)
    {
        return direct;
    }
    let chosen = rules.iter().flat_map(|x| &x.choice).map(|x| TileShape::chosen(x, plan.precision));
    let last_resort =
        rules.is_empty().then(|| TileShape::last_resort(plan.profile.group_size, plan.precision));
    let whole = |cost| Tiling::whole(plan, problem, cost);
    let tiled = chosen
        .chain(last_resort)
        .map(|shape| Candidate::Tiled(shape, whole(tiled::cost(plan, problem, shape))));
    let nvidia = nvidia::shapes_for(plan, problem)
        .map(|shape| Candidate::Nvidia(shape, whole(nvidia::cost(plan, problem, &shape))));
    let candidates: Vec<Candidate> = tiled.chain(direct).chain(nvidia).collect();
    if let Some(number) = forced {
        return candidates[number % candidates.len()].sliced_to_beat(plan, problem, f64::MAX);
    }
    let faster = |x: Candidate, y: Candidate| if y.seconds() < x.seconds() { y } else { x };
    let unsliced = candidates.iter().copied().reduce(faster).expect("some tile shape always fits");
    candidates
        .iter()
        .fold(unsliced, |best, x| faster(best, x.sliced_to_beat(plan, problem, best.seconds())))
}

fn rules(plan: &Plan, problem: &Problem) -> Vec<Rule> {
    let (subject, sizes @ [m, n, ..]) = problem.tuning_key(plan);
    let is_wasteful = |rule: &Rule| {
        let cover = |size: usize, side| size.next_multiple_of(side) as f64 / size as f64;
        let padding = |[rows, cols]: [usize; 2]| cover(m, rows) * cover(n, cols);
        matches!(rule.scope, Scope::Class(_))
            && rule.choice.is_some_and(|choice| padding(choice.values()) > MOST_PADDING)
    };
    let mut rules = plan.profile.rules(subject, sizes);
    if !rules.is_empty() && rules.iter().all(is_wasteful) {
        rules.extend(plan.profile.built_in_rules(subject, sizes));
    }
    rules
}

fn direct(plan: &Plan, problem: &Problem) -> Option<Candidate> {
    let elements = (problem.c.rows * problem.c.cols).checked_mul(problem.count)?;
    // The kernel counts in 32 bits.
    i32::try_from(elements.max(problem.depth())).ok()?;
    let multiply_adds = elements as f64 * plan.precision.parts() as f64;
    let busy =
        multiply_adds / (DIRECT_MULTIPLY_ADDS_PER_SECOND * plan.profile.facts.compute_units as f64);
    Some(Candidate::Direct { seconds: problem.depth() as f64 * busy.max(DIRECT_SECONDS_PER_DEPTH) })
}

impl Candidate {
    fn seconds(&self) -> f64 {
        match self {
            Self::Direct { seconds } => *seconds,
            Self::Tiled(_, tiling) => tiling.seconds,
            Self::Nvidia(shape, tiling) => shape.seconds_before() + tiling.seconds,
        }
    }

    fn sliced_to_beat(mut self, plan: &Plan, problem: &Problem, to_beat: f64) -> Self {
        if let Self::Tiled(_, tiling) | Self::Nvidia(_, tiling) = &mut self {
            *tiling = tiling.sliced_to_beat(plan, problem, to_beat);
        }
        self
    }
}
