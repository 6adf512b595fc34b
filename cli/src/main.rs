//! The `oxblast` command.

mod bench;
mod cache;
mod check;
mod fit;
mod info;
mod output;
mod progress;
mod report;
#[cfg(target_os = "linux")]
mod run;
mod trials;
mod tune;
mod workload;

use clap::{Parser, Subcommand};
use std::{process::ExitCode, time::Duration};

/// Checks, times and tunes oxblast on an OpenCL device.
///
/// Exits with 1 if it found a fault, such as a wrong result or a wrong tuning file, with 2 if it
/// could not do its task, and with 130 after Ctrl-C. `run` exits as its program does.
#[derive(Parser)]
#[command(name = "oxblast", version)]
struct Command {
    #[command(subcommand)]
    task: Task,
    /// gpu, cpu, an index from 0, or part of a name [default: the first GPU, else the first device]
    #[arg(long, global = true)]
    device: Option<String>,
    /// Print JSON instead of a table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Task {
    /// List the devices, and the kernels and parameters that each gets, and the verdicts of trials
    Info,
    /// Compare routines with a reference computed on the host
    Check(check::Options),
    /// Time oxblast beside CLBlast, and cuBLAS or OpenBLAS
    Bench(bench::Options),
    /// Search for faster kernel parameters, and save them for all programs
    Tune(tune::Options),
    /// Time every GEMM kernel on random shapes, and save what lets the planner choose best
    Fit(fit::Options),
    /// Try, check and time the kernels, and print a report to send to the project
    Report(report::Options),
    /// Show, fill or clear the compiled kernels on disk
    Cache(cache::Options),
    /// Start a program with its large BLAS calls on the device, and say which went where
    #[cfg(target_os = "linux")]
    Run(run::Options),
}

fn main() -> ExitCode {
    perform(Command::parse()).unwrap_or_else(|error| {
        eprintln!("oxblast: {error:#}");
        ExitCode::from(2)
    })
}

fn perform(Command { task, device, json }: Command) -> anyhow::Result<ExitCode> {
    let device = device.as_deref();
    if matches!(task, Task::Check(_) | Task::Bench(_) | Task::Report(_)) {
        // What is checked or timed is then what later programs get.
        clblast::internals::wait_for_trials();
    }
    let all_right = match task {
        Task::Info => info::run(device, json),
        Task::Check(options) => check::run(&options, device, json),
        Task::Bench(options) => bench::run(&options, device, json),
        Task::Tune(options) => tune::run(&options, device, json).map(|()| true),
        Task::Fit(options) => fit::run(&options, device, json).map(|()| true),
        Task::Report(options) => report::run(&options, device, json),
        Task::Cache(options) => cache::run(&options, device, json).map(|()| true),
        #[cfg(target_os = "linux")]
        Task::Run(options) => return run::run(&options, device, json),
    };
    Ok(match all_right? {
        _ if tune::was_interrupted() => ExitCode::from(tune::INTERRUPTED),
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    })
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
