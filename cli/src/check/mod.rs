//! `oxblast check`: seeded cases of every routine against the host reference.

mod report;

use crate::workload::{Cases, Request, Subject, Workload};
use crate::{bench, output::Output, progress};
use anyhow::{Result, ensure};
use clblast::internals::{gemm_kernels, profile_of};
use oxblast_verify::layer::LayerCase;
use oxblast_verify::{Case, Library, Order, Precision, Scale, Target};
use rayon::prelude::*;
pub use report::Report;
use report::{Checked, Verdict};

const HELP: &str = "\
A routine with sizes is a workload, as `oxblast bench` takes it. That one call is made, in single
precision unless another is named, and a sample of its result is checked.

Examples: oxblast check sgemm trsm gemm_batched
          oxblast check dgemm:4096x12x4096:tn";

#[derive(clap::Parser)]
#[command(after_help = HELP)]
pub struct Options {
    /// Routines such as gemm, sgemm or sgemm:256 [default: all]
    #[arg(value_name = "ROUTINE")]
    requests: Vec<Request>,
    /// For the names without a letter: any of s, d, c, z and h, with commas between [default: all]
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

/// Returns whether nothing failed.
pub fn run(options: &Options, device: Option<&str>, json: bool) -> Result<bool> {
    let report = perform(options, device)?;
    report.print(json)?;
    Ok(!report.has_failures())
}

pub fn perform(options: &Options, device: Option<&str>) -> Result<Report> {
    let (selected, workloads) = options.selection()?;
    ensure!(
        selected.len() + workloads.len() > 0,
        "none of these routines exists in these precisions"
    );
    let target = Target::open(device)?;
    require_forced_kernel(&target)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build()?;
    let check = |subject: &Subject| Checked {
        routine: subject.routine(),
        precision: subject.function.precision.letter(),
        verdict: verdict(subject, options, &target),
    };
    // Functions differ a thousandfold in cost, so each is a task of its own.
    let tasks = selected.par_iter().with_max_len(1);
    let bar = progress::bar(selected.len() as u64, "{pos} of {len} functions");
    let mut results: Vec<_> = pool.install(|| tasks.map(check).inspect(|_| bar.inc(1)).collect());
    drop(bar);
    results.extend(workloads.iter().map(|workload| check_workload(workload, options, &target)));
    let Options { scale, seed, cases, .. } = *options;
    Ok(Report {
        device: target.name(),
        device_choice: device.map(str::to_owned),
        scale: scale.to_string(),
        seed,
        cases,
        results,
    })
}

/// The library ignores a forced kernel that a device lacks, so the check would be of others.
fn require_forced_kernel(target: &Target) -> Result<()> {
    let profile = profile_of(&target.device)?;
    let Some(name) = profile.forced_gemm_kernel else { return Ok(()) };
    let has_it = |x: &Precision| gemm_kernels(&profile, x.in_library()).contains(&name);
    ensure!(
        Precision::ALL.iter().any(has_it),
        "OXBLAST_GEMM_KERNEL is {name}, which this device cannot use; \
         `oxblast info` lists those that it can"
    );
    Ok(())
}

fn verdict(subject: &Subject, options: &Options, target: &Target) -> Verdict {
    let &Subject { function, cases } = subject;
    if !target.supports(function.precision) {
        return Verdict::Skipped;
    }
    let failure = (0..options.cases).into_par_iter().find_map_first(|count| {
        let seed = u64::from(options.seed) + u64::from(count);
        let (queue, context) = (target.queue(Order::of_seed(seed)), &target.context);
        let (case, result) = match cases {
            Cases::Layers(kind) => {
                let case = LayerCase::new(kind.layer(options.scale, seed));
                (format!("gemm_ex:{}", case.layer), queue.and_then(|x| case.check(context, &x)))
            }
            Cases::Own | Cases::Extended(_) => {
                let case = match cases {
                    Cases::Extended(inputs) => {
                        Case::extended(function, inputs, options.scale, seed)
                    }
                    _ => Case::new(function, options.scale, seed),
                };
                (case.to_string(), queue.and_then(|x| case.check(&Library::Linked, context, &x)))
            }
        };
        Some(Verdict::Failed { seed, case, reason: result.err()?.to_string() })
    });
    failure.unwrap_or(Verdict::Passed)
}

fn check_workload(workload: &Workload, options: &Options, target: &Target) -> Checked {
    let precision = workload.function.precision;
    let verdict = match target.supports(precision).then(|| bench::verify(workload, target)) {
        None => Verdict::Skipped,
        Some(Ok(())) => Verdict::Passed,
        Some(Err(error)) => Verdict::Failed {
            seed: options.seed.into(),
            case: workload.text.clone(),
            reason: format!("{error:#}"),
        },
    };
    Checked { routine: workload.text.clone(), precision: precision.letter(), verdict }
}

impl Options {
    /// The functions to run seeded cases of, and the workloads that were named with sizes.
    fn selection(&self) -> Result<(Vec<Subject>, Vec<Workload>)> {
        let Self { requests, precision, .. } = self;
        Request::ensure_use_of(precision, requests)?;
        let (mut named, mut workloads) = (Vec::new(), Vec::new());
        for request in requests {
            if request.details.is_empty() {
                named.extend(request.subjects(precision));
            } else {
                workloads.extend(request.workloads(precision)?);
            }
        }
        let is_selected = |subject: &Subject| {
            if requests.is_empty() {
                precision.is_empty() || precision.contains(&subject.function.precision)
            } else {
                named.contains(subject)
            }
        };
        Ok((Subject::all().filter(is_selected).collect(), workloads))
    }
}
