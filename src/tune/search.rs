//! The search for one subject. Compiles take most of its time, so each candidate is tried on
//! every case.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::case::Case;
use super::case_search::CaseSearch;
use super::harness::Harness;
use super::hill_climbing::HillClimber;
use super::{Observer, Rejection};
use crate::cl::Device;
use crate::error::{Error, Result};
use crate::plan::{Plan, gemm};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, Subject, Work};
use crate::settings::Family;

/// The rest of the budget is for confirming the best candidates.
const SEARCHING_SHARE: f64 = 0.8;
/// Rounds are kept to this share of the budget, so that each can learn from those before.
const ROUND_SHARE: f64 = 0.03;

pub struct Search<'a> {
    device: &'a Device,
    subject: Subject,
    cases: &'a [Case],
    harness: Harness,
    seeds: Vec<Choice>,
}

impl<'a> Search<'a> {
    pub fn new(device: &'a Device, cases: &'a [Case], start: Option<&str>) -> Result<Self> {
        let subject = cases[0].subject;
        let harness = Harness::new(device, subject)?;
        let profile = harness.state().profile();
        let seeds = match start {
            Some(text) => vec![start_from(text, subject, &profile).map_err(|cause| {
                Error::InvalidValue(format!("cannot start {subject} from {text:?}: {cause}"))
            })?],
            None if subject.work != Work::Gemm => vec![middle_choice(subject, &profile)],
            None => cases.iter().flat_map(|case| gemm_seeds(case, &profile)).collect(),
        };
        Ok(Self { device, subject, cases, harness, seeds })
    }

    pub fn run(mut self, budget: Duration, observer: &mut dyn Observer) -> Result<()> {
        let mut cases = self.start_cases(|_| None)?;
        let started = Instant::now();
        let mut climber = HillClimber::new(self.seeds.clone(), self.subject.precision);
        let mut round_size = 1;
        let is_over = |observer: &dyn Observer| {
            observer.wants_stop() || started.elapsed() >= budget.mul_f64(SEARCHING_SHARE)
        };
        while !is_over(observer) {
            let round_started = Instant::now();
            let round = self.next_round(&mut climber, &cases, round_size);
            if round.is_empty() {
                break;
            }
            for choice in round {
                if is_over(observer) {
                    break;
                }
                let result = CaseSearch::try_on_all(&mut cases, &self.harness, choice);
                observer.tried(self.subject, &choice, result.as_ref().err());
                if let Err(Rejection::Launch(_)) = result {
                    // On some drivers a kernel that has faulted leaves its context unusable.
                    let best: Vec<_> = cases.drain(..).map(|case| case.best()).collect();
                    self.harness = Harness::new(self.device, self.subject)?;
                    cases = self.start_cases(|index| best[index])?;
                }
            }
            // Some drivers compile only one program at a time, and then small rounds are best.
            let is_quick = round_started.elapsed() < budget.mul_f64(ROUND_SHARE);
            let threads = self.harness.state().compile_threads();
            round_size =
                if is_quick { threads.min(2 * round_size) } else { round_size.div_ceil(2) };
        }
        // The timings are short, so noise may have hidden a good candidate. The best of each case
        // gets a second try on the others.
        let best: HashSet<_> = cases.iter().filter_map(CaseSearch::best).collect();
        for choice in best {
            // If it fails now it becomes the best nowhere else, and `conclude` checks it again.
            let _ = CaseSearch::try_on_all(&mut cases, &self.harness, choice);
        }
        let share = budget.mul_f64((1.0 - SEARCHING_SHARE) / 2.0).div_f64(cases.len() as f64);
        for case in cases {
            observer.finished(case.conclude(&self.harness, share)?);
        }
        Ok(())
    }

    fn start_cases(&self, best: impl Fn(usize) -> Option<Choice>) -> Result<Vec<CaseSearch>> {
        let start = |(index, &case)| CaseSearch::new(&self.harness, case, best(index));
        self.cases.iter().enumerate().map(start).collect()
    }

    /// Up to `size` candidates, compiled in parallel.
    fn next_round(
        &self,
        climber: &mut HillClimber,
        cases: &[CaseSearch],
        size: usize,
    ) -> Vec<Choice> {
        let best: Vec<Choice> = cases.iter().filter_map(CaseSearch::best).collect();
        let profile = self.harness.state().profile();
        let plans =
            |choice| cases.iter().flat_map(move |x| x.plan(&self.harness, choice).transpose());
        let is_worth_trying = |choice: &Choice| {
            profile.fits(choice, self.subject.precision) && plans(*choice).next().is_some()
        };
        let candidates = std::iter::from_fn(|| climber.next(&best, is_worth_trying));
        let round: Vec<_> = candidates.take(size).collect();
        self.harness.compile(&round.iter().copied().flat_map(plans).flatten().collect::<Vec<_>>());
        round
    }
}

fn start_from(text: &str, subject: Subject, profile: &Profile) -> Result<Choice, String> {
    let choice = subject.choice(text)?;
    let fits = profile.fits(&choice, subject.precision);
    if fits { Ok(choice) } else { Err("these do not suit the device".into()) }
}

/// Where a routine that is bound by memory starts. It has so few choices that all are tried.
fn middle_choice(subject: Subject, profile: &Profile) -> Choice {
    let text = if profile.family == Family::Gpu { "group=64" } else { "span=16384" };
    subject.choice(text).expect("these are among the values")
}

/// The built-in choices of every kernel that the device supports, and then those in effect.
fn gemm_seeds(case: &Case, profile: &Profile) -> Vec<Choice> {
    let (subject, sizes) = (case.subject, case.sample.sizes);
    let inputs = subject.precision.element();
    let plan = Plan::new(profile.clone(), inputs.accumulator());
    let kernels = gemm::kernels().filter(|x| x.supports(&plan, inputs) && !x.takes_blocks());
    let kernels = kernels.filter(|kernel| profile.trusts(*kernel, inputs));
    let built_in = kernels.flat_map(|x| profile.built_in_choices(subject, sizes, x.parameters()));
    built_in.chain(profile.rules(subject, sizes).iter().filter_map(|rule| rule.choice)).collect()
}
