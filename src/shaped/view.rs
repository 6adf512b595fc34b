//! Blocks and transposes of a matrix, without a copy.

use std::ops::Range;

use super::{DeviceMatrix, Queue};
use crate::api::{Element, Matrix, omatcopy};
use crate::error::{Error, Result};
use crate::types::{Layout, Transpose};

/// A block of a [`DeviceMatrix`] or of its transpose.
///
/// ```
/// use clblast::{DeviceMatrix, Queue};
///
/// let a = DeviceMatrix::from_slice(&Queue::best()?, [2, 3], &[1.0_f32, 2., 3., 4., 5., 6.])?;
/// assert_eq!(a.block(0..2, 1..3)?.t().to_matrix()?.to_vec()?, [2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), clblast::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    matrix: &'a DeviceMatrix<T>,
    offset: usize,
    shape: [usize; 2],
    layout: Layout,
}

/// A [`View`] that may be written, and so borrows its matrix alone.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(super) View<'a, T>);

impl<'a, T: Element> From<&'a DeviceMatrix<T>> for View<'a, T> {
    fn from(matrix: &'a DeviceMatrix<T>) -> Self {
        Self { matrix, offset: 0, shape: matrix.shape(), layout: Layout::RowMajor }
    }
}

impl<'a, T: Element> View<'a, T> {
    /// Its rows and its columns.
    pub fn shape(self) -> [usize; 2] {
        self.shape
    }

    /// The queue of its matrix.
    pub fn queue(self) -> &'a Queue {
        &self.matrix.queue
    }

    /// Its transpose.
    pub fn t(self) -> Self {
        let layout = match self.layout {
            Layout::RowMajor => Layout::ColMajor,
            Layout::ColMajor => Layout::RowMajor,
        };
        Self { shape: [self.shape[1], self.shape[0]], layout, ..self }
    }

    /// The elements in these rows and columns.
    ///
    /// # Errors
    /// The block reaches outside the view.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        let fits = |range: &Range<usize>, size| range.start <= range.end && range.end <= size;
        if !fits(&rows, self.shape[0]) || !fits(&cols, self.shape[1]) {
            let text = format!("[{rows:?}, {cols:?}] is no block of the shape {:?}", self.shape);
            return Err(Error::InvalidDimension(text));
        }
        let (outer, inner) = match self.layout {
            Layout::RowMajor => (rows.start, cols.start),
            Layout::ColMajor => (cols.start, rows.start),
        };
        let offset = self.offset + outer * self.operand().ld + inner;
        Ok(Self { offset, shape: [rows.len(), cols.len()], ..self })
    }

    /// A copy on the device.
    ///
    /// # Errors
    /// A failure of OpenCL.
    pub fn to_matrix(self) -> Result<DeviceMatrix<T>> {
        let mut copy = DeviceMatrix::unwritten(self.queue(), self.shape)?;
        copy.view_mut().copy_from(self)?;
        Ok(copy)
    }

    /// The layout that its [`operand`](Self::operand) is in.
    pub fn layout(self) -> Layout {
        self.layout
    }

    /// As the routines with BLAS's names take it, which borrow even their outputs shared.
    pub fn operand(self) -> Matrix<'a, T> {
        Matrix { buffer: &self.matrix.buffer, offset: self.offset, ld: self.matrix.shape()[1] }
    }

    /// What makes this view of its operand, if that is read in `layout`.
    pub(super) fn transpose_in(self, layout: Layout) -> Transpose {
        if self.layout == layout { Transpose::No } else { Transpose::Yes }
    }

    /// One in-order queue is all that orders the calls on a matrix.
    pub(super) fn require_queue_of(self, other: View<'_, T>) -> Result<()> {
        match self.queue().is_same(other.queue()) {
            true => Ok(()),
            false => Err(Error::InvalidValue("the matrices belong to different queues".into())),
        }
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// The same elements, to be read.
    pub fn view(&self) -> View<'_, T> {
        self.0
    }

    /// The same elements for a while, so that several blocks can be written in turn.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0)
    }

    /// Its transpose.
    pub fn t(self) -> Self {
        Self(self.0.t())
    }

    /// The elements in these rows and columns.
    ///
    /// # Errors
    /// The block reaches outside the view.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        self.0.block(rows, cols).map(Self)
    }

    /// Replaces its elements by those of `source`.
    ///
    /// # Errors
    /// The shapes or the queues differ, or a failure of OpenCL.
    pub fn copy_from<'a>(&mut self, source: impl Into<View<'a, T>>) -> Result<()>
    where
        T: 'a,
    {
        let (source, target) = (source.into(), self.0);
        target.require_queue_of(source)?;
        if source.shape != target.shape {
            let (from, to) = (source.shape, target.shape);
            return Err(Error::InvalidDimension(format!(
                "cannot copy the shape {from:?} to {to:?}"
            )));
        }
        if !source.shape.contains(&0) {
            let (queue, [m, n]) = (source.queue().command_queue(), source.shape);
            let (op, one) = (target.transpose_in(source.layout), T::SCALAR_ONE);
            omatcopy(queue, source.layout, op, m, n, one, source.operand(), target.operand())?;
        }
        Ok(())
    }
}
