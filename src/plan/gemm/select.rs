//! Chooses a GEMM kernel and its parameters: the candidate with the least estimated time, among
//! those that the driver has not refused.

use super::direct::Direct;
use super::small_batch::SmallBatch;
use super::{GemmKernel, Problem, SplitK, expand, kernels, selection, transpose};
use crate::error::Result;
use crate::plan::cost::Estimate;
use crate::plan::{Extent, Plan};
use crate::profile::tuning::{Choice, Rule, Scope};

/// A class's tile was measured on sizes that it suits. The built-in tiles compete with it where it
/// would cover more than this many times C.
const MOST_PADDING: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub kernel: &'static dyn GemmKernel,
    pub choice: Choice,
    pub estimate: Estimate,
    pub split_k: SplitK,
    /// Whether a rule names this kernel for such sizes. That counts for more than an estimate.
    is_named: bool,
}

pub(super) fn plan(plan: &mut Plan, problem: &Problem) -> Result<()> {
    let chosen = match remembered_choice(plan, problem) {
        Some(chosen) if transpose::pays(plan, problem, chosen.kernel) => {
            return transpose::with_transposed_a(plan, problem);
        }
        Some(chosen) => chosen,
        None if problem.has_implied_elements => return expand::in_dense_parts(plan, problem),
        // The driver has refused every kernel, and is asked once more for the plainest.
        None => {
            let mut hopeful = plan.for_dry_run();
            hopeful.refusals.clear();
            let rules = plan.profile.rules(problem.subject(), problem.sizes());
            let mut all = candidates(&hopeful, problem, &rules, &mut RefusalCheck::new(&hopeful));
            all.pop().expect("each family has a general kernel")
        }
    };
    let is_free = !chosen.is_named && !plan.profile.forces_gemm() && !is_measured(plan, problem);
    if is_free && let Some(batch) = SmallBatch::if_faster(plan, problem, chosen.estimate.ns) {
        batch.launch(plan, problem);
        return Ok(());
    }
    chosen.launch(plan, problem)
}

/// Every kernel, shape and split that the planner weighs.
pub fn alternatives(plan: &Plan, problem: &Problem) -> impl Iterator<Item = Candidate> {
    let rules = plan.profile.rules(problem.subject(), problem.sizes());
    let whole = candidates(plan, problem, &rules, &mut RefusalCheck::new(plan));
    whole.into_iter().flat_map(|x| x.splits(plan, problem, f64::MAX).chain([x]))
}

pub(super) fn remembered_choice(plan: &Plan, problem: &Problem) -> Option<Candidate> {
    match &plan.choices {
        Some(choices) if plan.refusals.is_empty() && plan.profile.is_unmodified() => {
            choices.get_or_choose(plan, problem, || choose(plan, problem))
        }
        _ => choose(plan, problem),
    }
}

/// The time of the kernel that `plan` would choose.
pub(super) fn estimated_ns(plan: &Plan, problem: &Problem) -> Option<f64> {
    remembered_choice(plan, problem).map(|chosen| chosen.estimate.ns)
}

pub fn choose(plan: &Plan, problem: &Problem) -> Option<Candidate> {
    let profile = &plan.profile;
    let is_measured = is_measured(plan, problem);
    let mut check = RefusalCheck::new(plan);
    // Work that takes no longer than its launch gets the kernel that compiles fastest.
    if !is_measured
        && !problem.has_blocks()
        && !profile.forces_gemm()
        && let Some(direct) = last_resort(&Direct, plan, problem, &mut check)
        && direct.estimate.device_ns < profile.costs().launch_ns
    {
        return Some(direct);
    }

    let rules = profile.rules(problem.subject(), problem.sizes());
    let mut all = candidates(plan, problem, &rules, &mut check);
    let is_direct = |candidate: &Candidate| candidate.kernel.name() == Direct.name();
    if let Some(name) = profile.forced_gemm_kernel {
        prefer(&mut all, |x| x.kernel.name() == name);
    }
    if is_measured {
        prefer(&mut all, |x| !is_direct(x));
    }
    if all.iter().any(|x| x.is_named) {
        all.retain(|x| x.is_named || is_direct(x));
    }
    if let Some(number) = profile.forced_gemm_variant {
        let forced = all.get(number.checked_rem(all.len())?)?;
        return fastest(forced.splits(plan, problem, f64::MAX).chain([*forced]));
    }
    let best = fastest(all.iter().copied())?;
    all.iter().try_fold(best, |best, candidate| {
        fastest([best].into_iter().chain(candidate.splits(plan, problem, best.estimate.device_ns)))
    })
}

/// Tiles for just these sizes were chosen by measuring, which counts for more than an estimate.
fn is_measured(plan: &Plan, problem: &Problem) -> bool {
    plan.profile.tuning.names_sizes()
        && plan.refusals.is_empty()
        && plan.profile.rules(problem.subject(), problem.sizes()).iter().any(|x| x.names_sizes())
}

/// Of equals it is the first.
fn fastest(candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
    candidates.min_by(|x, y| x.estimate.ns.total_cmp(&y.estimate.ns))
}

/// Keeps only the candidates that are `wanted`, if there are any.
fn prefer(candidates: &mut Vec<Candidate>, wanted: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&wanted) {
        candidates.retain(wanted);
    }
}

