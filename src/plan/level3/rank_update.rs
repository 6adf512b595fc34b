//! Products that are symmetric or Hermitian, of which one triangle is computed.

use crate::error::Result;
use crate::plan::gemm::{Product, gemm};
use crate::plan::panels::pieces;
use crate::plan::{Plan, extra};
use crate::types::{Precision, Scalar};
use crate::view::{Matrix, Mirror};

/// C = alpha (some product) + beta C. Below, `'` is the transpose that goes with C's mirror.
#[derive(Clone, Copy)]
pub struct RankUpdate {
    pub alpha: Scalar,
    pub beta: Scalar,
    pub c: Matrix,
}

/// C = alpha A A' + beta C.
pub fn rank_k(plan: &mut Plan, update: RankUpdate, a: Matrix) -> Result<()> {
    update.add(plan, a, a)
}

/// C = alpha A B' + (alpha A B')' + beta C.
pub fn rank_2k(plan: &mut Plan, update: RankUpdate, a: Matrix, b: Matrix) -> Result<()> {
    let RankUpdate { alpha, c, .. } = update;
    if alpha == Scalar::ZERO {
        return update.add(plan, a, b);
    }
    if plan.precision == Precision::Half {
        return rank_2k_rounded_once(plan, update, a, b);
    }
    update.add(plan, a, b)?;
    let alpha = if c.mirror == Mirror::Hermitian { alpha.conj() } else { alpha };
    RankUpdate { alpha, beta: Scalar::ONE, c }.add(plan, b, a)
}

impl RankUpdate {
    /// With X Y' as the product.
    fn add(self, plan: &mut Plan, x: Matrix, y: Matrix) -> Result<()> {
        let Self { alpha, beta, c } = self;
        let y = if c.mirror == Mirror::Hermitian { y.conjugate() } else { y };
        gemm(plan, Product { alpha, a: x, b: y.transpose(), beta, c })
    }
}

/// A B' + B A' as the single product (A B) (B A)', since a half C cannot hold a partial sum.
fn rank_2k_rounded_once(plan: &mut Plan, update: RankUpdate, a: Matrix, b: Matrix) -> Result<()> {
    // A real C is its own transpose, so only the lower triangle needs thought.
    let c = if update.c.above == 0 { update.c } else { update.c.transpose() };
    let per_factor = plan.panel_capacity() / 4;
    // Only a depth of millions is cut, and then rounds more than once.
    for depths in pieces(a.cols, per_factor) {
        let beta = if depths.start == 0 { update.beta } else { Scalar::ONE };
        let bands = pieces(c.rows, per_factor / depths.len());
        for (band, rows) in bands.clone().enumerate() {
            let factors = [a, b].map(|factor| factor.block(rows.clone(), depths.clone()));
            side_by_side(plan, factors, |plan, x| {
                bands.clone().take(band + 1).try_for_each(|cols| {
                    let swapped = [b, a].map(|factor| factor.block(cols.clone(), depths.clone()));
                    let block = RankUpdate { beta, c: c.block(rows.clone(), cols), ..update };
                    side_by_side(plan, swapped, |plan, y| block.add(plan, x, y))
                })
            })?;
        }
    }
    Ok(())
}

/// Lends a copy of two matrices of one shape, joined into one, to the launches that `add` adds.
fn side_by_side(
    plan: &mut Plan,
    [left, right]: [Matrix; 2],
    add: impl FnOnce(&mut Plan, Matrix) -> Result<()>,
) -> Result<()> {
    let Matrix { rows, cols, .. } = left;
    plan.with_panel([rows, 2 * cols], left, |plan, both| {
        extra::copy(plan, Scalar::ONE, left, both.block(0..rows, 0..cols));
        extra::copy(plan, Scalar::ONE, right, both.block(0..rows, cols..2 * cols));
        add(plan, both)
    })
}
