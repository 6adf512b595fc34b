//! Products and solves with a triangular matrix, which both work on x in place.

use std::mem;
use std::ops::Range;

use super::product::{Product, ROW_SUMS};
use crate::plan::factor::Stack;
use crate::plan::level1::map;
use crate::plan::substitution::{LookAhead, Substitution};
use crate::plan::{Plan, Source, source};
use crate::profile::LARGEST_GROUP;
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::{Matrix, Memory, Vector};

static SOLVE: Source = source!("level2_solve":
    "common/fp_barrier.cl", "common/divide.cl", ROW_SUMS, "level2/solve.cl");

const CPU_BLOCK: usize = 64;

/// One work-group solves this many rows of a narrow band in a launch: few launches, yet none so
/// long that a display's watchdog would end it.
const NARROW_BAND_BLOCK: usize = 1 << 16;

/// x = A x. A block of results waits in scratch until it is whole, and the blocks go in the order
/// in which no later one needs what an earlier one has replaced.
pub fn multiply(plan: &mut Plan, a: Matrix, x: Vector) {
    let element_bytes = x.element.bytes();
    // The other half is left for the product itself.
    let block = x.len.min(plan.scratch_left() / 2 / element_bytes);
    plan.with_scratch(block * element_bytes, |plan, scratch| {
        for rows in blocks(x.len, block, !is_lower(&a)) {
            let offset = scratch.byte_offset / element_bytes;
            let y = Vector::contiguous(Memory::Scratch, x.element, offset, rows.len());
            let cols = rows.start.saturating_sub(a.kl)..x.len.min(rows.end + a.ku);
            let replaced = x.part(rows.clone());
            Product { alpha: Scalar::ONE, a, x, beta: Scalar::ZERO, y, rows, cols }.add_to(plan);
            map::copy(plan, y, replaced);
        }
    });
}

/// x = A^-1 x, by right-looking blocked substitution.
pub fn solve(plan: &mut Plan, a: Matrix, x: Vector) {
    System { a, x }.solve(plan, 0..x.len);
}

#[derive(Clone, Copy)]
struct System {
    a: Matrix,
    x: Vector,
}

impl System {
    /// Solves one block on the diagonal after the other, each followed by a GEMV.
    fn solve(self, plan: &mut Plan, mut unsolved: Range<usize>) {
        while !unsolved.is_empty() {
            let solved = self.solve_next_block(plan, &mut unsolved);
            self.update(plan, solved, &unsolved);
        }
    }

    /// Takes the next block from the `unsolved` rows, solves it, and returns it.
    fn solve_next_block(self, plan: &mut Plan, unsolved: &mut Range<usize>) -> Range<usize> {
        let Self { a, x } = self;
        let (is_cpu, bandwidth) = (plan.profile.family == Family::Cpu, a.kl.max(a.ku));
        let is_narrow = bandwidth <= if is_cpu { CPU_BLOCK } else { LARGEST_GROUP };
        if is_cpu || is_narrow {
            let rows = self.take(unsolved, if is_narrow { NARROW_BAND_BLOCK } else { CPU_BLOCK });
            let kernel = plan.step_down(plan.kernel(&SOLVE, x.element));
            plan.launch(kernel, 1, &[&a, &x, &[rows.start, rows.end]]);
            return rows;
        }
        let substitution = Substitution::choose(plan, &a, 1, 1);
        let Some(look_ahead) = substitution.with_look_ahead(plan) else {
            let rows = self.take(unsolved, substitution.rows());
            let [a, b] = [a, self.column(rows.clone())].map(Stack::single);
            substitution.launch(plan, Scalar::ONE, a, b, rows.start);
            return rows;
        };
        // It takes only triangles that are stored whole.
        let rows = self.take(unsolved, look_ahead.reach(plan).min(1 << bandwidth.ilog2()));
        self.solve_in_steps(plan, &look_ahead, substitution.rows(), rows.clone());
        rows
    }

    /// Solves a large block with one launch for each `step` rows.
    fn solve_in_steps(self, plan: &mut Plan, kernel: &LookAhead, step: usize, block: Range<usize>) {
        // The rows that lie between two distances from where substitution enters the block.
        let between = |near: usize, far: usize| match is_lower(&self.a) {
            true => block.start + near..block.start + far,
            false => block.end - far..block.end - near,
        };
        for done in (0..block.len()).step_by(step) {
            let pending = done.min(step);
            if done > 0 && kernel.is_refused(plan) {
                let unsolved = between(done, block.len());
                self.update(plan, between(done - pending, done), &unsolved);
                return self.solve(plan, unsolved);
            }
            let rows = between(done - pending, block.len());
            kernel.launch(plan, self.a, self.column(rows.clone()), rows.start, pending);
        }
    }

    /// Subtracts the terms of the unknowns in `cols` from the `unsolved` rows next to them.
    fn update(self, plan: &mut Plan, cols: Range<usize>, unsolved: &Range<usize>) {
        let Self { a, x } = self;
        let in_band = cols.start.saturating_sub(a.ku)..cols.end + a.kl;
        let rows = unsolved.start.max(in_band.start)..unsolved.end.min(in_band.end);
        if !rows.is_empty() {
            let y = x.part(rows.clone());
            Product { alpha: -Scalar::ONE, a, x, beta: Scalar::ONE, y, rows, cols }.add_to(plan);
        }
    }

    fn column(self, rows: Range<usize>) -> Matrix {
        Matrix::from(self.x.part(rows)).transpose()
    }

    /// Takes up to `block` rows from the end at which substitution begins. The cut is at a multiple
    /// of `block`, which keeps the products aligned.
    fn take(self, rows: &mut Range<usize>, block: usize) -> Range<usize> {
        if is_lower(&self.a) {
            let cut = rows.end.min((rows.start / block + 1) * block);
            mem::replace(&mut rows.start, cut)..cut
        } else {
            let cut = rows.start.max((rows.end - 1) / block * block);
            cut..mem::replace(&mut rows.end, cut)
        }
    }
}

fn is_lower(a: &Matrix) -> bool {
    a.ku == 0
}

/// `0..len` in blocks, from the first or from the last.
fn blocks(len: usize, block: usize, forwards: bool) -> impl Iterator<Item = Range<usize>> {
    let count = len.div_ceil(block);
    (0..count).map(move |iteration| {
        let start = block * if forwards { iteration } else { count - 1 - iteration };
        start..len.min(start + block)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::MAX_SCRATCH_BYTES;
    use crate::profile::Profile;
    use crate::view::ElementType;

    fn plan_for_band(n: usize, add: fn(&mut Plan, Matrix, Vector)) -> Plan {
        let mut plan = Plan::new(Profile::test_gpu(), ElementType::C64);
        let a = Matrix::column_major(Memory::Caller(1), ElementType::C64, 0, [n, n], 3);
        let x = Vector::contiguous(Memory::Caller(2), ElementType::C64, 0, n);
        add(&mut plan, Matrix { kl: 3, ku: 0, ..a }, x);
        plan
    }

    #[test]
    fn a_vector_far_larger_than_the_scratch_cap_is_multiplied_within_it() {
        assert!(plan_for_band(MAX_SCRATCH_BYTES, multiply).scratch_bytes <= MAX_SCRATCH_BYTES);
    }

    #[test]
    fn a_long_narrow_band_is_solved_in_few_launches() {
        assert!(plan_for_band(1_000_000, solve).launches.len() < 40);
    }
}
