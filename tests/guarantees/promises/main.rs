//! The tests behind docs/guarantees.md, one module for each of its sections.
#![cfg(target_os = "linux")]

mod compiles;
mod contexts;
mod device_limits;
mod devices;
mod diagnosis;
mod disk;
mod enqueueing;
mod faults;
mod gemm_ex;
mod kernels;
mod management;
mod memory;
mod threads;
mod tuning;
