//! The kernels of a device that need a trial, and their verdicts, for the `oxblast` command.

use super::operands::{square, untransposed};
use super::verdict::Scope;
use super::{Trials, Verdict, speed};
use crate::cache::DeviceState;
use crate::job::Job;
use crate::plan::Plan;
use crate::plan::gemm::{self, GemmKernel, Selection};
use crate::profile::Profile;
use crate::profile::tuning::{Subject, Work};
use crate::view::ElementType::{self, *};
use crate::view::Matrix;

const INPUTS: [(ElementType, &str); 7] = [
    (F32, "single"),
    (F64, "double"),
    (C32, "complex single"),
    (C64, "complex double"),
    (F16, "half"),
    (Bf16, "bfloat16"),
    (I8x2, "int8"),
];
const SAMPLE_SIDE: usize = 2048;

pub struct Finding {
    pub kernel: &'static str,
    pub inputs: &'static str,
    /// `None` if it has not been tried.
    pub verdict: Option<Verdict>,
}

pub fn findings(trials: &Trials, profile: &Profile) -> Vec<Finding> {
    let finding = |(inputs, Selection { kernel, variant, .. })| {
        let mut ledger = trials.ledger.lock();
        let scopes = [Scope::Kernel, Scope::Inputs, Scope::Variant].into_iter();
        let verdicts = scopes.filter_map(|x| ledger.entry(x, &variant).verdict.clone());
        // Another variant may have passed the timing, and this one still be refused.
        let verdict = verdicts.min_by_key(|verdict| !verdict.rejects());
        Finding { kernel: kernel.name(), inputs, verdict }
    };
    samples(profile).map(finding).collect()
}

/// Gives each kernel the trial that the first large product would.
pub fn try_all(state: &DeviceState) {
    for (_, Selection { kernel, problem, .. }) in samples(&state.profile()) {
        let add = |plan: &mut Plan| speed::plan(plan, &problem, Some(kernel));
        // A kernel that cannot even be compiled is left without a verdict.
        let _ = Job::prepare(state, problem.a.element.tuned_as(), add);
    }
}

/// Each kernel that needs a trial, with each type of inputs that it takes on this device.
pub(super) fn kernels(
    profile: &Profile,
) -> impl Iterator<Item = (&'static dyn GemmKernel, (ElementType, &'static str))> {
    let all = gemm::kernels().filter(|kernel| !gemm::is_fallback(*kernel));
    all.flat_map(|kernel| INPUTS.map(|inputs| (kernel, inputs))).filter(|(kernel, (inputs, _))| {
        !profile.device.features.is_proven
            && profile.supports(inputs.tuned_as())
            && kernel.supports(&Plan::new(profile.clone(), inputs.accumulator()), *inputs)
    })
}

/// What each of `kernels` gets for a large product, after the name of its inputs. A kernel for
/// which the profile has no parameters gets nothing.
pub(super) fn samples(profile: &Profile) -> impl Iterator<Item = (&'static str, Selection)> {
    kernels(profile).filter_map(|(kernel, (inputs, name))| {
        let subject = Subject { work: Work::Gemm, precision: inputs.tuned_as() };
        let sizes = [SAMPLE_SIDE, SAMPLE_SIDE, SAMPLE_SIDE, 1];
        profile.rules_for(kernel.parameters(), subject, sizes).first()?;
        [0, 1].into_iter().find_map(|remainder| {
            let trusting = Profile { distrusted: Vec::new(), ..profile.clone() };
            let mut plan = Plan::new(trusting, inputs.accumulator());
            let [a, b, c] = untransposed(inputs);
            let with_blocks = [a.transpose(), Matrix { element: Q4_0, ..b }, c];
            let like = if kernel.takes_blocks() { with_blocks } else { [a, b, c] };
            let problem = square(like, SAMPLE_SIDE, remainder);
            speed::plan(&mut plan, &problem, Some(kernel)).ok()?;
            Some((name, plan.selections.pop()?))
        })
    })
}
