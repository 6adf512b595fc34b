//! Runs any plan. Threads, out-of-order queues and failures are handled here, for all routines.
#![allow(unsafe_code)]

use std::sync::Arc;

use crate::cache::{BuiltProgram, DeviceState, QueueState, Scratch, Workspace};
use crate::cl::{self, Buffer, Event};
use crate::error::{Error, Result};
use crate::log::trace;
use crate::plan::{Argument, Launch, Plan, Table};
use crate::view::Memory;

/// A plan with the program of each launch.
pub struct CompiledPlan {
    pub plan: Plan,
    programs: Vec<Arc<BuiltProgram>>,
}

/// An error in the launch at `position`. None of the later ones has been enqueued.
pub struct Stopped {
    pub position: usize,
    pub error: Error,
}

impl CompiledPlan {
    /// Gives the plan back if the kernel of a launch does not build.
    pub fn build(plan: Plan, state: &DeviceState) -> Result<Self, Box<(Plan, Stopped)>> {
        let program = |(position, launch): (usize, &Launch)| {
            state.program(&launch.kernel).map_err(|error| Stopped { position, error })
        };
        match plan.launches.iter().enumerate().map(program).collect() {
            Ok(programs) => Ok(Self { plan, programs }),
            Err(stopped) => Err(Box::new((plan, stopped))),
        }
    }
}

/// Puts commands on one queue, each behind the one before, without waiting for anything.
pub struct Stream<'a> {
    /// The position of its queue among those of the workspace.
    position: usize,
    target: QueueState<'a>,
    /// What the next command waits for: at first the caller's events, and later our own.
    wait_list: &'a [&'a Event],
    waits: Vec<Event>,
    scratch: Option<Arc<Scratch>>,
}

