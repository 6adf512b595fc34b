//! The C API.
//!
//! # Safety
//! Every function has the contract of its C original: a handle is null or live until the call
//! returns, and a pointer is null or points to as many values as the other arguments say.
#![allow(unsafe_code, non_snake_case, non_camel_case_types, clippy::missing_safety_doc)]

mod boundary;
#[cfg(feature = "cpp")]
mod cpp;
mod decode;
mod diagnosis;
mod gemm_ex;
mod management;
mod parameters;

use std::ffi::c_int;
use std::ptr::null;

use boundary::{enqueue, gemm_temp_buffer_size};
use decode::{CScalar, enumeration, list, scalars};
pub use decode::{cl_double2, cl_float2};
pub use diagnosis::*;
pub use gemm_ex::*;
pub use management::*;
use opencl3::types::{cl_command_queue, cl_event, cl_half, cl_mem};
pub use parameters::*;

use crate::arguments;
use crate::types::Precision;

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
