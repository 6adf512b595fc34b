//! One view for every kind of matrix. Layouts and transposes differ in their strides; triangles and
//! bands in which diagonals are stored.

use std::ops::Range;

use super::{BLOCK_WEIGHTS, ElementType, Memory, Vector};
use crate::types::{Diagonal, Transpose, Triangle};

/// More diagonals than any matrix has, with room left for a kernel to add an index.
const EVERY_DIAGONAL: usize = isize::MAX as usize / 2;

/// Element `(i, j)` is at `offset + i * row_stride + j * col_stride`, plus the term for `packing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub memory: Memory,
    pub element: ElementType,
    pub offset: usize,
    pub rows: usize,
    pub cols: usize,
    pub row_stride: usize,
    pub col_stride: usize,
    /// The number of stored subdiagonals, as in a BLAS band.
    pub kl: usize,
    /// The number of stored superdiagonals.
    pub ku: usize,
    pub mirror: Mirror,
    pub packing: Packing,
    pub unit_diagonal: bool,
    pub conjugated: bool,
}

/// What an element is that is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mirror {
    /// Zero.
    None,
    /// The one across the diagonal.
    Symmetric,
    /// The conjugate of the one across the diagonal, which is itself real.
    Hermitian,
}

/// In a packed triangle each column `j`, or row, is one longer or shorter than the one before.
/// That adds or takes `j (j + 1) / 2` from its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    None,
    GrowingColumns,
    ShrinkingColumns,
    GrowingRows,
    ShrinkingRows,
}

impl Matrix {
    pub fn column_major(
        memory: Memory,
        element: ElementType,
        offset: usize,
        [rows, cols]: [usize; 2],
        ld: usize,
    ) -> Self {
        Self {
            memory,
            element,
            offset,
            rows,
            cols,
            row_stride: 1,
            col_stride: ld,
            kl: EVERY_DIAGONAL,
            ku: EVERY_DIAGONAL,
            mirror: Mirror::None,
            packing: Packing::None,
            unit_diagonal: false,
            conjugated: false,
        }
    }

    pub fn transpose(self) -> Self {
        let packing = match self.packing {
            Packing::None => Packing::None,
            Packing::GrowingColumns => Packing::GrowingRows,
            Packing::ShrinkingColumns => Packing::ShrinkingRows,
            Packing::GrowingRows => Packing::GrowingColumns,
            Packing::ShrinkingRows => Packing::ShrinkingColumns,
        };
        Self {
            rows: self.cols,
            cols: self.rows,
            row_stride: self.col_stride,
            col_stride: self.row_stride,
            kl: self.ku,
            ku: self.kl,
            packing,
            ..self
        }
    }

    pub fn conjugate(self) -> Self {
        Self { conjugated: !self.conjugated, ..self }
    }

    /// BLAS's `op(A)`.
    pub fn op(self, transpose: Transpose) -> Self {
        match transpose {
            Transpose::No => self,
            Transpose::Yes => self.transpose(),
            Transpose::Conjugate => self.transpose().conjugate(),
        }
    }

    /// The matrix of which only `triangle` is stored, and `mirror` tells the rest.
    pub fn triangle(self, triangle: Triangle, mirror: Mirror) -> Self {
        match triangle {
            Triangle::Upper => Self { kl: 0, mirror, ..self },
            Triangle::Lower => Self { ku: 0, mirror, ..self },
        }
    }

    pub fn triangular(self, triangle: Triangle, diagonal: Diagonal) -> Self {
        Self { unit_diagonal: diagonal == Diagonal::Unit, ..self.triangle(triangle, Mirror::None) }
    }

    /// Itself, or if it is in blocks, the matrix of their 16-bit words.
    pub fn as_stored(self) -> Self {
        match self.element.block_bytes() {
            None => self,
            Some(_) if self.row_stride == 1 => self.transpose().as_stored().transpose(),
            Some(bytes) => Self { cols: self.cols / BLOCK_WEIGHTS * bytes / 2, ..self },
        }
    }

    /// Of a dense matrix.
    pub fn first_column(self) -> Vector {
        let Self { memory, element, offset, rows, row_stride, conjugated, .. } = self;
        Vector { memory, element, offset, len: rows, stride: row_stride.cast_signed(), conjugated }
    }

    /// Whether every element is stored, so that strides alone find it.
    pub fn is_dense(&self) -> bool {
        self.kl == EVERY_DIAGONAL && self.ku == EVERY_DIAGONAL
    }

    /// Whether every element of a block is stored.
    pub fn stores(&self, rows: &Range<usize>, cols: &Range<usize>) -> bool {
        rows.end <= cols.start + self.kl + 1 && cols.end <= rows.start + self.ku + 1
    }

    /// A block of a matrix that is not packed. One that starts on the diagonal keeps the matrix's
    /// structure. Any other must be stored whole, and is dense.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && cols.end <= self.cols, "a block lies inside its matrix");
        assert!(self.packing == Packing::None, "a packed matrix has no blocks");
        let offset = self.offset + rows.start * self.row_stride + cols.start * self.col_stride;
        let block = Self { offset, rows: rows.len(), cols: cols.len(), ..self };
        if rows.start == cols.start {
            return block;
        }
        assert!(self.stores(&rows, &cols), "a block off the diagonal is stored whole");
        Self {
            kl: EVERY_DIAGONAL,
            ku: EVERY_DIAGONAL,
            mirror: Mirror::None,
            unit_diagonal: false,
            ..block
        }
    }
}
