//! Times every way in which the planner could do a product.

use super::shapes::{OPERAND_BYTES, Shape};
use crate::cache::DeviceState;
use crate::cl::{Buffer, Device, OwnQueue};
use crate::error::{Error, Result};
use crate::launch::CompiledPlan;
use crate::plan::Plan;
use crate::plan::cost::{Estimate, streaming_ns};
use crate::plan::gemm::{Candidate, Problem, alternatives, choose};
use crate::profile::Profile;
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::small_integers;
use crate::view::{ElementType, Memory};

/// A candidate that is expected to take so many times as long as the chosen one is not timed.
const HOPELESS: f64 = 2.5;
/// A batch of calls lasts about so long, unless that takes more than so many.
const BATCH_NS: f64 = 100_000.0;
const MOST_CALLS: u32 = 8;
/// The batches that time a launch, and the calls in each.
const LAUNCH_BATCHES: usize = 8;
const LAUNCH_CALLS: u32 = 32;
/// The operands repeat after so many elements.
const PERIOD: usize = 1 << 18;

pub struct Bench {
    sandbox: Sandbox,
    pub profile: Profile,
}

/// Buffers in which every shape fits.
pub struct Operands {
    element: ElementType,
    buffers: [Buffer; 3],
}

/// A product, and the candidates that have compiled. The planner's choice is first.
pub struct Prepared<'a> {
    problem: Problem,
    candidates: Vec<(Candidate, CompiledPlan)>,
    operands: &'a Operands,
}

/// A product, and the nanoseconds that each candidate took for it.
pub struct Measured {
    pub problem: Problem,
    pub times: Vec<(Candidate, f64)>,
    pub chosen_ns: f64,
}

impl Measured {
    pub fn fastest_ns(&self) -> f64 {
        self.times.iter().map(|&(_, ns)| ns).fold(self.chosen_ns, f64::min)
    }
}

impl Bench {
    pub fn new(device: &Device) -> Result<Self> {
        let settings = Settings::from_environment()?.waiting_for_trials();
        let state = DeviceState::in_own_context(device, settings)?;
        let mut profile = state.profile();
        (profile.forced_gemm_kernel, profile.forced_gemm_variant) = (None, None);
        profile.tuning = profile.tuning.without_shapes();
        let queue = OwnQueue::with_profiling(&state.context, device)?;
        Ok(Self { sandbox: Sandbox { queue, state }, profile })
    }

    pub fn operands(&self, element: ElementType) -> Result<Operands> {
        let period = small_integers::generate(PERIOD, element, 0);
        let bytes = period.repeat(OPERAND_BYTES / period.len());
        let buffer = || self.sandbox.buffer(&bytes);
        Ok(Operands { element, buffers: [buffer()?, buffer()?, buffer()?] })
    }

    pub fn prepare<'a>(&self, shape: &Shape, operands: &'a Operands) -> Result<Prepared<'a>> {
        let Operands { element, buffers } = operands;
        let memory = buffers.each_ref().map(|buffer| Memory::Caller(buffer.address()));
        let empty_plan = || Plan::new(self.profile.clone(), element.accumulator());
        let ((product, batch), mut plan) = (shape.product(*element, memory), empty_plan());
        let problem = Problem::new(&mut plan, product, &batch);
        let chosen = choose(&plan, &problem).expect("nothing is refused");
        let is_rival =
            |x: &Candidate| x.estimate.ns < HOPELESS * chosen.estimate.ns && *x != chosen;
        let mut planned = Vec::new();
        for candidate in [chosen].into_iter().chain(alternatives(&plan, &problem).filter(is_rival))
        {
            let mut plan = empty_plan();
            candidate.launch(&mut plan, &problem)?;
            planned.push((candidate, plan));
        }
        self.sandbox.compile(planned.iter().map(|(_, plan)| plan));
        let build = |(candidate, plan)| Some((candidate, self.sandbox.build(plan).ok()?));
        let candidates = planned.into_iter().filter_map(build).collect();
        Ok(Prepared { problem, candidates, operands })
    }

    /// If the driver refuses the planner's choice, the next candidate counts as chosen.
    pub fn measure(
        &self,
        Prepared { problem, candidates, operands }: Prepared,
    ) -> Result<Measured> {
        let (mut times, mut failure) = (Vec::new(), no_kernel_builds());
        // The device may have lowered its clock during the compiles.
        let _ = candidates.first().map(|(_, compiled)| self.time(compiled, 2, MOST_CALLS));
        for (candidate, compiled) in &candidates {
            match self.time_call(&candidate.estimate, compiled, operands) {
                Ok(ns) => times.push((*candidate, ns)),
                Err(error) => failure = error,
            }
        }
        let &(_, chosen_ns) = times.first().ok_or(failure)?;
        Ok(Measured { problem, times, chosen_ns })
    }

    /// The time of a call that has next to no work.
    pub fn launch_ns(&self) -> Result<f64> {
        let shape = Shape { sizes: [1; 3], count: 1, transposed: [false; 2], reads_c: false };
        let operands = self.operands(ElementType::F32)?;
        let Prepared { candidates, .. } = self.prepare(&shape, &operands)?;
        let (_, compiled) = candidates.first().ok_or_else(no_kernel_builds)?;
        self.time(compiled, LAUNCH_BATCHES, LAUNCH_CALLS)
    }

    /// The host's time varies by more than short candidates differ. So copies keep the device busy
    /// until their calls are enqueued, and the host's part is the model's.
    fn time_call(
        &self,
        estimate: &Estimate,
        plan: &CompiledPlan,
        operands: &Operands,
    ) -> Result<f64> {
        let calls = ((BATCH_NS / estimate.ns) as u32).clamp(1, MOST_CALLS);
        let lead_ns = (2.0 * estimate.host_ns - estimate.device_ns) * f64::from(1 + 2 * calls);
        let mut bytes = (lead_ns / streaming_ns(&plan.plan, 2.0)) as usize;
        while let piece @ 1.. = bytes.min(OPERAND_BYTES) / 16 * 16 {
            self.sandbox.queue.copy(&operands.buffers[0], &operands.buffers[2], piece, [])?;
            bytes -= piece;
        }
        Ok(estimate.ns_with_device(self.time(plan, 2, calls)?))
    }

    /// Of a call in the fastest batch, by the device's clock. A call that is not counted comes first.
    fn time(&self, compiled: &CompiledPlan, batches: usize, calls: u32) -> Result<f64> {
        let ends = self.sandbox.run(compiled, &[vec![1], vec![calls; batches]].concat())?;
        let ends: Vec<_> = ends.iter().map(|event| event.end_time()).collect::<Result<_>>()?;
        let shortest = ends.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).min();
        // A coarse clock may not have moved.
        Ok((shortest.unwrap_or_default().as_secs_f64() * 1e9 / f64::from(calls)).max(1.0))
    }
}

fn no_kernel_builds() -> Error {
    Error::Internal("no kernel builds".into())
}
