//! The hand-over of partial results between work-groups, which lets one launch do the work of two.
//! `kernels/common/handover.cl` is the other half.

use super::{Argument, Pass, Plan};
use crate::profile::Handover;
use crate::view::ElementType;

/// How many counters a launch may use.
pub const COUNTERS: usize = 8192;

/// They come with the call's scratch buffer, so only a launch that has scratch may use them.
#[derive(Clone, Copy)]
pub struct Counters;

/// As `COUNTERS`.
impl Pass for Option<Counters> {
    fn pass(&self, _: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(self.map_or(Argument::Unused, |_| Argument::Counters));
    }
}

impl Plan {
    /// What the next launch may use, as its kernel's `handover`. A compiler that has refused one
    /// kernel in a later version of OpenCL C is not given another.
    pub fn handover(&self) -> Option<Handover> {
        let is_refused = || self.holding_refusals().any(|x| x.kernel.needs_later_opencl_c());
        self.profile.device.features.handover.filter(|x| x.options().is_empty() || !is_refused())
    }

    /// Whether work may be split among work-groups. Without a hand-over a short launch then comes
    /// last, and the call's event would time only that.
    pub fn may_split(&self) -> bool {
        !self.is_profiled || self.handover().is_some()
    }
}
