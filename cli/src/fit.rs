//! `oxblast fit`: fits the planner's cost model to the device, and saves its numbers.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clblast::internals::{FitRequest, Regret, fit, folder};
use oxblast_verify::{Precision, Target};
use serde::Serialize;

use crate::output::Output;
use crate::{progress, tune};

#[derive(clap::Args)]
pub struct Options {
    /// Any of s, d, c, z and h, with commas between
    #[arg(long, value_delimiter = ',', default_value = "s")]
    precision: Vec<Precision>,
    /// The time for all of it, without the compiles
    #[arg(long, default_value = "60", value_parser = crate::seconds)]
    seconds: Duration,
    /// Draws the shapes
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Save nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Report {
    device: String,
    rows: Vec<Row>,
    /// As a tuning file has them.
    lines: Vec<String>,
    saved_in: Option<PathBuf>,
}

/// The time of the planner's choice over that of the fastest candidate.
#[derive(Serialize)]
struct Row {
    routine: String,
    numbers: &'static str,
    products: usize,
    mean: f64,
    worst: f64,
}

pub fn run(options: &Options, device: Option<&str>, json: bool) -> Result<()> {
    let folder = tune::folder_to_save_in(options.dry_run)?;
    let target = Target::open(device)?;
    let wanted = Precision::ALL.into_iter().filter(|x| options.precision.contains(x));
    let precisions = wanted.map(Precision::in_library).collect();
    let request = FitRequest { precisions, budget: options.seconds, seed: options.seed };
    let bar = progress::bar(100, "{elapsed} {wide_bar}");
    let found =
        fit(&target.device, &request, &mut |share| bar.set_position((100.0 * share) as u64));
    bar.finish_and_clear();
    let found = found?;

    let rows = found.verdicts.iter().flat_map(|verdict| {
        [("in effect", verdict.before), ("fitted", verdict.after)].map(|(numbers, regret)| {
            let Regret { products, mean, worst } = regret;
            Row { routine: verdict.subject.to_string(), numbers, products, mean, worst }
        })
    });
    let (device, rows) = (target.name(), rows.collect());
    let saved =
        folder.filter(|_| found.is_better()).map(|x| folder::save(&x, &device, &found.numbers));
    let saved_in = saved.as_ref().and_then(|saved| saved.clone().ok());
    // What was found is shown even if it could not be saved.
    Report { device, rows, lines: found.numbers.lines(), saved_in }.print(json)?;
    Ok(saved.transpose().map(drop)?)
}

impl Output for Report {
    fn write_table(&self, out: &mut impl Write) -> Result<()> {
        writeln!(
            out,
            "{}; the time of the planner's choice over the fastest candidate's",
            self.device
        )?;
        writeln!(out, "\nroutine  numbers    products   mean  worst")?;
        for Row { routine, numbers, products, mean, worst } in &self.rows {
            writeln!(out, "{routine:<8} {numbers:<10} {products:>8} {mean:>6.3} {worst:>6.2}")?;
        }
        match &self.saved_in {
            Some(path) => writeln!(out, "\nSaved in {}:", path.display())?,
            None => writeln!(out, "\nNot saved:")?,
        }
        Ok(self.lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?)
    }
}
