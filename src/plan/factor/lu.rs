//! Recursive LU factorization with partial pivoting, after Toledo.

use std::ops::Range;

use super::{BALLOT_BYTES, Integers, Stack, TEAMS, cut, pivots};
use crate::error::Result;
use crate::plan::level3::solve_batch;
use crate::plan::{Plan, Source, extra, source};
use crate::settings::Family;
use crate::types::{Diagonal, Scalar, Triangle};
use crate::view::Matrix;

static LU_PANEL: Source =
    source!("lu_panel": "common/fp_barrier.cl", "common/divide.cl", TEAMS, "factor/lu.cl");

/// A matrix up to this order is one panel.
const LARGEST_WHOLE: usize = 64;
/// The columns in the panels of a larger one. One work-group reads them all at each step.
const GPU_PANEL: usize = 16;
const CPU_PANEL: usize = 32;
/// The sizes of team that the kernel is built for.
const TEAM_SIZES: [usize; 5] = [4, 16, 32, 64, 256];
/// Smaller teams share a work-group of this size.
const SHARED_GROUP_SIZE: usize = 64;
/// A GPU's work-item keeps the loads of so many rows in flight, and a CPU so many bytes of sums.
const GPU_STRIP: usize = 4;
const CPU_STRIP_BYTES: usize = 128;

pub fn lu(plan: &mut Plan, a: Stack, pivots: Integers, info: Integers) -> Result<()> {
    let Matrix { rows, cols, .. } = a.first;
    let width = match plan.profile.family {
        _ if rows.max(cols) <= LARGEST_WHOLE => cols,
        Family::Gpu => GPU_PANEL,
        Family::Cpu => CPU_PANEL,
    };
    Lu { a, pivots, info, width }.factor(plan, 0..cols)
}

struct Lu {
    a: Stack,
    pivots: Integers,
    info: Integers,
    /// That of a panel.
    width: usize,
}

impl Lu {
    /// For columns from which the terms of all earlier ones have been subtracted.
    fn factor(&self, plan: &mut Plan, cols: Range<usize>) -> Result<()> {
        let rows = self.a.first.rows;
        if cols.len() <= self.width {
            self.factor_panel(plan, cols);
            return Ok(());
        }
        let steps = cols.len().min(rows - cols.start);
        let middle = cols.start + if steps <= self.width { steps } else { cut(steps) };
        let (left, right) = (cols.start..middle, middle..cols.end);
        self.factor(plan, left.clone())?;
        self.exchange_late(plan, left.clone(), right.clone());

        let lower = self.a.block(left.clone(), left.clone());
        let lower = lower.with(|x| x.triangular(Triangle::Lower, Diagonal::Unit));
        let upper = self.a.block(left.clone(), right.clone());
        solve_batch(plan, Scalar::ONE, lower, upper)?;
        if middle < rows {
            let [below, rest] = [&left, &right].map(|x| self.a.block(middle..rows, x.clone()));
            rest.subtract_product(plan, Scalar::ONE, below, upper)?;
            self.factor(plan, right)?;
            self.exchange_late(plan, middle..cols.end.min(rows), left);
        }
        Ok(())
    }

    /// A CPU exchanges rows as late as it can, so that a column takes many exchanges while it is in
    /// the cache. A GPU does so after each panel, which takes fewer launches and shorter chains.
    fn exchange_late(&self, plan: &mut Plan, steps: Range<usize>, cols: Range<usize>) {
        if plan.profile.family == Family::Cpu {
            pivots::apply(plan, self.pivots, steps, self.a.block(0..self.a.first.rows, cols), 0..0);
        }
    }

    fn factor_panel(&self, plan: &mut Plan, cols: Range<usize>) {
        let (Matrix { rows, element, .. }, is_cpu) =
            (self.a.first, plan.profile.family == Family::Cpu);
        let panel = self.a.block(cols.start..rows, cols.clone());
        let sizes = [panel.first.rows, panel.first.cols];
        let is_tall =
            sizes[0] > LARGEST_WHOLE && sizes[0] * sizes[1] <= plan.panel_capacity(element);
        if is_cpu && panel.first.row_stride != 1 && panel.count == 1 && is_tall {
            // A CPU's SIMD vectors must lie down the columns.
            plan.with_panel(sizes, panel.first.transpose(), |plan, copy| {
                extra::copy(plan, Scalar::ONE, panel.first, copy);
                self.launch(plan, Stack::single(copy), cols.start);
                extra::copy(plan, Scalar::ONE, copy, panel.first);
            });
        } else {
            self.launch(plan, panel, cols.start);
        }
        if !is_cpu && cols.len() < self.a.first.cols {
            pivots::apply(plan, self.pivots, cols.start..cols.end.min(rows), self.a, cols);
        }
    }

    fn launch(&self, plan: &mut Plan, panel: Stack, first: usize) {
        let Self { a, pivots, info, .. } = *self;
        let largest = TEAM_SIZES[TEAM_SIZES.len() - 1];
        // By the whole matrix, so that all of its panels share one compiled variant.
        let team = TEAM_SIZES.into_iter().find(|&team| team >= a.first.rows).unwrap_or(largest);
        let (team, strip) = match plan.profile.family {
            Family::Cpu => (1, CPU_STRIP_BYTES / plan.accumulator.bytes()),
            Family::Gpu => (team, if team == largest { GPU_STRIP } else { 1 }),
        };
        let room = 1 << (plan.profile.device.local_memory_bytes / BALLOT_BYTES).ilog2();
        let kernel = plan
            .kernel(&LU_PANEL, a.first.element)
            .with_group_size(plan.profile.group_size.min(team.max(SHARED_GROUP_SIZE)).min(room))
            .define("LARGEST_TEAM", team)
            .define("STRIP", strip)
            .define("IS_COLUMN_MAJOR", panel.first.row_stride == 1);
        let kernel = plan.step_down(kernel);
        let tasks = a.count.div_ceil(kernel.group_size.div_ceil(team));
        let batch = [a.stride, panel.stride, a.count.cast_signed(), 0];
        plan.launch(
            kernel,
            tasks,
            &[&a.first, &panel.first, &batch, &first, &Some(pivots), &Some(info)],
        );
    }
}
