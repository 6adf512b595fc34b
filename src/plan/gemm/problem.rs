//! A product in the one form that every GEMM kernel takes. `kernels/gemm/problem.cl` is the other
//! half.

use super::{Batch, Product, keeps_c};
use crate::plan::fusion::Fusion;
use crate::plan::members::MemberTable;
use crate::plan::{Argument, Files, Kernel, Pass, Plan, Source, Table, files};
use crate::profile::tuning::{Sizes, Subject, Work};
use crate::types::Scalar;
use crate::view::{ElementType, Matrix, Memory};

/// The first files of every GEMM kernel: the epilogue, and its arguments.
pub const PROBLEM: Files =
    files!("common/fusion.cl", "common/activation.cl", "common/epilogue.cl", "gemm/problem.cl");

/// C = alpha A B^T + beta C for each member of a batch. C is column-major, A is m by k, and B is
/// n by k, so that both operands are read alike.
#[derive(Clone, Copy)]
pub struct Problem {
    pub alpha: Scalar,
    pub beta: Scalar,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub fusion: Fusion,
    pub count: usize,
    pub strides: [isize; 3],
    /// The table of a listed batch.
    pub members: Option<Table>,
    /// For A and B, every member's distance from the view, or-ed together.
    pub offset_bits: [usize; 2],
    /// Whether A or B is read and has elements that are not stored, as a symmetric matrix has.
    pub has_implied_elements: bool,
}

impl Problem {
    pub fn new(plan: &mut Plan, product: Product, batch: &Batch) -> Self {
        let is_row_major = product.c.row_stride != 1;
        let product = if is_row_major { product.transpose() } else { product };
        let order = if is_row_major { [1, 0, 2] } else { [0, 1, 2] };
        let operands = [product.a, product.b.transpose()];
        match *batch {
            Batch::Strided { count, strides } => {
                Self::strided(product, operands, count, order.map(|operand| strides[operand]))
            }
            Batch::Listed { alphas, betas, offsets } => {
                let [a, b, c] = order.map(|operand| offsets[operand]);
                let mut table = MemberTable::new(plan.accumulator, c.len());
                let mut offset_bits = [0; 2];
                for i in 0..c.len() {
                    let (alpha, beta) = (alphas.of(i), betas.of(i));
                    if !keeps_c(alpha, beta) {
                        table.push([alpha, beta], [a[i], b[i], c[i]]);
                        offset_bits = [offset_bits[0] | a[i], offset_bits[1] | b[i]];
                    }
                }
                let listed = Self::strided(product, operands, table.count(), [0; 3]);
                Self { members: Some(plan.upload(table)), offset_bits, ..listed }
            }
        }
    }

    /// With these operands in place of those of `product`, and C in whichever layout it has.
    pub fn strided(
        product: Product,
        [a, b]: [Matrix; 2],
        count: usize,
        strides: [isize; 3],
    ) -> Self {
        let Product { alpha, beta, c, fusion, .. } = product;
        Self {
            alpha,
            beta,
            a,
            b,
            c,
            fusion,
            count,
            strides,
            members: None,
            offset_bits: [strides[0], strides[1]].map(isize::unsigned_abs),
            has_implied_elements: alpha != Scalar::ZERO && !(a.is_dense() && b.is_dense()),
        }
    }

    pub fn k(&self) -> usize {
        self.a.cols
    }

    pub fn reads_c(&self) -> bool {
        self.beta != Scalar::ZERO
    }

    /// `source` for this problem's types and epilogue.
    pub fn kernel(&self, plan: &Plan, source: &'static Source) -> Kernel {
        self.fusion.define(plan.kernel(source, self.a.element).with_output(self.c.element))
    }

    pub fn has_blocks(&self) -> bool {
        self.b.element.block_bytes().is_some()
    }

    /// The number of tiles down and across one member's C.
    pub fn tile_grid(&self, [tile_m, tile_n]: [usize; 2]) -> [usize; 2] {
        [self.c.rows.div_ceil(tile_m), self.c.cols.div_ceil(tile_n)]
    }

    /// Whether A and B consist of whole, aligned vectors of so many elements.
    pub fn is_aligned(&self, width: usize) -> bool {
        [&self.a, &self.b].into_iter().zip(self.offset_bits).all(|(x, offset_bits)| {
            !matches!(x.memory, Memory::Unaligned(_))
                && (x.offset | offset_bits | major_extent(x) | leading_dimension(x))
                    .is_multiple_of(width)
        })
    }

    /// In bytes, up to 32, the power of two on which every contiguous row or column of A and B
    /// starts, counted from the start of its buffer. They may end anywhere.
    pub fn alignment(&self) -> usize {
        let Self { a, b, offset_bits: [a_bits, b_bits], .. } = self;
        let starts =
            a.offset | a_bits | leading_dimension(a) | b.offset | b_bits | leading_dimension(b);
        (a.element.bytes() << (starts | 32).trailing_zeros()).min(32)
    }

    pub(super) fn subject(&self) -> Subject {
        Subject { work: Work::Gemm, precision: self.a.element.tuned_as() }
    }

    pub(super) fn sizes(&self) -> Sizes {
        [self.c.rows, self.c.cols, self.k(), self.count]
    }
}

/// Whether an operand is contiguous along k, and not along m or n.
pub fn is_k_major(operand: &Matrix) -> bool {
    operand.row_stride != 1
}

/// An operand's size in the direction in which it is contiguous.
pub fn major_extent(operand: &Matrix) -> usize {
    if is_k_major(operand) { operand.cols } else { operand.rows }
}

pub fn leading_dimension(operand: &Matrix) -> usize {
    if is_k_major(operand) { operand.row_stride } else { operand.col_stride }
}

/// As `PRODUCT`.
impl Pass for Problem {
    fn pass(&self, accumulator: ElementType, arguments: &mut Vec<Argument>) {
        let Self { a, b, c, alpha, beta, strides: [a_stride, b_stride, c_stride], members, .. } =
            self;
        let batch = [*a_stride, *b_stride, *c_stride, isize::from(members.is_some())];
        self.fusion.with_stand_in(a.memory).pass(accumulator, arguments);
        for part in [a as &dyn Pass, b, c, alpha, beta, &batch, members] {
            part.pass(accumulator, arguments);
        }
    }
}
