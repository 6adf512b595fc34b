//! The operands of a strided batch, of which a single call is the case with one member.

use std::ops::Range;

use crate::error::Result;
use crate::plan::gemm::{self, Batch, Product};
use crate::plan::{Argument, Pass, Plan};
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

/// Matrices of one shape, `stride` elements apart.
#[derive(Clone, Copy)]
pub struct Stack {
    pub first: Matrix,
    pub stride: isize,
    pub count: usize,
}

impl Stack {
    pub fn single(first: Matrix) -> Self {
        Self { first, stride: 0, count: 1 }
    }

    /// With the same change to the view of each member.
    pub fn with(self, change: impl FnOnce(Matrix) -> Matrix) -> Self {
        Self { first: change(self.first), ..self }
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        self.with(|first| first.block(rows, cols))
    }

    /// The stride and the count, as a kernel's `long2`.
    pub fn batch(&self) -> [usize; 2] {
        [self.stride.cast_unsigned(), self.count]
    }

    /// Sets each member to beta times itself, minus A B.
    pub fn subtract_product(self, plan: &mut Plan, beta: Scalar, a: Self, b: Self) -> Result<()> {
        let product = Product::new(-Scalar::ONE, a.first, b.first, beta, self.first);
        gemm::batched(plan, product, &Batch::strided(self.count, [a.stride, b.stride, self.stride]))
    }
}

/// The pivots or the `info` of each member.
#[derive(Clone, Copy)]
pub struct Integers {
    pub memory: Memory,
    pub offset: usize,
    pub stride: isize,
}

/// As `INTEGERS(name)`.
impl Pass for Option<Integers> {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        arguments.push(self.map_or(Argument::Unused, |x| Argument::Memory(x.memory)));
        self.map_or([0; 2], |x| [x.offset, x.stride.cast_unsigned()]).pass(accumulator, arguments);
    }
}
