//! Recursive LU factorization with partial pivoting, after Toledo.

use std::ops::Range;

use super::lu_panel::{PanelKernel, by_steps, gpu_width};
use super::{Integers, Stack, cut, pivots};
use crate::error::Result;
use crate::plan::level3::solve_batch;
use crate::plan::{Plan, extra};
use crate::settings::Family;
use crate::types::{Diagonal, Scalar, Triangle};
use crate::view::Matrix;

/// A matrix up to this order is one panel.
const LARGEST_WHOLE: usize = 64;
/// The columns in the panels of a larger one.
const CPU_PANEL: usize = 32;
/// From this height on, a GPU gains more from contiguous columns than two copies cost it.
const GPU_COPIED_ROWS: usize = 1024;

pub fn lu(plan: &mut Plan, a: Stack, pivots: Integers, info: Integers) -> Result<()> {
    Lu { a, pivots, info }.factor(plan, 0..a.first.cols)
}

#[derive(Clone, Copy)]
struct Lu {
    a: Stack,
    pivots: Integers,
    info: Integers,
}

impl Lu {
    /// For columns from which the terms of all earlier ones have been subtracted.
    fn factor(&self, plan: &mut Plan, cols: Range<usize>) -> Result<()> {
        let (rows, width) = (self.a.first.rows, self.panel_width(plan, cols.start));
        if cols.len() <= width {
            self.factor_panel(plan, cols);
            return Ok(());
        }
        let steps = cols.len().min(rows - cols.start);
        let middle = cols.start + if steps <= width { steps } else { cut(steps) };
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

    /// Of a panel from column `first` on.
    fn panel_width(&self, plan: &Plan, first: usize) -> usize {
        let Matrix { rows, cols, .. } = self.a.first;
        match plan.profile.family {
            _ if rows.max(cols) <= LARGEST_WHOLE => cols,
            Family::Gpu => gpu_width(plan, rows - first),
            Family::Cpu => CPU_PANEL,
        }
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
        let is_tall = sizes[0] > if is_cpu { LARGEST_WHOLE } else { GPU_COPIED_ROWS };
        let fits = sizes[0] * sizes[1] <= plan.panel_capacity(element);
        // The last panel's kernel must find `info`.
        let may_step = panel.count == 1 && cols.end < rows.min(self.a.first.cols);
        let has_exchanged = if may_step && by_steps(plan, panel.first, cols.start, self.pivots) {
            false
        } else if panel.first.row_stride != 1 && panel.count == 1 && is_tall && fits {
            // SIMD vectors, and coalesced loads, must lie down the columns.
            plan.with_panel(sizes, panel.first.transpose(), |plan, copy| {
                extra::copy(plan, Scalar::ONE, panel.first, copy);
                let has_exchanged = self.launch(plan, Stack::single(copy), cols.start);
                extra::copy(plan, Scalar::ONE, copy, panel.first);
                has_exchanged
            })
        } else {
            self.launch(plan, panel, cols.start)
        };
        let skipped = if has_exchanged { cols.clone() } else { 0..0 };
        if !is_cpu && skipped.len() < self.a.first.cols {
            pivots::apply(plan, self.pivots, cols.start..cols.end.min(rows), self.a, skipped);
        }
    }

    /// Tells whether the panel's own rows are exchanged too.
    fn launch(&self, plan: &mut Plan, panel: Stack, first: usize) -> bool {
        let (Self { a, pivots, info }, width) = (*self, self.panel_width(plan, first));
        let PanelKernel { kernel, team, exchanges } =
            PanelKernel::choose(plan, &a.first, &panel.first, width);
        let tasks = a.count.div_ceil(kernel.group_size.div_ceil(team));
        let batch = [a.stride, panel.stride, a.count.cast_signed(), 0];
        plan.launch(
            kernel,
            tasks,
            &[&a.first, &panel.first, &batch, &first, &Some(pivots), &Some(info)],
        );
        exchanges
    }
}
