//! Finds outputs that share memory with inputs. Only elements that a call touches count, so
//! operands may interleave, and one may lie in the unused triangle of another.

mod batch;
mod lattice;

use std::ops::Range;

pub use batch::BatchOutput;
use lattice::Lattice;

use crate::arguments::RawBuffer;
use crate::error::{Error, Result};
use crate::view::{Matrix, Packing};

/// The memory that an operand's stored elements take up.
#[derive(Clone, Copy)]
pub struct Footprint {
    buffer: RawBuffer,
    element_bytes: i128,
    view: Matrix,
}

impl Footprint {
    /// `view` is one that was checked against `buffer`.
    pub fn of(buffer: RawBuffer, view: impl Into<Matrix>) -> Self {
        let view = view.into().as_stored();
        Self { buffer, element_bytes: view.element.bytes() as i128, view }
    }

    /// Refuses an output that shares an element with any of `inputs`.
    pub fn require_apart(&self, inputs: &[Self]) -> Result<()> {
        match inputs.iter().find(|input| self.overlaps(input)) {
            Some(input) => Err(self.overlap_with(input)),
            None => Ok(()),
        }
    }

    /// As `require_apart`, for element-wise work: an input may also be the output itself.
    pub fn require_apart_or_same(&self, inputs: &[Self]) -> Result<()> {
        inputs
            .iter()
            .filter(|input| !self.is_same(input))
            .try_for_each(|x| self.require_apart(&[*x]))
    }

    /// Whether each element (i, j) of two dense operands of one size lies in the same place.
    pub fn is_same(&self, other: &Self) -> bool {
        // The stride of a dimension of size 1 is never used.
        let strides = |Matrix { rows, cols, row_stride, col_stride, .. }| {
            [(rows > 1).then_some(row_stride), (cols > 1).then_some(col_stride)]
        };
        self.buffer.allocation == other.buffer.allocation
            && self.start() == other.start()
            && strides(self.view) == strides(other.view)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.buffer.allocation == other.buffer.allocation
            && self.bounds().meets(&other.bounds())
            && (self.view.is_dense() && other.view.is_dense() || meet(self.lines(), other.lines()))
    }

    fn overlap_with(&self, input: &Self) -> Error {
        Error::Overlap { output: self.buffer.operand, input: input.buffer.operand }
    }

    /// The byte at which element (0, 0) lies in its allocation.
    fn start(&self) -> i128 {
        self.buffer.origin as i128 + self.view.offset as i128 * self.element_bytes
    }

    /// The view, or its transpose, so that its columns are contiguous.
    fn by_columns(&self) -> Matrix {
        let has_rows = matches!(self.view.packing, Packing::GrowingRows | Packing::ShrinkingRows);
        if self.view.row_stride != 1 || has_rows { self.view.transpose() } else { self.view }
    }

    /// All bytes of a dense operand, and more than all of any other.
    fn bounds(&self) -> Lattice {
        let Matrix { rows, cols, col_stride, packing, .. } = self.by_columns();
        let stride = if packing == Packing::None { col_stride as isize } else { rows as isize };
        let (bytes, cols) = (self.element_bytes, cols as i128);
        let (len, stride) = (rows as i128 * bytes, stride as i128 * bytes);
        // A vector may run backwards.
        Lattice::new(self.start() + (cols - 1) * stride.min(0), len, stride.abs(), cols)
    }

    /// The stored bytes of each column, from the lowest address up.
    fn lines(&self) -> impl Iterator<Item = Range<i128>> {
        let (x, start, bytes) = (self.by_columns(), self.start(), self.element_bytes);
        let [rows, cols, kl, ku] = [x.rows, x.cols, x.kl, x.ku].map(|x| x as i128);
        let stride = x.col_stride as isize as i128;
        let line = move |j: i128| {
            let packed = match x.packing {
                Packing::GrowingColumns => j * (j + 1) / 2,
                Packing::ShrinkingColumns => -j * (j + 1) / 2,
                _ => 0,
            };
            let first = (j - ku).max(0) + i128::from(x.unit_diagonal && ku == 0);
            let end = (j + kl + 1).min(rows) - i128::from(x.unit_diagonal && kl == 0);
            let place = |i| start + (j * stride + packed + i) * bytes;
            place(first)..place(end)
        };
        let ascending = move |j| if stride < 0 { cols - 1 - j } else { j };
        (0..cols).map(ascending).map(line).filter(|line| !line.is_empty())
    }
}

/// Whether two ascending lists of ranges have a point in common.
fn meet(xs: impl Iterator<Item = Range<i128>>, ys: impl Iterator<Item = Range<i128>>) -> bool {
    let mut ys = ys.peekable();
    xs.into_iter().any(|x| {
        while ys.next_if(|y| y.end <= x.start).is_some() {}
        ys.peek().is_some_and(|y| y.start < x.end)
    })
}

#[cfg(test)]
mod tests;
