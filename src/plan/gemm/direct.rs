//! The plainest GEMM kernel, with one work-item for each element of C. It serves small problems,
//! and drivers that refuse all other kernels.

use super::{GemmKernel, PROBLEM, Problem, SplitK};
use crate::error::Result;
use crate::plan::cost::Estimate;
use crate::plan::{Plan, Source, source};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, ParameterSet};
use crate::settings::Family;
use crate::view::ElementType;

static SOURCE: Source = source!("gemm_direct": PROBLEM, "gemm/direct.cl");
static NO_PARAMETERS: ParameterSet = ParameterSet::of_family(Family::Gpu);

/// Small work-groups spread a small problem over many compute units.
const GROUP_SIZE: usize = 64;

pub struct Direct;

impl GemmKernel for Direct {
    fn name(&self) -> &'static str {
        SOURCE.name
    }

    fn parameters(&self) -> &'static ParameterSet {
        &NO_PARAMETERS
    }

    fn supports(&self, _: &Plan, _: ElementType) -> bool {
        true
    }

    fn estimate(&self, plan: &Plan, problem: &Problem, _: &Choice) -> Option<Estimate> {
        let elements = (problem.c.rows * problem.c.cols).checked_mul(problem.count)?;
        // The kernel counts in 32 bits.
        i32::try_from(elements.max(problem.k())).ok()?;
        (!problem.has_implied_elements).then(|| Estimate::direct(plan, problem))
    }

    fn launch(&self, plan: &mut Plan, problem: &Problem, _: &Choice, _: SplitK) -> Result<()> {
        let group_size = plan.profile.group_size.min(GROUP_SIZE);
        let kernel = plan.step_down(problem.kernel(plan, &SOURCE).with_group_size(group_size));
        let elements = problem.c.rows * problem.c.cols * problem.count;
        let tasks = elements.div_ceil(kernel.group_size);
        plan.launch(kernel, tasks, &[problem, &elements]);
        Ok(())
    }

    fn last_resort(&self, _: &Profile, _: ElementType) -> Option<Choice> {
        Some(Choice::unchecked(&NO_PARAMETERS, &[]))
    }
}
