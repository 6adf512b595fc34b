//! CBLAS and the Fortran BLAS for host pointers, on oxblast's kernels. See `docs/host-blas.md`.
//!
//! ```text
//! ffi        decodes the arguments; its exports are generated from codegen/functions.txt
//! routines   Netlib's checks and quick returns, and which operands travel
//! host       which of the caller's elements an operand is made of
//! device     the context, and the copies to and from it
//! ```
#![cfg(target_os = "linux")]

mod device;
mod failure;
mod ffi;
mod host;
mod number;
mod routines;
