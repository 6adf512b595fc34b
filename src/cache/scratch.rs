//! Scratch buffers, kept between calls because a fresh one costs more than a small GEMM.
//!
//! A call takes a buffer out of the pool, and puts it back with the event of its last launch. The
//! next call may have it once that is complete, or at once if it queues up behind that event on
//! the same queue. It never waits for another queue or for another call's wait list, which the
//! application may be holding up.

use parking_lot::Mutex;

use crate::cl::{Buffer, Context, Event, Queue};
use crate::error::Result;
use crate::plan::MAX_SCRATCH_BYTES;

const SMALLEST_BYTES: usize = 64 << 10;
/// The oldest idle buffers beyond this are released. Releasing a busy one would free nothing, and
/// would make each further call on its queue allocate another.
const MAX_IDLE_BYTES: usize = 2 * MAX_SCRATCH_BYTES;

#[derive(Default)]
pub struct ScratchPool {
    entries: Mutex<Vec<Entry>>,
}

pub struct Lease {
    pub buffer: Buffer,
    bytes: usize,
    /// Earlier work that uses the buffer, which the first launch must wait for.
    pub busy_until: Option<Event>,
}

struct Entry {
    lease: Lease,
    /// The address of the queue of `busy_until`. That queue lives as long as the work is pending.
    /// `None` if a later command there need not wait for all that `busy_until` waits for.
    queue: Option<usize>,
}

impl ScratchPool {
    /// For work on `queue` that waits for the events in `after`.
    pub fn take(
        &self,
        context: &Context,
        queue: &Queue,
        after: &[&Event],
        needed: usize,
    ) -> Result<Lease> {
        let bytes = needed.next_power_of_two().max(SMALLEST_BYTES);
        let mut entries = self.entries.lock();
        let ended = settle(&mut entries);
        let usable = |entry: &Entry| {
            let is_awaited = |event: &Event| after.iter().any(|other| other.is(event));
            entry.lease.bytes >= bytes
                && (entry.queue == Some(queue.address())
                    || entry.lease.busy_until.as_ref().is_none_or(is_awaited))
        };
        let best = (0..entries.len())
            .filter(|&i| usable(&entries[i]))
            .min_by_key(|&i| entries[i].lease.bytes);
        let found = best.map(|best| entries.remove(best).lease);
        let surplus = idle_beyond(&mut entries, MAX_IDLE_BYTES);
        drop(entries);
        drop((ended, surplus));
        found.map_or_else(
            || Ok(Lease { buffer: context.allocate(bytes)?, bytes, busy_until: None }),
            Ok,
        )
    }

    pub fn put_back(&self, mut lease: Lease, queue: &Queue, last_use: &Event, has_wait_list: bool) {
        // The work is enqueued, so the call has succeeded even if its scratch cannot be kept.
        let Ok(last_use) = last_use.try_clone() else { return };
        lease.busy_until = Some(last_use);
        let queue = (queue.is_in_order || !has_wait_list).then(|| queue.address());
        self.entries.lock().push(Entry { lease, queue });
    }

    pub fn free_idle(&self) {
        let mut entries = self.entries.lock();
        let ended = settle(&mut entries);
        let idle = idle_beyond(&mut entries, 0);
        drop(entries);
        drop((ended, idle));
    }
}

impl Entry {
    fn is_idle(&self) -> bool {
        self.lease.busy_until.is_none()
    }
}

/// Marks the entries whose work is done as idle, and takes out those whose work failed or cannot
/// be asked about. Returns what is to be released.
fn settle(entries: &mut Vec<Entry>) -> (Vec<Event>, Vec<Entry>) {
    let mut complete = Vec::new();
    let has_failed = |entry: &mut Entry| {
        let Some(status) = entry.lease.busy_until.as_ref().map(Event::is_complete) else {
            return false;
        };
        if status == Ok(true) {
            complete.extend(entry.lease.busy_until.take());
        }
        status.is_err()
    };
    let failed = entries.extract_if(.., has_failed).collect();
    (complete, failed)
}

/// Takes out the oldest idle entries, until at most `limit` bytes are idle.
fn idle_beyond(entries: &mut Vec<Entry>, limit: usize) -> Vec<Entry> {
    let idle_bytes = |entry: &Entry| if entry.is_idle() { entry.lease.bytes } else { 0 };
    let mut total: usize = entries.iter().map(idle_bytes).sum();
    let is_surplus = |entry: &mut Entry| {
        let was_over = total > limit;
        total -= idle_bytes(entry);
        was_over && entry.is_idle()
    };
    entries.extract_if(.., is_surplus).collect()
}
