//! What level 3 needs around GEMM.

mod rank_update;
mod solve;

pub use rank_update::{RankUpdate, rank_2k, rank_k};
pub use solve::solve;

use super::gemm::{Product, gemm};
use super::panels::pieces;
use super::{Plan, extra};
use crate::error::Result;
use crate::types::Scalar;
use crate::view::Matrix;

/// A triangular A on the left of a dense B, which takes the result. A zero alpha reads neither.
#[derive(Clone, Copy)]
pub struct Triangular {
    pub alpha: Scalar,
    pub a: Matrix,
    pub b: Matrix,
}

/// B = alpha A B. Columns of B move aside, so that one product makes each element of the result.
pub fn multiply(plan: &mut Plan, Triangular { alpha, a, b }: Triangular) -> Result<()> {
    if alpha == Scalar::ZERO {
        extra::clear(plan, b);
        return Ok(());
    }
    // A column always fits: A would have to fill hundreds of terabytes otherwise.
    pieces(b.cols, plan.panel_capacity() / b.rows).try_for_each(|cols| {
        let c = b.block(0..b.rows, cols);
        plan.with_panel([c.rows, c.cols], c, |plan, before| {
            extra::copy(plan, Scalar::ONE, c, before);
            gemm(plan, Product { alpha, a, b: before, beta: Scalar::ZERO, c })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::MAX_SCRATCH_BYTES;
    use crate::profile::Profile;
    use crate::types::{Diagonal, Precision, Triangle};
    use crate::view::{Memory, Mirror};

    #[test]
    fn scratch_keeps_within_its_cap_at_ten_times_the_usual_size() {
        let b = Matrix::column_major(Memory::Caller(0), 0, 40_961, 40_961, 40_961);
        let (alpha, a) = (Scalar::ONE, b.triangular(Triangle::Upper, Diagonal::Unit));
        let c = b.triangle(Triangle::Upper, Mirror::Symmetric);
        for profile in [Profile::test_gpu(), Profile::test_cpu()] {
            for precision in [Precision::Half, Precision::ComplexDouble] {
                let mut plan = Plan::new(profile.clone(), precision);
                multiply(&mut plan, Triangular { alpha, a, b }).unwrap();
                rank_2k(&mut plan, RankUpdate { alpha, beta: alpha, c }, b, b).unwrap();
                assert!((MAX_SCRATCH_BYTES / 4..=MAX_SCRATCH_BYTES).contains(&plan.scratch_bytes));
            }
        }
    }
}
