//! POTRF, GETRF and GESV. The matrix goes to the device whole.

use std::thread;

use clblast::{Array, Layout::ColMajor, Pivots, Transpose, Triangle};
use opencl3::event::Event;
use opencl3::memory::Buffer;

use crate::device::{self, Owned, Queue, Staged};
use crate::failure::{Failure, Result, during};
use crate::host::{Integers, Matrix, Region};
use crate::number::Number;
use crate::offload::Demand;
use crate::tiled::{Kind, OnFailure, Whole};

/// So many columns take a device as long as a small call, however few rows they have.
const COLUMNS_PER_LATENCY: f64 = 16.0;

pub struct Factorization<T> {
    a: Matrix<T>,
    /// The rows and the columns of A.
    shape: [usize; 2],
    method: Method,
    /// GESV's right-hand sides, and how many they are.
    b: Option<(Matrix<T>, usize)>,
    info: Integers,
}

#[derive(Clone, Copy)]
enum Method {
    Cholesky(Triangle),
    /// With its pivots.
    Lu(Integers),
}

pub fn potrf<T: Number>(
    triangle: Triangle,
    n: usize,
    a: Matrix<T>,
    info: Integers,
) -> Result<Factorization<T>> {
    Factorization { a, shape: [n, n], method: Method::Cholesky(triangle), b: None, info }.checked()
}

pub fn getrf<T: Number>(
    m: usize,
    n: usize,
    a: Matrix<T>,
    pivots: Integers,
    info: Integers,
) -> Result<Factorization<T>> {
    Factorization { a, shape: [m, n], method: Method::Lu(pivots), b: None, info }.checked()
}

pub fn gesv<T: Number>(
    n: usize,
    nrhs: usize,
    a: Matrix<T>,
    pivots: Integers,
    b: Matrix<T>,
    info: Integers,
) -> Result<Factorization<T>> {
    Factorization { a, shape: [n, n], method: Method::Lu(pivots), b: Some((b, nrhs)), info }
        .checked()
}

impl<T: Number> Factorization<T> {
    fn checked(self) -> Result<Self> {
        self.regions().map(|_| self)
    }

    /// Those of A, and of B if it has any columns.
    fn regions(&self) -> Result<(Region<T>, Option<Region<T>>)> {
        let a = match self.method {
            Method::Cholesky(triangle) => self.a.triangle(ColMajor, triangle, self.shape[0])?,
            Method::Lu(_) => self.a.dense(ColMajor, self.shape)?,
        };
        let b = self.b.map(|(b, nrhs)| b.dense(ColMajor, [self.shape[0], nrhs])).transpose()?;
        Ok((a, b.filter(|b| !b.footprint.is_empty())))
    }

    pub fn demand(&self) -> Demand {
        let ([m, n], nrhs) = (self.shape, self.b.map_or(0, |(_, nrhs)| nrhs));
        let sizes = [m, n + nrhs, m.min(n)];
        let [m, all, k] = sizes.map(|size| size as f64);
        let share = if matches!(self.method, Method::Cholesky(_)) { 0.5 } else { 1.0 };
        let terms = k * (m * all - (m + all) * k / 2.0 + k * k / 3.0 + k * nrhs as f64 / 2.0);
        Demand {
            sizes,
            reads_c: true,
            flops: share * terms * if T::IS_COMPLEX { 8.0 } else { 2.0 },
            bytes: 2.0 * m * all * size_of::<T>() as f64,
            latencies: 1.0 + k / COLUMNS_PER_LATENCY,
            probe: Kind::PLAIN_PRODUCT,
        }
    }

    pub fn has_overlap(&self) -> bool {
        self.b.is_some_and(|(b, nrhs)| {
            b.overlaps([self.shape[0], nrhs], self.a, self.shape, ColMajor)
        })
    }

