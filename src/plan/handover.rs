//! The hand-over of partial results between work-groups, which lets one launch do the work of two.
//! `kernels/common/handover.cl` is the other half.

use super::{Argument, Kernel, Pass, Plan};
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
    /// What the next launch may use, as its kernel's `handover`. A driver that has refused one
    /// kernel with it is not given another, unless a vendor's own instructions may be to blame.
    pub fn handover(&self) -> Option<Handover> {
        let is_to_blame =
            |x: &Kernel| x.needs_later_opencl_c() || x.handover.is_some() && x.source.is_portable;
        let is_refused = self.holding_refusals().any(|refusal| is_to_blame(&refusal.kernel));
        self.profile.device.features.handover.filter(|_| !is_refused)
    }

    /// Whether work may be split among work-groups. Without a hand-over a short launch then comes
    /// last, and the call's event would time only that.
    pub fn may_split(&self) -> bool {
        !self.is_profiled || self.handover().is_some()
    }
}
