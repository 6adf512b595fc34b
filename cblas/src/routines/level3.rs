//! Products of matrices, and triangular solves.

use clblast::{Diagonal, Layout, Side, Transpose, Triangle};
use num_traits::{Num, Zero};

use super::{accumulate, cl};
use crate::failure::Result;
use crate::host::Matrix;
use crate::number::Number;

pub fn general_product<T: Number>(
    layout: Layout,
    a_op: Transpose,
    b_op: Transpose,
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
    c: Matrix<T>,
) -> Result<()> {
    let factors = [a.before(a_op, layout, [m, k])?, b.before(b_op, layout, [k, n])?];
    let (alpha, k) = never_empty(alpha, k);
    accumulate(alpha, factors, beta, c.dense(layout, [m, n])?, |queue, [a, b], c| {
        let (a, b, c) = (a.matrix(), b.matrix(), c.matrix());
        clblast::gemm(queue, layout, a_op, b_op, m, n, k, alpha, a, b, beta, c)
    })
}

/// For a symmetric or Hermitian A.
pub fn mirrored_product<T: Number>(
    kernel: cl::MirroredProduct<T>,
    layout: Layout,
    side: Side,
    triangle: Triangle,
    m: usize,
    n: usize,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: T,
    c: Matrix<T>,
) -> Result<()> {
    let factors = [a.triangle(layout, triangle, order(side, m, n))?, b.dense(layout, [m, n])?];
    accumulate(alpha, factors, beta, c.dense(layout, [m, n])?, |queue, [a, b], c| {
        kernel(queue, layout, side, triangle, m, n, alpha, a.matrix(), b.matrix(), beta, c.matrix())
    })
}

/// The scalars are real for a Hermitian C.
pub fn rank_k<T: Number, Scalar: Num + Copy>(
    kernel: cl::RankK<T, Scalar>,
    layout: Layout,
    triangle: Triangle,
    op: Transpose,
    n: usize,
    k: usize,
    alpha: Scalar,
    a: Matrix<T>,
    beta: Scalar,
    c: Matrix<T>,
) -> Result<()> {
    let a = a.before(op, layout, [n, k])?;
    let (alpha, k) = never_empty(alpha, k);
    accumulate(alpha, [a], beta, c.triangle(layout, triangle, n)?, |queue, [a], c| {
        kernel(queue, layout, triangle, op, n, k, alpha, a.matrix(), beta, c.matrix())
    })
}

/// Beta is real for a Hermitian C.
pub fn rank_2k<T: Number, Beta: Num + Copy>(
    kernel: cl::Rank2K<T, Beta>,
    layout: Layout,
    triangle: Triangle,
    op: Transpose,
    n: usize,
    k: usize,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
    beta: Beta,
    c: Matrix<T>,
) -> Result<()> {
    let factors = [a.before(op, layout, [n, k])?, b.before(op, layout, [n, k])?];
    let (alpha, k) = never_empty(alpha, k);
    accumulate(alpha, factors, beta, c.triangle(layout, triangle, n)?, |queue, [a, b], c| {
        kernel(queue, layout, triangle, op, n, k, alpha, a.matrix(), b.matrix(), beta, c.matrix())
    })
}

/// Multiplies or solves.
pub fn triangular<T: Number>(
    kernel: cl::InPlace<T>,
    layout: Layout,
    side: Side,
    triangle: Triangle,
    op: Transpose,
    diagonal: Diagonal,
    m: usize,
    n: usize,
    alpha: T,
    a: Matrix<T>,
    b: Matrix<T>,
) -> Result<()> {
    let a = a.triangle(layout, triangle, order(side, m, n))?.with_diagonal(diagonal);
    // Alpha is the factor of B too.
    accumulate(alpha, [a], alpha, b.dense(layout, [m, n])?, |queue, [a], b| {
        kernel(queue, layout, side, triangle, op, diagonal, m, n, alpha, a.matrix(), b.matrix())
    })
}

/// oxblast refuses a product of no terms, so that becomes one of a term that counts for nothing.
fn never_empty<T: Zero>(alpha: T, k: usize) -> (T, usize) {
    if k == 0 { (T::zero(), 1) } else { (alpha, k) }
}

fn order(side: Side, m: usize, n: usize) -> usize {
    match side {
        Side::Left => m,
        Side::Right => n,
    }
}
