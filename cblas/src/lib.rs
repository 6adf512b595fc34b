//! CBLAS, the Fortran BLAS and LAPACK's factorizations for host pointers, in front of the program's
//! own and on oxblast's kernels. See `docs/host-blas.md`.
//!
//! ```text
//! ffi        takes a call and routes it; its exports are generated from codegen/functions.txt
//! fallback   the BLAS that the program would have used
//! offload    whether the device or that BLAS is to do a call
//! routines   Netlib's checks and quick returns, and which operands travel
//! tiled      level 3 on the device, as a pipeline of tiles
//! host       which of the caller's elements an operand is made of
//! device     the context, and the thread that keeps the driver away from the program's
//! process    forks, exit, signals, floating-point state and loaded libraries
//! account    the counts that `oxblast run` prints
//! ```
#![cfg(target_os = "linux")]

mod account;
mod device;
mod failure;
mod fallback;
mod ffi;
mod host;
mod number;
mod offload;
mod pool;
mod process;
mod routines;
mod tiled;
