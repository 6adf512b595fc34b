//! Recursive Cholesky factorization.

use std::ops::Range;

use super::{Integers, Stack, TEAMS, adjoint, cut};
use crate::error::Result;
use crate::plan::level3::solve_batch;
use crate::plan::{Plan, Source, source};
use crate::types::Scalar;
use crate::view::{Matrix, Mirror};

static CHOLESKY_BLOCK: Source = source!("cholesky_block": TEAMS, "factor/cholesky.cl");

/// The orders that the kernel is built for.
const BLOCKS: [usize; 4] = [4, 16, 32, 64];

/// Replaces the triangle that A's view stores by its factor.
pub fn cholesky(plan: &mut Plan, a: Stack, info: Integers) -> Result<()> {
    // The transpose of U is the lower factor of the transpose of A.
    let a = if a.first.ku == 0 { a } else { a.with(Matrix::transpose) };
    let (block, group_size) = block_for(plan, a.first.rows);
    Cholesky { a, info, block, group_size }.factor(plan, 0..a.first.rows)
}

/// The least block that holds the matrix, or else the largest that fits, with its work-group.
fn block_for(plan: &Plan, order: usize) -> (usize, usize) {
    let fits = |&(block, group_size): &(usize, usize)| {
        let blocks = group_size.div_ceil(block) * block * (block + 1) * plan.accumulator.bytes();
        let ballot = 16 * group_size;
        blocks + ballot <= plan.profile.device.local_memory_bytes
    };
    let largest_group = plan.profile.group_size.min(BLOCKS[BLOCKS.len() - 1]);
    let in_groups =
        |block| (0..=largest_group.ilog2()).rev().map(|log| (block, 1 << log)).find(fits);
    let needed = BLOCKS.partition_point(|&block| block < order) + 1;
    BLOCKS.into_iter().take(needed).rev().find_map(in_groups).unwrap_or((BLOCKS[0], 1))
}

struct Cholesky {
    /// Its lower triangle.
    a: Stack,
    info: Integers,
    block: usize,
    group_size: usize,
}

impl Cholesky {
    /// For rows and columns from which the terms of all earlier ones have been subtracted.
    fn factor(&self, plan: &mut Plan, range: Range<usize>) -> Result<()> {
        if range.len() <= self.block {
            self.launch(plan, range);
            return Ok(());
        }
        let middle = range.start + cut(range.len());
        let (top, bottom) = (range.start..middle, middle..range.end);
        self.factor(plan, top.clone())?;

        // X L^H = B is conj(L) X^T = B^T.
        let (solved, below) =
            (self.a.block(top.clone(), top.clone()), self.a.block(bottom.clone(), top));
        let conjugated = solved.with(|x| adjoint(x).transpose());
        solve_batch(plan, Scalar::ONE, conjugated, below.with(Matrix::transpose))?;
        let mirror =
            if self.a.first.element.is_complex() { Mirror::Hermitian } else { Mirror::Symmetric };
        let rest = self.a.block(bottom.clone(), bottom.clone()).with(|x| Matrix { mirror, ..x });
        rest.subtract_product(plan, Scalar::ONE, below, below.with(adjoint))?;
        self.factor(plan, bottom)
    }

    fn launch(&self, plan: &mut Plan, range: Range<usize>) {
        let Self { a, info, block, group_size } = *self;
        let kernel = plan.kernel(&CHOLESKY_BLOCK, a.first.element).with_group_size(group_size);
        let kernel = plan.step_down(kernel.define("LARGEST_TEAM", block));
        let tasks = a.count.div_ceil(kernel.group_size.div_ceil(block));
        plan.launch(kernel, tasks, &[&a.first, &a.batch(), &[range.start, range.end], &Some(info)]);
    }
}