/// Each kernel that the device supports, with its tuned parameters, or else the built-in ones, or
/// else its last resort. `rules` are the call's most specific ones, for any kernel.
fn candidates(
    plan: &Plan,
    problem: &Problem,
    rules: &[&Rule],
    check: &mut RefusalCheck,
) -> Vec<Candidate> {
    let mut all = Vec::with_capacity(rules.len() + 1);
    let inputs = problem.a.element;
    let kernels = kernels().filter(|x| x.takes_blocks() == problem.has_blocks());
    for kernel in kernels.filter(|x| x.supports(plan, inputs) && plan.profile.trusts(*x, inputs)) {
        let (parameters, earlier, mut is_served) = (kernel.parameters(), all.len(), false);
        let is_in_rules = rules.iter().any(|x| x.choice.is_some_and(|x| x.set() == parameters));
        let own_rules = match is_in_rules {
            true => rules,
            false => &plan.profile.rules_for(parameters, problem.subject(), problem.sizes()),
        };
        for rule in own_rules {
            let Some(choice) = rule.choice.filter(|x| x.set() == parameters) else { continue };
            let candidate = Candidate::new(kernel, plan, problem, choice);
            if candidate.is_some_and(|x| check.is_refused(&x, problem)) {
                continue;
            }
            let suits = !is_wasteful(rule, &choice, problem);
            let is_named =
                is_in_rules && suits && rule.scope != Scope::Any && parameters.kernel.is_some();
            all.extend(candidate.map(|x| Candidate { is_named, ..x }));
            is_served |= suits && candidate.is_some();
        }
        if !is_served {
            let built_in =
                plan.profile.built_in_choices(problem.subject(), problem.sizes(), parameters);
            let built_in = built_in.filter_map(|x| Candidate::new(kernel, plan, problem, x));
            all.extend(built_in.filter(|x| !check.is_refused(x, problem)));
        }
        if all.len() == earlier {
            all.extend(last_resort(kernel, plan, problem, check));
        }
    }
    all
}

fn last_resort(
    kernel: &'static dyn GemmKernel,
    plan: &Plan,
    problem: &Problem,
    check: &mut RefusalCheck,
) -> Option<Candidate> {
    let choice = kernel.last_resort(&plan.profile, problem.a.element)?;
    Candidate::new(kernel, plan, problem, choice).filter(|x| !check.is_refused(x, problem))
}

fn is_wasteful(rule: &Rule, choice: &Choice, problem: &Problem) -> bool {
    let cover = |size: usize, side| size.next_multiple_of(side) as f64 / size as f64;
    let padding = |[m, n]: [usize; 2]| cover(problem.c.rows, m) * cover(problem.c.cols, n);
    matches!(rule.scope, Scope::Class(_))
        && choice.set().has_tiles()
        && padding(choice.values()) > MOST_PADDING
}

impl Candidate {
    fn new(
        kernel: &'static dyn GemmKernel,
        plan: &Plan,
        problem: &Problem,
        choice: Choice,
    ) -> Option<Self> {
        let estimate = kernel.estimate(plan, problem, &choice)?;
        Some(Self { kernel, choice, estimate, split_k: SplitK::NONE, is_named: false })
    }

    pub fn launch(&self, plan: &mut Plan, problem: &Problem) -> Result<()> {
        selection::launch(plan, self.kernel, problem, self.choice, self.split_k)
    }

    /// Its time if its rule had other estimates.
    pub fn ns_with(&self, plan: &Plan, problem: &Problem, choice: &Choice) -> f64 {
        let whole = self.kernel.estimate(plan, problem, choice).expect("the shape is the same");
        whole.with_split_k(plan, problem, self.split_k).ns
    }

    /// With each split of K that may take the device less than `to_beat`.
    fn splits(self, plan: &Plan, problem: &Problem, to_beat: f64) -> impl Iterator<Item = Self> {
        self.estimate.splits(plan, problem, to_beat).into_iter().map(move |split_k| Self {
            split_k,
            estimate: self.estimate.with_split_k(plan, problem, split_k),
            ..self
        })
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        let identity = |x: &Self| (x.kernel.name(), x.choice, x.split_k);
        identity(self) == identity(other)
    }
}

/// Finds out by dry runs which candidates the driver has refused. All of them share one plan,
/// since copying its refusals costs more than a dry run.
struct RefusalCheck {
    /// `None` if nothing is refused.
    dry_run: Option<Plan>,
}

impl RefusalCheck {
    fn new(plan: &Plan) -> Self {
        let mut dry_run = (!plan.refusals.is_empty()).then(|| plan.for_dry_run());
        if let Some(Plan { refusals, accumulator, .. }) = &mut dry_run {
            // The others cover no kernel of this plan, and would only lengthen each search.
            refusals.retain(|x| x.extent == Extent::Source || x.kernel.accumulator == *accumulator);
        }
        Self { dry_run }
    }

    /// Whether the driver has refused any kernel that `candidate` would launch.
    fn is_refused(&mut self, candidate: &Candidate, problem: &Problem) -> bool {
        let Some(plan) = &mut self.dry_run else { return false };
        plan.launches.clear();
        plan.tables.clear();
        // An error is not the driver's, and the real launch will report it.
        let _ = candidate.kernel.launch(plan, problem, &candidate.choice, SplitK::NONE);
        plan.launches.iter().any(|launch| plan.is_refused(&launch.kernel))
    }
}
