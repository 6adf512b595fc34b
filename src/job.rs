//! Work for one device, which is planned anew whenever the driver refuses one of its kernels, or
//! one does not pass its trial.

use crate::cache::{DeviceState, Fallback, QueueState, Workspace};
use crate::cl::{Event, Queue};
use crate::error::{Error, Result};
use crate::launch::{self, CompiledPlan, Stopped, Stream};
use crate::plan::Plan;
use crate::plan::gemm::Selection;
use crate::profile::Profile;
use crate::trial::Patience;
use crate::types::Precision;

type AddLaunches<'a> = Box<dyn Fn(&mut Plan) -> Result<()> + 'a>;

pub struct Job<'a> {
    planner: Planner<'a>,
    pub compiled: CompiledPlan,
}

struct Planner<'a> {
    state: &'a DeviceState,
    profile: Profile,
    precision: Precision,
    fallback: Fallback<'a>,
    patience: Patience,
    add: AddLaunches<'a>,
}

impl<'a> Job<'a> {
    /// Makes a plan with `add`, and builds its kernels.
    pub fn prepare(
        state: &'a DeviceState,
        precision: Precision,
        add: impl Fn(&mut Plan) -> Result<()> + 'a,
    ) -> Result<Self> {
        let profile = state.profile();
        profile.require(precision)?;
        let (fallback, add) = (state.fallback(), Box::new(add));
        let patience = Patience::new(state.settings.trial);
        let mut planner = Planner { state, profile, precision, fallback, patience, add };
        Ok(Self { compiled: planner.build(0)?, planner })
    }

    /// Enqueues it as a call of its own. The event, if `wants_event`, covers all of it.
    pub fn run(
        &mut self,
        queue: &Queue,
        wait_list: &[&Event],
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let target = QueueState { queue, state: self.planner.state };
        let done = launch::on_one_queue(target, wait_list, |stream, workspace| {
            self.enqueue(stream, workspace, wants_event)
        })?;
        Ok(done.filter(|_| wants_event))
    }

    /// As `Stream::enqueue`. If a launch is refused, a new plan resumes there.
    pub fn enqueue(
        &mut self,
        stream: &mut Stream,
        workspace: &mut Workspace,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let mut enqueued = 0;
        loop {
            match stream.enqueue(&self.compiled, enqueued, workspace, wants_event) {
                Ok(done) => {
                    self.planner.fallback.confirm_success(&self.compiled.plan);
                    return Ok(done);
                }
                Err(stopped) => enqueued = self.replan(stopped)?,
            }
        }
    }

    /// Replaces the plan by one that begins with the launches that must not be repeated, and gives
    /// their number.
    fn replan(&mut self, Stopped { position, error }: Stopped) -> Result<usize> {
        let (launches, planner) = (&self.compiled.plan.launches, &mut self.planner);
        let Some(refused) = launches.get(position) else { return Err(error) };
        let kept =
            launches[..position].iter().rposition(|x| !x.is_preparatory).map_or(0, |x| x + 1);
        planner.fallback.learn(&refused.kernel, error, kept)?;
        let compiled = planner.build(kept)?;
        if compiled.plan.launches.get(..kept) != Some(&launches[..kept]) {
            return Err(Error::Internal("a new plan does not continue the old one".into()));
        }
        self.compiled = compiled;
        Ok(kept)
    }
}

impl Planner<'_> {
    /// The first `enqueued` launches are those of the last plan.
    fn build(&mut self, enqueued: usize) -> Result<CompiledPlan> {
        let mut unbuilt = Vec::new();
        loop {
            let mut plan = Plan::new(self.profile.clone(), self.precision.element().accumulator());
            plan.refusals.clone_from(&self.fallback.refusals);
            plan.choices = Some(self.state.choices.clone());
            (self.add)(&mut plan)?;
            let unproven = self.unproven(&plan, enqueued);
            let trials = self.state.trials.as_ref().filter(|_| !unproven.is_empty());
            if let Some(refusal) = trials.and_then(|x| x.objection(&unproven, Some(&self.patience)))
            {
                self.fallback.avoid(refusal, enqueued)?;
                continue;
            }
            let compiled = match CompiledPlan::build(plan, self.state) {
                Ok(compiled) => compiled,
                Err(failure) => {
                    let (plan, Stopped { position, error }) = *failure;
                    let kernel = &plan.launches[position].kernel;
                    if unproven.iter().any(|selection| selection.variant == *kernel) {
                        unbuilt.push((kernel.clone(), error.clone()));
                    }
                    self.fallback.learn(kernel, error, enqueued)?;
                    continue;
                }
            };
            // The others may have come from a cache, which would not show that the compiler works.
            for (kernel, error) in unbuilt.drain(..).filter(|_| self.state.can_compile()) {
                self.state.trials.iter().for_each(|trials| trials.note_refusal(&kernel, &error));
            }
            let Some(trials) = trials else { return Ok(compiled) };
            trials.hold(&unproven, self.state, &mut self.patience);
            match trials.objection(&unproven, None) {
                Some(refusal) => self.fallback.avoid(refusal, enqueued)?,
                None => return Ok(compiled),
            }
        }
    }

    /// The variants from launch `first` on that have yet to pass their trial.
    fn unproven(&self, plan: &Plan, first: usize) -> Vec<Selection> {
        let Some(trials) = &self.state.trials else { return Vec::new() };
        let is_unproven =
            |x: &&Selection| x.position >= first && trials.is_needed(x, &self.profile);
        plan.selections.iter().filter(is_unproven).cloned().collect()
    }
}
