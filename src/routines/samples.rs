//! Finds out which kernels common calls need, by planning made-up calls of CLBlast's routines.

use std::borrow::Cow;
use std::collections::HashSet;

use once_cell::sync::Lazy;

use super::Routine;
use crate::arguments::{self, RawBuffer};
use crate::plan::gemm::Selection;
use crate::plan::{Kernel, Plan, Refusal};
use crate::profile::Profile;
use crate::types::{Enumeration, Precision, Scalar, Scalars};
use crate::validate::Check;

/// Every size of a call is one of these at a time.
const SIZES: [usize; 3] = [1, 100, 4096];
/// A batch of the largest size is no common call, and its launches would need variants of their
/// own.
const MOST_GROUPS: usize = 1 << 20;
/// Neither 0 nor 1, which plans may treat specially.
const SCALAR: Scalar = Scalar::new(2.0, 0.0);
static SCALARS: Lazy<Vec<Scalar>> = Lazy::new(|| vec![SCALAR; SIZES[SIZES.len() - 1]]);

type MakeSample = fn(&mut Sampler) -> Box<dyn Routine>;

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

/// Also gives the selections of those that need a trial.
pub fn common_kernels(profile: &Profile, refusals: &[Refusal]) -> (Vec<Kernel>, Vec<Selection>) {
    let (mut seen, mut kernels, mut selections) = (HashSet::new(), Vec::new(), Vec::new());
    let is_common = |plan: &Plan| plan.launches.iter().all(|launch| launch.groups <= MOST_GROUPS);
    for plan in plans(profile, refusals, &SIZES).filter(is_common) {
        selections.extend(plan.selections.into_iter().filter(|x| !seen.contains(&x.variant)));
        let launched = plan.launches.into_iter().map(|launch| launch.kernel);
        kernels.extend(launched.filter(|kernel| seen.insert(kernel.clone())));
    }
    (kernels, selections)
}

/// A plan for each routine, precision, size and choice of enums that makes a valid call.
fn plans(profile: &Profile, refusals: &[Refusal], sizes: &[usize]) -> impl Iterator<Item = Plan> {
    SAMPLES.iter().flat_map(move |&(precisions, make)| {
        sizes.iter().flat_map(move |&size| calls(make, size)).flat_map(move |routine| {
            precisions.iter().filter(move |&&precision| profile.supports(precision)).filter_map(
                move |&precision| {
                    let mut plan = Plan::new(profile.clone(), precision.element().accumulator());
                    plan.refusals = refusals.to_vec();
                    routine.plan(&mut plan, Check::new(precision.element())).ok().map(|()| plan)
                },
            )
        })
    })
}

/// A routine's arguments with every choice of its enums.
fn calls(make: MakeSample, size: usize) -> impl Iterator<Item = Box<dyn Routine>> {
    (0..).map_while(move |choices| {
        let mut sampler = Sampler { size, choices, buffers: 0 };
        let routine = make(&mut sampler);
        (sampler.choices == 0).then_some(routine)
    })
}

struct Sampler {
    size: usize,
    /// Has one digit for each enum that is still to be chosen.
    choices: usize,
    buffers: usize,
}

impl Sampler {
    fn choice<E: Enumeration>(&mut self) -> E {
        let chosen = E::ALL[self.choices % E::ALL.len()];
        self.choices /= E::ALL.len();
        chosen
    }

    fn buffer(&mut self, operand: &'static str) -> RawBuffer {
        self.buffers += 1;
        RawBuffer::made_up(operand, self.buffers)
    }

    fn offset(&self) -> usize {
        0
    }

    fn offsets(&self) -> Cow<'static, [usize]> {
        (0..self.size).map(|member| member.saturating_mul(self.stride())).collect()
    }

    fn inc(&self) -> isize {
        1
    }

    /// Enough for a band with `size` diagonals on both sides.
    fn ld(&self) -> usize {
        3 * self.size
    }

    fn stride(&self) -> usize {
        self.ld() * self.size
    }
}
