//! What a plan notes of the kernels that need a trial, so that `src/trial/` can launch the same
//! variant on other problems.

use super::blocked::Blocked;
use super::direct::Direct;
use super::tiled::Tiled;
use super::{GemmKernel, Problem, SplitK};
use crate::error::Result;
use crate::plan::{Kernel, Plan};
use crate::profile::Profile;
use crate::profile::tuning::Choice;

/// A kernel with the parameters that it was given for a problem.
#[derive(Clone)]
pub struct Selection {
    pub kernel: &'static dyn GemmKernel,
    pub choice: Choice,
    pub problem: Problem,
    pub variant: Kernel,
    /// The position of the variant's first launch.
    pub position: usize,
}

/// Whether it is one of those that a call falls back to, which get no trial.
pub fn is_fallback(kernel: &dyn GemmKernel) -> bool {
    [Tiled.name(), Blocked.name(), Direct.name()].contains(&kernel.name())
}

/// Adds a kernel's launches, and notes a new variant that needs a trial.
pub(super) fn launch(
    plan: &mut Plan,
    kernel: &'static dyn GemmKernel,
    problem: &Problem,
    choice: Choice,
    split_k: SplitK,
) -> Result<()> {
    let first = plan.launches.len();
    kernel.launch(plan, problem, &choice, split_k)?;
    if !plan.profile.device.features.is_proven && !is_fallback(kernel) {
        let position = own_launch(plan, kernel, first);
        let variant = &plan.launches[position].kernel;
        if !plan.selections.iter().any(|earlier| earlier.variant == *variant) {
            let (problem, variant) = (*problem, variant.clone());
            plan.selections.push(Selection { kernel, choice, problem, variant, position });
        }
    }
    Ok(())
}

fn own_launch(plan: &Plan, kernel: &dyn GemmKernel, first: usize) -> usize {
    let is_own = |&position: &usize| plan.launches[position].kernel.source.name == kernel.name();
    (first..plan.launches.len()).find(is_own).expect("a kernel has the name of its source")
}

impl Selection {
    /// Whether the same parameters give the same variant for `problem`.
    pub fn serves(&self, profile: &Profile, problem: &Problem) -> bool {
        let mut plan = Plan::new(profile.clone(), self.variant.accumulator);
        self.kernel.estimate(&plan, problem, &self.choice).is_some()
            && self.launch(&mut plan, problem, SplitK::NONE).is_ok()
            && plan.launches.iter().any(|launch| launch.kernel == self.variant)
    }

    pub fn launch(&self, plan: &mut Plan, problem: &Problem, split_k: SplitK) -> Result<()> {
        let (first, Kernel { source, handover, groups, .. }) = (plan.launches.len(), &self.variant);
        plan.accumulator = self.variant.accumulator;
        plan.profile.device.features.handover = *handover;
        self.kernel.launch(plan, problem, &self.choice, split_k)?;
        for launch in plan.launches[first..].iter_mut().filter(|x| x.kernel.source == *source) {
            // The variant for split-K also does whole tiles, and the one for millions of tasks has
            // a fixed number of work-groups.
            launch.kernel.handover = *handover;
            launch.kernel.groups = groups.or(launch.kernel.groups);
            launch.groups = groups.unwrap_or(launch.groups);
        }
        Ok(())
    }

    /// The m, n and k of a work-group, or usual ones for a kernel without tiles.
    pub fn tile(&self) -> [usize; 3] {
        if self.choice.set().has_tiles() { self.choice.values() } else { [64, 64, 16] }
    }
}
