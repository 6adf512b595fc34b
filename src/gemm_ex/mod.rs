//! `GemmEx`: the batched GEMM with options for the call, free types, a fused epilogue and several
//! queues.

mod commands;
mod layer;
mod multi_device;
mod types;

use std::sync::Arc;

pub use layer::{Layer, RawTerm};

use crate::arguments::GemmStridedBatched;
use crate::cache::{self, DeviceState, QueueState};
use crate::call::{self, Options};
use crate::cl::{Event, Queue};
use crate::error::{Error, Result};
use crate::log::trace;
use crate::plan::Plan;
use crate::plan::gemm::shares::{self, Helper};
use crate::settings::Sgemm;
use crate::types::{Precision, Scalar};
use crate::view::ElementType;

pub struct GemmEx<'a> {
    pub layer: Layer,
    /// `None` leaves it to the settings.
    pub sgemm: Option<Sgemm>,
    pub wait_for: Vec<Event>,
    /// One for each queue, in any unit.
    pub speeds: Option<&'a [f64]>,
}

impl GemmEx<'_> {
    /// There is at least one queue, and the buffers are described for the first.
    pub fn run(mut self, queues: &[Queue], wants_event: bool) -> Result<Option<Event>> {
        self.check_options(queues)?;
        self.normalise();
        let (layer, precision) = (&self.layer, self.precision());
        let wait_list: Vec<_> = self.wait_for.iter().collect();
        let options = Options { wait_list: &wait_list, sgemm: self.sgemm, wants_event };

        if queues.len() > 1 && self.may_be_shared() {
            trace!("GemmEx in {precision:?} may share among {} queues: {layer:?}", queues.len());
            let first = cache::state_of(&queues[0])?.profile();
            first.require(precision)?;
            let product = layer.checked()?.first;
            let states: Vec<_> = queues.iter().map(cache::state_of).collect::<Result<_>>()?;
            let mut plan = Plan::new(first, precision.element().accumulator());
            plan.sgemm = self.sgemm.unwrap_or(plan.sgemm);
            let rounds = shares::schedule(&mut plan, product, self.helpers_among(&states)?).rounds;
            if !rounds.is_empty() {
                let targets = queues.iter().zip(&states);
                let targets: Vec<_> =
                    targets.map(|(queue, state)| QueueState { queue, state }).collect();
                let done = multi_device::run(&targets, precision, options, rounds)?;
                return Ok(Some(done).filter(|_| wants_event));
            }
        }
        call::run("GemmEx", layer, precision, &queues[0], options)
    }

    /// That of C, or one with the same scalars.
    fn precision(&self) -> Precision {
        self.layer.types[2].tuned_as()
    }

    fn check_options(&self, queues: &[Queue]) -> Result<()> {
        let is_speed = |speed: &f64| speed.is_finite() && *speed >= 0.0;
        let are_speeds =
            |x: &[f64]| x.len() == queues.len() && x.iter().all(is_speed) && x[0] > 0.0;
        if !queues.iter().all(|queue| queue.shares_context_with(&queues[0])) {
            Err(Error::QueuesOfSeveralContexts)
        } else if !self.speeds.is_none_or(are_speeds) {
            let text =
                "speeds must have a finite number for each queue: 0 or more, the first above 0";
            Err(Error::InvalidValue(text.into()))
        } else {
            types::check(&self.layer)
        }
    }

    fn normalise(&mut self) {
        let Layer { arguments, types: [.., output], .. } = &mut self.layer;
        if arguments.batch_count == 1 {
            // The stride is never used, so it may be left at 0.
            arguments.c.stride = 1;
        }
        if !output.is_double() {
            // Plans and kernels must agree on what is 0.
            let single = |x: Scalar| Scalar::new((x.re as f32).into(), (x.im as f32).into());
            (arguments.alpha, arguments.beta) = (single(arguments.alpha), single(arguments.beta));
        }
    }

    /// OpenCL forbids one device to read a buffer while another writes any part of it.
    fn may_be_shared(&self) -> bool {
        let GemmStridedBatched { a, b, c, batch_count, .. } = self.layer.arguments;
        let [a_type, b_type, _] = self.layer.types;
        let is_plain = a_type == b_type && a_type != ElementType::I8 && !self.layer.is_fused();
        let are_apart = !a.buffer.overlaps(&c.buffer) && !b.buffer.overlaps(&c.buffer);
        batch_count == 1 && is_plain && are_apart
    }

    /// Leaves out a device that cannot help, or that an earlier queue already stands for.
    fn helpers_among(&self, states: &[Arc<DeviceState>]) -> Result<Vec<Helper>> {
        let (first, mut helpers) = (states[0].profile(), Vec::new());
        for (device, state) in states.iter().enumerate().skip(1) {
            let profile = state.profile();
            let speed = match self.speeds {
                Some(given) => given[device] / given[0],
                None => shares::speed(&profile) / shares::speed(&first),
            };
            let is_new = !states[..device].iter().any(|other| Arc::ptr_eq(other, state));
            if !(is_new && speed > 0.0 && profile.supports(self.precision())) {
                continue;
            }
            let is_in_place = first.device.is_cpu && profile.device.is_cpu;
            let link = first.costs().link_bytes_per_ns.min(profile.costs().link_bytes_per_ns);
            helpers.push(Helper {
                device,
                // The cap keeps the times above 0, whatever the ratio of the given speeds.
                speed: speed.min(1e6),
                most_staging_bytes: most_staging_bytes(state, is_in_place)?,
                link_bytes_per_ns: (!is_in_place).then_some(link),
            });
        }
        Ok(helpers)
    }
}

/// A power of two, as the sizes of scratch buffers are. Where the inputs stay in place, more rounds
/// add no traffic, so a small buffer will do.
fn most_staging_bytes(state: &DeviceState, is_in_place: bool) -> Result<usize> {
    let [memory, largest_buffer] = state.device.memory_bytes()?;
    let bytes =
        (memory / 8).min(largest_buffer / 2).min(if is_in_place { 64 << 20 } else { 2 << 30 });
    Ok(1 << bytes.max(1).ilog2())
}
