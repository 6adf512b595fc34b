//! Runs any plan. Threads, out-of-order queues and failures are dealt with here, for all routines.
#![allow(unsafe_code)]

use std::sync::Arc;

use crate::cache::{ReadyProgram, Station};
use crate::cl::{self, Buffer, Context, Event, Queue};
use crate::error::Result;
use crate::log::trace;
use crate::plan::{Argument, Launch, Plan, Table};
use crate::view::Memory;

/// A plan with the program of each launch.
pub struct Ready {
    pub plan: Plan,
    programs: Vec<Arc<ReadyProgram>>,
}

impl Ready {
    pub fn build(plan: Plan, station: &Station) -> Result<Self> {
        let programs = plan.launches.iter().map(|launch| station.program(&launch.kernel));
        Ok(Self { programs: programs.collect::<Result<_>>()?, plan })
    }
}

/// Enqueues the plan behind the events in `after`, without waiting for anything. The event, if
/// `wants_event`, covers all of it.
///
/// Buffers are made before the first launch, so that a refusal there changes nothing.
pub fn enqueue(
    ready: &Ready,
    station: &Station,
    queue: &Queue,
    after: &[&Event],
    wants_event: bool,
) -> Result<Option<Event>> {
    let (context, bytes) = (&station.context, ready.plan.scratch_bytes);
    if bytes == 0 {
        return enqueue_with_scratch(ready, context, queue, after, None, wants_event);
    }
    // On an early return the lease is dropped, not pooled: OpenCL frees it when its work is done.
    let mut lease = station.scratch.take(context, queue, after, bytes)?;
    let earlier_use = lease.busy_until.take();
    let all: Vec<_> = after.iter().copied().chain(&earlier_use).collect();
    let last = enqueue_with_scratch(ready, context, queue, &all, Some(&lease.buffer), true)?;
    station.scratch.put_back(
        lease,
        queue,
        last.as_ref().expect("it was asked for"),
        !after.is_empty(),
    );
    Ok(last.filter(|_| wants_event))
}

/// As `enqueue`, in scratch that is large enough, and free once `after` is complete.
pub fn enqueue_with_scratch(
    Ready { plan, programs }: &Ready,
    context: &Context,
    queue: &Queue,
    after: &[&Event],
    scratch: Option<&Buffer>,
    wants_event: bool,
) -> Result<Option<Event>> {
    if plan.launches.is_empty() {
        // Later commands on an in-order queue must wait for `after`, as they would behind work.
        let needs_marker = wants_event || !after.is_empty();
        let marker = needs_marker.then(|| queue.marker(context, after)).transpose()?;
        return Ok(marker.filter(|_| wants_event));
    }
    let tables: Vec<_> =
        plan.tables.iter().map(|table| context.upload(table)).collect::<Result<_>>()?;
    let mut previous = None;
    for (position, (launch, program)) in plan.launches.iter().zip(programs).enumerate() {
        trace!("launching {} in {} groups", launch.kernel, launch.groups);
        let is_last = position + 1 == plan.launches.len();
        let needs_event = if is_last { wants_event } else { !queue.is_in_order };
        previous = program.with_kernel(|kernel| {
            let (groups, size) = (launch.groups, launch.kernel.group_size);
            let after = after.iter().copied().filter(|_| position == 0).chain(&previous);
            let event = set_arguments(kernel, launch, scratch, &tables).and_then(|()| {
                // SAFETY: a plan is made of checked views, so its kernels stay inside their buffers.
                unsafe { queue.enqueue(kernel, groups, size, after, needs_event) }
            });
            forget_buffers(kernel, launch);
            event
        })?;
    }
    Ok(previous)
}

fn set_arguments(
    kernel: &mut cl::Kernel,
    launch: &Launch,
    scratch: Option<&Buffer>,
    tables: &[Buffer],
) -> Result<()> {
    for (position, argument) in launch.arguments.iter().enumerate() {
        let bytes: &[u8] = match argument {
            Argument::Bytes { bytes, len } => &bytes[..*len],
            Argument::Memory(Memory::Caller(handle) | Memory::Unaligned(handle)) => {
                &handle.to_ne_bytes()
            }
            Argument::Memory(Memory::Scratch) => {
                &scratch.expect("the plan asked for scratch").address().to_ne_bytes()
            }
            Argument::Table(Table(table)) => &tables[*table].address().to_ne_bytes(),
        };
        // SAFETY: the buffers are ours, or the caller's for the length of this call.
        unsafe { kernel.set_argument(position, bytes)? };
    }
    Ok(())
}

/// Some drivers, such as rusticl, retain a kernel's arguments. An idle kernel would then keep the
/// caller's buffers alive, and through them their context.
fn forget_buffers(kernel: &mut cl::Kernel, launch: &Launch) {
    for (position, argument) in launch.arguments.iter().enumerate() {
        if !matches!(argument, Argument::Bytes { .. }) {
            // SAFETY: a null buffer is allowed, and each launch sets every argument anew.
            // The work is enqueued by now, so a driver's refusal must not fail the call.
            let _ = unsafe { kernel.set_argument(position, &0usize.to_ne_bytes()) };
        }
    }
}
