//! The safe Rust API. Its routines are generated from the routine table in `codegen/`.
#![allow(clippy::too_many_arguments, reason = "the signatures are those of BLAS")]

mod element;
mod gemm_ex;
mod handles;
mod operands;
mod storage;

use std::collections::HashMap;

use element::sealed::Sealed;
pub use element::{ComplexElement, Element, RealElement, WideElement};
pub use gemm_ex::{GemmOptions, Term, gemm_ex};
pub(crate) use handles::retain_device;
use handles::{borrow_queue, describe, retain_event};
use opencl3::command_queue::CommandQueue;
use opencl3::device::Device;
use opencl3::event::Event;
pub use operands::{Array, Matrices, Matrix, Pivots, StridedMatrices, Vector, Vectors};
pub use storage::{Q4_0, Q8_0, Storage};

use crate::cl::Queue;
use crate::error::{Error, Result};
use crate::routines::Routine;
use crate::types::{Diagonal, KernelMode, Layout, Precision, Scalars, Side, Transpose, Triangle};
use crate::{arguments, cache, call, clblast_tuning, validate};

include!(concat!(env!("OUT_DIR"), "/api.rs"));

/// Releases every context, kernel and scratch buffer. Binaries on disk stay.
pub fn clear_cache() {
    cache::clear();
}

/// Compiles, on all cores, the kernels that common calls of CLBlast's routines need on a device.
///
/// # Errors
/// A failure of OpenCL.
pub fn fill_cache(device: &Device) -> Result<()> {
    cache::fill(retain_device(device)?, &|_| ())
}

/// Sets tuning parameters for one of CLBlast's kernels. Each of its own must be there, though only
/// those named `OXBLAST_…` have any effect: our kernels differ.
///
/// # Errors
/// CLBlast has no such kernel, or a parameter is missing or wrong.
pub fn override_parameters(
    device: &Device,
    kernel: &str,
    precision: Precision,
    parameters: &HashMap<String, usize>,
) -> Result<()> {
    clblast_tuning::override_parameters(retain_device(device)?, kernel, precision, parameters)
}

/// What [`override_parameters`] was last given, or else a valid set.
///
/// # Errors
/// CLBlast has no such kernel.
pub fn retrieve_parameters(
    device: &Device,
    kernel: &str,
    precision: Precision,
) -> Result<HashMap<String, usize>> {
    let parameters =
        clblast_tuning::retrieve_parameters(&retain_device(device)?, kernel, precision)?;
    Ok(parameters.into_iter().collect())
}

fn enqueue<R: Routine>(
    name: &str,
    precision: Precision,
    wait_for: &[&Event],
    queue: &CommandQueue,
    pack: impl FnOnce(&Queue) -> Result<R>,
) -> Result<Event> {
    let queue = borrow_queue(queue)?;
    let events: Vec<_> = wait_for.iter().copied().map(retain_event).collect::<Result<_>>()?;
    let wait_list = &events.iter().collect::<Vec<_>>();
    let options = call::Options { wait_list, sgemm: None, wants_event: true };
    let done = call::run(name, &pack(&queue)?, precision, &queue, options)?;
    Ok(Event::new(done.expect("an event was asked for").into_raw()))
}

/// A slice with one value for each batch.
fn list<'a, T>(name: &str, values: &'a [T], batch_count: usize) -> Result<&'a [T]> {
    validate::batch_count(batch_count)?;
    if values.len() != batch_count {
        let given = values.len();
        return Err(Error::InvalidValue(format!(
            "{name} has {given} values, and batch_count is {batch_count}"
        )));
    }
    Ok(values)
}

fn scalars<'a, T: Element>(name: &str, values: &'a [T], count: usize) -> Result<Scalars<'a>> {
    list(name, values, count).map(T::scalars)
}
