//! The list of GEMM kernels, and the interface that each of them has.

use super::blocked::Blocked;
use super::direct::Direct;
use super::registers::Registers;
use super::tiled::Tiled;
use super::{Problem, SplitK};
use crate::error::Result;
use crate::plan::Plan;
use crate::plan::cost::Estimate;
use crate::profile::Profile;
use crate::profile::tuning::{Choice, ParameterSet};
use crate::vendor::VENDORS;
use crate::view::ElementType;

pub trait GemmKernel: Sync {
    /// Its name in logs and in `OXBLAST_GEMM_KERNEL`.
    fn name(&self) -> &'static str;

    /// The parameters that profiles give it. Each rule for them is a candidate.
    fn parameters(&self) -> &'static ParameterSet;

    /// Whether the device has the features that it needs for inputs of this type.
    fn supports(&self, plan: &Plan, inputs: ElementType) -> bool;

    /// Whether its B is weights in blocks, and only A has the type of the inputs. Such a kernel
    /// takes no other product, and C in either layout.
    fn takes_blocks(&self) -> bool {
        false
    }

    /// Whether its loads of an A that is k-major coalesce. If not, a large A is transposed first.
    fn coalesces_k_major_a(&self) -> bool {
        true
    }

    /// `None` if it cannot do the problem with these parameters.
    fn estimate(&self, plan: &Plan, problem: &Problem, choice: &Choice) -> Option<Estimate>;

    /// Adds its launches. It is asked to split K only if its estimate was in tiles.
    fn launch(
        &self,
        plan: &mut Plan,
        problem: &Problem,
        choice: &Choice,
        split_k: SplitK,
    ) -> Result<()>;

    /// Parameters that any device can run, for when no rule gives any that work.
    fn last_resort(&self, _: &Profile, _inputs: ElementType) -> Option<Choice> {
        None
    }
}

/// Every GEMM kernel. Of two with the same estimate, the earlier is taken.
pub fn kernels() -> impl Iterator<Item = &'static dyn GemmKernel> {
    const PORTABLE: &[&dyn GemmKernel] = &[&Tiled, &Registers, &Blocked, &Direct];
    VENDORS.iter().flat_map(|vendor| vendor.gemm_kernels).chain(PORTABLE).copied()
}
