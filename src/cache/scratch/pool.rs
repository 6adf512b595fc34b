//! A device's scratch buffers that no call is enqueueing on.
//!
//! A call takes a buffer out of the pool, and puts it back with the event of its last launch. The
//! next call may have it once that is complete, or at once if it is ordered behind that event.
//!
//! An event costs NVIDIA's host and its GPU 2 µs each. So calls that follow each other on an
//! in-order queue do without. Their buffer is then bound to that queue, since no other could tell
//! when it is free.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::scope::Scope;
use super::shared::SharedScratch;
use super::{Place, Scratch};
use crate::cl::{self, Event, Queue};
use crate::plan::MAX_SCRATCH_BYTES;

/// The pool keeps no more than this. Any other buffer lives only until its work ends.
const MAX_KEPT_BYTES: usize = 2 * MAX_SCRATCH_BYTES;
/// So many buffers of up to this size may be bound.
const MOST_BOUND: usize = 16;
const LARGEST_BOUND_BYTES: usize = 32 << 20;
/// A bound buffer is released once so many calls have passed it over. Its queue may be gone.
const MOST_MISSES: usize = 4096;

#[derive(Default)]
pub struct ScratchPool {
    /// The most recently used is last.
    entries: Mutex<Vec<Entry>>,
    shared: Mutex<Vec<(Scope, Weak<SharedScratch>)>>,
}

struct Entry {
    /// If the buffer is not kept, a callback empties this when its work ends.
    slot: Arc<Mutex<Option<Arc<Scratch>>>>,
    is_kept: bool,
    bytes: usize,
    place: Place,
    /// `None` if it is idle.
    last_use: Option<Use>,
    /// The calls that have looked for scratch since it was put back.
    misses: usize,
}

/// A callback that has yet to run must not keep the buffer.
impl Drop for Entry {
    fn drop(&mut self) {
        drop(self.take_buffer());
    }
}

impl Entry {
    fn take_buffer(&self) -> Option<Arc<Scratch>> {
        self.slot.lock().take()
    }

    fn is_bound(&self) -> bool {
        self.last_use.as_ref().is_some_and(|last_use| last_use.done.is_none())
    }
}

struct Use {
    /// `None` if the buffer is bound.
    done: Option<Event>,
    /// The address of its queue, which lives as long as the work is pending.
    queue: usize,
    /// Whether it waits for events that a later command on its queue need not wait for.
    can_be_passed: bool,
}

pub(super) struct Loan {
    pub scratch: Arc<Scratch>,
    /// The earlier work in it, if that must be waited for.
    pub earlier_use: Option<Event>,
    /// Whether it may be put back without an event.
    pub may_be_bound: bool,
}

/// What a call may know of a `Use`.
pub struct PendingUse {
    pub bytes: usize,
    pub queue: usize,
    pub can_be_passed: bool,
}

impl ScratchPool {
    /// A buffer for work on `queue` that waits for the events in `after`. `is_in_order` says that
    /// all of that work runs behind the queue's earlier commands.
    pub(super) fn take(
        &self,
        queue: &Queue,
        after: &[&Event],
        is_in_order: bool,
        (bytes, place): (usize, Place),
    ) -> Option<Loan> {
        let is_on_queue = |earlier: &Use| earlier.queue == queue.address();
        let can_follow = |earlier: &Use| match earlier.done {
            Some(_) => is_on_queue(earlier) && !earlier.can_be_passed || earlier.is_among(after),
            None => is_on_queue(earlier) && is_in_order,
        };
        let is_usable = |x: &Entry| {
            x.place == place && x.bytes >= bytes && x.last_use.as_ref().is_none_or(can_follow)
        };
        let (mut best, bound) = self.with_polled_entries(|entries| {
            entries.iter_mut().for_each(|entry| entry.misses += 1);
            let usable = (0..entries.len()).filter(|&i| is_usable(&entries[i]));
            let best = entries.remove(usable.min_by_key(|&i| entries[i].bytes)?);
            Some((best, entries.iter().filter(|entry| entry.is_bound()).count()))
        })?;
        let follows = is_in_order && best.last_use.as_ref().is_some_and(is_on_queue);
        let has_room = best.is_kept && best.bytes <= LARGEST_BOUND_BYTES && bound < MOST_BOUND;
        Some(Loan {
            scratch: best.take_buffer()?,
            earlier_use: best.last_use.take().and_then(|earlier| earlier.done),
            may_be_bound: follows && has_room,
        })
    }

