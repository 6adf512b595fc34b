//! The method: a checked first call, a warm-up, and then interleaved batches, whose median counts.

use super::{Backend, Runner, problem::Problem, spot_check::SpotCheck};
use crate::workload::Operation;
use anyhow::Result;
use clblast::internals::{Budget, Method};
use std::time::{Duration, Instant};

const MAX_BATCHES: usize = 9;
const MAX_CALLS: u32 = 1 << 20;
/// So many products with a triangle leave its right-hand side far from overflow.
const MAX_COMPOUNDING_CALLS: u32 = 200;

pub struct Measurement {
    pub first_call: Duration,
    /// In seconds, since a `Duration` has no fractions of a nanosecond.
    pub per_call: f64,
}

/// Times each backend for about `budget`.
pub fn measure(
    backends: &[&dyn Backend],
    problem: &Problem,
    budget: Duration,
) -> Vec<Result<Measurement>> {
    let method = Method {
        batch_time: budget / MAX_BATCHES as u32,
        max_calls: match problem.workload.operation {
            // Factors would be no typical input.
            Operation::Factor => 1,
            _ if problem.compounds() => MAX_COMPOUNDING_CALLS,
            _ => MAX_CALLS,
        },
        warms_up: true,
        budget: Budget::Each { time: budget, max_batches: MAX_BATCHES },
    };
    let spot_check = SpotCheck::new(problem);
    let mut first_calls = vec![Duration::ZERO; backends.len()];
    let timings =
        method.time(backends.iter().zip(&mut first_calls).map(|(backend, first_call)| {
            let mut runner = backend.prepare(problem)?;
            *first_call = time_calls(runner.as_mut(), 1)?;
            spot_check.check(|offset, bytes| runner.read_output(offset, bytes))?;
            Ok(move |calls| {
                // Either way the GPU switches to this library's context before the timing starts.
                if problem.compounds() {
                    runner.restore_output()?;
                } else if calls > 1 {
                    runner.run(1)?;
                }
                time_calls(runner.as_mut(), calls)
            })
        }));
    let both = timings.into_iter().zip(first_calls);
    both.map(|(timing, first_call)| Ok(Measurement { first_call, per_call: timing?.median }))
        .collect()
}

fn time_calls(runner: &mut dyn Runner, calls: u32) -> Result<Duration> {
    let start = Instant::now();
    runner.run(calls)?;
    let elapsed = start.elapsed();
    runner.settle();
    Ok(elapsed)
}
