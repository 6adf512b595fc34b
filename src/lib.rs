//! A BLAS for OpenCL that replaces CLBlast.
//!
//! Start with [`DeviceMatrix`], which knows its shape and needs no `unsafe`:
//!
//! ```
//! use clblast::{DeviceMatrix, Queue};
//!
//! let queue = Queue::best()?;
//! let a = DeviceMatrix::from_slice(&queue, [2, 2], &[2.0_f32, 0.0, 1.0, 4.0])?;
//! let x = DeviceMatrix::from_slice(&queue, [2, 1], &[1.0, 3.0])?;
//! let b = a.matmul(&x)?;
//! assert_eq!(a.solve(&b)?.to_vec()?, [1.0, 3.0]);
//! # Ok::<(), clblast::Error>(())
//! ```
//!
//! Below it are the routines with BLAS's names, such as [`gemm`]. Each takes an [`opencl3`] queue
//! and buffers, enqueues its work and returns an event. Sizes, offsets and strides count elements.
//! There is no set-up call, and any number of threads may call at once.
//!
//! ```
//! use clblast::{DeviceMatrix, Queue, Vector};
//!
//! let queue = Queue::best()?;
//! let a = DeviceMatrix::from_slice(&queue, [2, 2], &[1.0_f32, 2.0, 3.0, 4.0])?;
//! let diagonal = Vector { buffer: a.view().operand().buffer, offset: 0, inc: 3 };
//! clblast::scal(queue.command_queue(), 2, 10.0, diagonal)?;
//! assert_eq!(a.to_vec()?, [10.0, 2.0, 3.0, 40.0]);
//! # Ok::<(), clblast::Error>(())
//! ```

#[warn(missing_docs)]
mod api;
#[doc(hidden)]
pub mod ffi;
#[doc(hidden)]
pub mod internals;
#[warn(missing_docs)]
mod shaped;

mod atomic_file;
mod cache;
mod call;
mod cl;
mod clblast_tuning;
mod fit;
mod gemm_ex;
mod job;
mod large_buffers;
mod launch;
mod merit;
mod sandbox;
mod small_integers;
mod timing;
mod trial;
mod tune;

mod plan;
mod profile;
mod routines;
mod validate;
mod vendor;

mod arguments;
#[warn(missing_docs)]
mod error;
mod log;
mod settings;
#[cfg(test)]
mod snapshot;
#[warn(missing_docs)]
mod types;
mod view;

pub use api::*;
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use num_complex::{Complex32, Complex64};
pub use opencl3;
pub use plan::fusion::Activation;
pub use settings::Sgemm;
pub use shaped::{DeviceMatrix, Queue, View, ViewMut};
pub use types::{Diagonal, KernelMode, Layout, Precision, Side, StatusCode, Transpose, Triangle};
