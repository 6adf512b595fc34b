//! POTRF, GETRF and GESV. The matrix goes to the device whole, and nothing of the caller's is
//! written until all results are back.

use clblast::{Array, Layout::ColMajor, Pivots, Transpose, Triangle};

use crate::device::{self, Owned, Queue};
use crate::failure::{Failure, Result};
use crate::host::{Integers, Matrix, Region};
use crate::number::Number;
use crate::offload::Demand;
use crate::tiled::{Kind, OnFailure};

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

/// What has come back from the device.
struct Results<T> {
    info: i32,
    pivots: Vec<i32>,
    a: Vec<T>,
    b: Option<Vec<T>>,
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
            let results = self.on_device(queue, a, b)?;
            // Cholesky's factor ends where a pivot was not positive, and GESV then solves nothing.
            let a = match (self.method, results.info) {
                (Method::Cholesky(_), order @ 1..) => a.leading(order as usize),
                _ => a,
            };
            let b = b.zip(results.b.as_deref()).filter(|_| results.info == 0);
            let outputs = || [(a, &results.a[..])].into_iter().chain(b);
            if on_failure == OnFailure::Restore
                && !outputs().all(|(x, values)| x.is_finite_in(values))
            {
                return Err(Failure::NotFinite);
            }
            outputs().for_each(|(region, values)| region.scatter(values));
            if let Method::Lu(pivots) = self.method {
                pivots.write(&results.pivots, integer_bits);
            }
            self.info.write(&[results.info], integer_bits);
            Ok(())
        })
    }

    fn on_device(&self, queue: &Queue, a: Region<T>, b: Option<Region<T>>) -> Result<Results<T>> {
        let ([m, n], a) = (self.shape, queue.send(a)?);
        // `info`, and then the pivots.
        let mut integers =
            vec![0; 1 + if matches!(self.method, Method::Lu(_)) { m.min(n) } else { 0 }];
        let buffer = queue.allocate(integers.len())?;
        let (info, pivots) = (Array::new(&buffer), Pivots { offset: 1, ..Pivots::new(&buffer) });
        let factors = a.matrix().into();
        let mut done = Owned::new(match self.method {
            Method::Cholesky(triangle) => {
                clblast::potrf(queue, ColMajor, triangle, n, factors, info, 1, &[])
            }
            Method::Lu(_) => clblast::getrf(queue, ColMajor, m, n, factors, pivots, info, 1, &[]),
        }?);
        let b = b.map(|b| queue.send(b)).transpose()?;
        if let Some((b, (_, nrhs))) = b.as_ref().zip(self.b) {
            let (op, b) = (Transpose::No, b.matrix().into());
            done = Owned::new(clblast::getrs(
                queue,
                ColMajor,
                op,
                n,
                nrhs,
                factors,
                pivots,
                b,
                1,
                &[&done],
            )?);
        }
        queue.download(&buffer, &done, &mut integers)?;
        let b = b.map(|b| queue.values_of(&b, &done)).transpose()?;
        Ok(Results {
            info: integers.remove(0),
            pivots: integers,
            a: queue.values_of(&a, &done)?,
            b,
        })
    }
}
