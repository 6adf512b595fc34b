//! Runs a process on Oclgrind's simulated device, and reads what it reports.

use std::ffi::{c_char, c_int};
use std::sync::Once;
use std::{env, fmt::Display, path::Path};

use oxblast_guarantees::Process;

const DRIVER: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
/// Starts the line that names a call, among the reports.
const HEADING: &str = "simulating ";
const REPORT_LINES: usize = 40;

/// Keeps every fault that the source has.
pub const UNOPTIMISED: &str = "-cl-opt-disable";
/// Ten times as fast, within what Oclgrind 21.10 can follow.
pub const OPTIMISED: &str = concat!(
    "-O1 -relaxed-aliasing -debug-info-kind=line-tables-only",
    // LLVM's last passes put a `freeze` into a division. This defers them to link-time
    // optimisation, which never runs.
    " -flto=thin",
    // The store of a vector that was put together in registers draws a false report. Options end
    // at a space, so a comment stands for one.
    " -Dreal_vector=volatile/**/real_vector -Dreal4=volatile/**/real4",
);
/// For single complex as well, whose vectors the optimiser would join by a shuffle that crashes it.
pub const NO_SHUFFLES: &str = "-Dunion=volatile/**/union";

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
pub fn build_with(options: &[&str]) {
    static SET_UP: Once = Once::new();
    SET_UP.call_once(inline_without_alias_scopes);
    // SAFETY: a simulation has one thread, and Oclgrind's own run only inside its calls.
    unsafe { env::set_var("OCLGRIND_BUILD_OPTIONS", options.join(" ")) };
}

/// Alias scopes need an intrinsic that Oclgrind lacks, and no build option turns them off.
fn inline_without_alias_scopes() {
    type Parse = unsafe extern "C" fn(c_int, *const *const c_char, *const c_char);
    let arguments = [c"oclgrind".as_ptr(), c"-enable-noalias-to-md-conversion=0".as_ptr()];
    // SAFETY: the driver is loaded already, and its LLVM declares the function with this type.
    unsafe {
        let driver = libloading::Library::new(DRIVER).unwrap();
        let parse = driver.get::<Parse>("LLVMParseCommandLineOptions").unwrap();
        parse(arguments.len() as c_int, arguments.as_ptr(), c"".as_ptr());
    }
}

/// In the child: what is printed from here on is about `call`.
pub fn announce(call: impl Display) {
    eprintln!("{HEADING}{call}");
}

/// In the child: adds a report of our own.
pub fn report(failure: impl Display) {
    eprintln!("{failure}");
}

/// For each call that was announced, Oclgrind's reports on it. They never set the exit status.
pub fn reports(process: &Process) -> Vec<Option<String>> {
    let output = process.attempt();
    let text = output.stderr;
    assert!(text.starts_with(HEADING), "{}, before any call:\n{text}", output.status);
    let report = |section: &str| {
        // Its compiler prints the number of warnings, even under `-w`.
        let is_report = |line: &&str| !line.trim().is_empty() && !line.ends_with(" generated.");
        let lines = section.lines().filter(is_report);
        lines.take(REPORT_LINES).map(|line| format!("{line}\n")).collect()
    };
    let mut reports: Vec<String> = text.split(HEADING).skip(1).map(report).collect();
    if !output.status.success() {
        *reports.last_mut().unwrap() += &format!("the process ended with {}\n", output.status);
    }
    reports.into_iter().map(|report| (report.lines().count() > 1).then_some(report)).collect()
}
