//! The `oxblast` command, as a user runs it.

mod bench;
mod cache;
mod check;
mod fit;
mod info;
mod report;
#[cfg(target_os = "linux")]
mod run;
mod tune;

use serde_json::Value;
use std::path::Path;
use std::process::{Command, Output};

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oxblast"));
    command.args(arguments.split(' '));
    command
}

/// With the tuning files and the disk cache under `home`.
fn oxblast(home: &Path, arguments: &str) -> Command {
    let mut command = command(arguments);
    command.env_remove("OXBLAST_TUNING").env_remove("OXBLAST_DISK_CACHE");
    command.env("OXBLAST_TUNING_DIR", home).env("OXBLAST_CACHE_DIR", home.join("cache"));
    command
}

/// In which no kernel builds.
fn with_a_broken_compiler(arguments: &str) -> Output {
    command(arguments).env("CLBLAST_BUILD_OPTIONS", "--no-such-option").output().unwrap()
}

fn json(output: Output, exit_code: i32) -> Value {
    assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
    serde_json::from_slice(&output.stdout).expect("JSON")
}

fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}
