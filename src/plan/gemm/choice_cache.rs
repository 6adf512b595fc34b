//! Remembers the planner's recent choices, since the search takes as long as a small product.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use parking_lot::Mutex;

use super::{Candidate, Problem, is_k_major, leading_dimension, major_extent};
use crate::plan::Plan;
use crate::view::{Matrix, Memory};

/// It is direct-mapped. A large TRSM has some dozens of shapes.
const ENTRIES: usize = 256;

/// All that a choice depends on, for one profile.
type Key = [usize; 17];

#[derive(Default)]
pub struct ChoiceCache {
    /// Empty until the first choice.
    entries: Mutex<Vec<Option<(Key, Candidate)>>>,
}

impl ChoiceCache {
    pub(super) fn get_or_choose(
        &self,
        plan: &Plan,
        problem: &Problem,
        choose: impl FnOnce() -> Option<Candidate>,
    ) -> Option<Candidate> {
        let key = key_of(plan, problem);
        let slot = BuildHasherDefault::<DefaultHasher>::new().hash_one(key) as usize % ENTRIES;
        if let Some(Some((known, candidate))) = self.entries.lock().get(slot)
            && *known == key
        {
            return Some(*candidate);
        }
        let chosen = choose()?;
        let mut entries = self.entries.lock();
        entries.resize(ENTRIES, None);
        entries[slot] = Some((key, chosen));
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
        c.is_dense(),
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
        bits(&flags),
        (a.element as usize) << 16 | (c.element as usize) << 8 | plan.sgemm as usize,
        plan.scratch_left(),
    ]
}
