//! A case on a device, in steps: upload, enqueue, read and compare.

use crate::{Call, Case, Failure, HostBuffer, Inputs, Library};
use clblast::ffi::{OxBlastGemmArguments, OxBlastGemmEx};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_event, cl_mem};
use opencl3::{command_queue::CommandQueue, context::Context, event::Event};
use std::ptr;

/// A case whose buffers are on a device. It is good for one successful call.
pub struct Uploaded<'a> {
    case: &'a Case,
    buffers: Vec<Buffer<u8>>,
}

impl Case {
    /// Makes the buffers, without using a queue.
    pub fn upload(&self, context: &Context) -> Result<Uploaded<'_>, Failure> {
        let narrow =
            self.extended.map(|inputs| inputs.narrow_operands(&self.arguments, &self.buffers));
        let buffers =
            self.buffers.iter().chain(narrow.iter().flatten()).map(|host| host.upload(context));
        Ok(self.with_buffers(buffers.collect::<Result<_, _>>()?))
    }

    /// For buffers that the caller has made and filled, as `upload` would.
    pub fn with_buffers(&self, buffers: Vec<Buffer<u8>>) -> Uploaded<'_> {
        Uploaded { case: self, buffers }
    }

    /// Runs the case, compares it with the reference, and requires the same bits of a second run.
    pub fn check(
        &self,
        library: &Library,
        context: &Context,
        queue: &CommandQueue,
    ) -> Result<(), Failure> {
        let run = || {
            let uploaded = self.upload(context)?;
            uploaded.enqueue(library, queue)?.wait()?;
            uploaded.read(queue)
        };
        check_twice(run, |results| self.compare(results))
    }
}

impl HostBuffer {
    pub fn upload(&self, context: &Context) -> Result<Buffer<u8>, Failure> {
        let (flags, bytes) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, self.bytes());
        // SAFETY: OpenCL only reads these bytes, and does so before it returns.
        Ok(unsafe {
            Buffer::create(context, flags, bytes.len(), bytes.as_ptr().cast_mut().cast())
        }?)
    }

    /// Replaces the contents with those of a device buffer.
    pub fn download(&mut self, queue: &CommandQueue, buffer: &Buffer<u8>) -> Result<(), Failure> {
        // SAFETY: the read blocks, so the slice outlives it.
        unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, self.bytes_mut(), &[]) }?;
        Ok(())
    }
}

impl Uploaded<'_> {
    pub fn handles(&self) -> Vec<cl_mem> {
        self.buffers.iter().map(ClMem::get).collect()
    }

    /// Makes the call and no other OpenCL call. A failure must leave the event alone.
    pub fn enqueue(&self, library: &Library, queue: &CommandQueue) -> Result<Event, Failure> {
        self.enqueue_after(&[], library, queue)
    }

    /// For a routine of the table that takes a wait list.
    pub fn enqueue_after(
        &self,
        events: &[&Event],
        library: &Library,
        queue: &CommandQueue,
    ) -> Result<Event, Failure> {
        if self.case.extended.is_some() {
            // SAFETY: the arguments point to nothing.
            return unsafe { self.enqueue_extended(&self.gemm_arguments(), &[queue]) };
        }
        let mut event: cl_event = ptr::null_mut();
        let call = Call {
            arguments: &self.case.arguments,
            buffers: &self.handles(),
            wait_list: &events.iter().map(|event| event.get()).collect::<Vec<_>>(),
            queue: &mut queue.get(),
            event: &raw mut event,
        };
        // SAFETY: the handles are alive, and a case's arrays are as long as its batch.
        let status = unsafe { library.entry(self.case.function)?.call(&call) };
        event_of(library, status, event)
    }

    /// Of a case of GEMM or its strided batch.
    pub fn gemm_arguments(&self) -> OxBlastGemmArguments {
        let Case { function, arguments, extended, .. } = self.case;
        extended.unwrap_or(Inputs::LikeC).gemm_arguments(
            function.precision,
            arguments,
            &self.handles(),
        )
    }

    /// # Safety
    /// `arguments` meet the contract of `OxBlastGemmEx`.
    pub unsafe fn enqueue_extended(
        &self,
        arguments: &OxBlastGemmArguments,
        queues: &[&CommandQueue],
    ) -> Result<Event, Failure> {
        let queues: Vec<_> = queues.iter().map(|queue| queue.get()).collect();
        let mut event: cl_event = ptr::null_mut();
        // SAFETY: the caller's contract, and the queues are alive.
        let status = unsafe { OxBlastGemmEx(arguments, queues.len(), queues.as_ptr(), &mut event) };
        event_of(&Library::Linked, status, event)
    }

    /// What the buffers hold now. On an out-of-order queue this waits for nothing.
    pub fn read(&self, queue: &CommandQueue) -> Result<Vec<HostBuffer>, Failure> {
        let read = |(before, buffer): (&HostBuffer, _)| {
            let mut after = HostBuffer::zeros(before.precision(), before.length());
            after.download(queue, buffer).map(|()| after)
        };
        self.case.buffers.iter().zip(&self.buffers).map(read).collect()
    }

    /// Waits for the call's event alone, and compares the buffers with the reference.
    pub fn check(&self, queue: &CommandQueue, event: &Event) -> Result<(), Failure> {
        event.wait()?;
        self.case.compare(&self.read(queue)?)
    }
}

/// The first run must pass `compare`, and the second give the same bits.
pub(crate) fn check_twice<T: PartialEq>(
    run: impl Fn() -> Result<T, Failure>,
    compare: impl FnOnce(&T) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let first = run()?;
    compare(&first)?;
    (run()? == first).then_some(()).ok_or(Failure::Wrong("a second run gave other bits".into()))
}

pub(crate) fn event_of(library: &Library, status: i32, event: cl_event) -> Result<Event, Failure> {
    match (library.outcome(status), event.is_null()) {
        (Ok(()), false) => Ok(Event::new(event)),
        (Ok(()), true) => Err(Failure::Wrong("the call succeeded but gave no event".into())),
        (Err(failure), true) => Err(failure),
        (Err(failure), false) => Err(Failure::Wrong(format!("an event came with {failure}"))),
    }
}
