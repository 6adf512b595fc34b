use fastrand::Rng;

use super::measure::Measured;
use super::regression;
use super::shapes::Shape;
use crate::plan::Plan;
use crate::plan::gemm::{Candidate, Problem, alternatives, choose};
use crate::profile::Profile;
use crate::profile::tuning::{Cost, Rule};
use crate::types::Precision;
use crate::view::{ElementType, Memory};

fn gpu(speeds: [usize; 2], costs: &[Cost]) -> Profile {
    let tiles = ["tile_m=64 tile_n=64 tile_k=16", "tile_m=32 tile_n=32 tile_k=16"];
    let rule = |(tile, speed)| format!("sgemm: {tile} item_m=4 item_n=4 speed={speed}").parse();
    let rules: Vec<Rule> = tiles.iter().zip(speeds).map(|x| rule(x).unwrap()).collect();
    let gpu = Profile::test_gpu();
    Profile { tuning: gpu.tuning.with_file(&rules, costs), ..gpu }
}

/// What a planner with `believed` measures on a device that follows `actual`.
fn survey(believed: &Profile, actual: &Profile, seed: u64) -> Vec<Measured> {
    let [mut plan, device] = [believed, actual].map(|x| Plan::new(x.clone(), ElementType::F32));
    let mut random = Rng::with_seed(seed);
    let mut measure = || {
        let shape = Shape::draw(&mut random, ElementType::F32, actual.device.compute_units);
        let (product, batch) = shape.product(ElementType::F32, [1, 2, 3].map(Memory::Caller));
        let problem = Problem::new(&mut plan, product, &batch);
        let ns = |candidate: &Candidate| {
            let tile_m = |x: &Candidate| x.choice.set().has_tiles().then(|| x.choice.get("tile_m"));
            let twin = alternatives(&device, &problem).find(|x| tile_m(x) == tile_m(candidate));
            candidate.ns_with(&device, &problem, &twin.unwrap().choice)
        };
        let times = alternatives(&plan, &problem).map(|x| (x, ns(&x))).collect();
        Measured { times, chosen_ns: ns(&choose(&plan, &problem).unwrap()), problem }
    };
    (0..60).map(|_| measure()).collect()
}

#[test]
fn a_fit_finds_the_numbers_of_a_device_and_then_chooses_well_for_other_products() {
    let (believed, actual) = (gpu([160, 60], &[]), gpu([50, 70], &[("split_k_ns", 4000)]));
    let regret = |believed: &Profile| super::Regret::of(&survey(believed, &actual, 2)).mean;
    let found = regression::fit(&believed, &[Precision::Single], &[survey(&believed, &actual, 1)]);
    let tuning = believed.tuning.with_file(&found.rules, &found.costs);
    let [before, after] = [regret(&believed), regret(&Profile { tuning, ..believed })];
    assert!(before > 1.15 && after < 1.02, "{before}, then {after}");
}

#[test]
fn numbers_that_no_time_bears_on_stay_as_they_are() {
    let believed = gpu([160, 60], &[]);
    let found = regression::fit(&believed, &[Precision::Single], &[Vec::new()]);
    assert!(believed.tuning.with_file(&found.rules, &found.costs).files.costs == *believed.costs());
    let speeds = found.rules.iter().map(|rule| rule.choice.unwrap().get("speed"));
    assert_eq!(speeds.collect::<Vec<_>>(), [160, 60]);
}
