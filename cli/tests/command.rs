//! The `oxblast` command, as a user runs it.

use serde_json::Value;
use std::process::{Command, Output};

fn oxblast(arguments: &str, build_options: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oxblast"));
    if !build_options.is_empty() {
        command.env("CLBLAST_BUILD_OPTIONS", build_options);
    }
    command.args(arguments.split(' ')).output().expect("the command starts")
}

fn json(output: &Output, exit_code: i32) -> Value {
    assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
    serde_json::from_slice(&output.stdout).expect("JSON")
}

#[test]
fn check_reports_each_selected_function() {
    let arguments = "check gemm --precision s --scale tiny --cases 1";
    let report = json(&oxblast(&format!("{arguments} --json"), ""), 0);
    let expected = serde_json::json!([{ "routine": "gemm", "precision": "s", "status": "passed" }]);
    assert_eq!(report["results"], expected);
    let table = String::from_utf8(oxblast(arguments, "").stdout).unwrap();
    assert!(table.ends_with("1 passed, 0 failed, 0 skipped\n"), "{table}");
}

#[test]
fn a_kernel_that_does_not_build_fails_both_tasks() {
    let broken = "--no-such-option";
    let report = json(&oxblast("check gemm --precision s --seed 1 --cases 1 --json", broken), 1);
    assert_eq!(report["results"][0]["status"], "failed");
    assert_eq!(report["results"][0]["seed"], 1);
    let report = json(&oxblast("bench sgemm:8 --skip clblast --seconds 0 --json", broken), 1);
    assert!(report["workloads"][0]["results"][0]["error"].is_string(), "{report}");
}

#[test]
fn bench_checks_and_times_each_library() {
    let arguments = "bench sgemm:33x17x9:row:offset=1 sgemm:8:batch=3 sgemm:9:bfloat16 --skip clblast --seconds 0 --json";
    let report = json(&oxblast(arguments, ""), 0);
    let workloads = report["workloads"].as_array().unwrap();
    assert_eq!(workloads.len(), 3);
    for workload in workloads {
        let results = workload["results"].as_array().unwrap();
        assert_eq!(results[0]["library"], "oxblast");
        assert!(results.iter().all(|result| result["rate"].is_f64()), "{workload}");
    }
    if let Some(mean) = report["mean_ratios"]["OpenBLAS"].as_f64() {
        let ratios = workloads.iter().map(|x| x["results"][1]["ratio"].as_f64().unwrap());
        assert!((ratios.product::<f64>().cbrt() / mean - 1.0).abs() < 1e-9, "{report}");
    } else {
        oxblast_verify::settings::report_skip("the mean ratio: OpenBLAS is no peer here");
    }
}

#[test]
fn bench_hands_its_parameters_to_clblast() {
    // CLBlast refuses a set that is not complete.
    let output = oxblast("bench sgemm:8 --seconds 0 --clblast-xgemm MWG=64 --json", "");
    let message = String::from_utf8_lossy(&output.stderr);
    if message.contains("libclblast.so.1: cannot open") {
        return oxblast_verify::settings::report_skip("CLBlast is not installed");
    }
    assert!(message.contains("CLBlast refuses the parameters"), "{message}");
}

#[test]
fn bad_requests_say_what_is_wrong() {
    for (arguments, complaint) in [
        ("check gem", "the routines are"),
        ("check trsm --precision h", "none of these routines"),
        ("check --device no-such-device", "no device matches"),
        ("bench sgemm:1x2", "the sizes are m x n x k"),
        ("bench sgemm:8 --clblast-xgemm MWG", "`MWG` is not NAME=NUMBER"),
        ("bench sgemm:8 --clblast no-such-library.so", "cannot use no-such-library.so"),
    ] {
        let output = oxblast(arguments, "");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(complaint), "{output:?}");
    }
}
