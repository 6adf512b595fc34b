//! A layer on a device.

use std::ptr::null_mut;

use clblast::ffi::{OxBlastGemmArguments, OxBlastGemmEx, OxBlastMatrices, OxBlastVectors};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

use super::{Layer, LayerCase, Stored};
use crate::run::{check_twice, event_of};
use crate::{Failure, Library, constant};

/// A case whose buffers are on a device.
pub struct UploadedLayer {
    pub arguments: OxBlastGemmArguments,
    /// C comes first.
    buffers: Vec<Buffer<u8>>,
}

/// Zeros, but for the size.
pub fn no_arguments() -> OxBlastGemmArguments {
    // SAFETY: it holds only numbers and raw pointers.
    OxBlastGemmArguments {
        size: size_of::<OxBlastGemmArguments>(),
        ..unsafe { std::mem::zeroed() }
    }
}

impl LayerCase {
    pub fn upload(&self, context: &Context) -> Result<UploadedLayer, Failure> {
        let Layer { sizes: [m, n, k], formats, batch, is_row_major, .. } = self.layer;
        let mut buffers = Vec::new();
        let mut upload = |Stored { bytes, offset, ld, stride, .. }: &Stored| {
            let access = if buffers.is_empty() { CL_MEM_READ_WRITE } else { CL_MEM_READ_ONLY };
            let data = bytes.as_ptr().cast_mut().cast();
            // SAFETY: OpenCL only reads these bytes, and does so before it returns.
            let buffer = unsafe {
                Buffer::create(context, access | CL_MEM_COPY_HOST_PTR, bytes.len(), data)
            }?;
            let matrices =
                OxBlastMatrices { buffer: buffer.get(), offset: *offset, ld: *ld, stride: *stride };
            buffers.push(buffer);
            Ok::<_, Failure>(matrices)
        };
        let [c, a, b] = [2, 0, 1].map(|which| upload(&self.matrices[which]));
        let [row_scales, column_scales, row_bias, column_bias] =
            self.terms.each_ref().map(|term| {
                let Some(term) = term else { return Ok(no_arguments().row_bias) };
                upload(term).map(|OxBlastMatrices { buffer, offset, stride, .. }| OxBlastVectors {
                    buffer,
                    offset,
                    stride,
                })
            });
        let [a_type, b_type, c_type, scales_type, bias_type] = formats.map(|format| format as i32);
        let [a_transpose, b_transpose] =
            self.layer.transposes.map(|x| constant("Transpose", if x { "Yes" } else { "No" }));
        let arguments = OxBlastGemmArguments {
            precision: constant("Precision", "Single"),
            layout: constant("Layout", if is_row_major { "RowMajor" } else { "ColMajor" }),
            a_transpose,
            b_transpose,
            m,
            n,
            k,
            batch_count: batch,
            a: a?,
            b: b?,
            c: c?,
            alpha: self.alpha,
            beta: self.beta,
            a_type,
            b_type,
            c_type,
            scales_type,
            bias_type,
            activation: self.layer.activation as i32,
            row_scales: row_scales?,
            column_scales: column_scales?,
            row_bias: row_bias?,
            column_bias: column_bias?,
            ..no_arguments()
        };
        Ok(UploadedLayer { arguments, buffers })
    }

    /// Runs the case, compares it with the reference, and requires the same bits of a second run.
    pub fn check(&self, context: &Context, queue: &CommandQueue) -> Result<(), Failure> {
        let run = || {
            let uploaded = self.upload(context)?;
            uploaded.enqueue(queue)?.wait()?;
            uploaded.read(queue)
        };
        check_twice(run, |result| self.compare(result))
    }
}

impl UploadedLayer {
    /// Makes the call and no other OpenCL call.
    pub fn enqueue(&self, queue: &CommandQueue) -> Result<Event, Failure> {
        let mut event = null_mut();
        // SAFETY: the buffers and the queue are alive.
        let status = unsafe { OxBlastGemmEx(&self.arguments, 1, &queue.get(), &mut event) };
        event_of(&Library::Linked, status, event)
    }

    /// As `enqueue`, without an event.
    pub fn call(&self, queue: &CommandQueue) -> Result<(), Failure> {
        // SAFETY: as above.
        Library::Linked
            .outcome(unsafe { OxBlastGemmEx(&self.arguments, 1, &queue.get(), null_mut()) })
    }

    /// What C's buffer holds now.
    pub fn read(&self, queue: &CommandQueue) -> Result<Vec<u8>, Failure> {
        let mut bytes = vec![0; self.buffers[0].size()?];
        // SAFETY: the read blocks, so the bytes outlive it.
        unsafe { queue.enqueue_read_buffer(&self.buffers[0], CL_BLOCKING, 0, &mut bytes, &[]) }?;
        Ok(bytes)
    }
}
