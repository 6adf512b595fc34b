//! What to tune, as it is written on the command line.

use crate::workload::{Request, Transpose, Workload};
use anyhow::{Error, Result, anyhow, bail, ensure};
use clblast::internals::{Case, Class, Sample, Scope, Subject, Work};
use oxblast_verify::{Inputs, Precision};
use std::str::FromStr;

pub const HELP: &str = "\
A shape is one of the classes small, medium, large, tall, wide, deep and batch, or a workload as
`oxblast bench` takes it. A GEMM workload gives a rule for sizes near its own, and gemm or sgemm
alone stands for every class. GEMV, AXPY and DOT give a rule for all sizes, and for the routines
that share their kernel.

Examples: oxblast tune --precision s,h --seconds 120
          oxblast tune large sgemm:11008x12x4096:tn sgemv:4096";

#[derive(Clone)]
pub enum Shape {
    Class(Class),
    Named(Request),
}

impl Shape {
    /// The large ones first: the search starts near the best candidates of the earlier cases.
    pub fn classes() -> Vec<Self> {
        let others = Class::ALL.into_iter().filter(|&class| class != Class::Large);
        [Class::Large].into_iter().chain(others).map(Self::Class).collect()
    }

    /// `option` is what `--precision` gave.
    pub fn cases(&self, option: &[Precision], is_cpu: bool) -> Result<Vec<Case>> {
        match self {
            Self::Class(class) => {
                let precisions = if option.is_empty() { &[Precision::Single] } else { option };
                let case =
                    |&precision| Case::of_class(subject(precision, Work::Gemm), *class, is_cpu);
                Ok(precisions.iter().map(case).collect())
            }
            Self::Named(request) if request.routine == "gemm" && request.details.is_empty() => {
                let cases = |class: &Self| class.cases(request.precisions(option), is_cpu);
                Ok(Self::classes().iter().map(cases).collect::<Result<Vec<_>>>()?.concat())
            }
            Self::Named(request) => request.workloads(option)?.iter().map(case_of).collect(),
        }
    }

    pub fn request(&self) -> Option<Request> {
        match self {
            Self::Class(_) => None,
            Self::Named(request) => Some(request.clone()),
        }
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(Scope::Class(class)) = text.to_lowercase().parse() {
            return Ok(Self::Class(class));
        }
        let classes = Class::ALL.map(|class| Scope::Class(class).to_string()).join(", ");
        let neither = |error| anyhow!("it is no class ({classes}), and {error:#}");
        text.parse().map(Self::Named).map_err(neither)
    }
}

fn subject(precision: Precision, work: Work) -> Subject {
    Subject { work, precision: precision.in_library() }
}

/// A row-major product is the column-major one of the transposes.
fn case_of(workload: &Workload) -> Result<Case> {
    let &Workload { m, n, k, batch, is_row_major, .. } = workload;
    ensure!(
        workload.inputs == Inputs::LikeC,
        "16-bit inputs take the rules of hgemm, so tune that"
    );
    let [a, b] = workload.transposes.map(|transpose| transpose != Transpose::No);
    let (work, sizes, transposed) = match workload.routine {
        "Gemm" if is_row_major => (Work::Gemm, [n, m, k, batch], [b, a]),
        "Gemm" => (Work::Gemm, [m, n, k, batch], [a, b]),
        "Gemv" => {
            let [rows, cols] = ["y", "x"].map(|vector| workload.dimensions(vector).0);
            (Work::Gemv, [rows, 1, cols, 1], [a != is_row_major, false])
        }
        "Axpy" | "Scal" | "Copy" | "Swap" => (Work::Axpy, [n, 1, 1, 1], [false; 2]),
        "Dot" | "Dotu" | "Nrm2" | "Asum" | "Amax" => (Work::Dot, [1, 1, n, 1], [false; 2]),
        other if workload.level() == 3 => {
            bail!("{} gets its speed from GEMM, so tune that", other.to_uppercase())
        }
        other => bail!("{} is not tuned by itself; GEMV, AXPY and DOT are", other.to_uppercase()),
    };
    Ok(Case::of_sample(subject(workload.function.precision, work), Sample { sizes, transposed }))
}
