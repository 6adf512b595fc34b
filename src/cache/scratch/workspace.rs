//! The scratch of one call, on each of its devices.

use std::sync::Arc;

use super::pool::Loan;
use super::scope::{self, Scope};
use super::shared::{Progress, SharedScratch};
use super::{Place, QueueState, Scratch};
use crate::cl::{self, Event};
use crate::error::Result;

/// A call with dependencies polls so many earlier commands for failure, which is more than it adds.
const POLLS_PER_CALL: usize = 8;

/// If it is dropped without `finish`, its buffers are not used again.
pub struct Workspace<'a> {
    /// Whether it has dependencies, and has come to its first command.
    has_begun: bool,
    /// The call begins and ends on the first one.
    queues: &'a [QueueState<'a>],
    wait_list: &'a [&'a Event],
    taken: Vec<Taken>,
    shared: Option<(Scope, Arc<SharedScratch>)>,
    leading_markers: Vec<Event>,
    /// What the next command must wait for, before it uses the buffers.
    waits: Vec<Event>,
    retained: Option<RetainedEvents>,
}

struct Taken {
    /// The position of its queue.
    queue: usize,
    scratch: Arc<Scratch>,
    /// Whether it is the one for that queue's plans.
    is_for_plans: bool,
    may_be_bound: bool,
}

/// A call's dependencies and commands, for a driver that touches a failed command's event after
/// its release. It does so while the failure spreads, and again as each other dependency ends.
#[derive(Default)]
struct RetainedEvents(Vec<Event>);

impl Drop for RetainedEvents {
    fn drop(&mut self) {
        // This only matters if a dependency fails, so an error does not fail the call.
        let _ = cl::retain_until_end(std::mem::take(&mut self.0));
    }
}

