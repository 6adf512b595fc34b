//! `oxblast bench`: the same work on the same data in each library, in one process.

#[allow(unsafe_code)]
mod bound;
#[allow(unsafe_code)]
mod clblast_tuning;
#[allow(unsafe_code)]
mod cublas;
mod cublas_call;
#[allow(unsafe_code)]
mod cublas_lt;
#[allow(unsafe_code)]
mod cuda;
#[allow(unsafe_code)]
mod cusolver;
mod data;
mod factor_check;
mod measure;
#[allow(unsafe_code)]
mod openblas;
#[allow(unsafe_code)]
mod opencl;
mod problem;
mod reference;
mod report;
mod spot_check;
mod summary;

use crate::output::Output;
use crate::workload::{self, Request, Workload};
use anyhow::{Context, Result, bail, ensure};
use clblast_tuning::XgemmParameters;
use oxblast_verify::{Library, Precision, Target};
use problem::Problem;
pub use report::Report;
use report::Row;
use spot_check::SpotCheck;
use std::io::{Write, sink, stdout};
use std::{path::Path, path::PathBuf, time::Duration};

#[derive(clap::Parser)]
#[command(after_help = workload::HELP)]
pub struct Options {
    /// What to time [default: a suite that suits the device]
    #[arg(value_name = "WORKLOAD")]
    requests: Vec<Request>,
    /// Time some 400 calls of all routines that this seed draws, and sum them up by groups
    #[arg(long, value_name = "SEED", conflicts_with = "requests")]
    sweep: Option<u64>,
    /// For the names without a letter: any of s, d, c, z and h, with commas between [default: s]
    #[arg(long, value_delimiter = ',')]
    precision: Vec<Precision>,
    /// Peers to leave out, with commas between
    #[arg(long, value_name = "PEER", value_delimiter = ',')]
    skip: Vec<Peer>,
    /// The time to spend on each workload in each library
    #[arg(long, default_value = "0.3", value_parser = crate::seconds)]
    seconds: Duration,
    /// CLBlast's library [default: the system's]
    #[arg(long, value_name = "PATH")]
    clblast: Option<PathBuf>,
    /// Tunes CLBlast's SGEMM: all of Xgemm's parameters, as in "GEMMK=0 KREG=1 KWG=16 ..."
    #[arg(long, value_name = "PARAMETERS")]
    clblast_xgemm: Option<XgemmParameters>,
    /// cuBLAS's library, which runs on CUDA's first device [default: the system's, on NVIDIA]
    #[arg(long, value_name = "PATH")]
    cublas: Option<PathBuf>,
    /// OpenBLAS's library [default: the system's, on a CPU]
    #[arg(long, value_name = "PATH")]
    openblas: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Peer {
    Clblast,
    Cublas,
    Openblas,
}

/// A library that can be timed.
trait Backend {
    fn name(&self) -> &'static str;
    /// Whether the library has such a routine at all.
    fn takes(&self, workload: &Workload) -> bool;
    /// Gives the library its own copy of the problem's buffers.
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Box<dyn Runner + 'a>>;
}

/// One problem in one library, ready to be called again and again.
trait Runner {
    /// Makes this many calls, and waits until their work is done.
    fn run(&mut self, calls: u32) -> Result<()>;
    /// Fills `bytes` from the output's buffer, from a byte offset on.
    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()>;
    /// Puts back what the output held at first.
    fn restore_output(&mut self) -> Result<()> {
        unreachable!("only a problem whose calls compound is restored")
    }
    /// Waits until the library has stopped using the cores.
    fn settle(&self) {}
}

/// Returns whether oxblast gave a right result for every workload.
pub fn run(options: &Options, device: Option<&str>, json: bool) -> Result<bool> {
    openblas::configure();
    let table: &mut dyn Write = if json { &mut sink() } else { &mut stdout() };
    let report = perform(options, device, table)?;
    if json {
        report.print(true)?;
    }
    Ok(report.oxblast_is_right())
}

/// Writes each row to `table` as soon as it has been timed.
pub fn perform(
    options: &Options,
    device: Option<&str>,
    mut table: &mut dyn Write,
) -> Result<Report> {
    let Options { requests, precision, .. } = options;
    Request::ensure_use_of(precision, requests)?;
    let mut workloads = Vec::new();
    for request in requests {
        workloads.extend(request.workloads(precision)?);
    }
    if options.clblast_xgemm.is_some() {
        let are_sgemm = workloads.iter().all(|x| x.function.name == "CLBlastSgemm");
        ensure!(
            are_sgemm && !workloads.is_empty() && !options.skip.contains(&Peer::Clblast),
            "--clblast-xgemm needs CLBlast as a peer, and workloads that are all plain sgemm"
        );
    }
    let target = Target::open(device)?;
    let backends = backends(options, &target)?;
    if requests.is_empty() {
        workloads = match options.sweep {
            Some(seed) => workload::sweep::workloads(seed, &target),
            None => Workload::suite(&target),
        };
        workloads.retain(|x| precision.is_empty() || precision.contains(&x.function.precision));
        ensure!(!workloads.is_empty(), "this device's suite lacks that precision; name a workload");
    }
    let mut report = Report::new(&target, &workloads);
    report.write_heading(&mut table)?;
    for workload in workloads {
        let backends: Vec<_> =
            backends.iter().map(Box::as_ref).filter(|x| x.takes(&workload)).collect();
        let problem = Problem::new(workload);
        let timings = measure::measure(&backends, &problem, options.seconds);
        let row = Row::new(&problem, backends.iter().map(|c| c.name()).zip(timings));
        report.write_row(&mut table, &row)?;
        report.workloads.push(row);
    }
    report.sum_up();
    report.write_means(&mut table)?;
    Ok(report)
}

/// Runs a workload once in oxblast, and checks a sample of its result.
pub fn verify(workload: &Workload, target: &Target) -> Result<()> {
    let problem = Problem::new(workload.clone());
    let oxblast = opencl::OnDevice::new("oxblast", Library::Linked, target)?;
    let mut runner = oxblast.prepare(&problem)?;
    runner.run(1)?;
    SpotCheck::new(&problem).check(|offset, bytes| runner.read_output(offset, bytes))
}

/// oxblast, and then each peer that is wanted and present.
fn backends<'a>(options: &Options, target: &'a Target) -> Result<Vec<Box<dyn Backend + 'a>>> {
    let is_nvidia = target.device.vendor()?.contains("NVIDIA");
    let peers = [
        (Peer::Clblast, &options.clblast, true, &["libclblast.so.1"][..]),
        (Peer::Cublas, &options.cublas, is_nvidia, cublas::USUAL_PATHS),
        (Peer::Openblas, &options.openblas, !target.is_gpu(), &["libopenblas.so.0"]),
    ];
    let mut backends: Vec<Box<dyn Backend>> =
        vec![Box::new(opencl::OnDevice::new("oxblast", Library::Linked, target)?)];
    for (peer, path, suits_device, usual_paths) in peers {
        if options.skip.contains(&peer) {
            continue;
        }
        let load = |path: &Path| peer.load(path, options, target);
        if let Some(path) = path {
            backends.push(load(path).with_context(|| format!("cannot use {}", path.display()))?);
        } else if suits_device {
            match first_loaded(usual_paths, load) {
                Ok(backend) => backends.push(backend),
                Err(error) if peer == Peer::Clblast && options.clblast_xgemm.is_some() => {
                    return Err(error);
                }
                Err(error) => eprintln!("oxblast: leaving out a peer: {error:#}"),
            }
        }
    }
    Ok(backends)
}

impl Peer {
    fn load<'a>(
        self,
        path: &Path,
        options: &Options,
        target: &'a Target,
    ) -> Result<Box<dyn Backend + 'a>> {
        Ok(match self {
            Self::Clblast => {
                let (mut name, library) = ("CLBlast", Library::load_peer(path)?);
                if let Some(parameters) = &options.clblast_xgemm {
                    parameters.apply(&library, target)?;
                    name = "CLBlast tuned";
                }
                Box::new(opencl::OnDevice::new(name, library, target)?)
            }
            Self::Cublas => Box::new(cublas::Cublas::load(path)?),
            Self::Openblas => Box::new(oxblast_verify::Cblas::load(path)?),
        })
    }
}

fn first_loaded<T>(paths: &[&str], load: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let mut reasons = Vec::new();
    for path in paths {
        match load(Path::new(path)) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => reasons.push(format!("{error:#}")),
        }
    }
    bail!(reasons.join("; "))
}
