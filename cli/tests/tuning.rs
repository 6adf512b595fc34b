//! `oxblast info`, `tune` and `cache`, as a user runs them.

use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};
use std::{fs, path::Path};

/// With the tuning files and the disk cache under `home`.
fn oxblast(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oxblast"));
    command.env_remove("OXBLAST_TUNING").env_remove("OXBLAST_DISK_CACHE");
    command.env("OXBLAST_TUNING_DIR", home).env("OXBLAST_CACHE_DIR", home.join("cache"));
    command.args(arguments.split(' '));
    command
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

#[test]
fn info_shows_which_file_and_kernel_a_device_gets() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("mine.txt");
    let rules = "sgemm large: tile_m=16 tile_n=8 tile_k=4 item_m=4 item_n=4\nsaxpy: span=1024";
    fs::write(&file, format!("format = 1\n{rules}")).unwrap();
    let other = home.path().join("other.txt");
    fs::write(&other, "format = 1\ndevice = Acme").unwrap();
    let mut info = oxblast(home.path(), "info --json --device 0");
    let report = json(info.env("OXBLAST_KERNELS", "gpu").output().unwrap(), 0);
    let [device] = &report["devices"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(device["tuning_files"][0], file.to_str().unwrap());
    assert_eq!(report["files_for_other_devices"], serde_json::json!([other]));
    assert_eq!(device["profiles"][0], "gpu.txt");
    assert!(device["large_gemm"][0].as_str().unwrap().contains("-DTILE_M=16 -DTILE_N=8 "));
    assert_eq!(device["unused_rules"][0], format!("{}:3", file.display()));
}

#[test]
fn a_wrong_file_is_named_with_its_line_and_left_alone() {
    let home = tempfile::tempdir().unwrap();
    let (file, text) = (home.path().join("mine.txt"), "format = 1\n\nsaxpy: group=lots\n");
    fs::write(&file, text).unwrap();
    let problem = format!("{}:3: group is \"lots\", and must be a whole number", file.display());
    assert_eq!(
        json(oxblast(home.path(), "info --json").output().unwrap(), 1)["problems"][0],
        problem
    );
    assert!(complaint(&mut oxblast(home.path(), "tune")).contains(&problem));
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_device_info_says_what_to_install() {
    let home = tempfile::tempdir().unwrap();
    let mut info = oxblast(home.path(), "info");
    info.env("OCL_ICD_VENDORS", home.path()).env_remove("OCL_ICD_FILENAMES");
    assert!(complaint(&mut info).contains("pocl-opencl-icd"));
}

#[cfg(unix)]
#[test]
fn after_ctrl_c_tune_reports_its_best_and_has_saved_just_what_it_says() {
    use nix::sys::signal::{SIGINT, kill};

    let home = tempfile::tempdir().unwrap();
    let mut command = oxblast(home.path(), "tune sgemm:64 dgemm:64 --seconds 3600 --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().starts_with("  1 sgemm: ")));
    kill(nix::unistd::Pid::from_raw(child.id() as i32), SIGINT).unwrap();
    progress.for_each(drop);

    let report = json(child.wait_with_output().unwrap(), 130);
    let [result] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(result["case"], "sgemm 64x64x64");
    assert!(result["best_parameters"].is_string() && result["after_seconds"].is_f64());
    let saved = report["file"].as_str().map(|file| fs::read_to_string(file).unwrap());
    assert_eq!(saved.as_deref().and_then(|text| text.lines().last()), result["rule"].as_str());
}

#[test]
fn tune_refuses_what_it_cannot_do() {
    let home = tempfile::tempdir().unwrap();
    for (arguments, expected) in [
        ("tune huge", "it is no class"),
        ("tune strsm:64", "TRSM gets its speed from GEMM"),
        ("tune sgemm:64 --precision d", "--precision is for classes"),
        ("tune --seconds=-1", "negative"),
        ("tune --start lanes=8", "panel_vectors is missing"),
        ("tune saxpy:1000000000", "may have 1 GiB"),
    ] {
        let message = complaint(&mut oxblast(home.path(), arguments));
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert!(
        complaint(oxblast(home.path(), "tune").env("OXBLAST_TUNING", "0")).contains("--dry-run")
    );
}

#[test]
fn cache_counts_and_clears_only_its_own_files() {
    let home = tempfile::tempdir().unwrap();
    let kernels =
        |action| json(oxblast(home.path(), action).output().unwrap(), 0)["kernels"].clone();
    assert_eq!(kernels("cache --json"), 0);
    json(oxblast(home.path(), "check axpy --precision s --cases 1 --json").output().unwrap(), 0);
    let stranger = home.path().join("cache/notes.txt");
    fs::write(&stranger, "mine").unwrap();
    assert!(complaint(&mut oxblast(home.path(), "cache clear --device 0")).contains("only fill"));
    assert_eq!(kernels("cache show --json"), 1);
    assert_eq!(kernels("cache clear --json"), 0);
    assert!(stranger.exists());
    let mut turned_off = oxblast(home.path(), "cache fill");
    assert!(complaint(turned_off.env("OXBLAST_DISK_CACHE", "0")).contains("no disk cache"));
}
