//! The signatures of oxblast's functions, where several routines share one.

pub use clblast::{Array, Matrix, Vector};
use clblast::{Diagonal, Layout, Side, Transpose, Triangle};
use opencl3::command_queue::CommandQueue as Queue;
pub use opencl3::event::Event;

pub type Done = clblast::Result<Event>;

/// DOT, DOTU and DOTC.
pub type Dot<T> = fn(&Queue, usize, Array<T>, Vector<T>, Vector<T>) -> Done;

/// NRM2, the sums and the searches.
pub type Reduction<T, R> = fn(&Queue, usize, Array<R>, Vector<T>) -> Done;

/// SPMV and HPMV.
pub type PackedProduct<T> =
    fn(&Queue, Layout, Triangle, usize, T, Array<T>, Vector<T>, T, Vector<T>) -> Done;

/// SBMV and HBMV.
pub type BandProduct<T> =
    fn(&Queue, Layout, Triangle, usize, usize, T, Matrix<T>, Vector<T>, T, Vector<T>) -> Done;

/// TPMV and TPSV.
pub type PackedInPlace<T> =
    fn(&Queue, Layout, Triangle, Transpose, Diagonal, usize, Array<T>, Vector<T>) -> Done;

/// TBMV and TBSV.
pub type BandInPlace<T> =
    fn(&Queue, Layout, Triangle, Transpose, Diagonal, usize, usize, Matrix<T>, Vector<T>) -> Done;

/// GER, GERU and GERC.
pub type GeneralUpdate<T> =
    fn(&Queue, Layout, usize, usize, T, Vector<T>, Vector<T>, Matrix<T>) -> Done;

/// SPR and HPR.
pub type Rank1<T, Alpha> = fn(&Queue, Layout, Triangle, usize, Alpha, Vector<T>, Array<T>) -> Done;

/// SPR2 and HPR2.
pub type Rank2<T> = fn(&Queue, Layout, Triangle, usize, T, Vector<T>, Vector<T>, Array<T>) -> Done;

/// SYMM and HEMM.
pub type MirroredProduct<T> =
    fn(&Queue, Layout, Side, Triangle, usize, usize, T, Matrix<T>, Matrix<T>, T, Matrix<T>) -> Done;

/// SYRK and HERK.
#[rustfmt::skip]
pub type RankK<T, Scalar> = fn(
    &Queue, Layout, Triangle, Transpose, usize, usize,
    Scalar, Matrix<T>, Scalar, Matrix<T>,
) -> Done;

/// SYR2K and HER2K.
#[rustfmt::skip]
pub type Rank2K<T, Beta> = fn(
    &Queue, Layout, Triangle, Transpose, usize, usize,
    T, Matrix<T>, Matrix<T>, Beta, Matrix<T>,
) -> Done;

/// TRMM and TRSM.
#[rustfmt::skip]
pub type InPlace<T> = fn(
    &Queue, Layout, Side, Triangle, Transpose, Diagonal, usize, usize,
    T, Matrix<T>, Matrix<T>,
) -> Done;
