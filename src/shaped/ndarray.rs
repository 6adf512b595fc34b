//! To and from the arrays of `ndarray`.

use ndarray::{Array2, AsArray, Ix2};

use super::{DeviceMatrix, Queue};
use crate::api::Element;
use crate::error::{Error, Result};

impl<T: Element> DeviceMatrix<T> {
    /// A copy of an array or a view, with any strides. It needs the feature `ndarray`.
    ///
    /// ```
    /// use clblast::{DeviceMatrix, Queue};
    ///
    /// let a = ndarray::array![[1.0_f32, 2.0], [3.0, 4.0]];
    /// let on_device = DeviceMatrix::from_ndarray(&Queue::best()?, &a)?;
    /// assert_eq!(on_device.matmul(&on_device)?.to_ndarray()?, a.dot(&a));
    /// # Ok::<(), clblast::Error>(())
    /// ```
    ///
    /// # Errors
    /// A failure of OpenCL.
    pub fn from_ndarray<'a>(queue: &Queue, array: impl AsArray<'a, T, Ix2>) -> Result<Self>
    where
        T: 'a,
    {
        let view = array.into();
        let dense = view.as_standard_layout();
        Self::from_slice(
            queue,
            view.dim().into(),
            dense.as_slice().expect("the layout is standard"),
        )
    }

    /// Waits for its values, and returns them. It needs the feature `ndarray`.
    ///
    /// # Errors
    /// A failure of OpenCL, or an empty shape that is too long for `ndarray`.
    pub fn to_ndarray(&self) -> Result<Array2<T>> {
        Array2::from_shape_vec(self.shape(), self.to_vec()?)
            .map_err(|error| Error::InvalidDimension(error.to_string()))
    }
}
