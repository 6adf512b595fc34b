//! The memory that tiles pass through. It is kept between calls, since making it takes longer than
//! a product of middle size.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{ptr, slice};

use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event};
use parking_lot::Mutex;

use crate::device::{Owned, Queue};
use crate::failure::{Result, during};
use crate::host::Region;
use crate::number::Number;

/// Each stage pins at most so much of the host's memory, or else one column of a factorization.
pub const LARGEST_TILE_BYTES: usize = 32 << 20;

static KEPT: Mutex<Option<Workspace>> = Mutex::new(None);

/// What a command leaves, for all who must wait for it.
pub type Completion = Arc<Owned<Event>>;

/// All its buffers have the same size.
#[derive(Default)]
pub struct Workspace {
    pub bytes: usize,
    /// The longest unused is first, in both.
    pub slots: VecDeque<Slot>,
    pub stages: VecDeque<Stage>,
}

/// Room for a tile on the device. Each command on it waits for the one before.
pub struct Slot {
    buffer: Owned<Buffer<u8>>,
    pub last_command: Option<Completion>,
}

/// Room for a tile in the host's pinned memory, which the device can reach by DMA while the host
/// does something else. It cannot reach the caller's memory so.
pub struct Stage {
    buffer: Owned<Buffer<u8>>,
    queue: &'static CommandQueue,
    start: *mut u8,
    bytes: usize,
    last_command: Option<Completion>,
}

// SAFETY: the mapping is the stage's own, and belongs to no thread.
unsafe impl Send for Stage {}

impl Workspace {
    /// The one that was kept, if its buffers have so many bytes.
    pub fn take(bytes: usize) -> Self {
        let kept = KEPT.lock().take().filter(|workspace| workspace.bytes >= bytes);
        kept.unwrap_or(Self { bytes: bytes.next_power_of_two(), ..Self::default() })
    }

    /// For later calls, unless a very long column has made it larger than they may have.
    pub fn keep(self) {
        *KEPT.lock() = (self.bytes <= LARGEST_TILE_BYTES).then_some(self);
    }

    /// The longest unused, or a new one if there are fewer than `wanted`.
    pub fn take_stage(&mut self, queue: &Queue, wanted: usize) -> Result<Stage> {
        let kept = (self.stages.len() >= wanted).then(|| self.stages.pop_front()).flatten();
        kept.map_or_else(|| Stage::new(queue, self.bytes), Ok)
    }
}

impl Slot {
    pub fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        Ok(Self { buffer: queue.allocate(bytes)?, last_command: None })
    }

    pub fn buffer<T>(&self) -> ManuallyDrop<Buffer<T>> {
        ManuallyDrop::new(Buffer::new(self.buffer.get()))
    }

    fn wait_list(&self) -> Vec<cl_event> {
        self.last_command.iter().map(|event| event.get()).collect()
    }
}

/// Makes the kernels that follow wait for the transfers of these slots.
pub fn enqueue_barrier(queue: &Queue, slots: [&Slot; 3]) -> Result<()> {
    let events = slots.map(Slot::wait_list).concat();
    if !events.is_empty() {
        // SAFETY: the slots hold the events.
        let barrier = unsafe { queue.enqueue_barrier_with_wait_list(&events) };
        barrier.map(Owned::new).map_err(during("ordering the work"))?;
    }
    Ok(())
}

impl Stage {
    fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        let buffer = queue.allocate_with(CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (queue, access, mut start) =
            (queue.uploads, CL_MAP_READ | CL_MAP_WRITE, ptr::null_mut());
        // SAFETY: the buffer is new, and stays mapped until `drop`.
        unsafe {
            queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, bytes, &mut start, &[])
        }
        .map(Owned::new)
        .map_err(during("mapping pinned memory"))?;
        Ok(Self { buffer, queue, start: start.cast(), bytes, last_command: None })
    }

    /// Copies a tile here, and starts its transfer to the slot, from element `offset` on.
    pub fn upload<T: Number>(
        &mut self,
        queue: &Queue,
        tile: Region<T>,
        (slot, offset): (&mut Slot, usize),
    ) -> Result<Completion> {
        let offset = offset * size_of::<T>();
        let (values, after) = (self.values(tile)?, slot.wait_list());
        tile.gather(values);
        // SAFETY: `values` and `drop` wait for the transfer before they touch the memory.
        let transfer = unsafe {
            queue.uploads.enqueue_write_buffer(
                &mut slot.buffer(),
                CL_NON_BLOCKING,
                offset,
                values,
                &after,
            )
        };
        self.start(queue.uploads, transfer, slot)
    }

    /// Starts a tile's transfer from the slot. It is in `values` afterwards.
    pub fn download<T: Number>(
        &mut self,
        queue: &Queue,
        tile: Region<T>,
        (slot, offset): (&mut Slot, usize),
    ) -> Result<()> {
        let offset = offset * size_of::<T>();
        let (values, after) = (self.values(tile)?, slot.wait_list());
        // SAFETY: `values` and `drop` wait for the transfer before they touch the memory.
        let transfer = unsafe {
            queue.downloads.enqueue_read_buffer(
                &slot.buffer(),
                CL_NON_BLOCKING,
                offset,
                values,
                &after,
            )
        };
        self.start(queue.downloads, transfer, slot).map(drop)
    }

    /// Waits for the last transfer, and lends the room that this tile takes.
    pub fn values<T: Number>(&mut self, tile: Region<T>) -> Result<&mut [T]> {
        if let Some(transfer) = self.last_command.take() {
            transfer.wait().map_err(during("copying a tile"))?;
        }
        let len = tile.footprint.device_len;
        assert!(len * size_of::<T>() <= self.bytes);
        // SAFETY: the mapping is that long, OpenCL aligns it for any type, and any bits make a
        // number.
        Ok(unsafe { slice::from_raw_parts_mut(self.start.cast(), len) })
    }

    fn start(
        &mut self,
        queue: &CommandQueue,
        transfer: opencl3::Result<Event>,
        slot: &mut Slot,
    ) -> Result<Completion> {
        let failed = during("copying a tile");
        let transfer = Arc::new(Owned::new(transfer.map_err(&failed)?));
        self.last_command = Some(transfer.clone());
        slot.last_command = Some(transfer.clone());
        queue.flush().map(|()| transfer).map_err(failed)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // Nothing more can be done about an error here.
        let _ = self.last_command.take().map(|transfer| transfer.wait());
        // SAFETY: this is the mapping that `new` made, and its last transfer has ended.
        let unmapped = unsafe {
            self.queue.enqueue_unmap_mem_object(self.buffer.get(), self.start.cast(), &[])
        };
        let _ = unmapped.map(Owned::new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_is_kept_only_up_to_the_largest_tile() {
        for (bytes, next) in [(LARGEST_TILE_BYTES, LARGEST_TILE_BYTES), (LARGEST_TILE_BYTES + 1, 1)]
        {
            Workspace::take(bytes).keep();
            assert_eq!(Workspace::take(1).bytes, next);
        }
    }
}
