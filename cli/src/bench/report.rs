//! The results, as a table or as JSON.

use super::summary::{SLOW, Summary};
use super::{measure::Measurement, problem::Problem, workload::Workload};
use crate::output::{Output, remove_build_log};
use oxblast_verify::Target;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Report {
    device: String,
    driver: String,
    pub workloads: Vec<Row>,
    /// For each peer, the geometric mean of the ratios that there are.
    mean_ratios: BTreeMap<&'static str, f64>,
    /// Of a sweep, for each peer: each group, and then all of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    summaries: Vec<Summary>,
    #[serde(skip)]
    name_width: usize,
}

#[derive(Serialize)]
pub struct Row {
    workload: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'static str>,
    /// The unit of each `rate`.
    unit: &'static str,
    /// oxblast comes first.
    results: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    library: &'static str,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Timed {
        seconds: f64,
        rate: f64,
        first_call_seconds: f64,
        /// oxblast's speed over this peer's.
        #[serde(skip_serializing_if = "Option::is_none")]
        ratio: Option<f64>,
    },
    Failed {
        error: String,
    },
}

impl Row {
    pub fn new(
        problem: &Problem,
        timings: impl Iterator<Item = (&'static str, anyhow::Result<Measurement>)>,
    ) -> Self {
        let (work, unit) = problem.work();
        let mut results: Vec<Entry> = Vec::new();
        for (library, timing) in timings {
            let outcome = match timing {
                Ok(Measurement { first_call, per_call }) => Outcome::Timed {
                    seconds: per_call,
                    rate: work / per_call / 1e9,
                    first_call_seconds: first_call.as_secs_f64(),
                    ratio: results.first().and_then(Entry::seconds).map(|ours| per_call / ours),
                },
                Err(error) => Outcome::Failed { error: format!("{error:#}") },
            };
            results.push(Entry { library, outcome });
        }
        Self {
            workload: problem.workload.text.clone(),
            group: problem.workload.group,
            unit,
            results,
        }
    }
}

impl Entry {
    fn seconds(&self) -> Option<f64> {
        match self.outcome {
            Outcome::Timed { seconds, .. } => Some(seconds),
            Outcome::Failed { .. } => None,
        }
    }
}

impl Report {
    pub fn new(target: &Target, workloads: &[Workload]) -> Self {
        let names = workloads.iter().map(|workload| workload.text.len());
        Self {
            device: target.name(),
            driver: target.device.driver_version().unwrap_or_default(),
            workloads: Vec::new(),
            mean_ratios: BTreeMap::new(),
            summaries: Vec::new(),
            name_width: names.fold("workload".len(), usize::max),
        }
    }

    pub fn oxblast_is_right(&self) -> bool {
        self.workloads.iter().all(|row| row.results[0].seconds().is_some())
    }

    pub fn remove_build_logs(&mut self) {
        for entry in self.workloads.iter_mut().flat_map(|row| &mut row.results) {
            if let Outcome::Failed { error } = &mut entry.outcome {
                remove_build_log(error);
            }
        }
    }

    pub fn write_heading(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "{}, driver {}; ratio is oxblast's speed over the peer's\n",
            self.device, self.driver
        )?;
        self.write_line(
            out,
            "workload",
            "library",
            &figures("per call", "rate", "first call", "ratio"),
        )
    }

    pub fn write_row(&self, out: &mut impl Write, row: &Row) -> io::Result<()> {
        let mut name = row.workload.as_str();
        for Entry { library, outcome } in &row.results {
            let rest = match *outcome {
                Outcome::Timed { seconds, rate, first_call_seconds, ratio } => figures(
                    &duration(seconds),
                    &format!("{rate:.1} {}", row.unit),
                    &duration(first_call_seconds),
                    &ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
                ),
                Outcome::Failed { ref error } => error.clone(),
            };
            self.write_line(out, std::mem::take(&mut name), library, &rest)?;
        }
        Ok(())
    }

    pub fn sum_up(&mut self) {
        let mut by_peer = BTreeMap::<_, Vec<_>>::new();
        for Row { workload, group, results, .. } in &self.workloads {
            for Entry { library, outcome } in results {
                if let Outcome::Timed { ratio: Some(ratio), .. } = outcome {
                    by_peer.entry(*library).or_default().push((*group, (&workload[..], *ratio)));
                }
            }
        }
        for (peer, rows) in by_peer {
            let summary = |group, rows: &[(_, (&str, f64))]| {
                Summary::of(group, peer, &rows.iter().map(|row| row.1).collect::<Vec<_>>())
            };
            let all = summary("All", &rows);
            self.mean_ratios.insert(peer, all.mean);
            let groups = rows.chunk_by(|x, y| x.0 == y.0);
            self.summaries.extend(groups.filter_map(|rows| Some(summary(rows[0].0?, rows))));
            self.summaries.extend(rows[0].0.and(Some(all)));
        }
    }

    pub fn write_means(&self, out: &mut impl Write) -> io::Result<()> {
        for summaries in self.summaries.chunk_by(|x, y| x.peer == y.peer) {
            let heading = format!("Ratios to {}", summaries[0].peer);
            writeln!(out, "\n{heading:22}  calls   mean  under {SLOW}  least  slowest call")?;
            for Summary { group, calls, mean, least, slowest, slow_calls, .. } in summaries {
                let slow = 100.0 * *slow_calls as f64 / *calls as f64;
                writeln!(
                    out,
                    "{group:22}  {calls:5}  {mean:5.2}  {slow:8.0}%  {least:5.2}  {slowest}"
                )?;
            }
        }
        if !self.summaries.is_empty() {
            for row in self.workloads.iter().filter(|row| row.results[0].seconds().is_none()) {
                writeln!(out, "Left out, because oxblast failed: {}", row.workload)?;
            }
        }
        for (peer, ratio) in self
            .mean_ratios
            .iter()
            .filter(|_| self.workloads.len() > 1 && self.summaries.is_empty())
        {
            writeln!(out, "Geometric mean of the ratios to {peer}: {ratio:.2}")?;
        }
        Ok(())
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        name: &str,
        library: &str,
        rest: &str,
    ) -> io::Result<()> {
        writeln!(out, "{name:width$}  {library:13}  {}", rest.trim_end(), width = self.name_width)
    }
}

impl Output for Report {
    fn write_table(&self, out: &mut impl Write) -> anyhow::Result<()> {
        self.write_heading(out)?;
        self.workloads.iter().try_for_each(|row| self.write_row(out, row))?;
        Ok(self.write_means(out)?)
    }
}

fn figures(per_call: &str, rate: &str, first_call: &str, ratio: &str) -> String {
    format!("{per_call:>9}  {rate:>16}  {first_call:>10}  {ratio:>6}")
}

fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.1} µs", seconds * 1e6),
    }
}
