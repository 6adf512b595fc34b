//! Fits the cost model to a device. It times every candidate of the planner on random products,
//! fits the profile's numbers to those times, and then judges the planner on further products.

mod measure;
mod pattern_search;
mod regression;
mod shapes;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use fastrand::Rng;

use self::measure::{Bench, Measured};
use self::shapes::Shape;
use crate::cl::Device;
use crate::error::{Error, Result};
use crate::profile::tuning::{Edit, Subject, Work};
use crate::settings::Family;
use crate::types::Precision;

/// The share of the time for the products that are fitted to.
const FITTED_SHARE: f64 = 0.75;

pub struct Request {
    pub precisions: Vec<Precision>,
    /// For timing. Compiles do not count.
    pub budget: Duration,
    pub seed: u64,
}

pub struct Fit {
    pub numbers: Edit,
    pub verdicts: Vec<Verdict>,
}

/// How well the planner chooses in one precision.
pub struct Verdict {
    pub subject: Subject,
    /// With the numbers that were in effect, on the products that were then fitted to.
    pub before: Regret,
    /// With the new ones, on other products.
    pub after: Regret,
}

/// The time of the planner's choice over that of the fastest candidate.
#[derive(Clone, Copy)]
pub struct Regret {
    pub products: usize,
    pub mean: f64,
    pub worst: f64,
}

/// `progress` is told the share of the time that is spent.
pub fn fit(device: &Device, request: &Request, progress: &mut dyn FnMut(f64)) -> Result<Fit> {
    let mut bench = Bench::new(device)?;
    if bench.profile.family != Family::Gpu {
        return Err(Error::InvalidValue("only the kernels for GPUs have a cost model".into()));
    }
    request.precisions.iter().try_for_each(|&precision| bench.profile.require(precision))?;
    let launch = ("launch_ns", bench.launch_ns()? as usize);
    bench.profile.tuning = bench.profile.tuning.with_file(&[], &[launch]);
    let (mut random, mut spent) = (Rng::with_seed(request.seed), Duration::ZERO);
    let mut survey = |bench: &Bench, share: f64| -> Result<Vec<Vec<Measured>>> {
        let budget = request.budget.mul_f64(share) / request.precisions.len() as u32;
        let units = bench.profile.device.compute_units;
        let of_one = |precision: &Precision| {
            let (operands, mut all, end) =
                (bench.operands(precision.element())?, vec![], spent + budget);
            while all.is_empty() || spent < end {
                let shape = Shape::draw(&mut random, precision.element(), units);
                let prepared = bench.prepare(&shape, &operands)?;
                let started = Instant::now();
                all.push(bench.measure(prepared)?);
                spent += started.elapsed();
                progress(spent.div_duration_f64(request.budget));
            }
            Ok(all)
        };
        request.precisions.iter().map(of_one).collect()
    };

    let fitted = survey(&bench, FITTED_SHARE)?;
    let mut numbers = regression::fit(&bench.profile, &request.precisions, &fitted);
    numbers.costs.insert(0, launch);
    bench.profile.tuning = bench.profile.tuning.with_file(&numbers.rules, &numbers.costs);
    let others = survey(&bench, 1.0 - FITTED_SHARE)?;
    let verdict = |(&precision, (fitted, others)): (_, (&Vec<_>, &Vec<_>))| Verdict {
        subject: Subject { work: Work::Gemm, precision },
        before: Regret::of(fitted),
        after: Regret::of(others),
    };
    let verdicts = request.precisions.iter().zip(fitted.iter().zip(&others)).map(verdict).collect();
    Ok(Fit { numbers, verdicts })
}

impl Fit {
    /// Whether the planner chose better with the new numbers, over all precisions.
    pub fn is_better(&self) -> bool {
        self.verdicts.iter().map(|x| x.before.mean - x.after.mean).sum::<f64>() > 0.0
    }
}

impl Regret {
    fn of(all: &[Measured]) -> Self {
        let ratios = || all.iter().map(|x| x.chosen_ns / x.fastest_ns());
        let mean = ratios().sum::<f64>() / all.len() as f64;
        Self { products: all.len(), mean, worst: ratios().fold(1.0, f64::max) }
    }
}
