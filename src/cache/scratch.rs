//! Scratch buffers, kept between calls because a fresh one costs more than a small GEMM.
//!
//! A call takes a buffer out of the pool, and puts it back with the event of its last launch. The
//! next call may have it once that is complete, or at once if it queues up behind that event on
//! the same queue. It never waits for another queue, which the application may be holding up.

use parking_lot::Mutex;

use crate::cl::{Buffer, Context, Event, Queue};
use crate::error::Result;
use crate::plan::MAX_SCRATCH_BYTES;

const SMALLEST_BYTES: usize = 64 << 10;
/// The oldest buffers beyond this are released. OpenCL frees them when their work is done.
const MAX_POOLED_BYTES: usize = 2 * MAX_SCRATCH_BYTES;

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
    queue: usize,
}

impl ScratchPool {
    pub fn take(&self, context: &Context, queue: &Queue, needed: usize) -> Result<Lease> {
        let bytes = needed.next_power_of_two().max(SMALLEST_BYTES);
        let mut entries = self.entries.lock();
        let ended = settle(&mut entries);
        let usable = |entry: &Entry| {
            entry.lease.bytes >= bytes && (entry.is_idle() || entry.queue == queue.address())
        };
        let best = (0..entries.len())
            .filter(|&i| usable(&entries[i]))
            .min_by_key(|&i| entries[i].lease.bytes);
        let found = best.map(|best| entries.remove(best).lease);
        drop(entries);
        drop(ended);
        found.map_or_else(
            || Ok(Lease { buffer: context.allocate(bytes)?, bytes, busy_until: None }),
            Ok,
        )
    }

    pub fn put_back(&self, mut lease: Lease, queue: &Queue, last_use: Event) {
        lease.busy_until = Some(last_use);
        let mut entries = self.entries.lock();
        entries.push(Entry { lease, queue: queue.address() });
        let surplus = surplus(&mut entries);
        drop(entries);
        drop(surplus);
    }

    pub fn free_idle(&self) {
        let mut entries = self.entries.lock();
        let ended = settle(&mut entries);
        let idle: Vec<_> = entries.extract_if(.., |entry| entry.is_idle()).collect();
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

/// Takes out the oldest entries, until the rest are within the cap.
fn surplus(entries: &mut Vec<Entry>) -> Vec<Entry> {
    let mut kept = 0;
    let newest_surplus = entries.iter().rposition(|entry| {
        kept += entry.lease.bytes;
        kept > MAX_POOLED_BYTES
    });
    newest_surplus.map_or_else(Vec::new, |newest| entries.drain(..=newest).collect())
}
