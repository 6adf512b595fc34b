//! What one call does about the kernels that the driver refuses it.

use opencl_sys::*;

use super::refusals::RefusalLog;
use crate::error::{Error, Result};
use crate::log::trace;
use crate::plan::{Extent, Kernel, Plan, Refusal};

pub struct Fallback<'a> {
    log: &'a RefusalLog,
    /// What its plans avoid. Other threads' later refusals are left out, so that a new plan
    /// differs from the last only where this call was refused.
    pub refusals: Vec<Refusal>,
    /// Kernels that are on their second try, in this call or after an expired refusal.
    retried: Vec<Refusal>,
    /// What this call was refused, and why.
    failures: Vec<(Kernel, Error)>,
}

impl<'a> Fallback<'a> {
    pub(super) fn new(log: &'a RefusalLog) -> Self {
        let (refusals, retried) = log.for_next_call();
        Self { log, refusals, retried, failures: Vec::new() }
    }

    /// Learns from `error` in building or launching `kernel`. If another plan is worth trying,
    /// it must repeat the launches before `from_launch`.
    pub fn learn(&mut self, kernel: &Kernel, error: Error, from_launch: usize) -> Result<()> {
        let Some(extent) = extent_of(&error, kernel) else { return Err(error) };
        if self.is_avoiding(kernel, from_launch) {
            return Err(self.give_up(error));
        }
        let refusal = Refusal { kernel: kernel.clone().into(), extent, from_launch };
        if is_lack_of_resources(&error) && !self.retried.iter().any(|x| x.covers(kernel)) {
            trace!("trying {kernel} again: {error}");
            self.retried.push(refusal);
            return Ok(());
        }
        trace!("disabling {kernel}: {error}");
        self.log.record(Refusal { from_launch: 0, ..refusal.clone() });
        self.refusals.push(refusal);
        self.failures.push((kernel.clone(), error));
        Ok(())
    }

    /// As `learn`, for builds that failed in parallel.
    pub fn learn_all(&mut self, mut failures: Vec<(Kernel, Error)>) -> Result<()> {
        while let Some((kernel, error)) = failures.pop() {
            let known = self.refusals.len();
            self.learn(&kernel, error, 0)?;
            // A new refusal may stand for other failures too.
            failures.retain(|(other, _)| !self.refusals[known..].iter().any(|x| x.covers(other)));
        }
        Ok(())
    }

    /// Does without a kernel in this call, from `from_launch` on.
    pub fn avoid(&mut self, refusal: Refusal, from_launch: usize) -> Result<()> {
        if self.is_avoiding(&refusal.kernel, from_launch) {
            let error = format!("no kernel can take the place of {}", refusal.kernel);
            return Err(self.give_up(Error::Internal(error)));
        }
        trace!("doing without {}", refusal.kernel);
        self.refusals.push(Refusal { from_launch, ..refusal });
        Ok(())
    }

    /// Notes that the kernels of a plan have worked.
    pub fn confirm_success(&self, plan: &Plan) {
        for retry @ Refusal { kernel, .. } in &self.retried {
            let has_run = plan.launches.iter().any(|launch| retry.covers(&launch.kernel));
            if has_run && !self.refusals.iter().any(|refusal| refusal.covers(kernel)) {
                self.log.forget(kernel);
            }
        }
    }

    fn is_avoiding(&self, kernel: &Kernel, from_launch: usize) -> bool {
        self.refusals.iter().any(|x| x.from_launch <= from_launch && x.covers(kernel))
    }

    /// The planner has nothing left but a kernel that was refused. If even the plainest fails,
    /// the cause is not what the others ask for, so their refusals are forgotten.
    fn give_up(&mut self, last_error: Error) -> Error {
        self.failures.iter().for_each(|(kernel, _)| self.log.forget(kernel));
        self.failures.drain(..).next().map_or(last_error, |(_, first_error)| first_error)
    }
}

/// What the driver will refuse again, after `error` in building `kernel`.
pub fn lasting_extent(error: &Error, kernel: &Kernel) -> Option<Extent> {
    extent_of(error, kernel).filter(|_| !is_lack_of_resources(error))
}

/// `None` if another kernel would fail too.
fn extent_of(error: &Error, kernel: &Kernel) -> Option<Extent> {
    match *error {
        Error::GroupTooLarge { limit, .. } => Some(Extent::GroupsAbove(limit)),
        // The version of the language may be all that it minds.
        Error::Build { .. } if kernel.needs_later_opencl_c() => Some(Extent::Variant),
        // The compiler lacks the vendor's instructions.
        Error::Build { code: CL_BUILD_PROGRAM_FAILURE, .. } if !kernel.source.is_portable => {
            Some(Extent::Source)
        }
        // It may not know the kernel's own options, which other kernels do without.
        Error::Build { code: CL_INVALID_BUILD_OPTIONS, .. }
            if !kernel.compiler_options.is_empty() =>
        {
            Some(Extent::Variant)
        }
        Error::Build { code: CL_INVALID_BUILD_OPTIONS | CL_COMPILER_NOT_AVAILABLE, .. } => None,
        Error::Build { .. } | Error::OpenCl { call: "clCreateKernel", .. } => Some(Extent::Variant),
        Error::OpenCl {
            call: "clEnqueueNDRangeKernel",
            code:
                CL_OUT_OF_RESOURCES
                | CL_OUT_OF_HOST_MEMORY
                | CL_INVALID_PROGRAM_EXECUTABLE
                | CL_INVALID_KERNEL
                | CL_INVALID_WORK_GROUP_SIZE
                | CL_INVALID_WORK_ITEM_SIZE,
        } => Some(Extent::Variant),
        _ => None,
    }
}

/// Adreno and Mali say this of a kernel that asks too much, but it may also be transient.
fn is_lack_of_resources(error: &Error) -> bool {
    matches!(error.status(), CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Source, source};
    use crate::profile::Profile;
    use crate::view::ElementType::F32;

    #[test]
    fn unknown_options_are_worth_another_kernel_only_if_they_may_be_the_kernels_own() {
        static SOURCE: Source = source!("gemm_expand": "gemm/expand.cl");
        let plain = Plan::new(Profile::test_gpu(), F32).kernel(&SOURCE, F32);
        let with_option = Kernel { compiler_options: &["-cl-new-option"], ..plain.clone() };
        let error = Error::Build { kernel: "", code: CL_INVALID_BUILD_OPTIONS, log: String::new() };
        let extents = [plain, with_option].map(|kernel| extent_of(&error, &kernel));
        assert_eq!(extents, [None, Some(Extent::Variant)]);
    }
}
