//! A matrix that owns its buffer.

use std::ops::Range;

use opencl3::memory::Buffer;

use super::{Queue, View, ViewMut};
use crate::api::{Element, WideElement};
use crate::error::{Error, Result};

/// A row-major matrix on a device. Calls only enqueue their work, and reading waits for it.
///
/// ```
/// use clblast::{DeviceMatrix, Queue};
///
/// let queue = Queue::best()?;
/// let a = DeviceMatrix::from_slice(&queue, [2, 3], &[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// assert_eq!(a.matmul(a.t())?.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
/// assert!(a.matmul(&a).is_err());
/// # Ok::<(), clblast::Error>(())
/// ```
#[derive(Debug)]
pub struct DeviceMatrix<T> {
    pub(super) buffer: Buffer<T>,
    pub(super) queue: Queue,
    shape: [usize; 2],
}

impl<T: Element> DeviceMatrix<T> {
    /// A copy of `values`, which holds one row after the other. `shape` is the rows and columns.
    ///
    /// # Errors
    /// `values` has another length, or a failure of OpenCL.
    pub fn from_slice(queue: &Queue, shape: [usize; 2], values: &[T]) -> Result<Self> {
        if shape[0].checked_mul(shape[1]) != Some(values.len()) {
            let text = format!("{} values are no matrix of the shape {shape:?}", values.len());
            return Err(Error::InvalidDimension(text));
        }
        Ok(Self { buffer: queue.upload(values)?, queue: queue.clone(), shape })
    }

    /// A matrix of zeros.
    ///
    /// # Errors
    /// A failure of OpenCL, such as a lack of memory.
    pub fn zeros(queue: &Queue, shape @ [rows, cols]: [usize; 2]) -> Result<Self> {
        let mut matrix = Self::unwritten(queue, shape)?;
        let (left, right) =
            (Self::unwritten(queue, [rows, 0])?, Self::unwritten(queue, [0, cols])?);
        matrix.view_mut().gemm(T::default(), &left, &right, T::default())?;
        Ok(matrix)
    }

    pub(super) fn unwritten(queue: &Queue, shape: [usize; 2]) -> Result<Self> {
        let buffer = queue.allocate(shape[0].saturating_mul(shape[1]))?;
        Ok(Self { buffer, queue: queue.clone(), shape })
    }

    /// Its rows and its columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Waits for its values, and returns one row after the other.
    ///
    /// # Errors
    /// A failure of OpenCL.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.queue.download(&self.buffer, self.shape[0] * self.shape[1])
    }

    /// All of it, to be read.
    pub fn view(&self) -> View<'_, T> {
        self.into()
    }

    /// All of it, to be written.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.view())
    }

    /// Its transpose, without a copy.
    pub fn t(&self) -> View<'_, T> {
        self.view().t()
    }

    /// As [`View::block`].
    ///
    /// # Errors
    /// The block reaches outside the matrix.
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Result<View<'_, T>> {
        self.view().block(rows, cols)
    }

    /// As [`View::matmul`].
    ///
    /// # Errors
    /// The shapes or the queues differ, or a failure of OpenCL.
    pub fn matmul<'a>(&self, b: impl Into<View<'a, T>>) -> Result<Self>
    where
        T: 'a,
    {
        self.view().matmul(b)
    }

    /// As [`View::solve`].
    ///
    /// # Errors
    /// The matrix is singular, the shapes or the queues differ, or a failure of OpenCL.
    pub fn solve<'a>(&self, b: impl Into<View<'a, T>>) -> Result<Self>
    where
        T: WideElement + 'a,
    {
        self.view().solve(b)
    }

    /// As [`View::solve_positive_definite`].
    ///
    /// # Errors
    /// The matrix is not positive definite, the shapes or the queues differ, or OpenCL fails.
    pub fn solve_positive_definite<'a>(&self, b: impl Into<View<'a, T>>) -> Result<Self>
    where
        T: WideElement + 'a,
    {
        self.view().solve_positive_definite(b)
    }
}
