//! The tests behind docs/guarantees.md, by the sections of that page.
#![cfg(target_os = "linux")]

mod backlog;
mod cards;
mod compiles;
mod contexts;
mod device_limits;
mod devices;
mod diagnosis;
mod disk;
mod enqueueing;
mod faults;
mod gemm_ex;
mod gemm_kernels;
mod kernels;
mod management;
mod memory;
mod panels;
mod refusals;
mod shared_products;
mod small_batches;
mod split_k;
mod stand_ins;
mod threads;
mod trial_device;
mod trials;
mod triangles;
mod tuning;
