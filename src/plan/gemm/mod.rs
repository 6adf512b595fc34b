//! Matrix products, which all of level 3 comes down to.

mod blocked;
mod choice_cache;
mod direct;
mod expand;
mod grid;
mod kernels;
pub mod matrix;
pub mod mixed;
mod problem;
pub mod registers;
mod select;
mod selection;
pub mod shares;
mod small_batch;
mod structured;
#[cfg(test)]
mod tests;
mod tile_shape;
pub mod tiled;
pub mod tiles;
mod transpose;

use std::ops::Range;

pub use choice_cache::ChoiceCache;
pub use direct::Direct;
pub use grid::Grid;
pub use kernels::{GemmKernel, kernels};
pub use problem::{PROBLEM, Problem, is_k_major, leading_dimension, major_extent};
pub use select::{Candidate, alternatives, choose};
pub use selection::{Selection, is_fallback};
pub use structured::Structured;
pub use tile_shape::TileShape;
pub use tiles::SplitK;

use super::fusion::Fusion;
use super::{Plan, level2};
use crate::error::Result;
use crate::types::{Scalar, Scalars};
use crate::view::Matrix;

/// The widest load that every buffer is aligned for.
const VECTOR_BYTES: usize = 16;

/// Smaller products stay with GEMM, which spares them a compile.
const SMALLEST_GEMV: usize = 1 << 16;
/// GEMV gives each member of a batch a work-group or more, which a smaller A would leave idle.
const SMALLEST_GEMV_MEMBER: usize = 1 << 11;

/// C = alpha A B + beta C. A and B have one element type, and C may have another.
///
/// One of the three may have structure, unless it is in a batch. If C is a triangle, only that is
/// computed, and a Hermitian one gets a real diagonal. None may be packed or a band, and C is not
/// conjugated. A zero alpha leaves A and B unread, and a zero beta C.
#[derive(Clone, Copy)]
pub struct Product {
    pub alpha: Scalar,
    pub a: Matrix,
    pub b: Matrix,
    pub beta: Scalar,
    pub c: Matrix,
    /// Only for dense matrices, and a real C that is not in double precision.
    pub fusion: Fusion,
}

/// Products of one shape. Strides and offsets are in the order A, B, C.
pub enum Batch<'a> {
    Strided {
        count: usize,
        strides: [isize; 3],
    },
    /// Each member has its own scalars, and offsets that add to those of the views.
    Listed {
        alphas: Scalars<'a>,
        betas: Scalars<'a>,
        offsets: [&'a [usize]; 3],
    },
}

impl Product {
    pub fn new(alpha: Scalar, a: Matrix, b: Matrix, beta: Scalar, c: Matrix) -> Self {
        Self { alpha, a, b, beta, c, fusion: Fusion::NONE }
    }

    pub fn keeps_c(&self) -> bool {
        keeps_c(self.alpha, self.beta) && self.fusion.is_none()
    }

    /// C^T = alpha B^T A^T + beta C^T.
    fn transpose(self) -> Self {
        let ([b, a, c], fusion) =
            ([self.a, self.b, self.c].map(Matrix::transpose), self.fusion.transpose());
        Self { a, b, c, fusion, ..self }
    }

    /// The product for a block of C, where A and B are dense.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let Self { a, b, c, .. } = self;
        let (a, b) = (a.block(rows.clone(), 0..a.cols), b.block(0..b.rows, cols.clone()));
        let fusion = self.fusion.starting_at([rows.start, cols.start], 0);
        Self { a, b, c: c.block(rows, cols), fusion, ..self }
    }

    /// Whether GEMV can do `count` of these, and they are large enough for that to matter.
    fn is_matrix_times_vector(&self, count: usize) -> bool {
        let Self { a, b, c, .. } = self;
        let is_plain = a.is_dense() && b.is_dense() && c.is_dense() && !b.conjugated;
        let elements = a.rows.saturating_mul(a.cols);
        let is_large =
            elements >= SMALLEST_GEMV_MEMBER && elements.saturating_mul(count) >= SMALLEST_GEMV;
        c.cols == 1 && is_plain && is_large && self.alpha != Scalar::ZERO
    }
}

impl Batch<'_> {
    pub fn strided(count: usize, strides: [isize; 3]) -> Self {
        // A stride that is never taken may be any number, and must not decide the alignment.
        Self::Strided { count, strides: if count == 1 { [0; 3] } else { strides } }
    }
}

/// As in BLAS, C then keeps its very bits.
pub fn keeps_c(alpha: Scalar, beta: Scalar) -> bool {
    (alpha, beta) == (Scalar::ZERO, Scalar::ONE)
}

pub fn gemm(plan: &mut Plan, product: Product) -> Result<()> {
    batched(plan, product, &Batch::strided(1, [0; 3]))
}

pub fn batched(plan: &mut Plan, product: Product, batch: &Batch) -> Result<()> {
    if product.keeps_c() {
        return Ok(());
    }
    if let Batch::Strided { count, strides: [a, b, c] } = *batch {
        for (product, strides) in [(product, [a, b, c]), (product.transpose(), [b, a, c])] {
            if product.is_matrix_times_vector(count) {
                let Product { alpha, a, b, beta, c, fusion } = product;
                let batch = level2::product::Batch { count, strides, fusion };
                let (x, y) = (b.first_column(), c.first_column());
                level2::product::multiply_batch(plan, alpha, a, x, beta, y, batch);
                return Ok(());
            }
        }
    }
    let problem = Problem::new(plan, product, batch);
    if problem.count == 0 { Ok(()) } else { select::plan(plan, &problem) }
}
