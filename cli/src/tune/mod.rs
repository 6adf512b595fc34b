//! `oxblast tune`: runs the library's search, and saves what it finds.

mod interrupt;
mod report;
mod shape;

use crate::{output::Output, progress, workload};
use anyhow::{Context, Result};
use clblast::internals::{
    Case, Choice, Observer, Outcome, Problem, Rejection, Request, Scope, Settings, Subject, folder,
    profile_of, tune,
};
use indicatif::ProgressBar;
use oxblast_verify::{Precision, Target};
use report::Report;
use shape::Shape;
use std::path::PathBuf;
use std::time::Duration;

pub use interrupt::{INTERRUPTED, was_interrupted};

#[derive(clap::Args)]
#[command(after_help = shape::HELP)]
pub struct Options {
    /// Classes of GEMM, or workloads [default: every class]
    #[arg(value_name = "SHAPE")]
    shapes: Vec<Shape>,
    /// For classes, and names without a letter: any of s, d, c, z and h, with commas between
    /// [default: s]
    #[arg(long, value_delimiter = ',')]
    precision: Vec<Precision>,
    /// The time for all of it
    #[arg(long, default_value = "60", value_parser = crate::seconds)]
    seconds: Duration,
    /// Search from these parameters, such as "group=64", and not from the known good ones
    #[arg(long, value_name = "PARAMETERS")]
    start: Option<String>,
    /// Save nothing
    #[arg(long)]
    dry_run: bool,
}

/// Shows the search's progress, and saves each result as it comes.
struct Reporter {
    report: Report,
    bar: ProgressBar,
    folder: Option<PathBuf>,
    failure_to_save: Option<Problem>,
}

pub fn run(options: &Options, device: Option<&str>, json: bool) -> Result<()> {
    // A class takes any precision.
    if let Some(named) = options.shapes.iter().map(Shape::request).collect::<Option<Vec<_>>>() {
        workload::Request::ensure_use_of(&options.precision, &named)?;
    }
    interrupt::listen()?;
    let folder = folder_to_save_in(options.dry_run)?;

    let target = Target::open(device)?;
    let cases = options.cases(profile_of(&target.device)?.device.is_cpu)?;
    let request = Request { cases, budget: options.seconds, start: options.start.clone() };
    let bar = progress::bar(options.seconds.as_secs(), "{elapsed} {wide_msg}");
    let report = Report::new(target.name());
    let mut reporter = Reporter { report, bar, folder, failure_to_save: None };
    let searched = tune(&target.device, &request, &mut reporter);
    reporter.bar.finish_and_clear();
    // What was found is shown even after a failure, so that it is not lost.
    if searched.is_ok() || !reporter.report.is_empty() {
        reporter.report.print(json)?;
    }
    point_out_narrower_rules(&request.cases, &target)?;
    searched?;
    Ok(reporter.failure_to_save.map_or(Ok(()), Err)?)
}

/// Fails before any time is spent, if a file there is wrong.
pub fn folder_to_save_in(is_dry_run: bool) -> Result<Option<PathBuf>> {
    let folder = Settings::from_environment()?.tuning_folder;
    for file in folder.as_deref().map(folder::read_all).unwrap_or_default() {
        match file {
            Err(problem) if is_dry_run => eprintln!("oxblast: ignoring {problem}"),
            file => drop(file?),
        }
    }
    let no_folder = "there is nowhere to save to: set OXBLAST_TUNING_DIR, leave OXBLAST_TUNING \
                     on, or give --dry-run";
    Ok(if is_dry_run { None } else { Some(folder.context(no_folder)?) })
}

/// What was found for a class does not reach the sizes that have a rule of their own.
fn point_out_narrower_rules(cases: &[Case], target: &Target) -> Result<()> {
    let profile = profile_of(&target.device)?;
    for case in cases {
        for rule in profile.rules(case.subject, case.sample.sizes) {
            if matches!(rule.scope, Scope::Near(_)) && rule.scope != case.scope {
                eprintln!("oxblast: the sample of {} stays under the rule {rule}", case.scope);
            }
        }
    }
    Ok(())
}

