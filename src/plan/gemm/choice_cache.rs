//! Remembers the planner's recent choices, since the search takes as long as a small product.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::{Candidate, Problem, is_k_major, leading_dimension, major_extent};
use crate::plan::Plan;
use crate::view::{Matrix, Memory};

/// It starts again when it has so many. A large LU has a thousand shapes.
const MOST_ENTRIES: usize = 2048;

/// All that a choice depends on, for one profile.
type Key = [usize; 18];

#[derive(Default)]
pub struct ChoiceCache {
    entries: Mutex<HashMap<Key, Candidate>>,
}

impl ChoiceCache {
    pub(super) fn get_or_choose(
        &self,
        plan: &Plan,
        problem: &Problem,
        choose: impl FnOnce() -> Option<Candidate>,
    ) -> Option<Candidate> {
        let key = key_of(plan, problem);
        if let Some(candidate) = self.entries.lock().get(&key) {
            return Some(*candidate);
        }
        let chosen = choose()?;
        let mut entries = self.entries.lock();
        if entries.len() == MOST_ENTRIES {
            entries.clear();
        }
        entries.insert(key, chosen);
        Some(chosen)
    }
}

fn key_of(plan: &Plan, problem: &Problem) -> Key {
    let Problem { a, b, c, count, strides, offset_bits: [a_bits, b_bits], .. } = problem;
    let bits = |flags: &[bool]| flags.iter().fold(0, |bits, &flag| bits << 1 | usize::from(flag));
    // No kernel minds an alignment beyond 64 elements.
    let operand = |x: &Matrix, offset_bits: usize| {
        let alignment = (x.offset | offset_bits | 64).trailing_zeros() as usize;
        let is_unaligned = matches!(x.memory, Memory::Unaligned(_));
        let is_disjoint = leading_dimension(x) >= major_extent(x);
        alignment << 8 | bits(&[is_k_major(x), is_unaligned, is_disjoint, x.is_dense()])
    };
    let flags = [
        problem.members.is_some(),
        problem.has_implied_elements,
        problem.reads_c(),
        plan.is_profiled,
    ];
    [
        c.rows,
        c.cols,
        problem.k(),
        *count,
        leading_dimension(a),
        leading_dimension(b),
        c.col_stride,
        operand(a, *a_bits),
        operand(b, *b_bits),
        operand(c, 0),
        strides[0].cast_unsigned(),
        strides[1].cast_unsigned(),
        strides[2].cast_unsigned(),
        c.kl,
        c.ku,
        bits(&flags),
        [a, b, c].iter().fold(plan.sgemm as usize, |types, x| types << 8 | x.element as usize),
        plan.scratch_left(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::gemm::{Batch, Product, choose};
    use crate::profile::{DeviceInfo, Profile};
    use crate::settings::Settings;
    use crate::types::Scalar;
    use crate::view::ElementType::{C64, F16, F32};

    /// Few values of each property, so that many problems differ in only one.
    fn any_problem(random: &mut fastrand::Rng, profile: &Profile) -> (Plan, Problem) {
        let element = [F16, F32, C64][random.usize(..3)];
        let [m, n, k] = [[2048, 2048, 512], [96, 96, 8192]][random.usize(..2)];
        let mut matrix = |rows: usize, cols: usize| {
            let [offset, padding] = [(); 2].map(|()| [0, 0, 0, 0, 0, 0, 1, 8][random.usize(..8)]);
            let stored = |sizes: [usize; 2]| {
                Matrix::column_major(Memory::Caller(1), element, offset, sizes, sizes[0] + padding)
            };
            if random.bool() { stored([rows, cols]) } else { stored([cols, rows]).transpose() }
        };
        let (a, b, c) = (matrix(m, k), matrix(k, n), matrix(m, n));
        let beta = if random.bool() { Scalar::ZERO } else { Scalar::ONE };
        let batch = Batch::strided(random.usize(1..3), [(1 << 23) + random.isize(0..2); 3]);
        let mut plan = Plan::new(profile.clone(), element.accumulator());
        plan.is_profiled = random.bool();
        let problem = Problem::new(&mut plan, Product::new(Scalar::ONE, a, b, beta, c), &batch);
        (plan, problem)
    }

    #[test]
    fn problems_with_one_key_get_one_choice() {
        let features = crate::vendor::nvidia::features(90);
        let device = DeviceInfo { features, ..Profile::test_gpu().device };
        let profile = Profile::new("", device, &Settings::default());
        let (mut random, mut choices) = (fastrand::Rng::with_seed(0), HashMap::new());
        let draws = 20_000;
        for _ in 0..draws {
            let (plan, problem) = any_problem(&mut random, &profile);
            let (key, chosen) = (key_of(&plan, &problem), choose(&plan, &problem));
            assert!(*choices.entry(key).or_insert(chosen) == chosen, "{key:?}");
        }
        assert!(choices.len() < draws * 9 / 10, "keys must recur");
    }
}
