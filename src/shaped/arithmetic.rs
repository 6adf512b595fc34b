//! Products and linear systems of views.

use super::{DeviceMatrix, View, ViewMut};
use crate::api::{self, Array, Element, Pivots, WideElement};
use crate::error::{Error, Result};
use crate::types::{Layout::RowMajor, Transpose, Triangle};

#[derive(Clone, Copy)]
enum Factorization {
    Lu,
    Cholesky,
}

impl<T: Element> ViewMut<'_, T> {
    /// Sets it to alpha `a` `b` + beta times itself.
    ///
    /// ```
    /// use clblast::{DeviceMatrix, Queue};
    ///
    /// let queue = Queue::best()?;
    /// let x = DeviceMatrix::from_slice(&queue, [1, 2], &[3.0_f32, 4.0])?;
    /// let mut c = DeviceMatrix::zeros(&queue, [2, 2])?;
    /// c.view_mut().block(1..2, 0..1)?.gemm(2.0, &x, x.t(), 1.0)?;
    /// assert_eq!(c.to_vec()?, [0.0, 0.0, 50.0, 0.0]);
    /// # Ok::<(), clblast::Error>(())
    /// ```
    ///
    /// # Errors
    /// The shapes or the queues differ, or a failure of OpenCL.
    pub fn gemm<'a>(
        &mut self,
        alpha: T,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'a, T>>,
        beta: T,
    ) -> Result<()>
    where
        T: 'a,
    {
        let (a, b, c) = (a.into(), b.into(), self.0);
        let ([m, n], k) = (product_shape(a, b)?, a.shape()[1]);
        c.require_queue_of(a)?;
        if c.shape() != [m, n] {
            let text = format!("the product has the shape [{m}, {n}], and not {:?}", c.shape());
            return Err(Error::InvalidDimension(text));
        }
        if m == 0 || n == 0 {
            return Ok(());
        }
        if k == 0 {
            // BLAS's routines here refuse a size of 0, but read no operand if alpha is 0.
            let unread = |shape| DeviceMatrix::unwritten(c.queue(), shape);
            return self.gemm(T::default(), &unread([m, 1])?, &unread([1, n])?, beta);
        }
        let (queue, layout) = (c.queue().command_queue(), c.layout());
        let (a_op, b_op) = (a.transpose_in(layout), b.transpose_in(layout));
        let (a, b, c) = (a.operand(), b.operand(), c.operand());
        api::gemm(queue, layout, a_op, b_op, m, n, k, alpha, a, b, beta, c).map(drop)
    }
}

impl<T: Element> View<'_, T> {
    /// Its product with `b`.
    ///
    /// # Errors
    /// The shapes or the queues differ, or a failure of OpenCL.
    pub fn matmul<'b>(self, b: impl Into<View<'b, T>>) -> Result<DeviceMatrix<T>>
    where
        T: 'b,
    {
        let b: View<'_, T> = b.into();
        let mut product = DeviceMatrix::unwritten(self.queue(), product_shape(self, b)?)?;
        product.view_mut().gemm(T::SCALAR_ONE, self, b, T::default())?;
        Ok(product)
    }
}

impl<T: WideElement> View<'_, T> {
    /// The X whose product with this square matrix is `b`, by LU with partial pivoting. It waits
    /// for the device, to learn whether there is one.
    ///
    /// ```
    /// use clblast::{DeviceMatrix, Queue};
    ///
    /// let queue = Queue::best()?;
    /// let a = DeviceMatrix::from_slice(&queue, [2, 2], &[0.0_f32, 2.0, 4.0, 1.0])?;
    /// let b = DeviceMatrix::from_slice(&queue, [2, 1], &[6.0, 11.0])?;
    /// assert_eq!(a.solve(&b)?.to_vec()?, [2.0, 3.0]);
    /// # Ok::<(), clblast::Error>(())
    /// ```
    ///
    /// # Errors
    /// The matrix is singular, the shapes or the queues differ, or a failure of OpenCL.
    pub fn solve<'b>(self, b: impl Into<View<'b, T>>) -> Result<DeviceMatrix<T>>
    where
        T: 'b,
    {
        self.solve_by(Factorization::Lu, b.into())
    }

    /// As [`solve`](Self::solve) with half the work, by Cholesky. The matrix is Hermitian, and
    /// only its lower triangle counts.
    ///
    /// # Errors
    /// The matrix is not positive definite, the shapes or the queues differ, or OpenCL fails.
    pub fn solve_positive_definite<'b>(self, b: impl Into<View<'b, T>>) -> Result<DeviceMatrix<T>>
    where
        T: 'b,
    {
        self.solve_by(Factorization::Cholesky, b.into())
    }

    fn solve_by(self, method: Factorization, b: View<'_, T>) -> Result<DeviceMatrix<T>> {
        let [n, nrhs] = product_shape(self, b)?;
        if self.shape() != [n, n] {
            return Err(Error::InvalidDimension(format!("{:?} is not square", self.shape())));
        }
        let solution = b.to_matrix()?;
        if n == 0 || nrhs == 0 {
            return Ok(solution);
        }
        // `info`, and then the pivots.
        let (factors, integers) = (self.to_matrix()?, self.queue().allocate(1 + n)?);
        let (info, pivots) =
            (Array::new(&integers), Pivots { offset: 1, ..Pivots::new(&integers) });
        let (a, x) = (factors.view().operand().into(), solution.view().operand().into());
        let queue = self.queue().command_queue();
        match method {
            Factorization::Lu => {
                api::getrf(queue, RowMajor, n, n, a, pivots, info, 1, &[])?;
                api::getrs(queue, RowMajor, Transpose::No, n, nrhs, a, pivots, x, 1, &[])?;
            }
            Factorization::Cholesky => {
                api::potrf(queue, RowMajor, Triangle::Lower, n, a, info, 1, &[])?;
                api::potrs(queue, RowMajor, Triangle::Lower, n, nrhs, a, x, 1, &[])?;
            }
        }
        match (self.queue().download(&integers, 1)?[0] as usize, method) {
            (0, _) => Ok(solution),
            (step, Factorization::Lu) => Err(Error::Singular { step }),
            (order, Factorization::Cholesky) => Err(Error::NotPositiveDefinite { order }),
        }
    }
}

fn product_shape<T: Element>(a: View<'_, T>, b: View<'_, T>) -> Result<[usize; 2]> {
    a.require_queue_of(b)?;
    match (a.shape(), b.shape()) {
        ([m, k], [rows, n]) if k == rows => Ok([m, n]),
        (a, b) => Err(Error::InvalidDimension(format!("the shapes {a:?} and {b:?} do not fit"))),
    }
}
