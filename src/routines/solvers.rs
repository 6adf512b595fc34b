//! Factorizations, the solves that go with them, and what else an iterative solver needs. All but
//! AXPBY take a strided batch.

use super::Routine;
use super::level3::order_of_a;
use crate::arguments::*;
use crate::error::{Error, Result};
use crate::plan::factor::{self, Integers, Stack};
use crate::plan::level1::axpby::{self, Factor};
use crate::plan::{Plan, level3};
use crate::types::{Diagonal, Layout, Scalar, Side, Transpose, Triangle};
use crate::validate::{self, BatchOutput, Check, Footprint};
use crate::view::{ElementType, Matrix, Vector};

impl Routine for Axpby {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        validate::sizes(&[("n", self.n)])?;
        let (x, y) = (check.vector(self.x, self.n)?, check.vector(self.y, self.n)?);
        let output = Footprint::of(self.y.buffer, y);
        let stored = |raw: Option<RawArray>| -> Result<Option<Vector>> {
            let Some(raw) = raw else { return Ok(None) };
            let element = check.array(raw, 1)?;
            output.require_apart(&[Footprint::of(raw.buffer, element)]).map(|()| Some(element))
        };
        let factor = |given, numerator, denominator| {
            Ok(Factor { given, numerator: stored(numerator)?, denominator: stored(denominator)? })
        };
        let alpha = factor(self.alpha, self.alpha_numerator, self.alpha_denominator)?;
        let beta = factor(self.beta, self.beta_numerator, self.beta_denominator)?;
        if self.alpha != Scalar::ZERO {
            output.require_apart_or_same(&[Footprint::of(self.x.buffer, x)])?;
        }
        axpby::plan(plan, alpha, x, beta, y);
        Ok(())
    }
}

impl Routine for TrsmStridedBatched {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let &Self { layout, side, triangle, diagonal, m, n, alpha, .. } = self;
        let batch = Batch::new(check, layout, self.batch_count)?;
        let order = order_of_a(side, m, n)?;
        let a = batch.matrices(self.a, [order; 2])?.with(|a| a.triangular(triangle, diagonal));
        let b = batch.matrices(self.b, [m, n])?;
        b.require_apart((alpha != Scalar::ZERO).then_some(&a))?;
        // B A is the transpose of A^T B^T.
        let [a, b] = [a.stack.with(|a| a.op(self.a_transpose)), b.stack]
            .map(|x| if side == Side::Left { x } else { x.with(Matrix::transpose) });
        level3::solve_batch(plan, alpha, a, b)
    }
}

impl Routine for Potrf {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let batch = Batch::new(check, self.layout, self.batch_count)?;
        orders(&[("n", self.n)])?;
        let a = batch.triangles(self.a, self.triangle, self.n)?;
        let info = batch.integers(self.info, 1, 1)?;
        a.require_apart([&info])?;
        factor::cholesky(plan, a.stack, info.integers())
    }
}

impl Routine for Potrs {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let batch = Batch::new(check, self.layout, self.batch_count)?;
        orders(&[("n", self.n), ("nrhs", self.nrhs)])?;
        let a = batch.triangles(self.a, self.triangle, self.n)?;
        let b = batch.matrices(self.b, [self.n, self.nrhs])?;
        b.require_apart([&a])?;
        factor::solve_by_cholesky(plan, a.stack, b.stack)
    }
}

impl Routine for Getrf {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let batch = Batch::new(check, self.layout, self.batch_count)?;
        orders(&[("m", self.m), ("n", self.n)])?;
        let a = batch.matrices(self.a, [self.m, self.n])?;
        let pivots = batch.pivots(self.pivots, self.m.min(self.n))?;
        let info = batch.integers(self.info, 1, 1)?;
        a.require_apart([&pivots, &info])?;
        pivots.require_apart([&info])?;
        factor::lu(plan, a.stack, pivots.integers(), info.integers())
    }
}

impl Routine for Getrs {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let batch = Batch::new(check, self.layout, self.batch_count)?;
        orders(&[("n", self.n), ("nrhs", self.nrhs)])?;
        let a = batch.matrices(self.a, [self.n; 2])?;
        let b = batch.matrices(self.b, [self.n, self.nrhs])?;
        let pivots = batch.pivots(self.pivots, self.n)?;
        b.require_apart([&a, &pivots])?;
        factor::solve_by_lu(plan, self.a_transpose, a.stack, pivots.integers(), b.stack)
    }
}

/// Pivots and `info` count in 32 bits.
fn orders(named: &[(&str, usize)]) -> Result<()> {
    validate::sizes(named)?;
    match named.iter().find(|(_, size)| i32::try_from(*size).is_err()) {
        Some((name, size)) => {
            Err(Error::InvalidDimension(format!("{name} is {size}, and must be below 2^31")))
        }
        None => Ok(()),
    }
}

/// Checks the operands of one call.
struct Batch {
    check: Check,
    layout: Layout,
    count: usize,
}

/// A checked operand, with the buffer that it lies in.
struct Operand {
    buffer: RawBuffer,
    stack: Stack,
}

impl Batch {
    fn new(check: Check, layout: Layout, count: usize) -> Result<Self> {
        validate::batch_count(count).map(|()| Self { check, layout, count })
    }

    fn matrices(&self, raw: RawStrided, sizes: [usize; 2]) -> Result<Operand> {
        let (first, stride) =
            self.check.strided(raw, self.count, self.layout, Transpose::No, sizes)?;
        Ok(Operand { buffer: raw.buffer, stack: Stack { first, stride, count: self.count } })
    }

    fn triangles(&self, raw: RawStrided, triangle: Triangle, n: usize) -> Result<Operand> {
        Ok(self.matrices(raw, [n; 2])?.with(|a| a.triangular(triangle, Diagonal::NonUnit)))
    }

    fn integers(&self, raw: RawArray, stride: usize, len: usize) -> Result<Operand> {
        let (first, stride) = Check::new(ElementType::I32).arrays(raw, stride, self.count, len)?;
        let first = Matrix::column_major(first.memory, first.element, first.offset, [len, 1], len);
        Ok(Operand { buffer: raw.buffer, stack: Stack { first, stride, count: self.count } })
    }

    fn pivots(
        &self,
        RawPivots { buffer, offset, stride }: RawPivots,
        len: usize,
    ) -> Result<Operand> {
        if buffer.is_write_only {
            return Err(Error::InvalidValue(
                "pivots_buffer is write-only, and must be read too".into(),
            ));
        }
        self.integers(RawArray { buffer, offset }, stride, len)
    }
}

impl Operand {
    fn with(self, change: impl FnOnce(Matrix) -> Matrix) -> Self {
        Self { stack: self.stack.with(change), ..self }
    }

    fn integers(&self) -> Integers {
        let Stack { first: Matrix { memory, offset, .. }, stride, .. } = self.stack;
        Integers { memory, offset, stride }
    }

    /// For an output. In a batch, a triangle takes up its whole square.
    fn require_apart<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let footprint = |x: &Self| Footprint::of(x.buffer, x.stack.first);
        let Stack { stride, count, .. } = self.stack;
        let (outputs, mut others) =
            (BatchOutput::strided(footprint(self), count, stride)?, others.into_iter());
        others.try_for_each(|other| match count {
            1 => footprint(self).require_apart(&[footprint(other)]),
            _ => outputs.require_apart_from_strided(footprint(other), count, other.stack.stride),
        })
    }
}
