//! What the `oxblast` command and the host BLAS need beyond the API. It may change in any release.

use std::sync::Arc;

use opencl3::device::Device;

use crate::api::retain_device;
use crate::cache::DeviceState;
pub use crate::cache::DiskCache;
use crate::error::Result;
pub use crate::fit::{Fit, Regret, Request as FitRequest};
pub use crate::merit::Merit;
use crate::plan::{Plan, gemm};
pub use crate::profile::Profile;
pub use crate::profile::tuning::{
    Choice, Class, ParameterSet, Problem, Rule, Scope, Subject, Work, folder,
};
pub use crate::settings::{Family, Settings, switch, text as setting, wait_for_trials};
pub use crate::timing::{Budget, Method, Timing};
use crate::trial::{self, Trials};
pub use crate::trial::{Finding, Times, Verdict};
pub use crate::tune::{Case, Observer, Outcome, Rejection, Request, Sample};
use crate::types::Precision;
use crate::view::Memory;

pub fn profile_of(device: &Device) -> Result<Profile> {
    let (profile, trials) = profile_and_trials(device)?;
    Ok(Profile { distrusted: trials.map_or_else(Vec::new, |x| x.distrusted(&profile)), ..profile })
}

/// The verdicts so far, on each kernel that needs a trial and for each type of its inputs.
pub fn findings(device: &Device) -> Result<Vec<Finding>> {
    let (profile, trials) = profile_and_trials(device)?;
    Ok(trials.map_or_else(Vec::new, |trials| trial::findings(&trials, &profile)))
}

/// Holds the trials that are missing among the `findings`.
pub fn try_all(device: &Device) -> Result<()> {
    let settings = Settings::from_environment()?.waiting_for_trials();
    trial::try_all(&DeviceState::in_own_context(&retain_device(device)?, settings)?);
    Ok(())
}

fn profile_and_trials(device: &Device) -> Result<(Profile, Option<Arc<Trials>>)> {
    let (device, settings) = (retain_device(device)?, Settings::from_environment()?);
    let profile = Profile::new(&device.name()?, device.info()?, &settings);
    let trials = Trials::of(&device.identity()?, &profile, &settings);
    Ok((profile, trials))
}

/// False also for a device that does not answer.
pub fn has_fp64(device: &Device) -> bool {
    retain_device(device).and_then(|device| device.has_fp64()).unwrap_or(false)
}

/// The names of the GEMM kernels that a device can use in a precision.
pub fn gemm_kernels(profile: &Profile, precision: Precision) -> Vec<&'static str> {
    let plan = Plan::new(profile.clone(), precision.element().accumulator());
    let supported =
        gemm::kernels().filter(|x| x.supports(&plan, precision.element()) && !x.takes_blocks());
    supported.map(|kernel| kernel.name()).collect()
}

/// The kernel that a large GEMM gets, with its build options.
pub fn large_gemm_kernel(profile: &Profile, precision: Precision) -> Result<String> {
    let mut plan = Plan::new(profile.clone(), precision.element().accumulator());
    let sample = Sample { sizes: [4096, 4096, 4096, 1], transposed: [false; 2] };
    sample.plan(&mut plan, Subject { work: Work::Gemm, precision }, [Memory::Caller(0); 3])?;
    let longest = plan.launches.iter().rev().max_by_key(|launch| launch.kernel.defines.len());
    Ok(longest.expect("a product has work").kernel.to_string())
}

pub fn fill_cache(device: &Device, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
    crate::cache::fill(retain_device(device)?, progress)
}

pub fn fit(device: &Device, request: &FitRequest, progress: &mut dyn FnMut(f64)) -> Result<Fit> {
    crate::fit::fit(&retain_device(device)?, request, progress)
}

pub fn tune(device: &Device, request: &Request, observer: &mut dyn Observer) -> Result<()> {
    crate::tune::tune(&retain_device(device)?, request, observer)
}
