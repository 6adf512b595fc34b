//! Times contenders in turns, so that a drifting clock or a busy machine is fair to all.

use std::time::{Duration, Instant};

use crate::error::Result;

/// Long enough that the wait for a batch's end is a small part of it.
const BATCH_SECONDS: f64 = 3e-3;
const MOST_CALLS_IN_A_BATCH: f64 = 1000.0;
const FEWEST_ROUNDS: usize = 3;
/// A smaller gain is not worth a line in a file.
const CLEAR_FACTOR: f64 = 1.05;

/// Seconds per call, as the quartiles of many batches.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub fast: f64,
    pub median: f64,
    slow: f64,
}

impl Timing {
    pub fn of(mut seconds: Vec<f64>) -> Self {
        seconds.sort_by(f64::total_cmp);
        let (count, quarter) = (seconds.len(), seconds.len() / 4);
        Self {
            fast: seconds[quarter],
            median: seconds[count / 2],
            slow: seconds[count - 1 - quarter],
        }
    }

    pub fn clearly_beats(&self, other: &Self) -> bool {
        self.median * CLEAR_FACTOR < other.median && self.slow < other.fast
    }
}

/// `run` makes so many calls of one contender, waits for them, and gives the seconds per call.
/// The race goes on for about `length`.
pub fn race<T>(
    contenders: &[T],
    length: Duration,
    run: impl Fn(&T, usize) -> Result<f64>,
) -> Result<Vec<Timing>> {
    let started = Instant::now();
    let mut calls = vec![1; contenders.len()];
    let mut times = vec![Vec::new(); contenders.len()];
    while times[0].len() < FEWEST_ROUNDS || started.elapsed() < length {
        for (position, contender) in contenders.iter().enumerate() {
            let seconds = run(contender, calls[position])?;
            calls[position] = (BATCH_SECONDS / seconds).clamp(1.0, MOST_CALLS_IN_A_BATCH) as usize;
            times[position].push(seconds);
        }
    }
    Ok(times.into_iter().map(Timing::of).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_is_clear_only_if_it_is_large_and_steady() {
        let beats = |times: [f64; 5]| {
            Timing::of(times.into()).clearly_beats(&Timing::of(vec![99.0, 100.0, 101.0]))
        };
        assert!(beats([90.0, 91.0, 92.0, 93.0, 300.0]), "one disturbed batch does not count");
        assert!(!beats([96.0; 5]), "too small");
        assert!(!beats([50.0, 60.0, 70.0, 100.0, 110.0]), "too unsteady");
    }
}
