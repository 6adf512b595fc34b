//! Recursive Cholesky factorization, by panels of full height.

use std::ops::Range;

use super::{
    BALLOT_BYTES, Integers, SHARED_GROUP_SIZE, Stack, TEAMS, adjoint, cut, values_in_registers,
};
use crate::error::Result;
use crate::plan::level3::solve_batch;
use crate::plan::{Kernel, Plan, Source, source};
use crate::types::Scalar;
use crate::view::{Matrix, Mirror};

static IN_REGISTERS: Source = source!("cholesky_registers":
    TEAMS, "factor/cholesky_info.cl", "factor/cholesky_registers.cl");
static BLOCK: Source =
    source!("cholesky_block": TEAMS, "factor/cholesky_info.cl", "factor/cholesky.cl");

/// The orders that the kernels are built for.
const BLOCKS: [usize; 4] = [4, 16, 32, 64];
const LARGEST_BLOCK: usize = BLOCKS[BLOCKS.len() - 1];

/// Replaces the triangle that A's view stores by its factor.
pub fn cholesky(plan: &mut Plan, a: Stack, info: Integers) -> Result<()> {
    // The transpose of U is the lower factor of the transpose of A.
    let a = if a.first.ku == 0 { a } else { a.with(Matrix::transpose) };
    let mirror = if a.first.element.is_complex() { Mirror::Hermitian } else { Mirror::Symmetric };
    let (panels, order) = (Panels::choose(plan, &a.first), a.first.rows);
    Cholesky { a, mirror, info, panels, stored_blocks: 0 }.factor(plan, 0..order, order)
}

struct Cholesky {
    /// Its lower triangle.
    a: Stack,
    mirror: Mirror,
    info: Integers,
    /// `None` if the blocks of the diagonal go through local memory, and the rows below to TRSM.
    panels: Option<Panels>,
    /// `panels` leaves the blocks of the diagonal for the end. They are stored up to this column.
    stored_blocks: usize,
}

/// The kernel that keeps a panel in registers.
#[derive(Clone)]
struct Panels {
    kernel: Kernel,
    width: usize,
    team: usize,
}

impl Panels {
    fn choose(plan: &Plan, a: &Matrix) -> Option<Self> {
        let widest = values_in_registers(plan).min(LARGEST_BLOCK);
        let (width, team) = match BLOCKS.into_iter().find(|&block| block >= a.rows) {
            Some(block) => (block, block),
            // As many rows below the block as in it, and enough to share out the block's work.
            None => (widest, (2 * widest).max(SHARED_GROUP_SIZE)),
        };
        let kernel = plan
            .kernel(&IN_REGISTERS, a.element)
            .with_group_size(team.max(SHARED_GROUP_SIZE))
            .define("WIDTH", width)
            .define("LARGEST_TEAM", team)
            .define("IS_COLUMN_MAJOR", a.row_stride == 1);
        let local_bytes = kernel.group_size * (2 * plan.accumulator.bytes() + BALLOT_BYTES);
        let fits = (1..=widest).contains(&width)
            && kernel.group_size <= plan.profile.group_size
            && local_bytes <= plan.profile.device.local_memory_bytes;
        (fits && !plan.is_refused(&kernel)).then_some(Self { kernel, width, team })
    }
}

impl Cholesky {
    /// For columns from which the terms of all earlier ones have been subtracted, down to row
    /// `end`.
    fn factor(&mut self, plan: &mut Plan, cols: Range<usize>, end: usize) -> Result<()> {
        let width = self.panels.as_ref().map_or_else(|| self.choose_block(plan).0, |x| x.width);
        if cols.len() <= width {
            return self.factor_panel(plan, cols, end);
        }
        let middle = cols.start + cut(cols.len());
        let (left, right) = (cols.start..middle, middle..cols.end);
        self.factor(plan, left.clone(), end)?;
        let [below, beside] = [middle..end, right.clone()].map(|x| self.a.block(x, left.clone()));
        let rest = self.a.block(middle..end, right.clone());
        let rest = rest.with(|x| Matrix { mirror: self.mirror, ..x });
        rest.subtract_product(plan, Scalar::ONE, below, beside.with(adjoint))?;
        self.factor(plan, right, end)
    }

    fn factor_panel(&mut self, plan: &mut Plan, cols: Range<usize>, end: usize) -> Result<()> {
        let Some(Panels { width, team, .. }) = self.panels else {
            return self.factor_block_and_solve(plan, cols, end);
        };
        if cols.end == end && self.stored_blocks < cols.start {
            // The last block must find all the others stored.
            let blocks = (cols.start - self.stored_blocks) / width;
            if self.launch_in_registers(plan, self.stored_blocks, blocks, true) {
                self.stored_blocks = cols.start;
            }
        }
        let bands = if cols.end < end { (end - cols.end).div_ceil(team - width) } else { 1 };
        if self.launch_in_registers(plan, cols.start, bands, cols.end == end) {
            return Ok(());
        }
        self.panels = None;
        for first in (self.stored_blocks..cols.start).step_by(width) {
            self.factor(plan, first..first + width, first + width)?;
        }
        self.factor(plan, cols, end)
    }

    /// Gives each member so many `teams`, unless the driver has refused the kernel.
    fn launch_in_registers(
        &self,
        plan: &mut Plan,
        first: usize,
        teams: usize,
        stores_blocks: bool,
    ) -> bool {
        let Self { a, info, panels, .. } = self;
        let Some(Panels { kernel, team, .. }) =
            panels.clone().filter(|x| !plan.is_refused(&x.kernel))
        else {
            return false;
        };
        let tasks = (teams * a.count).div_ceil(kernel.group_size / team);
        let part = [first, teams, usize::from(stores_blocks), 0];
        plan.launch(kernel, tasks, &[&a.first, &a.batch(), &part, &Some(*info)]);
        true
    }

    fn factor_block_and_solve(
        &self,
        plan: &mut Plan,
        cols: Range<usize>,
        end: usize,
    ) -> Result<()> {
        let (Self { a, info, .. }, (block, kernel)) = (self, self.choose_block(plan));
        let kernel = plan.step_down(kernel);
        let tasks = a.count.div_ceil(kernel.group_size.div_ceil(block));
        plan.launch(kernel, tasks, &[&a.first, &a.batch(), &[cols.start, cols.end], &Some(*info)]);
        if cols.end == end {
            return Ok(());
        }
        // X L^H = B is conj(L) X^T = B^T.
        let conjugated = a.block(cols.clone(), cols.clone()).with(|x| adjoint(x).transpose());
        let below = a.block(cols.end..end, cols);
        solve_batch(plan, Scalar::ONE, conjugated, below.with(Matrix::transpose))
    }

    /// The least block that holds the matrix, or else the largest that fits and that the driver
    /// takes, with its kernel.
    fn choose_block(&self, plan: &Plan) -> (usize, Kernel) {
        let kernel = |block: usize, group_size| {
            let kernel = plan.kernel(&BLOCK, self.a.first.element);
            (block, kernel.with_group_size(group_size).define("LARGEST_TEAM", block))
        };
        let fits = |block: usize, group_size: usize| {
            let values = group_size.div_ceil(block) * block * (block + 1);
            values * plan.accumulator.bytes() + BALLOT_BYTES * group_size
                <= plan.profile.device.local_memory_bytes
        };
        let largest_group = plan.profile.group_size.min(LARGEST_BLOCK);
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
