//! A BLAS for OpenCL that replaces CLBlast.
//!
//! Each routine takes an [`opencl3`] queue and buffers, enqueues its work and returns an event.
//! There is no set-up call, and any number of threads may call at once. Sizes, offsets and
//! strides count elements. `examples/gemm.rs` is a whole program.

mod api;
#[doc(hidden)]
pub mod ffi;
#[doc(hidden)]
pub mod internals;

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
mod error;
mod log;
mod settings;
#[cfg(test)]
mod snapshot;
mod types;
mod view;

pub use api::*;
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use num_complex::{Complex32, Complex64};
pub use opencl3;
pub use plan::fusion::Activation;
pub use settings::Sgemm;
pub use types::{Diagonal, KernelMode, Layout, Precision, Side, StatusCode, Transpose, Triangle};