    /// Without the event of its `last_use`, it is bound to `queue`.
    pub(super) fn put_back(
        &self,
        scratch: Arc<Scratch>,
        queue: &Queue,
        last_use: Option<&Event>,
        can_be_passed: bool,
    ) {
        // The work is enqueued, so the call has succeeded even if its scratch cannot be kept.
        let Ok(done) = last_use.map(Event::try_clone).transpose() else { return };
        let (bytes, place) = (scratch.bytes, scratch.place());
        let slot = Arc::new(Mutex::new(Some(scratch)));
        let pending = Some(Use { done, queue: queue.address(), can_be_passed });

        let mut entries = self.entries.lock();
        let evicted =
            evict_idle(&mut entries, MAX_KEPT_BYTES.checked_sub(bytes).unwrap_or(MAX_KEPT_BYTES));
        let is_kept = kept_bytes(&entries) + bytes <= MAX_KEPT_BYTES;
        if is_kept || last_use.is_some() {
            let slot = slot.clone();
            entries.push(Entry { slot, is_kept, bytes, place, last_use: pending, misses: 0 });
        }
        drop(entries);
        drop(evicted);
        if let Some(last_use) = last_use.filter(|_| !is_kept) {
            // Were it released now, each further call on this queue would allocate another. Without
            // callbacks it goes with the next call after its work.
            let _ = cl::on_end(last_use, move || {
                let scratch = slot.lock().take();
                drop(scratch);
            });
        }
    }

    /// The uses that have not ended, as a call that waits for `after` sees them.
    pub(super) fn pending_uses(&self, after: &[&Event]) -> Vec<PendingUse> {
        let describe = |entry: &Entry| {
            let pending = entry.last_use.as_ref()?;
            let can_be_passed = pending.can_be_passed && !pending.is_among(after);
            Some(PendingUse { bytes: entry.bytes, queue: pending.queue, can_be_passed })
        };
        self.with_polled_entries(|entries| entries.iter().filter_map(describe).collect())
    }

    /// Takes it out until `put_back_shared`, so that one call at a time enqueues on it.
    pub(super) fn take_shared(&self, scope: &Scope) -> Arc<SharedScratch> {
        let mut all = self.shared.lock();
        all.retain(|(_, shared)| shared.strong_count() > 0);
        let found = all.iter().position(|(its_scope, _)| its_scope == scope);
        found.and_then(|found| all.swap_remove(found).1.upgrade()).unwrap_or_default()
    }

    pub(super) fn put_back_shared(&self, scope: Scope, shared: &Arc<SharedScratch>) {
        self.shared.lock().push((scope, Arc::downgrade(shared)));
    }

    pub fn free_idle(&self) {
        drop(self.with_polled_entries(|entries| evict_idle(entries, 0)));
    }

    /// Calls `visit` with the entries, after those whose work is done have been marked as idle.
    fn with_polled_entries<T>(&self, visit: impl FnOnce(&mut Vec<Entry>) -> T) -> T {
        // These are declared before the guard, so nothing is released under the lock.
        let (mut ended, mut gone) = (Vec::new(), Vec::new());
        let mut entries = self.entries.lock();
        gone.extend(entries.extract_if(.., |entry| {
            let done = entry.last_use.as_ref().and_then(|pending| pending.done.as_ref());
            let status = done.map(Event::is_complete);
            if status == Some(Ok(true)) {
                ended.push(entry.last_use.take());
            }
            let has_failed = matches!(status, Some(Err(_)));
            let is_abandoned = entry.is_bound() && entry.misses > MOST_MISSES;
            has_failed || is_abandoned || entry.last_use.is_none() && !entry.is_kept
        }));
        visit(&mut entries)
    }
}

impl Use {
    fn is_among(&self, events: &[&Event]) -> bool {
        self.done.as_ref().is_some_and(|done| events.iter().any(|event| event.is(done)))
    }
}

fn kept_bytes(entries: &[Entry]) -> usize {
    entries.iter().filter(|entry| entry.is_kept).map(|entry| entry.bytes).sum()
}

/// Takes out the oldest entries that are idle or bound, until at most `limit` bytes are kept or
/// none is left. OpenCL keeps a released buffer until its work ends.
fn evict_idle(entries: &mut Vec<Entry>, limit: usize) -> Vec<Entry> {
    let mut kept = kept_bytes(entries);
    let is_evicted = |entry: &mut Entry| {
        let goes = kept > limit && (entry.last_use.is_none() || entry.is_bound());
        kept -= if goes { entry.bytes } else { 0 };
        goes
    };
    entries.extract_if(.., is_evicted).collect()
}