impl<'a> Workspace<'a> {
    pub fn new(queues: &'a [QueueState<'a>], wait_list: &'a [&'a Event]) -> Self {
        let retains = !wait_list.is_empty() && queues[0].state.touches_failed_events;
        Self {
            has_begun: false,
            queues,
            wait_list,
            taken: Vec::new(),
            shared: None,
            leading_markers: Vec::new(),
            waits: Vec::new(),
            retained: retains.then(RetainedEvents::default),
        }
    }

    /// Whether `finish` needs the event of the call's last command.
    pub fn needs_last_event(&self) -> bool {
        self.taken.iter().any(|taken| !taken.may_be_bound)
    }

    /// The buffer that all plans on the queue at `position` use, one after the other. It is
    /// replaced if it has less than `bytes`.
    pub fn for_plans(&mut self, position: usize, bytes: usize) -> Result<Option<Arc<Scratch>>> {
        let is_own = |taken: &&Taken| taken.queue == position && taken.is_for_plans;
        let latest = self.taken.iter().rfind(is_own).map(|taken| &taken.scratch);
        if bytes <= latest.map_or(0, |scratch| scratch.bytes) {
            return Ok(latest.cloned());
        }
        self.take(position, bytes, Place::Device, true).map(Some)
    }

    /// A further buffer on the device of the queue at `position`.
    pub fn for_staging(&mut self, position: usize, bytes: usize) -> Result<Arc<Scratch>> {
        self.take(position, bytes, Place::Device, false)
    }

    /// A buffer in the host's memory, with a queue on the first device.
    pub fn on_host(&mut self, bytes: usize) -> Result<Arc<Scratch>> {
        self.take(0, bytes, Place::Host, false)
    }

    /// To be called after taking buffers and before enqueueing. Gives the events that the next
    /// command must wait for, besides the wait list.
    pub fn before_commands(&mut self) -> Result<Vec<Event>> {
        if !self.has_begun && scope::has_dependencies(self.queues, self.wait_list) {
            self.begin()?;
        }
        let waits = std::mem::take(&mut self.waits);
        waits.iter().for_each(|event| self.record(event));
        Ok(waits)
    }

    /// Whether every command of the call needs an event, which goes to `record`.
    pub fn records_events(&self) -> bool {
        self.retained.is_some()
    }

    pub fn record(&mut self, event: &Event) {
        if let Some(RetainedEvents(events)) = &mut self.retained {
            events.extend(event.try_clone());
        }
    }

    /// Hands the buffers on to later calls. `done` is the end of all of this call's work.
    pub fn finish(self, done: Option<&Event>) -> Result<()> {
        if self.has_begun {
            cl::reap_failed(POLLS_PER_CALL);
        }
        let first = self.queues[0];
        let Some((scope, shared)) = self.shared else {
            let can_be_passed =
                first.allows_passing() && scope::has_dependencies(self.queues, self.wait_list);
            for Taken { queue, scratch, may_be_bound, .. } in self.taken {
                debug_assert!(may_be_bound || done.is_some());
                let pool = &self.queues[queue].state.scratch;
                pool.put_back(scratch, first.queue, done, can_be_passed);
            }
            return Ok(());
        };
        let (leading_markers, done) =
            (&self.leading_markers, done.expect("shared scratch has one"));
        let mut trailing_markers = Vec::new();
        for (own @ QueueState { queue, state }, leading) in self.queues.iter().zip(leading_markers)
        {
            if own.allows_passing() {
                trailing_markers.push(queue.marker(&state.context, &[leading])?);
            }
            // A call that gets the lock must run, even if the application waits for another one.
            queue.flush()?;
        }
        shared.schedule(Progress { leading_markers, trailing_markers: &trailing_markers, done })?;
        first.state.scratch.put_back_shared(scope, &shared);
        Ok(())
    }

    /// Comes before the first command of a call with dependencies.
    fn begin(&mut self) -> Result<()> {
        self.has_begun = true;
        self.wait_list.iter().for_each(|event| self.record(event));
        let QueueState { queue, state } = self.queues[0];
        if self.records_events() && queue.is_in_order {
            // This stands for the queue's previous command, which is a dependency too.
            self.record(&queue.marker(&state.context, &[])?);
        }
        if self.shared.is_some() {
            for (position, QueueState { queue, state }) in self.queues.iter().enumerate() {
                let wait_list = if position == 0 { self.wait_list } else { &[] };
                let marker = queue.marker(&state.context, wait_list)?;
                self.record(&marker);
                self.leading_markers.push(marker);
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        position: usize,
        needed: usize,
        place: Place,
        is_for_plans: bool,
    ) -> Result<Arc<Scratch>> {
        let (bytes, first) = (Scratch::size_for(needed), self.queues[0]);
        // Once a command is enqueued it is too late for leading markers.
        if self.taken.is_empty()
            && !self.has_begun
            && let Some(scope) = scope::scope_of(self.queues, self.wait_list, bytes)
        {
            let shared = first.state.scratch.take_shared(&scope);
            self.waits.push(shared.join(&first.state.context)?);
            self.shared = Some((scope, shared));
        }
        let owner = self.queues[position];
        let is_in_order = first.queue.is_in_order && self.queues.len() == 1;
        let (scratch, may_be_bound) = if let Some((_, shared)) = &self.shared {
            (self.take_from(shared, owner, bytes, place)?, false)
        } else if let Some(Loan { scratch, earlier_use, may_be_bound }) =
            owner.state.scratch.take(first.queue, self.wait_list, is_in_order, (bytes, place))
        {
            self.waits.extend(earlier_use);
            // Only an event would tell that a dependency has failed.
            (scratch, may_be_bound && self.wait_list.is_empty())
        } else {
            (Arc::new(Scratch::new(owner, bytes, place)?), false)
        };
        self.taken.push(Taken {
            queue: position,
            scratch: scratch.clone(),
            is_for_plans,
            may_be_bound,
        });
        Ok(scratch)
    }

    fn take_from(
        &self,
        shared: &SharedScratch,
        owner @ QueueState { state, .. }: QueueState,
        bytes: usize,
        place: Place,
    ) -> Result<Arc<Scratch>> {
        let is_taken = |x: &Arc<Scratch>| self.taken.iter().any(|own| Arc::ptr_eq(&own.scratch, x));
        let mut buffers = shared.buffers.lock();
        let own = buffers.iter().filter(|(device, _)| *device == state.device.address());
        let suits = |x: &&Arc<Scratch>| x.place() == place && x.bytes >= bytes && !is_taken(x);
        let usable = own.map(|(_, scratch)| scratch).filter(suits);
        if let Some(smallest) = usable.min_by_key(|scratch| scratch.bytes) {
            return Ok(smallest.clone());
        }
        let scratch = Arc::new(Scratch::new(owner, bytes, place)?);
        buffers.push((state.device.address(), scratch.clone()));
        Ok(scratch)
    }
}
