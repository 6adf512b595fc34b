//! A device's context and queue, and transfers that are safe.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::ClError;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::merit::Merit;

/// A device with a context and an in-order queue. Clones and matrices share them, also between
/// threads, and the last to be dropped waits for the device.
///
/// ```
/// let queue = clblast::Queue::best()?;
/// println!("{:?}", queue.device().name());
/// # Ok::<(), clblast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Queue(Arc<Handles>);

#[derive(Debug)]
struct Handles {
    queue: CommandQueue,
    context: Context,
}

/// A driver that is still at work when the process ends may crash it.
impl Drop for Handles {
    fn drop(&mut self) {
        // No matrix is left whose result a failure could spoil.
        let _ = self.queue.finish();
    }
}

/// Some drivers lose devices if two threads are the first to ask for them.
static DISCOVERY: Mutex<()> = Mutex::new(());

impl Queue {
    /// On a discrete GPU if there is one, else on another GPU, else on a CPU.
    ///
    /// # Errors
    /// There is no device, or a failure of OpenCL.
    pub fn best() -> Result<Self> {
        let _alone = DISCOVERY.lock();
        // OpenCL reports an empty list as an error.
        let platforms = get_platforms().unwrap_or_default();
        let ids = platforms.iter().flat_map(|x| x.get_devices(CL_DEVICE_TYPE_ALL)).flatten();
        // The last of equals wins, so go backwards.
        Self::on(&ids.map(Device::new).rev().max_by_key(Merit::of).ok_or(Error::NoDevice)?)
    }

    /// On a device of your choice.
    ///
    /// # Errors
    /// A failure of OpenCL.
    pub fn on(device: &Device) -> Result<Self> {
        let context = Context::from_device(device).map_err(failed("clCreateContext"))?;
        let queue =
            CommandQueue::create_default(&context, 0).map_err(failed("clCreateCommandQueue"))?;
        Ok(Self(Arc::new(Handles { queue, context })))
    }

    /// The device that it runs on.
    pub fn device(&self) -> Device {
        Device::new(self.0.context.default_device())
    }

    /// For the routines with BLAS's names, and for kernels of your own.
    pub fn command_queue(&self) -> &CommandQueue {
        &self.0.queue
    }

    /// The context of its buffers.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Waits until all calls so far are complete.
    ///
    /// # Errors
    /// A failure of OpenCL.
    pub fn finish(&self) -> Result<()> {
        self.0.queue.finish().map_err(failed("clFinish"))
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A buffer whose contents the caller must write. OpenCL has no empty ones.
    pub(super) fn allocate<T>(&self, count: usize) -> Result<Buffer<T>> {
        count.checked_mul(size_of::<T>()).ok_or(Error::OutOfRange { operand: "the matrix" })?;
        // SAFETY: there is no host pointer.
        unsafe { Buffer::create(self.context(), CL_MEM_READ_WRITE, count.max(1), ptr::null_mut()) }
            .map_err(failed("clCreateBuffer"))
    }

    pub(super) fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        if values.is_empty() {
            return self.allocate(0);
        }
        let data = values.as_ptr().cast_mut().cast();
        // SAFETY: OpenCL only reads the values, and has copied them when it returns.
        unsafe { Buffer::create(self.context(), CL_MEM_COPY_HOST_PTR, values.len(), data) }
            .map_err(failed("clCreateBuffer"))
    }

    /// `T` is a number, for which any bits are a value.
    pub(super) fn download<T: Copy + Default>(
        &self,
        buffer: &Buffer<T>,
        count: usize,
    ) -> Result<Vec<T>> {
        let mut values = vec![T::default(); count];
        if count > 0 {
            // SAFETY: the read blocks, and OpenCL refuses one that exceeds the buffer.
            unsafe { self.0.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }
                .map_err(failed("clEnqueueReadBuffer"))?;
        }
        Ok(values)
    }
}

fn failed(call: &'static str) -> impl Fn(ClError) -> Error {
    move |ClError(code)| Error::OpenCl { call, code }
}
