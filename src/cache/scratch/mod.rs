//! Scratch buffers, kept between calls because a fresh one costs more than a small GEMM.
//!
//! A call never waits for work that the application may be blocking, on another queue or behind
//! another call's wait list. Within that rule `pool` reuses buffers, and `shared` bounds the memory
//! of calls that the pool can lend nothing. `scope` chooses between them, and `workspace` holds
//! what one call has taken.

mod pool;
mod scope;
mod shared;
mod workspace;

pub use pool::ScratchPool;
pub use workspace::Workspace;

use once_cell::sync::OnceCell;

use super::DeviceState;
use crate::cl::{Buffer, Context, Queue, SideQueue};
use crate::error::Result;
use crate::plan::handover::COUNTERS;

/// Sizes are powers of two from this one up, so that calls of like size can share a buffer.
const SMALLEST_BYTES: usize = 64 << 10;

/// A queue, and the state of its device.
#[derive(Clone, Copy)]
pub struct QueueState<'a> {
    pub queue: &'a Queue,
    pub state: &'a DeviceState,
}

impl QueueState<'_> {
    /// Whether a command can run while an earlier one waits for its events.
    fn allows_passing(&self) -> bool {
        !self.queue.is_in_order && !self.state.keeps_queue_order
    }
}

pub struct Scratch {
    pub buffer: Buffer,
    pub bytes: usize,
    /// A buffer on the host has a queue for the first device's copies into it.
    pub queue: Option<SideQueue>,
    /// Those of the hand-over, from the first plan on that needs them. Launches leave them zero.
    pub counters: OnceCell<Buffer>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Device,
    Host,
}

impl Scratch {
    fn size_for(needed: usize) -> usize {
        needed.next_power_of_two().max(SMALLEST_BYTES)
    }

    fn new(owner: QueueState, bytes: usize, place: Place) -> Result<Self> {
        let DeviceState { context, device, .. } = owner.state;
        let counters = OnceCell::new();
        if place == Place::Device {
            return Ok(Self { buffer: context.allocate(bytes)?, bytes, queue: None, counters });
        }
        // Calls that share it under a lock may become ready in any order.
        let queue = Some(SideQueue::new(context, device, !owner.allows_passing())?);
        Ok(Self { buffer: context.allocate_on_host(device, bytes)?, bytes, queue, counters })
    }

    pub fn add_counters(&self, context: &Context) -> Result<()> {
        self.counters.get_or_try_init(|| context.zeros(COUNTERS * size_of::<u32>())).map(drop)
    }

    fn place(&self) -> Place {
        if self.queue.is_some() { Place::Host } else { Place::Device }
    }
}
