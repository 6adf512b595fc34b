//! Level 3 besides GEMM. A side or a transpose only changes the views.

use super::Routine;
use crate::arguments::{Hemm, Her2k, Herk, Symm, Syr2k, Syrk, Trmm, Trsm};
use crate::error::Result;
use crate::plan::Plan;
use crate::plan::gemm::Product;
use crate::plan::level3::{self, RankUpdate, Triangular};
use crate::types::{Scalar, Side, Transpose};
use crate::validate::{self, Check, Footprint};
use crate::view::Mirror;

/// SYMM or HEMM, whose arguments have the same names.
macro_rules! mirrored_product {
    ($routine:ty, $mirror:expr) => {
        impl Routine for $routine {
            fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
                let &Self { layout, side, triangle, m, n, alpha, beta, .. } = self;
                let order = order_of_a(side, m, n)?;
                let a = check.matrix(self.a, layout, order, order)?.triangle(triangle, $mirror);
                let b = check.matrix(self.b, layout, m, n)?;
                let c = check.matrix(self.c, layout, m, n)?;
                if alpha != Scalar::ZERO {
                    let inputs = [Footprint::of(self.a.buffer, a), Footprint::of(self.b.buffer, b)];
                    Footprint::of(self.c.buffer, c).require_apart(&inputs)?;
                }
                // B A is the transpose of A^T B^T.
                let [a, b, c] =
                    [a, b, c].map(|x| if side == Side::Left { x } else { x.transpose() });
                let product = Product::new(alpha, a, b, beta, c);
                match $mirror {
                    Mirror::Hermitian => level3::hemm(plan, product, self.c.buffer.is_write_only),
                    _ => level3::symm(plan, product),
                }
            }
        }
    };
}

mirrored_product!(Symm, Mirror::Symmetric);
mirrored_product!(Hemm, Mirror::Hermitian);

/// An update of a triangle by the factors that are named, which `$add` plans.
macro_rules! rank_update {
    ($routine:ty, $mirror:expr, $transpose:ident, $add:path, $($factor:ident),+) => {
        impl Routine for $routine {
            fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
                let &Self { layout, triangle, n, k, alpha, beta, .. } = self;
                validate::sizes(&[("n", n), ("k", k)])?;
                let op = allowed(self.$transpose, $mirror);
                $(let $factor = check.op_matrix(self.$factor, layout, op, n, k)?;)+
                let c = check.matrix(self.c, layout, n, n)?.triangle(triangle, $mirror);
                if alpha != Scalar::ZERO {
                    let inputs = [$(Footprint::of(self.$factor.buffer, $factor)),+];
                    Footprint::of(self.c.buffer, c).require_apart(&inputs)?;
                }
                let is_write_only = self.c.buffer.is_write_only;
                $add(plan, RankUpdate { alpha, beta, c, is_write_only }, $($factor),+)
            }
        }
    };
}

rank_update!(Syrk, Mirror::Symmetric, a_transpose, level3::rank_k, a);
rank_update!(Herk, Mirror::Hermitian, a_transpose, level3::rank_k, a);
rank_update!(Syr2k, Mirror::Symmetric, ab_transpose, level3::rank_2k, a, b);
rank_update!(Her2k, Mirror::Hermitian, ab_transpose, level3::rank_2k, a, b);

/// TRMM or TRSM, which `$add` plans for the left side.
macro_rules! triangular {
    ($routine:ty, $add:path) => {
        impl Routine for $routine {
            fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
                let &Self { layout, side, triangle, diagonal, m, n, alpha, .. } = self;
                let order = order_of_a(side, m, n)?;
                let a = check.matrix(self.a, layout, order, order)?;
                let a = a.triangular(triangle, diagonal).op(self.a_transpose);
                let b = check.matrix(self.b, layout, m, n)?;
                if alpha != Scalar::ZERO {
                    let input = Footprint::of(self.a.buffer, a);
                    Footprint::of(self.b.buffer, b).require_apart(&[input])?;
                }
                // B A is the transpose of A^T B^T.
                let (a, b) =
                    if side == Side::Left { (a, b) } else { (a.transpose(), b.transpose()) };
                $add(plan, Triangular { alpha, a, b })
            }
        }
    };
}

triangular!(Trmm, level3::multiply);
triangular!(Trsm, level3::solve);

/// The size of a square A that stands on `side` of an `m` by `n` matrix.
pub(super) fn order_of_a(side: Side, m: usize, n: usize) -> Result<usize> {
    validate::sizes(&[("m", m), ("n", n)])?;
    Ok(if side == Side::Left { m } else { n })
}

/// BLAS allows only the transpose that goes with C's symmetry. CLBlast takes the other to mean it.
fn allowed(transpose: Transpose, mirror: Mirror) -> Transpose {
    match (transpose, mirror) {
        (Transpose::No, _) => Transpose::No,
        (_, Mirror::Hermitian) => Transpose::Conjugate,
        _ => Transpose::Yes,
    }
}
