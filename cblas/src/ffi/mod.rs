//! The exports.
//!
//! # Safety
//! Every function has the contract of its original in BLAS: each pointer leads to all the elements
//! that the other arguments make it reference.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod boundary;
mod decode;
mod export;
mod symbol;
mod xerbla;

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::mem::transmute;

use clblast::{Complex32, Complex64, Layout};
use decode::Given;
use export::{Hidden, export};
use symbol::{Call, Symbol};

use crate::account::Routine;
use crate::fallback::{Function, Language};
use crate::host::{Integers, Matrix, Pointer, Vector};
use crate::offload;
use crate::routines::{elementwise, extra, lapack, level2, level3, reductions, rotations, updates};

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

/// Whether two letters are the same but for their case. The result suits a logical of any width.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lsame_(first: *const u8, second: *const u8) -> isize {
    // SAFETY: the caller's contract.
    unsafe { (*first).eq_ignore_ascii_case(&*second).into() }
}
