//! The one context, and a queue of it for each call that is under way.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{process, ptr};

use once_cell::sync::OnceCell;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;

use crate::failure::{Failure, Result, during};

/// Up to here, values go in with the buffer's creation, which spares a wait for the queue. More
/// are written, since a driver may first copy what it is given at creation to memory of its own.
const MAX_BYTES_AT_CREATION: usize = 1 << 20;

/// Never dropped: no destructor may call OpenCL at exit.
static SHARED: OnceCell<Shared> = OnceCell::new();
/// The process that began to open `SHARED`, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);

struct Shared {
    context: Context,
    largest_buffer: u64,
    idle_queues: Mutex<Vec<CommandQueue>>,
}

/// An in-order queue that one call has to itself, so that it never waits for another's work.
pub struct Queue {
    shared: &'static Shared,
    /// Taken only by `drop`.
    queue: Option<CommandQueue>,
}

impl Shared {
    fn open() -> Result<Self> {
        let device = super::choice::choose()?;
        Ok(Self {
            context: Context::from_device(&device).map_err(during("opening the device"))?,
            largest_buffer: device.max_mem_alloc_size().map_err(during("asking the device"))?,
            idle_queues: Mutex::default(),
        })
    }
}

impl Queue {
    pub fn take() -> Result<Self> {
        // A child has none of the driver's threads, and would wait for them for ever. This comes
        // before any lock, since one that was held at the fork stays held.
        let us = process::id();
        match OWNER.compare_exchange(0, us, Ordering::Relaxed, Ordering::Relaxed) {
            Err(owner) if owner != us => return Err(Failure::Forked),
            _ => {}
        }
        let shared = SHARED.get_or_try_init(Shared::open)?;
        let idle = shared.idle_queues.lock().pop();
        let create = || CommandQueue::create_default(&shared.context, 0);
        let queue = idle.map_or_else(create, Ok).map_err(during("making a queue"))?;
        Ok(Self { shared, queue: Some(queue) })
    }

    /// Fails unless one buffer can hold so many elements.
    pub fn require_room<T>(&self, len: usize) -> Result<()> {
        let (needed, limit) = (len.saturating_mul(size_of::<T>()), self.shared.largest_buffer);
        if needed as u64 > limit { Err(Failure::TooLarge { needed, limit }) } else { Ok(()) }
    }

    /// A buffer with no values yet.
    pub fn allocate<T>(&self, len: usize) -> Result<Buffer<T>> {
        self.require_room::<T>(len)?;
        // SAFETY: no memory of the host is involved.
        unsafe { Buffer::create(&self.shared.context, CL_MEM_READ_WRITE, len, ptr::null_mut()) }
            .map_err(during("allocating a buffer"))
    }

    pub fn upload<T>(&self, values: &[T]) -> Result<Buffer<T>> {
        let failed = during("copying an operand to the device");
        if size_of_val(values) <= MAX_BYTES_AT_CREATION {
            let (flags, start) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.as_ptr());
            // SAFETY: OpenCL only reads the values, and is done with them when it returns.
            let buffer =
                unsafe { Buffer::create(&self.shared.context, flags, values.len(), start as _) };
            return buffer.map_err(failed);
        }
        let mut buffer = self.allocate(values.len())?;
        // SAFETY: the write blocks.
        unsafe { self.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[]) }
            .map_err(failed)?;
        Ok(buffer)
    }

    /// Reads what the work behind `done` leaves in a buffer. It fails if that work did.
    pub fn download<T>(&self, buffer: &Buffer<T>, done: &Event, values: &mut [T]) -> Result<()> {
        // SAFETY: the read blocks, and any bits make a number.
        unsafe { self.enqueue_read_buffer(buffer, CL_BLOCKING, 0, values, &[done.get()]) }
            .map_err(during("computing or copying back the result"))?;
        // Not every driver fails a read for the work that it waited for.
        done.wait().map_err(during("computing the result"))
    }
}

impl Deref for Queue {
    type Target = CommandQueue;

    fn deref(&self) -> &CommandQueue {
        self.queue.as_ref().expect("it is not dropped yet")
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.idle_queues.lock().extend(self.queue.take());
    }
}
