//! Kernels that the driver will not build or launch, and how a plan steps down to others.

use std::sync::Arc;

use super::{Kernel, Plan};

#[derive(Clone, Debug)]
pub struct Refusal {
    pub kernel: Arc<Kernel>,
    pub extent: Extent,
    /// It holds for the choices that are made from this launch on. The earlier launches are
    /// enqueued already, so a new plan must repeat them.
    pub from_launch: usize,
}

/// What else is refused along with a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Variant,
    /// The same variant in all work-groups above this size.
    GroupsAbove(usize),
    /// Every variant of its source.
    Source,
}

impl Refusal {
    pub fn covers(&self, other: &Kernel) -> bool {
        let own @ Kernel { source, group_size, .. } = &*self.kernel;
        let is_alike = || {
            (own.input, own.output, own.accumulator)
                == (other.input, other.output, other.accumulator)
                && (&own.defines, own.compiler_options) == (&other.defines, other.compiler_options)
                && own.handover == other.handover
        };
        other.source == *source
            && match self.extent {
                Extent::Variant => is_alike() && other.group_size == *group_size,
                Extent::GroupsAbove(limit) => is_alike() && other.group_size > limit,
                Extent::Source => true,
            }
    }
}

impl Plan {
    /// Whether `kernel` is known not to work as the next launch.
    pub fn is_refused(&self, kernel: &Kernel) -> bool {
        self.holding_refusals().any(|refusal| refusal.covers(kernel))
    }

    /// Those that hold for the next launch.
    pub(super) fn holding_refusals(&self) -> impl Iterator<Item = &Refusal> {
        self.refusals.iter().filter(|refusal| refusal.from_launch <= self.launches.len())
    }

    /// `kernel` in the largest work-groups, up to its own, that are not refused. If all are, it is
    /// tried once more in the smallest.
    pub fn step_down(&self, mut kernel: Kernel) -> Kernel {
        while kernel.group_size > 1 && self.is_refused(&kernel) {
            kernel.group_size /= 2;
        }
        kernel
    }

    /// Whether `step_down` would find nothing. Unless something is refused, `kernel` is not asked.
    pub fn is_refused_in_all_groups(&self, kernel: impl FnOnce() -> Kernel) -> bool {
        !self.refusals.is_empty() && self.is_refused(&self.step_down(kernel()))
    }
}
