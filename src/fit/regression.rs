//! Finds the numbers with which the cost model comes closest to the measured times. It evaluates
//! the planner's own estimates, so it need not know their formula.

use std::thread;

use super::measure::Measured;
use super::pattern_search::Search;
use crate::plan::Plan;
use crate::plan::cost::FITTED_COSTS;
use crate::plan::gemm::{Candidate, Problem};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, Cost, Edit, Rule, Scope, Subject, Work};
use crate::types::Precision;

/// Each pass fits the rules and then the costs, in steps of one of these factors.
const FACTORS: [f64; 8] = [1.25, 1.25, 1.1, 1.1, 1.04, 1.04, 1.015, 1.015];
/// Errors of a logarithm beyond this count linearly, so that outliers do not decide.
const HUBER_LIMIT: f64 = 0.05;
/// The weight of a ridge penalty on each number's logarithm. It keeps one that the samples say
/// little about near its former value, which then still holds for shapes that were not drawn.
const RIDGE: f64 = 0.1;
/// The estimate that has a list of values.
const OCCUPANCY: &str = "resident";

/// The times of one rule's candidates, or of a kernel that has no rule.
struct Group<'a> {
    precision: Precision,
    choice: Choice,
    former: Choice,
    is_rule: bool,
    samples: Vec<Sample<'a>>,
}

struct Sample<'a> {
    problem: &'a Problem,
    candidate: Candidate,
    ns: f64,
    /// Of any candidate for the same product.
    fastest_ns: f64,
}

/// `measured` has the products of each precision.
pub fn fit(profile: &Profile, precisions: &[Precision], measured: &[Vec<Measured>]) -> Edit {
    let of_each = precisions.iter().zip(measured);
    let mut groups: Vec<_> = of_each.flat_map(|(&x, all)| groups(profile, x, all)).collect();
    let former: Vec<_> = FITTED_COSTS.iter().map(|name| profile.costs().get(name)).collect();
    let mut values = former.clone();
    let named = |values: &[usize]| -> Vec<Cost> {
        FITTED_COSTS.iter().copied().zip(values.iter().copied()).collect()
    };
    let with_costs = |values: &[usize]| Profile {
        tuning: profile.tuning.with_file(&[], &named(values)),
        ..profile.clone()
    };

    for factor in FACTORS {
        let profile = &with_costs(&values);
        thread::scope(|scope| {
            for group in groups.iter_mut().filter(|group| group.is_rule) {
                scope.spawn(move || group.fit(profile, factor));
            }
        });
        let mut search = Search::new(values, |values| {
            let profile = with_costs(values);
            let losses = groups.iter().map(|group| group.loss(&profile, group.choice));
            losses.sum::<f64>() + ridge(values, &former)
        });
        search.step(factor);
        values = search.point;
    }
    let rule = |&Group { precision, choice, .. }: &Group| Rule {
        subject: Subject { work: Work::Gemm, precision },
        scope: Scope::Any,
        choice: Some(choice),
    };
    let rules = groups.iter().filter(|group| group.is_rule).map(rule).collect();
    Edit { rules, costs: named(&values) }
}

fn ridge(values: &[usize], former: &[usize]) -> f64 {
    let change = |(&new, &old): (&usize, &usize)| (new as f64 / old as f64).ln().powi(2);
    RIDGE * values.iter().zip(former).map(change).sum::<f64>()
}

fn groups<'a>(profile: &Profile, precision: Precision, all: &'a [Measured]) -> Vec<Group<'a>> {
    let subject = Subject { work: Work::Gemm, precision };
    let sets = Work::Gemm.parameter_sets().into_iter().filter(|set| set.has_tiles());
    let rules = sets.flat_map(|set| profile.rules_for(set, subject, [1; 4]));
    let group =
        |choice, is_rule| Group { precision, choice, former: choice, is_rule, samples: Vec::new() };
    let mut groups: Vec<_> = rules.flat_map(|rule| rule.choice).map(|x| group(x, true)).collect();
    for measured @ Measured { problem, times, .. } in all {
        let fastest_ns = measured.fastest_ns();
        for &(candidate, ns) in times {
            let known = groups.iter().position(|group| group.choice == candidate.choice);
            let position = known.unwrap_or_else(|| {
                groups.push(group(candidate.choice, false));
                groups.len() - 1
            });
            groups[position].samples.push(Sample { problem, candidate, ns, fastest_ns });
        }
    }
    groups
}

impl Group<'_> {
    /// Another occupancy gains only once the other numbers have followed it.
    fn fit(&mut self, profile: &Profile, factor: f64) {
        let moved = |places| self.choice.moved(&[(OCCUPANCY, places)], self.precision);
        let starts = [0, -1, 1].into_iter().flat_map(moved);
        let fitted = starts.map(|start| self.fit_from(start, profile, factor));
        self.choice = fitted.min_by(|x, y| x.1.total_cmp(&y.1)).map_or(self.choice, |x| x.0);
    }

    fn fit_from(&self, start: Choice, profile: &Profile, factor: f64) -> (Choice, f64) {
        let names = || start.set().estimates.iter().map(|x| x.name).filter(|&x| x != OCCUPANCY);
        let with = |values: &[usize]| {
            names().zip(values).fold(start, |choice, (name, &value)| choice.with(name, value))
        };
        let values = |choice: Choice| names().map(|name| choice.get(name)).collect::<Vec<_>>();
        let former = values(self.former);
        let mut search = Search::new(values(start), |values| match with(values) {
            // A work-group is never faster for being alone.
            choice if choice.get("lone") < self.former.get("lone").min(100) => f64::INFINITY,
            choice => self.loss(profile, choice) + ridge(values, &former),
        });
        while search.step(factor) {}
        (with(&search.point), search.loss)
    }

    fn loss(&self, profile: &Profile, choice: Choice) -> f64 {
        let plan = Plan::new(profile.clone(), self.precision.element().accumulator());
        let of_sample = |&Sample { problem, ref candidate, ns, fastest_ns }: &Sample| {
            let estimate = candidate.ns_with(&plan, problem, &choice);
            let error = (estimate / ns).ln().abs();
            let linear = (error - HUBER_LIMIT).max(0.0);
            // It matters little by how much a candidate loses, as long as it is known to lose.
            let weight = (fastest_ns / ns.min(estimate)).min(1.0).powi(4);
            weight * (error * error - linear * linear)
        };
        self.samples.iter().map(of_sample).sum()
    }
}
