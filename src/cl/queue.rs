//! The caller's queue, and the commands that we put on it.

use std::ptr::{null, null_mut};

use opencl3::command_queue::*;

use super::event::WaitList;
use super::{Buffer, Context, Device, Event, Kernel, Owned, failed, memory, owned, succeeded};
use crate::arguments::RawBuffer;
use crate::error::{Error, Result};
use crate::view::{Matrix, Memory};

owned!(
    /// One reference to a queue.
    RetainedQueue,
    release_command_queue
);

impl RetainedQueue {
    /// # Safety
    /// The caller hands over one reference to the queue `raw`.
    pub(super) unsafe fn from_raw(raw: cl_command_queue) -> Self {
        // SAFETY: the contract is the same.
        Self(unsafe { Owned::new(raw) })
    }

    pub(super) fn raw(&self) -> cl_command_queue {
        self.0.raw
    }

    pub fn reference_count(&self) -> Result<usize> {
        let count = get_command_queue_info(self.raw(), CL_QUEUE_REFERENCE_COUNT);
        Ok(count.map_err(failed("clGetCommandQueueInfo"))?.to_uint() as usize)
    }
}

/// A queue that is borrowed for one call.
pub struct Queue {
    raw: cl_command_queue,
    context: usize,
    device: usize,
    pub is_in_order: bool,
    pub is_profiling: bool,
}

