//! Where an operand lies in its buffer. Outputs are borrowed shared like inputs, since the work
//! goes on after the call and operands may be blocks of one buffer.

use opencl3::memory::Buffer;

/// Consecutive elements.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of the first element.
    pub offset: usize,
}

/// Elements that lie `inc` apart.
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of the first element.
    pub offset: usize,
    /// Not 0. A negative one walks backwards from the offset.
    pub inc: isize,
}

/// Columns, or rows in the row-major layout, that start `ld` apart.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of the first element.
    pub offset: usize,
    /// The leading dimension.
    pub ld: usize,
}

/// One [`Vector`] for each batch.
#[derive(Clone, Copy, Debug)]
pub struct Vectors<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of each member's first element.
    pub offsets: &'a [usize],
    /// Not 0. A negative one walks backwards from the offset.
    pub inc: isize,
}

/// One [`Matrix`] for each batch.
#[derive(Clone, Copy, Debug)]
pub struct Matrices<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of each member's first element.
    pub offsets: &'a [usize],
    /// The leading dimension.
    pub ld: usize,
}

/// One [`Matrix`] for each batch, each `stride` elements after the one before. A negative stride,
/// cast to `usize`, walks backwards.
#[derive(Clone, Copy, Debug)]
pub struct StridedMatrices<'a, T> {
    /// What holds the elements.
    pub buffer: &'a Buffer<T>,
    /// The position of the first element.
    pub offset: usize,
    /// The leading dimension.
    pub ld: usize,
    /// From one member to the next.
    pub stride: usize,
}

/// The pivots of each member of a batch, each `stride` elements after the one before.
#[derive(Clone, Copy, Debug)]
pub struct Pivots<'a> {
    /// What holds the elements.
    pub buffer: &'a Buffer<i32>,
    /// The position of the first element.
    pub offset: usize,
    /// From one member to the next.
    pub stride: usize,
}

impl<'a> Pivots<'a> {
    /// Those of one matrix, at the start of `buffer`.
    pub fn new(buffer: &'a Buffer<i32>) -> Self {
        Self { buffer, offset: 0, stride: 0 }
    }
}

/// A batch of one.
impl<'a, T> From<Matrix<'a, T>> for StridedMatrices<'a, T> {
    fn from(Matrix { buffer, offset, ld }: Matrix<'a, T>) -> Self {
        Self { buffer, offset, ld, stride: 0 }
    }
}

impl<'a, T> Array<'a, T> {
    /// The elements at the start of `buffer`.
    pub fn new(buffer: &'a Buffer<T>) -> Self {
        Self { buffer, offset: 0 }
    }
}

impl<'a, T> Vector<'a, T> {
    /// Consecutive elements at the start of `buffer`.
    pub fn new(buffer: &'a Buffer<T>) -> Self {
        Self { buffer, offset: 0, inc: 1 }
    }
}

impl<'a, T> Matrix<'a, T> {
    /// A matrix at the start of `buffer`.
    pub fn new(buffer: &'a Buffer<T>, ld: usize) -> Self {
        Self { buffer, offset: 0, ld }
    }
}
