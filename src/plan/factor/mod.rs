//! Cholesky and LU factorization, and the solves with their factors. Both halve the matrix until a
//! kernel of their own takes the rest, which leaves nearly all of the work to GEMM.

mod cholesky;
mod lu;
mod lu_panel;
mod pivots;
pub(super) mod small;
mod stack;
#[cfg(test)]
mod tests;

pub use cholesky::cholesky;
pub use lu::lu;
pub use stack::{Integers, Stack};

use self::small::Exchange;
use super::level3::solve_batch;
use super::{Files, Plan, files};
use crate::error::Result;
use crate::settings::Family;
use crate::types::{Diagonal, Scalar, Transpose, Triangle};
use crate::view::Matrix;

const TEAMS: Files = files!("factor/integers.cl", "factor/team.cl");
/// The most local memory that a work-item has in `Ballot`.
const BALLOT_BYTES: usize = 16;
/// Teams that are smaller share a work-group of this size.
const SHARED_GROUP_SIZE: usize = 64;

/// How many values of a panel a work-item may keep in its registers. A CPU keeps none.
fn values_in_registers(plan: &Plan) -> usize {
    let bytes = match plan.profile.family {
        Family::Cpu => 0,
        Family::Gpu if plan.profile.device.features.has_few_registers => 128,
        Family::Gpu if plan.profile.device.features.has_many_registers => 512,
        Family::Gpu => 256,
    };
    bytes / plan.accumulator.bytes()
}

/// Solves A X = B, where `factor` is the triangle that `cholesky` has left.
pub fn solve_by_cholesky(plan: &mut Plan, factor: Stack, b: Stack) -> Result<()> {
    let adjoint = factor.with(adjoint);
    let is_lower = factor.first.ku == 0;
    solve_in_turn(
        plan,
        if is_lower { [factor, adjoint] } else { [adjoint, factor] },
        Exchange::None,
        b,
    )
}

/// Solves op(A) X = B, with what `lu` has left.
pub fn solve_by_lu(
    plan: &mut Plan,
    op: Transpose,
    factors: Stack,
    pivots: Integers,
    b: Stack,
) -> Result<()> {
    let [lower, upper] = [(Triangle::Lower, Diagonal::Unit), (Triangle::Upper, Diagonal::NonUnit)]
        .map(|(triangle, diagonal)| factors.with(|x| x.triangular(triangle, diagonal).op(op)));
    match op {
        Transpose::No => solve_in_turn(plan, [lower, upper], Exchange::Before(pivots), b),
        _ => solve_in_turn(plan, [upper, lower], Exchange::After(pivots), b),
    }
}

fn solve_in_turn(
    plan: &mut Plan,
    triangles: [Stack; 2],
    exchange: Exchange,
    b: Stack,
) -> Result<()> {
    if small::suits(&b) {
        small::launch(plan, Scalar::ONE, &triangles, exchange, b);
        return Ok(());
    }
    let steps = 0..b.first.rows;
    if let Exchange::Before(pivots) = exchange {
        pivots::apply(plan, pivots, steps.clone(), b, 0..0);
    }
    triangles.into_iter().try_for_each(|a| solve_batch(plan, Scalar::ONE, a, b))?;
    if let Exchange::After(pivots) = exchange {
        pivots::undo(plan, pivots, steps, b);
    }
    Ok(())
}

/// A real matrix is not marked as conjugated, which would keep it from GEMV.
fn adjoint(x: Matrix) -> Matrix {
    x.op(if x.element.is_complex() { Transpose::Conjugate } else { Transpose::Yes })
}

/// A cut at a power of two keeps every product aligned, and leaves only the last block partial.
pub(super) fn cut(order: usize) -> usize {
    order.next_power_of_two() / 2
}