impl Queue {
    /// # Safety
    /// `raw` is null, or a queue that outlives the result.
    pub unsafe fn borrow(raw: cl_command_queue) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::NullQueue);
        }
        // SAFETY: the queue is live, and each query has the type that OpenCL gives it.
        let (context, device, properties) = unsafe {
            let properties: cl_command_queue_properties = query(raw, CL_QUEUE_PROPERTIES)?;
            (query(raw, CL_QUEUE_CONTEXT)?, query(raw, CL_QUEUE_DEVICE)?, properties)
        };
        Ok(Self {
            raw,
            context,
            device,
            is_in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            is_profiling: properties & CL_QUEUE_PROFILING_ENABLE != 0,
        })
    }

    pub fn address(&self) -> usize {
        self.raw as usize
    }

    pub fn is_on(&self, context: &Context, device: &Device) -> bool {
        self.context == context.address() && self.device == device.address()
    }

    pub fn shares_context_with(&self, other: &Self) -> bool {
        self.context == other.context
    }

    pub fn flush(&self) -> Result<()> {
        flush(self.raw).map_err(failed("clFlush"))
    }

    pub fn retain(&self) -> Result<RetainedQueue> {
        // SAFETY: the queue is live, and the new reference goes to the result.
        unsafe {
            retain_command_queue(self.raw).map_err(failed("clRetainCommandQueue"))?;
            Ok(RetainedQueue::from_raw(self.raw))
        }
    }

    pub fn context(&self) -> Result<Context> {
        // SAFETY: a queue keeps its context alive.
        unsafe { Context::retain(self.context as cl_context) }
    }

    pub fn device(&self) -> Result<Device> {
        // SAFETY: a queue keeps its device alive.
        unsafe { Device::retain(self.device as cl_device_id) }
    }

    /// Asks about a caller's buffer. Validation reports a bad one later, in CLBlast's order.
    ///
    /// # Safety
    /// `raw` is null, or a memory object that outlives the call.
    pub unsafe fn describe(&self, operand: &'static str, raw: cl_mem) -> RawBuffer {
        // SAFETY: the caller's contract.
        let described = || unsafe { memory::describe(operand, raw, self.context) };
        let valid = if raw.is_null() { None } else { described() };
        valid.unwrap_or(RawBuffer::invalid(operand, raw as usize))
    }

    /// An event costs time, so there is one only if it is `wanted`.
    ///
    /// # Safety
    /// With the arguments that it has, the kernel stays inside live buffers.
    pub unsafe fn enqueue<'a>(
        &self,
        kernel: &mut Kernel,
        groups: usize,
        group_size: usize,
        after: impl IntoIterator<Item = &'a Event>,
        wanted: bool,
    ) -> Result<Option<Event>> {
        let items = groups * group_size;
        let after = WaitList::of(after);
        let (count, wait_list) = after.for_opencl();
        let mut event = null_mut();
        let event_place = if wanted { &raw mut event } else { null_mut() };
        // SAFETY: the pointers are to locals, and a new event comes with one reference.
        unsafe {
            let code = opencl_sys::clEnqueueNDRangeKernel(
                self.raw,
                kernel.raw(),
                1,
                null(),
                &items,
                &group_size,
                count,
                wait_list,
                event_place,
            );
            succeeded("clEnqueueNDRangeKernel", code)?;
            Ok(wanted.then(|| Event::from_raw(event)))
        }
    }

    /// Copies the first `bytes` of one buffer into another.
    pub fn copy<'a>(
        &self,
        from: &Buffer,
        to: &Buffer,
        bytes: usize,
        after: impl IntoIterator<Item = &'a Event>,
    ) -> Result<Event> {
        let after = WaitList::of(after);
        let (count, wait_list) = after.for_opencl();
        // SAFETY: OpenCL checks the size, and a new event comes with one reference.
        unsafe {
            let raw =
                enqueue_copy_buffer(self.raw, from.raw(), to.raw(), 0, 0, bytes, count, wait_list);
            Ok(Event::from_raw(raw.map_err(failed("clEnqueueCopyBuffer"))?))
        }
    }

    /// Copies the bits of one column-major matrix into another.
    ///
    /// # Safety
    /// Both lie in live buffers.
    pub unsafe fn copy_matrix(&self, from: Matrix, to: Matrix, after: &[&Event]) -> Result<Event> {
        let [(source, source_origin, source_pitch), (target, target_origin, target_pitch)] =
            [from, to].map(|Matrix { memory, element, offset, rows, col_stride, .. }| {
                let (Memory::Caller(buffer) | Memory::Unaligned(buffer)) = memory else {
                    unreachable!("only a launch knows its plan's scratch")
                };
                // The stride of a single column may be anything.
                let pitch = col_stride.max(rows) * element.bytes();
                (buffer as cl_mem, [offset * element.bytes(), 0, 0], pitch)
            });
        let region = [from.rows * from.element.bytes(), from.cols, 1];
        let after = WaitList::of(after.iter().copied());
        let (count, wait_list) = after.for_opencl();
        // SAFETY: OpenCL checks the bounds, and a new event comes with one reference.
        unsafe {
            let raw = enqueue_copy_buffer_rect(
                self.raw,
                source,
                target,
                source_origin.as_ptr(),
                target_origin.as_ptr(),
                region.as_ptr(),
                source_pitch,
                0,
                target_pitch,
                0,
                count,
                wait_list,
            );
            Ok(Event::from_raw(raw.map_err(failed("clEnqueueCopyBufferRect"))?))
        }
    }

    /// A command without an effect, which waits for just what a launch would.
    pub fn marker(&self, context: &Context, after: &[&Event]) -> Result<Event> {
        let after = WaitList::of(after.iter().copied());
        let (count, wait_list) = after.for_opencl();
        // SAFETY: the list and the pattern outlive the call. A new event comes with one reference.
        unsafe {
            let raw = if self.is_in_order {
                enqueue_marker_with_wait_list(self.raw, count, wait_list)
                    .map_err(failed("clEnqueueMarkerWithWaitList"))
            } else {
                // OpenCL's own marker waits for all earlier commands if it has no wait list, and
                // on PoCL 3.1 always.
                let (word, zero) = (context.allocate(4)?, 0u32);
                let pattern = (&raw const zero).cast();
                enqueue_fill_buffer(self.raw, word.raw(), pattern, 4, 0, 4, count, wait_list)
                    .map_err(failed("clEnqueueFillBuffer"))
            };
            Ok(Event::from_raw(raw?))
        }
    }
}

/// Every call asks this, and opencl3's wrapper costs more than the driver does.
///
/// # Safety
/// `queue` is live, and `T` is the type of the answer.
unsafe fn query<T: Default>(queue: cl_command_queue, name: cl_command_queue_info) -> Result<T> {
    let mut value = T::default();
    let place = (&raw mut value).cast();
    // SAFETY: the contract.
    let code = unsafe {
        opencl_sys::clGetCommandQueueInfo(queue, name, size_of::<T>(), place, null_mut())
    };
    succeeded("clGetCommandQueueInfo", code).map(|()| value)
}
