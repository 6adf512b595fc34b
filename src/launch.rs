//! Runs any plan. Threads, out-of-order queues and failures are dealt with here, for all routines.
#![allow(unsafe_code)]

use std::sync::Arc;

use crate::cache::{ReadyProgram, Station};
use crate::cl::{self, Buffer, Event, Queue};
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
    Ready { plan, programs }: &Ready,
    station: &Station,
    queue: &Queue,
    after: &[&Event],
    wants_event: bool,
) -> Result<Option<Event>> {
    if plan.launches.is_empty() {
        // Later commands on an in-order queue must wait for `after`, as they would behind work.
        let needs_marker = wants_event || !after.is_empty();
        let marker = needs_marker.then(|| queue.marker(&station.context, after)).transpose()?;
        return Ok(marker.filter(|_| wants_event));
    }
    let tables = plan
        .tables
        .iter()
        .map(|table| station.context.upload(table))
        .collect::<Result<Vec<_>>>()?;
    let take_scratch = || station.scratch.take(&station.context, queue, after, plan.scratch_bytes);
    // On an early return the lease is dropped, not pooled: OpenCL frees it when its work is done.
    let mut lease = (plan.scratch_bytes > 0).then(take_scratch).transpose()?;

    let mut previous = lease.as_mut().and_then(|lease| lease.busy_until.take());
    let scratch = lease.as_ref().map(|lease| &lease.buffer);
    for (position, (launch, program)) in plan.launches.iter().zip(programs).enumerate() {
        trace!("launching {} in {} groups", launch.kernel, launch.groups);
        let is_last = position + 1 == plan.launches.len();
        let needs_event =
            if is_last { wants_event || scratch.is_some() } else { !queue.is_in_order };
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

    if let (Some(lease), Some(last_use)) = (lease, &previous) {
        station.scratch.put_back(lease, queue, last_use, !after.is_empty());
    }
    Ok(previous.filter(|_| wants_event))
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
