//! Products that are symmetric or Hermitian, of which one triangle is computed.

use std::ops::Range;

use super::join::{joined_cols, with_joined};
use crate::error::Result;
use crate::plan::gemm::{Product, gemm};
use crate::plan::panels::{LD_ALIGNMENT, pieces};
use crate::plan::{Plan, cost};
use crate::settings::Family;
use crate::types::Scalar;
use crate::view::{Matrix, Mirror};

/// C = alpha (some product) + beta C. Below, `'` is the transpose that goes with C's mirror.
#[derive(Clone, Copy)]
pub struct RankUpdate {
    pub alpha: Scalar,
    pub beta: Scalar,
    pub c: Matrix,
    /// Whether C must not be read, not even for what the call itself has written.
    pub is_write_only: bool,
}

/// C = alpha A A' + beta C.
pub fn rank_k(plan: &mut Plan, update: RankUpdate, a: Matrix) -> Result<()> {
    gemm(plan, update.product(a, a))
}

/// C = alpha A B' + (alpha A B')' + beta C.
pub fn rank_2k(plan: &mut Plan, update: RankUpdate, a: Matrix, b: Matrix) -> Result<()> {
    let RankUpdate { alpha, beta, c, is_write_only } = update;
    if alpha == Scalar::ZERO {
        return gemm(plan, update.product(a, b));
    }
    let whole = Rank2k { update, for_rows: [a, b], for_cols: [a, b] };
    if joining_pays(plan, a) {
        return whole.as_one_product(plan);
    }
    if !(is_write_only && beta == Scalar::ZERO) {
        return whole.in_passes(plan);
    }
    // The other half is for joined half-precision factors.
    let side = (plan.panel_capacity(c.element) / 2).isqrt();
    whole.for_each_block(side, |block| {
        plan.accumulate_in_scratch(block.update.c, |plan, c| {
            Rank2k { update: RankUpdate { c, ..update }, ..block }.in_passes(plan)
        })
    })
}

/// Whether copying both factors takes less time than a second pass over C. A half C has no choice.
fn joining_pays(plan: &Plan, factor: Matrix) -> bool {
    let joined = factor.rows.saturating_mul(joined_cols(&factor));
    if joined > plan.panel_capacity(factor.element) {
        return false;
    }
    let (n, k) = (factor.rows as f64, factor.cols as f64);
    // The copy reads two factors and writes three. A pass reads and writes a triangle, and takes as
    // long again to start and end its tiles.
    let further_bytes = (5.0 * n * k - 2.0 * n * n) * factor.element.bytes() as f64;
    factor.element != plan.accumulator
        || plan.profile.family == Family::Gpu
            && cost::streaming_ns(plan, further_bytes) < plan.profile.costs().launch_ns
}

impl RankUpdate {
    /// With X Y' as the product.
    fn product(self, x: Matrix, y: Matrix) -> Product {
        let Self { alpha, beta, c, .. } = self;
        let y = if c.mirror == Mirror::Hermitian { y.conjugate() } else { y };
        Product::new(alpha, x, y.transpose(), beta, c)
    }
}

/// A block of a rank-2k update, with the rows of A and B that go with its rows and its columns.
#[derive(Clone, Copy)]
struct Rank2k {
    update: RankUpdate,
    for_rows: [Matrix; 2],
    for_cols: [Matrix; 2],
}

impl Rank2k {
    /// For factors of any size. It may read what it has written to C.
    fn in_passes(self, plan: &mut Plan) -> Result<()> {
        let Self { update, for_rows: [a, b], for_cols: [other_a, other_b] } = self;
        let RankUpdate { alpha, c, .. } = update;
        if c.element != plan.accumulator {
            return self.rounded_once(plan);
        }
        gemm(plan, update.product(a, other_b))?;
        let alpha = if c.mirror == Mirror::Hermitian { alpha.conj() } else { alpha };
        gemm(plan, RankUpdate { alpha, beta: Scalar::ONE, ..update }.product(b, other_a))
    }

    /// One product for each block, since a half C cannot hold a partial sum.
    fn rounded_once(self, plan: &mut Plan) -> Result<()> {
        let per_side = plan.panel_capacity(self.update.c.element) / 2;
        // Only a k in the millions is cut, and then rounds more than once.
        pieces(self.for_rows[0].cols, per_side / 3 - LD_ALIGNMENT).try_for_each(|k_range| {
            let beta = if k_range.start == 0 { self.update.beta } else { Scalar::ONE };
            let [for_rows, for_cols] = [self.for_rows, self.for_cols]
                .map(|factors| factors.map(|x| x.block(0..x.rows, k_range.clone())));
            let part = Self { update: RankUpdate { beta, ..self.update }, for_rows, for_cols };
            let side = per_side / joined_cols(&for_rows[0]);
            part.for_each_block(side, |block| block.as_one_product(plan))
        })
    }

    fn as_one_product(self, plan: &mut Plan) -> Result<()> {
        let RankUpdate { alpha, c, .. } = self.update;
        // HER2K's second term has the conjugate of alpha, which it gets if A carries alpha.
        let is_carried = c.mirror == Mirror::Hermitian && alpha != alpha.conj();
        let (in_a, alpha) = if is_carried { (alpha, Scalar::ONE) } else { (Scalar::ONE, alpha) };
        let update = RankUpdate { alpha, ..self.update };
        with_joined(plan, in_a, self.for_rows, |plan, [ab, ba]| {
            let add = |plan: &mut Plan, ba| gemm(plan, update.product(ab, ba));
            if self.for_cols == self.for_rows {
                return add(plan, ba);
            }
            with_joined(plan, in_a, self.for_cols, |plan, [_, ba]| add(plan, ba))
        })
    }

    /// Visits the stored blocks, where both sides of C are cut into `pieces`.
    fn for_each_block(self, side: usize, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        let c = self.update.c;
        let cut = |factors: [Matrix; 2], rows: &Range<usize>| {
            factors.map(|x| x.block(rows.clone(), 0..x.cols))
        };
        for rows in pieces(c.rows, side) {
            for cols in pieces(c.cols, side) {
                if rows.start == cols.start || c.stores(&rows, &cols) {
                    let (for_rows, for_cols) =
                        (cut(self.for_rows, &rows), cut(self.for_cols, &cols));
                    let update = RankUpdate { c: c.block(rows.clone(), cols), ..self.update };
                    visit(Self { update, for_rows, for_cols })?;
                }
            }
        }
        Ok(())
    }
}
