//! Vectors and matrices that are known to lie inside their buffers. Only `validate`, a plan's
//! scratch and the tuner make them; `kernels/common/view.cl` is their other half.

mod element;
mod matrix;

use std::ops::Range;

pub use element::{BLOCK_WEIGHTS, ElementType};
pub use matrix::{Matrix, Mirror, Packing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The address of a caller's `cl_mem`.
    Caller(usize),
    /// The same, for one over host memory in which no offset is known to suit a vector load.
    Unaligned(usize),
    /// The scratch buffer that the call gets when it is launched.
    Scratch,
}

/// Element `i` is at `offset + i * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub memory: Memory,
    pub element: ElementType,
    pub offset: usize,
    pub len: usize,
    pub stride: isize,
    pub conjugated: bool,
}

impl Vector {
    pub fn contiguous(memory: Memory, element: ElementType, offset: usize, len: usize) -> Self {
        Self { memory, element, offset, len, stride: 1, conjugated: false }
    }

    pub fn conjugate(self) -> Self {
        Self { conjugated: !self.conjugated, ..self }
    }

    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start < range.end && range.end <= self.len, "a part lies inside its vector");
        let offset = self.offset.cast_signed() + range.start.cast_signed() * self.stride;
        Self { offset: offset.cast_unsigned(), len: range.len(), ..self }
    }
}

/// A single row. If the vector runs backwards, the stride wraps around, as it does in a kernel.
impl From<Vector> for Matrix {
    fn from(x: Vector) -> Self {
        Self::column_major(x.memory, x.element, x.offset, [1, x.len], x.stride.cast_unsigned())
    }
}
