//! Indexing past 2^31 elements. Small cases are scattered over one huge buffer, so that few of its
//! pages are ever touched.

#![allow(unsafe_code, reason = "the buffer is made, written and read through OpenCL")]

use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, cl_mem};
use oxblast_verify::table::{Kind, Shape};
use oxblast_verify::{Arguments, Call, Case, Failure, Function, HostBuffer, Library, Order};
use oxblast_verify::{Precision, Target, Value, function, functions, settings};
use std::{ffi::c_void, ptr};

const FAR: usize = 1 << 31;
/// The elements that each operand has to itself, wherever it has a piece.
const SLOT: usize = 1 << 16;
/// Room for the slots of all operands, and for a stride that is rounded up to pass them all.
const SPARE: usize = 512 * SLOT;
const ALL_SLOTS: usize = 8 * SLOT;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stretch {
    /// Each operand starts past 2^31.
    Offsets,
    /// Each operand ends there, by its increment, leading dimension or stride.
    Strides,
}

/// Where one of the case's buffers goes: in pieces of `piece` elements, `stride` apart.
struct Scatter {
    start: usize,
    piece: usize,
    stride: usize,
}

impl Scatter {
    fn position(&self, original: usize) -> usize {
        self.start + original / self.piece * self.stride + original % self.piece
    }

    /// Each piece of a host buffer, with its place in the huge one in bytes.
    fn pieces<'a>(&self, host: &'a mut HostBuffer) -> impl Iterator<Item = (usize, &'a mut [u8])> {
        let width = host.precision().bytes();
        let places = (self.start * width..).step_by(self.stride * width);
        places.zip(host.bytes_mut().chunks_mut(self.piece * width))
    }
}

