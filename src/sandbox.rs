//! Where the tuner and trials run their kernels. It has its own context, so that a kernel that
//! faults cannot break the caller's.

use std::collections::HashSet;
use std::convert::Infallible;

use crate::cache::{DeviceState, QueueState, on_threads};
use crate::cl::{Buffer, Event, OwnQueue};
use crate::error::Result;
use crate::job::Job;
use crate::launch::{self, CompiledPlan};
use crate::plan::Plan;
use crate::types::Precision;

pub struct Sandbox {
    pub queue: OwnQueue,
    pub state: DeviceState,
}

impl Sandbox {
    pub fn buffer(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.state.context.allocate(bytes.len())?;
        self.queue.write(&buffer, bytes).map(|()| buffer)
    }

    /// Builds what `plans` need, all at once. `build` reports the failures.
    pub fn compile<'a>(&self, plans: impl IntoIterator<Item = &'a Plan>) {
        let launches = plans.into_iter().flat_map(|plan| &plan.launches);
        let kernels: HashSet<_> = launches.map(|launch| &launch.kernel).collect();
        let Ok(()) = on_threads(self.state.compile_threads(), Vec::from_iter(kernels), |kernel| {
            let _ = self.state.program(kernel);
            Ok::<_, Infallible>(())
        });
    }

    pub fn build(&self, plan: Plan) -> Result<CompiledPlan> {
        CompiledPlan::build(plan, &self.state).map_err(|failure| failure.1.error)
    }

    /// Makes one call with the fallback of a real one, waits for it, and gives the plan that ran.
    pub fn call(
        &self,
        precision: Precision,
        add: impl Fn(&mut Plan) -> Result<()>,
    ) -> Result<CompiledPlan> {
        let mut job = Job::prepare(&self.state, precision, add)?;
        job.run(&self.queue, &[], false).and(self.queue.finish())?;
        Ok(job.compiled)
    }

    /// Makes batches of so many calls and waits for them. Gives the event of each one's last call.
    pub fn run(&self, compiled: &CompiledPlan, batches: &[u32]) -> Result<Vec<Event>> {
        let target = QueueState { queue: &self.queue, state: &self.state };
        let enqueue = |is_last| {
            let done = launch::on_one_queue(target, &[], |stream, workspace| {
                stream.enqueue(compiled, 0, workspace, is_last).map_err(|x| x.error)
            });
            done.map(|done| done.filter(|_| is_last)).transpose()
        };
        let calls = batches.iter().flat_map(|&calls| (1..=calls).map(move |call| call == calls));
        let events = calls.filter_map(enqueue).collect::<Result<_>>();
        // Whatever was enqueued is waited for, even after a failure.
        let finished = self.queue.finish();
        events.and_then(|events| finished.map(|()| events))
    }
}
