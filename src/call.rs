//! The way of a call, whichever language it came from: validate, plan, launch.

use crate::cache::{self, QueueState};
use crate::cl::{Event, Queue};
use crate::error::Result;
use crate::job::Job;
use crate::large_buffers;
use crate::log::trace;
use crate::plan::Plan;
use crate::routines::Routine;
use crate::settings::Sgemm;
use crate::types::Precision;
use crate::validate::Check;

/// What a call may ask for besides its routine's arguments.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The work starts when all of these are complete.
    pub wait_list: &'a [&'a Event],
    /// `None` leaves it to the settings.
    pub sgemm: Option<Sgemm>,
    pub wants_event: bool,
}

pub fn run(
    name: &str,
    routine: &dyn Routine,
    precision: Precision,
    queue: &Queue,
    options: Options,
) -> Result<Option<Event>> {
    trace!("{name} in {precision:?} on queue {:#x}: {routine:?}", queue.address());
    let (state, check) = (cache::state_of(queue)?, Check::new(precision.element()));
    let target = QueueState { queue, state: &state };
    let mut job = prepare(target, precision, options, |plan| routine.plan(plan, check))?;
    job.run(queue, options.wait_list, options.wants_event)
}

/// Plans one device's part of a call with `add`, and builds its kernels.
pub fn prepare<'a>(
    QueueState { queue, state }: QueueState<'a>,
    precision: Precision,
    Options { sgemm, wants_event, .. }: Options,
    add: impl Fn(&mut Plan) -> Result<()> + 'a,
) -> Result<Job<'a>> {
    Job::prepare(state, precision, move |plan| {
        plan.sgemm = sgemm.unwrap_or(plan.sgemm);
        plan.is_profiled = wants_event && queue.is_profiling;
        add(plan)?;
        large_buffers::allow(plan);
        Ok(())
    })
}
