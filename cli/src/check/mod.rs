//! `oxblast check`: seeded cases of every routine against the host reference.

mod report;

use crate::{output::Output, progress};
use anyhow::{Result, ensure};
use oxblast_verify::{Case, Function, Inputs, Library, Order, Precision, Scale, Target, functions};
use rayon::prelude::*;
use report::{Checked, Report, Verdict};

#[derive(clap::Args)]
pub struct Options {
    /// Routines such as gemm or gemm_batched [default: all]
    #[arg(value_name = "ROUTINE", value_parser = routine_name)]
    routines: Vec<String>,
    /// Any of s, d, c, z and h, with commas between [default: all]
    #[arg(long, value_delimiter = ',')]
    precision: Vec<Precision>,
    /// The sizes: tiny (for simulators), small, medium, or large (for GPUs)
    #[arg(long, default_value_t = Scale::Small)]
    scale: Scale,
    /// Cases for each routine and precision; eight cover every kind of shape
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// The seed of the first case; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many cases run at once [default: one for each core]
    #[arg(long)]
    threads: Option<usize>,
}

/// A function, or `OxBlastGemmEx` on the cases of one.
struct Subject {
    function: Function,
    extended: Option<Inputs>,
}

/// Returns whether nothing failed.
pub fn run(options: &Options, device: Option<&str>, json: bool) -> Result<bool> {
    let selected: Vec<Subject> = subjects().filter(|x| options.selects(x)).collect();
    ensure!(!selected.is_empty(), "none of these routines exists in these precisions");
    let target = Target::open(device)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build()?;
    let check = |subject: &Subject| Checked {
        routine: subject.name(),
        precision: subject.function.precision.letter(),
        verdict: verdict(subject, options, &target),
    };
    // Functions differ a thousandfold in cost, so each is a task of its own.
    let tasks = selected.par_iter().with_max_len(1);
    let bar = progress::bar(selected.len() as u64, "{pos} of {len} functions");
    let results = pool.install(|| tasks.map(check).inspect(|_| bar.inc(1)).collect());
    drop(bar);
    let Options { scale, seed, cases, .. } = *options;
    let report = Report {
        device: target.name(),
        device_choice: device.map(str::to_owned),
        scale: scale.to_string(),
        seed,
        cases,
        results,
    };
    report.print(json)?;
    Ok(!report.has_failures())
}

fn verdict(subject: &Subject, options: &Options, target: &Target) -> Verdict {
    let &Subject { function, extended } = subject;
    if !target.supports(function.precision) {
        return Verdict::Skipped;
    }
    let failure = (0..options.cases).into_par_iter().find_map_first(|count| {
        let seed = u64::from(options.seed) + u64::from(count);
        let case = match extended {
            Some(inputs) => Case::extended(function, inputs, options.scale, seed),
            None => Case::new(function, options.scale, seed),
        };
        let queue = target.queue(Order::of_seed(seed));
        let failure =
            queue.and_then(|queue| case.check(&Library::Linked, &target.context, &queue)).err()?;
        Some(Verdict::Failed { seed, case: case.to_string(), reason: failure.to_string() })
    });
    failure.unwrap_or(Verdict::Passed)
}

fn subjects() -> impl Iterator<Item = Subject> {
    let extended = Inputs::ALL.into_iter().flat_map(|inputs| {
        let batches = functions().filter(|function| function.routine.name == "GemmStridedBatched");
        let batches = batches.filter(move |function| inputs.exist_for(function.precision));
        batches.map(move |function| Subject { function, extended: Some(inputs) })
    });
    functions().map(|function| Subject { function, extended: None }).chain(extended)
}

impl Subject {
    fn name(&self) -> String {
        match self.extended {
            None => self.function.routine.snake_name(),
            Some(Inputs::LikeC) => "gemm_ex".into(),
            Some(inputs) => format!("gemm_ex_{inputs:?}").to_lowercase(),
        }
    }
}

fn routine_name(text: &str) -> Result<String, String> {
    let bare = |name: &str| name.replace('_', "").to_lowercase();
    let mut names: Vec<_> = subjects().map(|subject| subject.name()).collect();
    names.dedup();
    let found = names.iter().find(|name| bare(name) == bare(text)).cloned();
    found.ok_or_else(|| format!("the routines are {}", names.join(", ")))
}

impl Options {
    fn selects(&self, subject: &Subject) -> bool {
        (self.routines.is_empty() || self.routines.contains(&subject.name()))
            && (self.precision.is_empty() || self.precision.contains(&subject.function.precision))
    }
}
