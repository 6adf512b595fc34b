//! oxblast and CLBlast as backends.

use super::data::{Data, Fill};
use super::{Backend, Runner, problem::Problem};
use crate::workload::Workload;
use anyhow::Result;
use clblast::ffi::OxBlastGemmEx;
use opencl3::command_queue::{CommandQueue, enqueue_copy_buffer};
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use oxblast_verify::layer::UploadedLayer;
use oxblast_verify::{Call, Entry, Inputs, Library, Order, Target};
use std::ptr;

pub struct OnDevice<'a> {
    name: &'static str,
    library: Library,
    target: &'a Target,
    queue: CommandQueue,
}

struct Prepared<'a> {
    backend: &'a OnDevice<'a>,
    problem: &'a Problem,
    entry: Entry,
    /// Only oxblast takes narrow ones.
    inputs: Inputs,
    buffers: Vec<Memory<'a>>,
}

struct PreparedLayer<'a> {
    queue: &'a CommandQueue,
    uploaded: UploadedLayer,
}

struct Memory<'a> {
    queue: &'a CommandQueue,
    buffer: Buffer<u8>,
}

impl<'a> OnDevice<'a> {
    pub fn new(name: &'static str, library: Library, target: &'a Target) -> Result<Self> {
        Ok(Self { name, library, target, queue: target.queue(Order::InOrder)? })
    }

    fn upload(&self, data: &Data) -> Result<Memory<'_>> {
        // SAFETY: the buffer gets no memory of the host's.
        let buffer = unsafe {
            Buffer::create(&self.target.context, CL_MEM_READ_WRITE, data.bytes(), ptr::null_mut())
        }?;
        let mut memory = Memory { queue: &self.queue, buffer };
        data.fill(&mut memory)?;
        Ok(memory)
    }
}

impl Backend for OnDevice<'_> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn takes(&self, workload: &Workload) -> bool {
        let is_of_clblast = workload.layer.is_none() && !workload.function.routine.is_extension;
        is_of_clblast || matches!(self.library, Library::Linked)
    }

    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Box<dyn Runner + 'a>> {
        if let Some(case) = &problem.layer {
            let uploaded = case.upload(&self.target.context)?;
            return Ok(Box::new(PreparedLayer { queue: &self.queue, uploaded }));
        }
        let entry = self.library.entry(problem.workload.function)?;
        let is_ours = matches!(self.library, Library::Linked);
        let inputs = if is_ours { problem.workload.inputs } else { Inputs::LikeC };
        let mut buffers: Vec<_> =
            problem.buffers.iter().map(|data| self.upload(data)).collect::<Result<_>>()?;
        if inputs != Inputs::LikeC {
            let periods: Vec<_> = problem.buffers.iter().map(|data| data.period.clone()).collect();
            let narrow = inputs.narrow_operands(&problem.arguments, &periods);
            for (period, name) in narrow.into_iter().zip(["a", "b"]) {
                buffers.push(self.upload(&Data { period, length: problem.data(name).length })?);
            }
        }
        self.queue.finish()?;
        Ok(Box::new(Prepared { backend: self, problem, entry, inputs, buffers }))
    }
}

impl Fill for Memory<'_> {
    fn write_start(&mut self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the write blocks, so the bytes outlive it.
        unsafe { self.queue.enqueue_write_buffer(&mut self.buffer, CL_BLOCKING, 0, bytes, &[]) }?;
        Ok(())
    }

    fn copy_start(&mut self, length: usize, to: usize) -> Result<()> {
        let (queue, buffer) = (self.queue.get(), self.buffer.get());
        // SAFETY: the handles are alive, and the driver checks the ranges.
        let event =
            unsafe { enqueue_copy_buffer(queue, buffer, buffer, 0, to, length, 0, ptr::null()) };
        drop(Event::new(event.map_err(ClError)?));
        Ok(())
    }
}

impl Runner for Prepared<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        let OnDevice { library, queue, .. } = self.backend;
        let call = Call {
            arguments: &self.problem.arguments,
            buffers: &self.buffers.iter().map(|memory| memory.buffer.get()).collect::<Vec<_>>(),
            wait_list: &[],
            queue: &mut queue.get(),
            event: ptr::null_mut(),
        };
        let precision = self.problem.workload.function.precision;
        let extended = (self.inputs != Inputs::LikeC)
            .then(|| self.inputs.gemm_arguments(precision, call.arguments, call.buffers));
        for _ in 0..calls {
            // SAFETY: the handles are alive, and these routines take no arrays.
            library.outcome(unsafe {
                match &extended {
                    Some(arguments) => OxBlastGemmEx(arguments, 1, call.queue, call.event),
                    None => self.entry.call(&call),
                }
            })?;
        }
        Ok(queue.finish()?)
    }

    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let Memory { queue, buffer } = &self.buffers[self.problem.output_buffer()];
        // SAFETY: the read blocks, so the bytes outlive it.
        unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) }?;
        Ok(())
    }

    fn restore_output(&mut self) -> Result<()> {
        let output = self.problem.output_buffer();
        self.problem.buffers[output].fill(&mut self.buffers[output])?;
        Ok(self.backend.queue.finish()?)
    }
}

impl Runner for PreparedLayer<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        (0..calls).try_for_each(|_| self.uploaded.call(self.queue))?;
        Ok(self.queue.finish()?)
    }

    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.uploaded.read(self.queue)?[offset..][..bytes.len()]);
        Ok(())
    }
}
