//! Compares the plans of about a hundred calls on modelled devices with stored text, so that every
//! change to the planner shows in a diff. `OXBLAST_UPDATE_PLANS=1` stores the current plans.

mod address_spaces;
mod audit;
mod call;

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

pub use call::Call;

use crate::plan::{Launch, Plan};
use crate::settings::Settings;
use crate::vendor::models::{self, Model};

#[test]
fn every_routine() {
    for model in [models::HOPPER, models::AMPERE, models::SMALL_GPU, models::CPU] {
        compare(&model, |_| true);
    }
}

/// These devices differ from the others only in their products.
#[test]
fn products() {
    for model in [models::A770, models::B580, models::GFX1100, models::MALI] {
        compare(&model, |call| call[1..].starts_with("gemm"));
    }
}

pub fn calls() -> impl Iterator<Item = &'static str> {
    include_str!("calls.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn compare(model: &Model, is_stored: fn(&str) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/snapshot");
    let (name, profile) = (model.label, model.profile(&Settings::default()));
    let lines = calls().filter(|x| is_stored(x) && profile.supports(Call::parse(x).precision));
    let plans: Vec<_> = lines.map(|x| describe(x, &Call::parse(x).plan(&profile))).collect();

    let path = folder.join(format!("{name}.txt"));
    if env::var_os("OXBLAST_UPDATE_PLANS").is_some() {
        fs::write(&path, plans.join("\n")).unwrap();
    }
    let stored = fs::read_to_string(&path).unwrap();
    let stored: Vec<_> = stored.split("\n\n").collect();
    for (plan, stored) in plans.iter().zip(&stored) {
        assert!(plan.trim() == stored.trim(), "{name} now plans\n{plan}\nand did plan\n{stored}");
    }
    assert_eq!(plans.len(), stored.len(), "the number of calls");
}

/// One line for each kernel variant, in the order of their first launches.
fn describe(call: &str, plan: &Plan) -> String {
    let mut text = format!("{call}: {} bytes of scratch\n", plan.scratch_bytes);
    let mut left: Vec<&Launch> = plan.launches.iter().collect();
    while let Some(&Launch { kernel, .. }) = left.first() {
        let launches: Vec<_> = left.extract_if(.., |launch| launch.kernel == *kernel).collect();
        let groups: usize = launches.iter().map(|launch| launch.groups).sum();
        let times =
            if launches.len() > 1 { &format!(" in {} launches", launches.len()) } else { "" };
        writeln!(text, "  {groups} groups{times}: {kernel}").unwrap();
    }
    text
}
