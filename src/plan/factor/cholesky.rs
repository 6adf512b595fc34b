//! Recursive Cholesky factorization.

use std::ops::Range;

use super::{BALLOT_BYTES, Integers, Stack, TEAMS, adjoint, cut};
use crate::error::Result;
use crate::plan::level3::solve_batch;
use crate::plan::{Kernel, Plan, Source, source};
use crate::types::Scalar;
use crate::view::{Matrix, Mirror};

static CHOLESKY_BLOCK: Source = source!("cholesky_block": TEAMS, "factor/cholesky.cl");

/// The orders that the kernel is built for.
const BLOCKS: [usize; 4] = [4, 16, 32, 64];

/// Replaces the triangle that A's view stores by its factor.
pub fn cholesky(plan: &mut Plan, a: Stack, info: Integers) -> Result<()> {
    // The transpose of U is the lower factor of the transpose of A.
    let a = if a.first.ku == 0 { a } else { a.with(Matrix::transpose) };
    Cholesky { a, info }.factor(plan, 0..a.first.rows)
}

struct Cholesky {
    /// Its lower triangle.
    a: Stack,
    info: Integers,
}

impl Cholesky {
    /// For rows and columns from which the terms of all earlier ones have been subtracted.
    fn factor(&self, plan: &mut Plan, range: Range<usize>) -> Result<()> {
        let (block, kernel) = self.choose_block(plan);
        if range.len() <= block {
            let (Self { a, info }, kernel) = (self, plan.step_down(kernel));
            let tasks = a.count.div_ceil(kernel.group_size.div_ceil(block));
            let range = [range.start, range.end];
            plan.launch(kernel, tasks, &[&a.first, &a.batch(), &range, &Some(*info)]);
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

    /// The least block that holds the matrix, or else the largest that fits and that the driver
    /// takes, with its kernel.
    fn choose_block(&self, plan: &Plan) -> (usize, Kernel) {
        let kernel = |block: usize, group_size| {
            let kernel = plan.kernel(&CHOLESKY_BLOCK, self.a.first.element);
            (block, kernel.with_group_size(group_size).define("LARGEST_TEAM", block))
        };
        let fits = |block: usize, group_size: usize| {
            let values = group_size.div_ceil(block) * block * (block + 1);
            values * plan.accumulator.bytes() + BALLOT_BYTES * group_size
                <= plan.profile.device.local_memory_bytes
        };
        let largest_group = plan.profile.group_size.min(BLOCKS[BLOCKS.len() - 1]);
        let in_groups = |block| {
            let mut sizes = (0..=largest_group.ilog2()).rev().map(|log| 1 << log);
            Some(kernel(block, sizes.find(|&size| fits(block, size))?))
        };
        let needed = BLOCKS.partition_point(|&block| block < self.a.first.rows) + 1;
        let mut choices = BLOCKS.into_iter().take(needed).rev().filter_map(in_groups);
        let accepted = choices.find(|(_, x)| !plan.is_refused_in_all_groups(|| x.clone()));
        accepted.unwrap_or_else(|| kernel(BLOCKS[0], 1))
    }
}