#[test]
fn every_routine_reaches_past_two_to_the_31_elements() {
    // The narrowest precision of each routine needs the least memory.
    let mut narrowest: Vec<Function> = functions().collect();
    narrowest.sort_by_key(|function| (function.routine.name, function.precision.bytes()));
    narrowest.dedup_by_key(|function| function.routine.name);
    narrowest.sort_by_key(|function| function.precision.bytes());

    let mut failures = Vec::new();
    for (family, target) in settings::families() {
        let queue = target.queue(Order::InOrder).unwrap();
        for same_width in narrowest.chunk_by(|a, b| a.precision == b.precision) {
            let bytes = (FAR + SPARE) * same_width[0].precision.bytes();
            let Some(mut huge) = allocate(target, bytes, ptr::null_mut()) else {
                let names: Vec<_> = same_width.iter().map(|function| function.name).collect();
                settings::report_skip(&format!("{names:?}: no buffer of {bytes} bytes here"));
                continue;
            };
            for &function in same_width {
                for stretch in [Stretch::Offsets, Stretch::Strides] {
                    let case = Case::minimal(function);
                    if let Err(failure) = run_scattered(&case, stretch, &queue, &mut huge) {
                        failures
                            .push(format!("{case}\n  {family} kernels, {stretch:?}: {failure}"));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn a_vector_may_be_longer_than_two_to_the_31_elements() {
    let (_, target) = &settings::families()[0];
    let (length, winner) = (FAR + 100, FAR + 7);
    // Pages of zeros that are only read take no memory.
    let mut x = HostBuffer::zeros(Precision::Half, length);
    x.set(3, 1.0.into());
    x.set(winner, (-2.0).into());
    let Some(huge) = allocate(target, x.bytes().len(), x.bytes_mut().as_mut_ptr().cast()) else {
        return settings::report_skip("a vector of 2^31 elements: no buffer of 4 GiB here");
    };

    let mut case = Case::minimal(function("Amax", Precision::Half).unwrap());
    case.arguments.set("n", Value::Size(length));
    let queue = target.queue(Order::InOrder).unwrap();
    let uploaded = case.upload(&target.context).unwrap();
    let mut buffers = uploaded.handles();
    buffers[case.arguments.buffer("x")] = huge.get();
    call(case.function, &case.arguments, &buffers, &queue).unwrap();
    let index = uploaded.read(&queue).unwrap()[case.arguments.buffer("imax")].index(0);
    assert_eq!(index as usize, winner);
}

/// A buffer, on the host's memory unless that is null, if the device allows one so large.
fn allocate(target: &Target, bytes: usize, host: *mut c_void) -> Option<Buffer<u8>> {
    let flags = CL_MEM_READ_WRITE | if host.is_null() { 0 } else { CL_MEM_USE_HOST_PTR };
    let fits = target.device.max_mem_alloc_size().unwrap() >= bytes as u64;
    // SAFETY: the host's memory, if any, has that size and outlives the buffer.
    fits.then(|| unsafe { Buffer::create(&target.context, flags, bytes, host) }.ok())?
}

fn run_scattered(
    case: &Case,
    stretch: Stretch,
    queue: &CommandQueue,
    huge: &mut Buffer<u8>,
) -> Result<(), Failure> {
    let mut arguments = case.arguments.clone();
    let mut scatters = Vec::new();
    for parameter in &case.function.routine.parameters {
        if let Kind::Operand { shape, .. } = parameter.kind {
            let scatter = scatter(case, parameter.name, shape, stretch, &mut arguments);
            scatters.push((case.arguments.buffer(parameter.name), scatter));
        }
    }

    let mut buffers = case.buffers.clone();
    for (buffer, scatter) in &scatters {
        for (place, piece) in scatter.pieces(&mut buffers[*buffer]) {
            // SAFETY: the write blocks, so the piece outlives it.
            unsafe { queue.enqueue_write_buffer(huge, CL_BLOCKING, place, piece, &[]) }?;
        }
    }
    call(case.function, &arguments, &vec![huge.get(); buffers.len()], queue)?;
    for (buffer, scatter) in &scatters {
        for (place, piece) in scatter.pieces(&mut buffers[*buffer]) {
            // SAFETY: the read blocks, so the piece outlives it.
            unsafe { queue.enqueue_read_buffer(huge, CL_BLOCKING, place, piece, &[]) }?;
        }
    }
    case.compare(&buffers)
}

/// Chooses an operand's place in the huge buffer, and points its arguments there.
fn scatter(
    case: &Case,
    operand: &str,
    shape: Shape,
    stretch: Stretch,
    arguments: &mut Arguments,
) -> Scatter {
    let buffer = case.arguments.buffer(operand);
    let host = &case.buffers[buffer];
    // Integers have a width of their own, and are counted in it.
    let slot =
        |from| (from + buffer * SLOT) * case.function.precision.bytes() / host.precision().bytes();
    let mut scatter =
        Scatter { start: slot(FAR + SPARE - ALL_SLOTS), piece: host.length(), stride: 1 };
    if let (Stretch::Strides, [_, .., field]) = (stretch, shape.fields()) {
        let name = format!("{operand}_{field}");
        let piece = case.arguments.size(&name);
        let strides = host.length().div_ceil(piece) - 1;
        scatter = Scatter {
            start: slot(0),
            piece,
            stride: FAR.div_ceil(strides).next_multiple_of(ALL_SLOTS),
        };
        arguments.set(&name, Value::Size(scatter.stride));
    }
    let name = format!("{operand}_{}", shape.fields()[0]);
    let moved = match case.arguments.get(&name) {
        Some(Value::Sizes(offsets)) => {
            Value::Sizes(offsets.iter().map(|&offset| scatter.position(offset)).collect())
        }
        _ => Value::Size(scatter.start),
    };
    arguments.set(&name, moved);
    scatter
}

fn call(
    function: Function,
    arguments: &Arguments,
    buffers: &[cl_mem],
    queue: &CommandQueue,
) -> Result<(), Failure> {
    let call = Call {
        arguments,
        buffers,
        wait_list: &[],
        queue: &mut queue.get(),
        event: ptr::null_mut(),
    };
    // SAFETY: the handles are alive, and the arrays are those of a generated case.
    Library::Linked.outcome(unsafe { Library::Linked.entry(function)?.call(&call) })
}
