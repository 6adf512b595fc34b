//! HEMM: a GEMM, and a fix-up of the results that the imaginary zeros on A's diagonal have spoiled.

use crate::error::Result;
use crate::plan::gemm::{Product, Structured, gemm};
use crate::plan::panels::pieces;
use crate::plan::{Plan, Scratch, Source, source};
use crate::types::Scalar;

static FIX_UP: Source = source!("hemm_fix_up": "level3/fix_up.cl", "level3/hemm_fix_up.cl");

/// The rows of a column that a work-item of the fix-up takes.
const ITEM_ROWS: usize = 16;
/// The size of the `OldC` that a work-item may save, in elements.
const SAVED_ELEMENTS: usize = 2;

/// C = alpha A B + beta C, for a Hermitian A on the left.
pub fn hemm(plan: &mut Plan, product: Product, is_write_only: bool) -> Result<()> {
    let Product { alpha, b, beta, c, .. } = product;
    if alpha == Scalar::ZERO {
        return gemm(plan, product);
    }
    let fix_ups = if beta == Scalar::ZERO { 1 } else { 2 };
    if let Some(structured) = Structured::if_faster(plan, product, fix_ups) {
        return structured.launch(plan);
    }
    if beta == Scalar::ZERO {
        return gemm(plan, product).map(|()| fix_up(plan, product, is_write_only, None, false));
    }
    let saved_per_col = c.rows.div_ceil(ITEM_ROWS) * SAVED_ELEMENTS;
    pieces(c.cols, plan.panel_capacity(c.element) / saved_per_col).try_for_each(|cols| {
        let [b, c] = [b, c].map(|x| x.block(0..x.rows, cols.clone()));
        let panel = Product { b, c, ..product };
        plan.with_scratch(saved_per_col * c.cols * c.element.bytes(), |plan, saved| {
            fix_up(plan, panel, is_write_only, Some(saved), true);
            gemm(plan, panel).map(|()| fix_up(plan, panel, is_write_only, Some(saved), false))
        })
    })
}

fn fix_up(
    plan: &mut Plan,
    Product { alpha, a, b, beta, c, .. }: Product,
    is_write_only: bool,
    saved: Option<Scratch>,
    is_before_gemm: bool,
) {
    let kernel = plan.step_down(plan.kernel(&FIX_UP, c.element).define("ITEM_ROWS", ITEM_ROWS));
    let tasks = (c.rows.div_ceil(ITEM_ROWS) * c.cols).div_ceil(kernel.group_size);
    plan.launch(
        kernel,
        tasks,
        &[&alpha, &a, &b, &beta, &c, &is_write_only, &saved, &is_before_gemm],
    );
}
