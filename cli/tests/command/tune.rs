use crate::{complaint, json, oxblast};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[cfg(unix)]
#[test]
fn after_ctrl_c_tune_reports_its_best_and_has_saved_a_rule_that_the_library_uses() {
    use nix::sys::signal::{SIGINT, kill};

    let home = tempfile::tempdir().unwrap();
    // Several times slower than the built-in parameters, in either kernel family.
    let poor = "format = 1
        sgemm: lanes=4 panel_vectors=1 panel_cols=4 depths=16 packed_panels=1 block=48
        sgemm: tile_m=4 tile_n=4 tile_k=4 item_m=4 item_n=4";
    fs::write(home.path().join("poor.txt"), poor).unwrap();
    let mut command = oxblast(home.path(), "tune sgemm:512 dgemm:64 --seconds 3600 --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().starts_with("  1 sgemm: ")));
    kill(nix::unistd::Pid::from_raw(child.id() as i32), SIGINT).unwrap();
    progress.for_each(drop);

    let report = json(child.wait_with_output().unwrap(), 130);
    let [result] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(result["case"], "sgemm 512x512x512");
    assert!(result["best_parameters"].is_string() && result["after_seconds"].is_f64());
    let file = report["file"].as_str().expect("a rule is saved");
    assert_eq!(fs::read_to_string(file).unwrap().lines().last(), result["rule"].as_str());
    let info = json(oxblast(home.path(), "info --json").output().unwrap(), 0);
    let mut devices = info["devices"].as_array().unwrap().iter();
    assert!(devices.any(|device| device["tuning_files"][0] == file), "{info}");
}

#[test]
fn tune_refuses_what_it_cannot_do() {
    let home = tempfile::tempdir().unwrap();
    for (arguments, expected) in [
        ("tune huge", "it is no class (small, medium, "),
        ("tune gem", "the routines are rotg, "),
        ("tune rotg", "The workloads are gemm, "),
        ("tune ger", "GER is not tuned by itself"),
        ("tune strsm:64", "TRSM gets its speed from GEMM"),
        ("tune sgemm:64 --precision d", "--precision is for names without a letter"),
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
