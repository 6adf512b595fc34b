//! From opencl3's wrappers to our handles. A wrapper that is borrowed keeps its object alive.
#![allow(unsafe_code)]

use opencl3::command_queue::CommandQueue;
use opencl3::memory::ClMem;

use crate::arguments::RawBuffer;
use crate::cl::{Device, Event, Queue};
use crate::error::Result;

pub fn borrow_queue(queue: &CommandQueue) -> Result<Queue> {
    // SAFETY: the routine borrows the wrapper until it returns, and the result does not escape it.
    unsafe { Queue::borrow(queue.get()) }
}

pub fn describe(queue: &Queue, operand: &'static str, buffer: &(impl ClMem + ?Sized)) -> RawBuffer {
    // SAFETY: the routine borrows the wrapper until it returns.
    unsafe { queue.describe(operand, buffer.get()) }
}

pub fn retain_device(device: &opencl3::device::Device) -> Result<Device> {
    // SAFETY: opencl3 itself hands this id to OpenCL in safe functions.
    unsafe { Device::retain(device.id()) }
}

pub fn retain_event(event: &opencl3::event::Event) -> Result<Event> {
    // SAFETY: the wrapper holds a reference.
    unsafe { Event::retain(event.get()) }
}
