//! Finds the numbers with which the cost model comes closest to the measured times, by coordinate
//! descent. It evaluates the planner's own estimates, so it need not know their formula.

use super::measure::Measured;
use crate::plan::Plan;
use crate::plan::cost::FITTED_COSTS;
use crate::plan::gemm::{Candidate, Problem};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, Cost, Parameter, Rule, Scope, Subject, Work};
use crate::types::Precision;

/// Each pass tries to move every number by one of these factors, up or down.
const FACTORS: [f64; 12] = [1.5, 1.5, 1.2, 1.2, 1.2, 1.08, 1.08, 1.08, 1.03, 1.03, 1.01, 1.01];
/// Errors of a logarithm beyond this count linearly, so that outliers do not decide.
const HUBER_LIMIT: f64 = 0.05;
/// A move must gain so much, so that a number which few samples depend on stays as it is.
const LEAST_GAIN: f64 = 1e-4;

/// The times of one rule's candidates, or of a kernel that has no rule.
struct Group<'a> {
    precision: Precision,
    choice: Choice,
    is_rule: bool,
    samples: Vec<Sample<'a>>,
}

struct Sample<'a> {
    problem: &'a Problem,
    candidate: Candidate,
    ns: f64,
    weight: f64,
}

/// `measured` has the products of each precision.
pub fn fit(
    profile: &Profile,
    precisions: &[Precision],
    measured: &[Vec<Measured>],
) -> (Vec<Rule>, Vec<Cost>) {
    let of_each = precisions.iter().zip(measured);
    let mut groups: Vec<_> = of_each.flat_map(|(&x, all)| groups(profile, x, all)).collect();
    let mut costs: Vec<_> = FITTED_COSTS.iter().map(|&x| (x, profile.costs().get(x))).collect();
    let with = |costs: &[Cost]| Profile {
        tuning: profile.tuning.with_file(&[], costs),
        ..profile.clone()
    };

    for factor in FACTORS {
        let profile = with(&costs);
        groups.iter_mut().filter(|x| x.is_rule).for_each(|x| x.descend(&profile, factor));
        for position in 0..costs.len() {
            let (name, value) = costs[position];
            costs[position].1 = descend(&Parameter::required(name, &[]), value, factor, |value| {
                let profile = with(&[&[(name, value)], &costs[..]].concat());
                groups.iter().map(|group| group.loss(&profile, group.choice)).sum()
            });
        }
    }
    let rule = |&Group { precision, choice, .. }: &Group| Rule {
        subject: Subject { work: Work::Gemm, precision },
        scope: Scope::Any,
        choice: Some(choice),
    };
    (groups.iter().filter(|group| group.is_rule).map(rule).collect(), costs)
}

fn groups<'a>(profile: &Profile, precision: Precision, all: &'a [Measured]) -> Vec<Group<'a>> {
    let subject = Subject { work: Work::Gemm, precision };
    let sets = Work::Gemm.parameter_sets().into_iter().filter(|set| set.has_tiles());
    let rules = sets.flat_map(|set| profile.rules_for(set, subject, [1; 4]));
    let group = |choice, is_rule| Group { precision, choice, is_rule, samples: Vec::new() };
    let mut groups: Vec<_> = rules.flat_map(|rule| rule.choice).map(|x| group(x, true)).collect();
    for measured @ Measured { problem, times, .. } in all {
        let fastest_ns = measured.fastest_ns();
        for &(candidate, ns) in times {
            let known = groups.iter().position(|group| group.choice == candidate.choice);
            let position = known.unwrap_or_else(|| {
                groups.push(group(candidate.choice, false));
                groups.len() - 1
            });
            // It matters little by how much a slow candidate loses.
            let weight = (fastest_ns / ns).powi(4);
            groups[position].samples.push(Sample { problem, candidate, ns, weight });
        }
    }
    groups
}

impl Group<'_> {
    fn descend(&mut self, profile: &Profile, factor: f64) {
        for parameter in self.choice.set().estimates {
            let with = |value| self.choice.with(parameter.name, value);
            let loss = |value| self.loss(profile, with(value));
            self.choice = with(descend(parameter, self.choice.get(parameter.name), factor, loss));
        }
    }

    fn loss(&self, profile: &Profile, choice: Choice) -> f64 {
        let plan = Plan::new(profile.clone(), self.precision.element().accumulator());
        let of_sample = |Sample { problem, candidate, ns, weight }: &Sample| {
            let error = (candidate.ns_with(&plan, problem, &choice) / ns).ln().abs();
            let linear = (error - HUBER_LIMIT).max(0.0);
            weight * (error * error - linear * linear)
        };
        self.samples.iter().map(of_sample).sum()
    }
}

/// The best of a parameter's values, or if it may be any number, the best that steps of `factor`
/// lead to.
fn descend(parameter: &Parameter, start: usize, factor: f64, loss: impl Fn(usize) -> f64) -> usize {
    let (mut best, mut least) = (start, loss(start));
    loop {
        let steps =
            [(best as f64 * factor).ceil(), (best as f64 / factor).floor()].map(|x| x as usize);
        let values = if parameter.values.is_empty() { &steps } else { parameter.values };
        let legal = values.iter().flat_map(|&value| parameter.check(value));
        match legal.map(|value| (value, loss(value))).min_by(|x, y| x.1.total_cmp(&y.1)) {
            Some((value, loss)) if loss < least - LEAST_GAIN => (best, least) = (value, loss),
            _ => return best,
        }
    }
}
