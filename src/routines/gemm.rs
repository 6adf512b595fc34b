//! GEMM, alone and in batches.

use super::Routine;
use crate::arguments::{Gemm, GemmBatched, GemmStridedBatched, RawMatrices, RawMatrix};
use crate::error::Result;
use crate::plan::Plan;
use crate::plan::gemm::mixed::Products;
use crate::plan::gemm::{self, Batch, Product};
use crate::types::{Layout, Scalar, Transpose};
use crate::validate::{self, BatchOutput, Check, Footprint};
use crate::view::Matrix;

impl Routine for Gemm {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let &Self { layout, m, n, k, alpha, beta, .. } = self;
        validate::sizes(&[("m", m), ("n", n), ("k", k)])?;
        let a = check.op_matrix(self.a, layout, self.a_transpose, m, k)?;
        let b = check.op_matrix(self.b, layout, self.b_transpose, k, n)?;
        let c = check.matrix(self.c, layout, m, n)?;
        if alpha != Scalar::ZERO {
            let inputs = [Footprint::of(self.a.buffer, a), Footprint::of(self.b.buffer, b)];
            Footprint::of(self.c.buffer, c).require_apart(&inputs)?;
        }
        gemm::gemm(plan, Product::new(alpha, a, b, beta, c))
    }
}

impl Routine for GemmStridedBatched {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let Products { first, count, strides } = self.checked([check; 3])?;
        if !first.keeps_c() {
            self.require_apart(&first, strides)?;
        }
        gemm::batched(plan, first, &Batch::strided(count, strides))
    }
}

impl GemmStridedBatched {
    /// With a check for each of A, B and C.
    pub fn checked(&self, checks: [Check; 3]) -> Result<Products> {
        let &Self { layout, m, n, k, alpha, beta, batch_count: count, .. } = self;
        validate::batch_count(count)?;
        validate::sizes(&[("m", m), ("n", n), ("k", k), ("c_stride", self.c.stride)])?;
        let (a, a_stride) = checks[0].strided(self.a, count, layout, self.a_transpose, [m, k])?;
        // Blocks lie along a view's rows, so B is checked as its transpose.
        let other = if layout == Layout::RowMajor { Layout::ColMajor } else { Layout::RowMajor };
        let (b, b_stride) = checks[1].strided(self.b, count, other, self.b_transpose, [n, k])?;
        let (c, c_stride) = checks[2].strided(self.c, count, layout, Transpose::No, [m, n])?;
        let first = Product::new(alpha, a, b.transpose(), beta, c);
        Ok(Products { first, count, strides: [a_stride, b_stride, c_stride] })
    }

    /// Gives the outputs, if they share no memory with each other or with A and B.
    pub fn require_apart(&self, first: &Product, strides: [isize; 3]) -> Result<BatchOutput<'_>> {
        let count = self.batch_count;
        let outputs =
            BatchOutput::strided(Footprint::of(self.c.buffer, first.c), count, strides[2])?;
        if first.alpha != Scalar::ZERO {
            for (raw, view, stride) in
                [(self.a, first.a, strides[0]), (self.b, first.b, strides[1])]
            {
                outputs.require_apart_from_strided(
                    Footprint::of(raw.buffer, view),
                    count,
                    stride,
                )?;
            }
        }
        Ok(outputs)
    }
}

impl Routine for GemmBatched<'_> {
    fn plan(&self, plan: &mut Plan, check: Check) -> Result<()> {
        let &Self { layout, m, n, k, .. } = self;
        validate::sizes(&[("m", m), ("n", n), ("k", k)])?;
        // The view at offset 0, which the members' offsets move. All fit if the furthest does.
        let base_of = |check: Check, raw: &RawMatrices, op, rows, cols| -> Result<Matrix> {
            let offset = raw.offsets.iter().copied().max().unwrap_or(0);
            let furthest = RawMatrix { buffer: raw.buffer, offset, ld: raw.ld };
            Ok(Matrix { offset: 0, ..check.op_matrix(furthest, layout, op, rows, cols)? })
        };
        let a = base_of(check.with_any_ld(), &self.a, self.a_transpose, m, k)?;
        let b = base_of(check.with_any_ld(), &self.b, self.b_transpose, k, n)?;
        let c = base_of(check, &self.c, Transpose::No, m, n)?;
        self.require_apart([a, b, c])?;
        let offsets = [&self.a, &self.b, &self.c].map(|raw| &*raw.offsets);
        let members = Batch::Listed { alphas: self.alphas, betas: self.betas, offsets };
        gemm::batched(plan, Product::new(Scalar::ONE, a, b, Scalar::ONE, c), &members)
    }
}

impl GemmBatched<'_> {
    fn require_apart(&self, [a, b, c]: [Matrix; 3]) -> Result<()> {
        let members = 0..self.batch_count;
        let is_written = |i| !gemm::keeps_c(self.alphas.of(i), self.betas.of(i));
        let output = Footprint::of(self.c.buffer, c);
        let outputs = BatchOutput::listed(output, &self.c.offsets, is_written)?;
        [(&self.a, a), (&self.b, b)].into_iter().try_for_each(|(raw, view)| {
            let reading = members.clone().filter(|&i| self.alphas.of(i) != Scalar::ZERO);
            let read = reading.map(|i| raw.offsets[i]);
            outputs.require_apart_from_listed(Footprint::of(raw.buffer, view), read)
        })
    }
}
