//! Plans, runs and times the tuner's samples.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::Sample;
use crate::cache::DeviceState;
use crate::cl::{Buffer, Device, OwnQueue};
use crate::error::{Error, Result};
use crate::launch::CompiledPlan;
use crate::plan::{Plan, Refusal};
use crate::profile::tuning::{Rule, Subject};
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::small_integers;
use crate::timing::{Budget, Method, Timing};
use crate::types::Precision;
use crate::view::Memory;

/// For each operand of a sample. The host holds three copies of C.
const MAX_BUFFER_BYTES: usize = 1 << 30;
/// The time for comparing a candidate with the best so far.
pub const SHORT_TIMING: Duration = Duration::from_millis(25);
/// Long enough that the wait for a batch's end is a small part of it.
const BATCH_TIME: Duration = Duration::from_millis(3);
const MAX_CALLS_PER_BATCH: u32 = 1000;

pub struct Harness {
    sandbox: Sandbox,
    subject: Subject,
    /// What the driver refused of the built-in parameters' kernels.
    refusals: RefCell<Vec<Refusal>>,
}

/// A sample's buffers.
pub struct Operands {
    sample: Sample,
    buffers: [Buffer; 3],
    initial_c: Vec<u8>,
}

impl Harness {
    pub fn new(device: &Device, subject: Subject) -> Result<Self> {
        let settings = Settings::from_environment()?.waiting_for_trials();
        let state = DeviceState::in_own_context(device, settings)?;
        state.profile().require(subject.precision)?;
        let queue = OwnQueue::new(&state.context, device)?;
        Ok(Self { sandbox: Sandbox { queue, state }, subject, refusals: RefCell::default() })
    }

    pub fn state(&self) -> &DeviceState {
        &self.sandbox.state
    }

    pub fn operands(&self, sample: Sample) -> Result<Operands> {
        let filled = |operand: usize| {
            let [rows, cols] = sample.dimensions(self.subject.work)[operand];
            let count = rows.saturating_mul(cols).saturating_mul(sample.sizes[3]);
            let bytes = contents(count, self.subject.precision, operand as u64)?;
            self.sandbox.buffer(&bytes).map(|buffer| (buffer, bytes))
        };
        let (a, b, (c, initial_c)) = (filled(0)?.0, filled(1)?.0, filled(2)?);
        Ok(Operands { sample, buffers: [a, b, c], initial_c })
    }

    /// The plan with `rule` in front of all others, or else the one that the files give.
    pub fn plan(&self, operands: &Operands, rule: Option<Rule>) -> Result<Plan> {
        let mut plan =
            Plan::new(self.state().profile(), self.subject.precision.element().accumulator());
        plan.refusals.clone_from(&self.refusals.borrow());
        self.add_to(&mut plan, operands, rule).map(|()| plan)
    }

    pub fn compile(&self, plans: &[Plan]) {
        self.sandbox.compile(plans);
    }

    pub fn build(&self, plan: Plan) -> Result<CompiledPlan> {
        self.sandbox.build(plan)
    }

    /// Like `plan` and `build`, but with a real call's fallback and trials. That needs one run.
    pub fn prepare(&self, operands: &Operands, rule: Option<Rule>) -> Result<CompiledPlan> {
        let add = |plan: &mut Plan| self.add_to(plan, operands, rule);
        let refusals = self.sandbox.call(self.subject.precision, add)?.plan.refusals.into_iter();
        self.refusals.borrow_mut().extend(refusals.map(|x| Refusal { from_launch: 0, ..x }));
        self.build(self.plan(operands, rule)?)
    }

    pub fn result(&self, operands: &Operands, compiled: &CompiledPlan) -> Result<Vec<u8>> {
        self.sandbox.queue.write(&operands.buffers[2], &operands.initial_c)?;
        self.run(compiled, 1)?;
        self.sandbox.queue.read(&operands.buffers[2], operands.initial_c.len())
    }

    /// Times `plans` against each other for about `budget`. They have all run before.
    pub fn time(&self, plans: &[&CompiledPlan], budget: Duration) -> Result<Vec<Timing>> {
        let method = Method {
            batch_time: BATCH_TIME,
            max_calls: MAX_CALLS_PER_BATCH,
            warms_up: false,
            budget: Budget::Total(budget),
        };
        let subjects = plans.iter().map(|compiled| Ok(|calls| self.run(compiled, calls)));
        method.time(subjects).into_iter().collect()
    }

    /// Makes so many calls, waits for them, and returns the time that took.
    pub fn run(&self, compiled: &CompiledPlan, calls: u32) -> Result<Duration> {
        let started = Instant::now();
        self.sandbox.run(compiled, &[calls])?;
        Ok(started.elapsed())
    }

    fn add_to(&self, plan: &mut Plan, operands: &Operands, rule: Option<Rule>) -> Result<()> {
        (plan.profile.forced_gemm_kernel, plan.profile.forced_gemm_variant) = (None, None);
        plan.profile.tuning = plan.profile.tuning.trying(rule);
        let buffers = operands.buffers.each_ref().map(|buffer| Memory::Caller(buffer.address()));
        operands.sample.plan(plan, self.subject, buffers)
    }
}

fn contents(count: usize, precision: Precision, seed: u64) -> Result<Vec<u8>> {
    if count.saturating_mul(precision.element().bytes()) > MAX_BUFFER_BYTES {
        let limit = MAX_BUFFER_BYTES >> 30;
        return Err(Error::InvalidDimension(format!("an operand to tune on may have {limit} GiB")));
    }
    Ok(small_integers::generate(count, precision.element(), seed))
}
