//! Reductions of a vector to one number or one index.

use super::partials::{PARTIALS, Partials};
use super::{VECTORIZED, shortest_span};
use crate::plan::{Plan, Source, source};
use crate::profile::tuning::Work;
use crate::view::Vector;

static SUM: Source = source!("level1_sum":
    VECTORIZED, PARTIALS, "common/fp_barrier.cl", "level1/sum.cl", "level1/reduce.cl");
static SEARCH: Source = source!("level1_search":
    VECTORIZED, PARTIALS, "level1/search.cl", "level1/reduce.cl");

/// This many tasks keep the last wave of a large GPU and the running sums of a CPU short, and one
/// work-group still reduces their partial results quickly.
const MAX_TASKS: usize = 2048;

/// The size of the largest `Partial`.
const PARTIAL_BYTES: usize = 32;

/// What is added up, as `Sum` in `sum.cl`.
#[derive(Clone, Copy)]
pub enum Sum {
    Products,
    Elements,
    Magnitudes,
    /// The result is the root of their sum.
    Squares,
}

/// What is looked for, as the bits of `Search` in `search.cl`.
#[derive(Clone, Copy)]
pub enum Search {
    LargestMagnitude = 0,
    SmallestMagnitude = 1,
    Largest = 2,
    Smallest = 3,
}

pub fn dot(plan: &mut Plan, x: Vector, y: Vector, result: Vector) {
    reduce(plan, &SUM, Sum::Products as usize, [x, y], result);
}

pub fn sum(plan: &mut Plan, sum: Sum, x: Vector, result: Vector) {
    reduce(plan, &SUM, sum as usize, [x, x], result);
}

/// The result is a 32-bit index.
pub fn search(plan: &mut Plan, search: Search, x: Vector, result: Vector) {
    reduce(plan, &SEARCH, search as usize, [x, x], result);
}

fn reduce(
    plan: &mut Plan,
    source: &'static Source,
    kind: usize,
    [x, y]: [Vector; 2],
    result: Vector,
) {
    plan.tuned_for(Work::Dot, Partials::kernel(plan, source, x.element), |plan, kernel| {
        let span = x.len.div_ceil(MAX_TASKS).next_multiple_of(shortest_span(plan));
        let tasks = x.len.div_ceil(span);
        let bytes = if tasks == 1 { 0 } else { tasks * PARTIAL_BYTES };
        let partials = Partials { tasks, results: 1, bytes };
        partials.launch(plan, kernel, &[&[kind, span, tasks, 0], &x, &y, &result]);
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;
    use crate::view::{ElementType, Memory};

    fn plan_of_dot(len: usize) -> Plan {
        let mut plan = Plan::new(Profile::test_gpu(), ElementType::F32);
        let x = Vector::contiguous(Memory::Caller(1), ElementType::F32, 0, len);
        dot(&mut plan, x, x, x.part(0..1));
        plan
    }

    #[test]
    fn a_short_vector_takes_one_launch_and_no_scratch() {
        let plan = plan_of_dot(4096);
        assert_eq!((plan.launches.len(), plan.scratch_bytes), (1, 0));
    }

    #[test]
    fn a_long_vector_fills_the_gpu_and_needs_little_scratch() {
        for len in [1 << 23, (1 << 26) + 1, 1 << 40] {
            let plan = plan_of_dot(len);
            assert!(plan.launches[0].groups >= 8 * plan.profile.device.compute_units);
            assert!(plan.scratch_bytes <= 64 << 10);
        }
    }
}