impl Options {
    fn cases(&self, is_cpu: bool) -> Result<Vec<Case>> {
        let shapes = if self.shapes.is_empty() { &Shape::classes() } else { &self.shapes };
        let of_each = shapes.iter().map(|shape| shape.cases(&self.precision, is_cpu));
        let mut cases: Vec<Case> = Vec::new();
        for case in of_each.collect::<Result<Vec<_>>>()?.concat() {
            if !cases.iter().any(|other| other.rule(None) == case.rule(None)) {
                let last_alike = cases.iter().rposition(|other| other.subject == case.subject);
                cases.insert(last_alike.map_or(cases.len(), |last| last + 1), case);
            }
        }
        Ok(cases)
    }
}

impl Observer for Reporter {
    fn wants_stop(&self) -> bool {
        was_interrupted()
    }

    fn tried(&mut self, subject: Subject, choice: &Choice, rejection: Option<&Rejection>) {
        let line = self.report.add_trial(subject, choice, rejection);
        if self.bar.is_hidden() || rejection.is_some() {
            self.bar.suspend(|| eprintln!("{line}"));
        }
        self.bar.set_position(self.bar.elapsed().as_secs());
        self.bar.set_message(line);
    }

    fn finished(&mut self, outcome: Outcome) {
        let saving = self.folder.as_deref().zip(outcome.rule);
        let saved =
            saving.map(|(folder, rule)| folder::save(folder, &self.report.device, &rule.into()));
        self.report.add_outcome(&outcome, saved.as_ref().and_then(|saved| saved.as_deref().ok()));
        self.failure_to_save = self.failure_to_save.take().or(saved.and_then(Result::err));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clblast::internals::Class;

    #[test]
    fn a_routine_may_come_without_its_letter_or_its_sizes() {
        #[derive(clap::Parser)]
        struct Command {
            #[command(flatten)]
            options: Options,
        }
        let cases = |line: &str| {
            let command: Command = clap::Parser::parse_from(line.split(' '));
            let cases = command.options.cases(true).unwrap();
            cases.iter().map(|x| (x.rule(None).to_string(), x.sample.sizes)).collect::<Vec<_>>()
        };
        assert_eq!(cases("tune gemm").len(), Class::ALL.len());
        assert_ne!(cases("tune dgemm"), cases("tune sgemm"));
        for (short, long) in [
            ("tune sgemm", "tune"),
            ("tune dgemm", "tune --precision d"),
            ("tune gemm:256 --precision d,h", "tune dgemm:256 hgemm:256"),
            ("tune gemv", "tune sgemv:4096"),
        ] {
            assert_eq!(cases(short), cases(long), "{short}");
        }
    }

    #[test]
    fn a_rule_is_saved_when_it_is_found_and_an_outcome_without_one_is_not() {
        let home = tempfile::tempdir().unwrap();
        let (report, folder) = (Report::new("Acme".into()), Some(home.path().into()));
        let mut reporter =
            Reporter { report, bar: ProgressBar::hidden(), folder, failure_to_save: None };
        let case = Case::of_class("sgemm".parse().unwrap(), Class::Tall, false);
        let kept = Outcome {
            case,
            baseline: 1.0,
            before: 4.0,
            best: None,
            has_varied: true,
            rule: None,
            after: 4.0,
        };
        let file = home.path().join("acme.txt");
        reporter.finished(kept);
        assert!(!file.exists());
        reporter.finished(Outcome { rule: Some(case.rule(None)), after: 1.0, ..kept });
        assert!(std::fs::read_to_string(&file).unwrap().ends_with("\nsgemm tall: default\n"));

        let mut table = Vec::new();
        reporter.report.write_table(&mut table).unwrap();
        let end = format!("4.00\n\nSaved in {}:\n  sgemm tall: default\n", file.display());
        assert!(String::from_utf8(table).unwrap().ends_with(&end));
    }
}