impl<'a> Stream<'a> {
    pub fn new(queues: &[QueueState<'a>], position: usize, wait_list: &'a [&'a Event]) -> Self {
        Self { position, target: queues[position], wait_list, waits: Vec::new(), scratch: None }
    }

    /// Enqueues the launches of `compiled` from `first` on. The event, which there is if
    /// `wants_event` or if the scratch needs one, covers all that the stream has been given.
    ///
    /// Buffers are made before the first launch, so that a refusal there changes nothing.
    pub fn enqueue(
        &mut self,
        CompiledPlan { plan, programs }: &CompiledPlan,
        first: usize,
        workspace: &mut Workspace,
        wants_event: bool,
    ) -> Result<Option<Event>, Stopped> {
        let QueueState { queue, state } = self.target;
        let stopped_at = |position| move |error| Stopped { position, error };
        if plan.launches.is_empty() {
            // Later commands on an in-order queue must wait for the events, as behind a launch.
            let needs_marker = wants_event || !self.wait_list.is_empty();
            let marker = needs_marker.then(|| self.marker(workspace));
            return marker.transpose().map_err(stopped_at(first));
        }
        let tables = plan.tables.iter().map(|table| state.context.upload(table));
        let tables: Vec<_> = tables.collect::<Result<_>>().map_err(stopped_at(first))?;
        self.take_scratch(workspace, plan.scratch_bytes, first > 0).map_err(stopped_at(first))?;
        if let Some(scratch) = self.scratch.as_ref().filter(|_| plan.uses_counters()) {
            scratch.add_counters(&state.context).map_err(stopped_at(first))?;
        }

        let wants_event = wants_event || workspace.needs_last_event();
        for (position, (launch, program)) in
            plan.launches.iter().zip(programs).enumerate().skip(first)
        {
            let is_last = position + 1 == plan.launches.len();
            let needs_event = if is_last { wants_event } else { !queue.is_in_order };
            let needs_event = needs_event || workspace.records_events();
            let event = self.launch(launch, program, &tables, needs_event);
            self.advance(event.map_err(stopped_at(position))?, workspace);
        }
        Ok(self.waits.pop())
    }

    fn marker(&mut self, workspace: &mut Workspace) -> Result<Event> {
        let QueueState { queue, state } = self.target;
        self.waits.extend(workspace.before_commands()?);
        let marker = queue.marker(&state.context, &self.after().collect::<Vec<_>>())?;
        workspace.record(&marker);
        Ok(marker)
    }

    /// A plan that resumes another may need more scratch, with the contents of the old buffer.
    fn take_scratch(
        &mut self,
        workspace: &mut Workspace,
        bytes: usize,
        resumes: bool,
    ) -> Result<()> {
        let scratch = workspace.for_plans(self.position, bytes)?;
        self.waits.extend(workspace.before_commands()?);
        if let Some((old, new)) = self.scratch.as_ref().zip(scratch.as_ref())
            && resumes
            && !Arc::ptr_eq(old, new)
        {
            let copied =
                self.target.queue.copy(&old.buffer, &new.buffer, old.bytes, self.after())?;
            self.advance(Some(copied), workspace);
        }
        self.scratch = scratch;
        Ok(())
    }

    fn launch(
        &self,
        launch: &Launch,
        program: &BuiltProgram,
        tables: &[Buffer],
        needs_event: bool,
    ) -> Result<Option<Event>> {
        trace!("launching {} in {} groups", launch.kernel, launch.groups);
        let (queue, groups, size) = (self.target.queue, launch.groups, launch.kernel.group_size);
        program.with_kernel(launch, |kernel| {
            set_arguments(kernel, launch, self.scratch.as_deref(), tables)?;
            // SAFETY: a plan is made of checked views, so its kernels stay inside their buffers.
            unsafe { queue.enqueue(kernel, groups, size, self.after(), needs_event) }
        })
    }

    fn after(&self) -> impl Iterator<Item = &Event> {
        self.wait_list.iter().copied().chain(&self.waits)
    }

    /// A command has been enqueued. On an in-order queue the next needs no event to follow it.
    fn advance(&mut self, event: Option<Event>, workspace: &mut Workspace) {
        event.iter().for_each(|event| workspace.record(event));
        self.wait_list = &[];
        self.waits.clear();
        self.waits.extend(event);
    }
}

/// Has `enqueue` put a call's work on one queue, behind `wait_list`, and manages its scratch.
pub fn on_one_queue(
    target: QueueState,
    wait_list: &[&Event],
    enqueue: impl FnOnce(&mut Stream, &mut Workspace) -> Result<Option<Event>>,
) -> Result<Option<Event>> {
    let queues = [target];
    let mut workspace = Workspace::new(&queues, wait_list);
    let done = enqueue(&mut Stream::new(&queues, 0, wait_list), &mut workspace)?;
    workspace.finish(done.as_ref())?;
    Ok(done)
}

fn set_arguments(
    kernel: &mut cl::Kernel,
    launch: &Launch,
    scratch: Option<&Scratch>,
    tables: &[Buffer],
) -> Result<()> {
    for (position, argument) in launch.arguments.iter().enumerate() {
        let buffer = match *argument {
            Argument::Bytes { bytes, len } => {
                // SAFETY: a plan passes its pointers as buffers.
                unsafe { kernel.set_value(position, bytes, len)? };
                continue;
            }
            Argument::Memory(Memory::Caller(handle) | Memory::Unaligned(handle)) => handle,
            Argument::Memory(Memory::Scratch) => {
                scratch.expect("the plan asked for scratch").buffer.address()
            }
            Argument::Counters => {
                let counters = scratch.and_then(|scratch| scratch.counters.get());
                counters.expect("they come with scratch").address()
            }
            Argument::Table(Table(table)) => tables[table].address(),
            Argument::Unused => unreachable!("a plan fills in its unused buffers"),
        };
        // SAFETY: the buffers are ours, or the caller's for the length of this call.
        unsafe { kernel.set_buffer(position, buffer)? };
    }
    Ok(())
}
