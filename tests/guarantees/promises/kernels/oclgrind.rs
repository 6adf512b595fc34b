//! Runs a process on Oclgrind's simulated device, and reads what it reports.

use std::{env, fmt::Display, path::Path};

use oxblast_guarantees::Process;

const DRIVER: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
/// Starts the line that names a call, among the reports.
const HEADING: &str = "simulating ";
const REPORT_LINES: usize = 40;
/// Starts the last line of a report that the process did not survive.
const CRASH: &str = "the process ended with ";

/// Keeps every fault that the source has. Inlining would leave an intrinsic that Oclgrind lacks.
pub const UNOPTIMISED: &str = "-cl-opt-disable -Dalways_inline=noinline";
/// Ten times as fast. Oclgrind 21.10 cannot follow the `freeze` that LLVM's last passes put into a
/// division, so this leaves them to a link step that never comes. Less metadata speeds up reports.
pub const OPTIMISED: &str =
    "-O1 -flto=thin -debug-info-kind=line-tables-only -gno-column-info -relaxed-aliasing";

pub fn under(process: Process) -> Process {
    assert!(Path::new(DRIVER).exists(), "these tests need Debian's package oclgrind");
    process
        .env("OCL_ICD_VENDORS", DRIVER)
        .env("OCLGRIND_COMPUTE_UNITS", "3")
        .env("OCLGRIND_LOCAL_MEM_SIZE", "49152")
        .env("OCLGRIND_MAX_ERRORS", "1000000000")
        .without("OXBLAST_TEST_DEVICE")
}

pub fn with_checks(process: Process) -> Process {
    let checks = ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED", "OCLGRIND_CHECK_API"];
    checks.iter().fold(process, |process, check| process.env(check, "1"))
}

/// In the child: for the programs that are built from now on.
pub fn build_with(options: &str) {
    // SAFETY: a simulation has one thread, and Oclgrind's own run only inside its calls.
    unsafe { env::set_var("OCLGRIND_BUILD_OPTIONS", options) };
}

/// In the child: what is printed from here on is about `call`.
pub fn announce(call: impl Display) {
    eprintln!("{HEADING}{call}");
}

/// In the child: adds a report of our own, apart from Oclgrind's last one, which may be ignored.
pub fn report(failure: impl Display) {
    eprintln!("\n{failure}");
}

/// For each call that was announced, what Oclgrind has to say of it. It never sets the exit status.
pub fn verdicts(process: &Process) -> Vec<Option<String>> {
    let output = process.attempt();
    let text = output.stderr;
    assert!(text.starts_with(HEADING), "{}, before any call:\n{text}", output.status);
    let verdict = |section: &str| {
        // It splits the store of a vector into one of `poison`, which it then reports, and one of
        // each element. And its compiler counts warnings aloud, even under `-w`.
        let messages = section.split("\n\n").filter(|message| !message.contains("> poison, <"));
        let lines = messages
            .flat_map(str::lines)
            .filter(|line| !line.trim().is_empty())
            .filter(|line| !line.ends_with(" generated."));
        lines.take(REPORT_LINES).map(|line| format!("{line}\n")).collect()
    };
    let mut verdicts: Vec<String> = text.split(HEADING).skip(1).map(verdict).collect();
    if !output.status.success() {
        *verdicts.last_mut().unwrap() += &format!("{CRASH}{}\n", output.status);
    }
    verdicts.into_iter().map(|verdict| (verdict.lines().count() > 1).then_some(verdict)).collect()
}

pub fn is_crash(report: &str) -> bool {
    report.contains(CRASH)
}
