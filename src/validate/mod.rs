//! Turns raw operands into views, with checked arithmetic. The order of the checks is CLBlast's:
//! an operand's stride, then its buffer, then its extent.

mod blocks;
pub mod convolution;
mod overlap;
mod storage;

pub use overlap::{BatchOutput, Footprint};
pub use storage::Storage;

use crate::arguments::{RawArray, RawBuffer, RawMatrix, RawStrided, RawVector};
use crate::error::{Error, Result};
use crate::types::{Layout, Transpose};
use crate::view::{ElementType, Matrix, Memory, Vector};

/// Batches are numbered in 32 bits on the device.
const MAX_BATCH_COUNT: usize = i32::MAX as usize;

/// Refuses a size of zero, as CLBlast does.
pub fn sizes(named: &[(&str, usize)]) -> Result<()> {
    match named.iter().find(|(_, size)| *size == 0) {
        Some((name, _)) => {
            Err(Error::InvalidDimension(format!("{name} is 0, and must be at least 1")))
        }
        None => Ok(()),
    }
}

pub fn batch_count(given: usize) -> Result<()> {
    match given {
        1..=MAX_BATCH_COUNT => Ok(()),
        _ => Err(Error::InvalidBatchCount { given, limit: MAX_BATCH_COUNT }),
    }
}

/// Refuses a vector whose last index does not fit the 32-bit result of AMAX and its kin.
pub fn indexable(n: usize) -> Result<()> {
    u32::try_from(n - 1).map(drop).map_err(|_| {
        Error::InvalidDimension(format!("n is {n}, and a 32-bit index allows 2^32 at most"))
    })
}

/// Checks operands whose elements have one type.
#[derive(Clone, Copy)]
pub struct Check {
    element: ElementType,
    columns_may_overlap: bool,
}

impl Check {
    pub fn new(element: ElementType) -> Self {
        Self { element, columns_may_overlap: false }
    }

    /// For the inputs of GemmBatched, where CLBlast takes any ld. That makes sliding windows.
    pub fn with_any_ld(self) -> Self {
        Self { columns_may_overlap: true, ..self }
    }

    pub fn array(self, RawArray { buffer, offset }: RawArray, len: usize) -> Result<Vector> {
        self.vector(RawVector { buffer, offset, inc: 1 }, len)
    }

    /// A vector of `len` elements, at least one. A negative increment walks back from the offset.
    pub fn vector(
        self,
        RawVector { buffer, offset, inc }: RawVector,
        len: usize,
    ) -> Result<Vector> {
        if inc == 0 {
            return Err(Error::ZeroIncrement { operand: buffer.operand });
        }
        let last = furthest(offset, len, inc);
        let stride = if len == 1 { 1 } else { inc };
        Ok(Vector {
            stride,
            ..Vector::contiguous(self.reaches(buffer, last)?, self.element, offset, len)
        })
    }

    /// A dense matrix with at least one row and one column.
    pub fn matrix(
        self,
        raw: RawMatrix,
        layout: Layout,
        rows: usize,
        cols: usize,
    ) -> Result<Matrix> {
        if layout == Layout::RowMajor {
            return Ok(self.matrix(raw, Layout::ColMajor, cols, rows)?.transpose());
        }
        leading_dimension(raw, if self.columns_may_overlap { 0 } else { rows })?;
        let last = position(raw.offset, &[(rows - 1, 1), (cols - 1, raw.ld)]);
        // The buffer does not bound the columns if they all lie in one place.
        let last = last.filter(|_| raw.ld > 0 || i32::try_from(cols).is_ok());
        // A single column may come with any ld at all, which must not reach a kernel's arithmetic.
        let ld = if cols == 1 { rows } else { raw.ld };
        Ok(Matrix::column_major(
            self.reaches(raw.buffer, last)?,
            self.element,
            raw.offset,
            [rows, cols],
            ld,
        ))
    }

    /// The view of `op(A)`, which is `rows` by `cols`.
    pub fn op_matrix(
        self,
        raw: RawMatrix,
        layout: Layout,
        op: Transpose,
        rows: usize,
        cols: usize,
    ) -> Result<Matrix> {
        let (rows, cols) = if op == Transpose::No { (rows, cols) } else { (cols, rows) };
        Ok(self.matrix(raw, layout, rows, cols)?.op(op))
    }

    /// The view of `op(A)` for the first of `count` matrices, and the stride from one to the next.
    /// That is 0 for a single one, whose stride may be any number.
    pub fn strided(
        self,
        raw @ RawStrided { buffer, offset, ld, stride }: RawStrided,
        count: usize,
        layout: Layout,
        op: Transpose,
        [rows, cols]: [usize; 2],
    ) -> Result<(Matrix, isize)> {
        if self.element.block_bytes().is_some() {
            let has_contiguous_rows = (layout == Layout::RowMajor) == (op == Transpose::No);
            return blocks::strided(raw, self.element, count, [rows, cols], has_contiguous_rows);
        }
        let stride = if count == 1 { 0 } else { stride.cast_signed() };
        let last = furthest(offset, count, stride).unwrap_or(usize::MAX);
        let view =
            self.op_matrix(RawMatrix { buffer, offset: last, ld }, layout, op, rows, cols)?;
        Ok((Matrix { offset, ..view }, stride))
    }

    /// As `strided`, for consecutive elements.
    pub fn arrays(
        self,
        RawArray { buffer, offset }: RawArray,
        stride: usize,
        count: usize,
        len: usize,
    ) -> Result<(Vector, isize)> {
        let stride = if count == 1 { 0 } else { stride.cast_signed() };
        let last = furthest(offset, count, stride).unwrap_or(usize::MAX);
        Ok((Vector { offset, ..self.array(RawArray { buffer, offset: last }, len)? }, stride))
    }

    /// The buffer, if it holds element `last`. `None` stands for a position that overflowed.
    pub fn reaches(self, buffer: RawBuffer, last: Option<usize>) -> Result<Memory> {
        let operand = buffer.operand;
        let given = buffer.bytes.ok_or(Error::InvalidBuffer { operand })?;
        let needed = last.and_then(|last| last.checked_add(1)?.checked_mul(self.element.bytes()));
        match needed.ok_or(Error::OutOfRange { operand })? {
            needed if needed > given => Err(Error::BufferTooSmall { operand, given, needed }),
            _ if buffer.is_aligned => Ok(Memory::Caller(buffer.handle)),
            _ => Ok(Memory::Unaligned(buffer.handle)),
        }
    }
}

fn leading_dimension(raw: RawMatrix, needed: usize) -> Result<()> {
    if raw.ld < needed {
        return Err(Error::InvalidLeadingDimension {
            operand: raw.buffer.operand,
            given: raw.ld,
            needed,
        });
    }
    Ok(())
}

/// The highest of `count` positions, `stride` apart from `first` on, if all of them exist.
pub fn furthest(first: usize, count: usize, stride: isize) -> Option<usize> {
    let span = (count - 1).checked_mul(stride.unsigned_abs())?;
    if stride < 0 { (span <= first).then_some(first) } else { first.checked_add(span) }
}

/// `offset` plus each index times its stride, unless that overflows.
fn position(offset: usize, indices_and_strides: &[(usize, usize)]) -> Option<usize> {
    indices_and_strides
        .iter()
        .try_fold(offset, |sum, (index, stride)| sum.checked_add(index.checked_mul(*stride)?))
}
