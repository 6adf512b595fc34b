//! The `oxblast` command.

mod bench;
mod check;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Checks and times oxblast on an OpenCL device.
///
/// Exits with 1 if oxblast gave an error or a wrong result, and with 2 if it could not be run.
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
    /// Compare routines with a reference computed on the host
    Check(check::Options),
    /// Time oxblast beside CLBlast, and cuBLAS or OpenBLAS
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let Command { task, device, json } = Command::parse();
    let all_right = match task {
        Task::Check(options) => check::run(&options, device.as_deref(), json),
        Task::Bench(options) => bench::run(&options, device.as_deref(), json),
    };
    match all_right {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("oxblast: {error:#}");
            ExitCode::from(2)
        }
    }
}