    pub fn compute(&self, integer_bits: u32, on_failure: OnFailure) -> Result<()> {
        let (a, b) = self.regions()?;
        if self.shape.contains(&0) {
            self.info.write(&[0], integer_bits);
            return Ok(());
        }
        device::run(|queue| {
            // `info`, and then the pivots.
            let pivots =
                if let Method::Lu(_) = self.method { self.shape[0].min(self.shape[1]) } else { 0 };
            let (mut integers, buffer) = (vec![0; 1 + pivots], queue.allocate(1 + pivots)?);
            let (factors, sides) = (Whole::send(queue, a)?, b.map(|b| queue.send(b)).transpose()?);
            let matrix = (&*factors.buffer(), a.footprint.device_ld);
            let enqueue = || self.enqueue(queue, matrix, sides.as_ref(), &buffer);
            let (done, original) = match on_failure {
                OnFailure::Restore => copying(a, enqueue).map(|(done, copy)| (done, Some(copy)))?,
                OnFailure::Abandon => (enqueue()?, None),
            };

            queue.download(&buffer, &done, &mut integers)?;
            let (info, pivots) = integers.split_at(1);
            // Cholesky's factor ends where a pivot was not positive, and GESV then solves nothing.
            let a = match (self.method, info[0]) {
                (Method::Cholesky(_), order @ 1..) => a.leading(order as usize),
                _ => a,
            };
            let sides = sides.filter(|_| info[0] == 0);
            let solution = b.zip(sides.map(|x| queue.values_of(&x, &done)).transpose()?);
            let is_finite = factors.receive(queue, a).map(|is_finite| {
                is_finite && solution.as_ref().is_none_or(|(b, values)| b.is_finite_in(values))
            });
            if let Some(original) = original.filter(|_| !matches!(is_finite, Ok(true))) {
                a.scatter(&original);
                return is_finite.and(Err(Failure::NotFinite));
            }
            is_finite?;
            solution.iter().for_each(|(b, values)| b.scatter(values));
            if let Method::Lu(to) = self.method {
                to.write(pivots, integer_bits);
            }
            self.info.write(info, integer_bits);
            Ok(())
        })
    }

    /// `integers` gets `info`, and then the pivots.
    fn enqueue(
        &self,
        queue: &Queue,
        (a, ld): (&Buffer<T>, usize),
        b: Option<&Staged<T>>,
        integers: &Buffer<i32>,
    ) -> Result<Owned<Event>> {
        let ([m, n], a) = (self.shape, clblast::Matrix::new(a, ld).into());
        let (info, pivots) = (Array::new(integers), Pivots { offset: 1, ..Pivots::new(integers) });
        let mut done = Owned::new(match self.method {
            Method::Cholesky(triangle) => {
                clblast::potrf(queue, ColMajor, triangle, n, a, info, 1, &[])
            }
            Method::Lu(_) => clblast::getrf(queue, ColMajor, m, n, a, pivots, info, 1, &[]),
        }?);
        if let Some((b, (_, nrhs))) = b.zip(self.b) {
            let (op, b) = (Transpose::No, b.matrix().into());
            let solved = clblast::getrs(queue, ColMajor, op, n, nrhs, a, pivots, b, 1, &[&done]);
            done = Owned::new(solved?);
        }
        queue.flush().map(|()| done).map_err(during("starting the work"))
    }
}

/// Copies `matrix` on another thread during `work`. So many launches fill a driver's queue that
/// enqueueing them takes nearly as long as they run.
fn copying<T: Number, R>(
    matrix: Region<T>,
    work: impl FnOnce() -> Result<R>,
) -> Result<(R, Vec<T>)> {
    thread::scope(|scope| {
        let copy = thread::Builder::new().spawn_scoped(scope, move || matrix.to_vec());
        let copy = copy.map_err(|_| Failure::OutOfMemory)?;
        Ok((work()?, copy.join().map_err(|_| Failure::Panic)??))
    })
}
