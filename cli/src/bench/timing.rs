//! The method: a checked first call, a warm-up, then batches in turns, of which the median counts.

use super::{Contender, Runner, problem::Problem, spot_check::SpotCheck};
use anyhow::Result;
use std::time::{Duration, Instant};

const ROUNDS: u32 = 9;
/// A library whose single calls outlast its time still gets this many.
const FEWEST_ROUNDS: usize = 3;
/// So many products with a triangle leave its right-hand side far from overflow.
const MOST_COMPOUNDING_CALLS: u32 = 200;

pub struct Timing {
    pub first_call: Duration,
    /// In seconds, since a `Duration` has no fractions of a nanosecond.
    pub per_call: f64,
}

/// One library's progress.
struct Lane<'a> {
    runner: Box<dyn Runner + 'a>,
    first_call: Duration,
    calls_per_batch: u32,
    batches: Vec<Duration>,
}

/// Times each contender for about `budget`. They take turns, so that noise hits all alike.
pub fn race(
    contenders: &[Box<dyn Contender + '_>],
    problem: &Problem,
    budget: Duration,
) -> Vec<Result<Timing>> {
    let spot_check = SpotCheck::new(problem);
    let start = |contender| Lane::start(contender, problem, &spot_check, budget / ROUNDS);
    let mut lanes: Vec<Result<Lane>> = contenders.iter().map(Box::as_ref).map(start).collect();
    for _ in 0..ROUNDS {
        for lane in &mut lanes {
            if let Ok(running) = lane
                && let Err(error) = running.take_turn(problem, budget)
            {
                *lane = Err(error);
            }
        }
    }
    lanes.into_iter().map(|lane| lane.map(Lane::finish)).collect()
}

impl<'a> Lane<'a> {
    fn start(
        contender: &'a dyn Contender,
        problem: &'a Problem,
        spot_check: &SpotCheck,
        batch_time: Duration,
    ) -> Result<Self> {
        let mut runner = contender.prepare(problem)?;
        let first_call = time(runner.as_mut(), 1)?;
        spot_check.check(&runner.output()?)?;

        // The warm-up grows until it says how many calls fill a batch.
        let most = if problem.compounds() { MOST_COMPOUNDING_CALLS } else { 1 << 20 };
        let mut calls = 1;
        let mut elapsed = time(runner.as_mut(), calls)?;
        while elapsed < batch_time / 4 && calls * 4 <= most {
            calls *= 4;
            elapsed = time(runner.as_mut(), calls)?;
        }
        let filling = f64::from(calls) * batch_time.div_duration_f64(elapsed);
        Ok(Self {
            runner,
            first_call,
            calls_per_batch: (filling as u32).clamp(1, most),
            batches: Vec::new(),
        })
    }

    fn take_turn(&mut self, problem: &Problem, budget: Duration) -> Result<()> {
        if self.batches.len() >= FEWEST_ROUNDS && self.batches.iter().sum::<Duration>() >= budget {
            return Ok(());
        }
        if problem.compounds() {
            self.runner.restore_output()?;
        }
        self.batches.push(time(self.runner.as_mut(), self.calls_per_batch)?);
        Ok(())
    }

    fn finish(mut self) -> Timing {
        self.batches.sort();
        let median = self.batches[self.batches.len() / 2].as_secs_f64();
        Timing { first_call: self.first_call, per_call: median / f64::from(self.calls_per_batch) }
    }
}

fn time(runner: &mut dyn Runner, calls: u32) -> Result<Duration> {
    let start = Instant::now();
    runner.run(calls)?;
    let elapsed = start.elapsed();
    runner.settle();
    Ok(elapsed)
}
