use crate::{command, complaint, json, with_a_broken_compiler};
use oxblast_verify::settings::report_missing;

#[test]
fn check_reports_each_selected_function() {
    let arguments = "check gemm --precision s --scale tiny --cases 1";
    let report = json(command(arguments).arg("--json").output().unwrap(), 0);
    let expected = serde_json::json!([{ "routine": "gemm", "precision": "s", "status": "passed" }]);
    assert_eq!(report["results"], expected);
    let table = String::from_utf8(command(arguments).output().unwrap().stdout).unwrap();
    assert!(table.ends_with("1 passed, 0 failed, 0 skipped\n"), "{table}");
}

#[test]
fn check_takes_the_names_of_bench() {
    let mut check = command("check gemm:9x7x5:tn isamax daxpy --scale tiny --cases 1 --json");
    let expected = serde_json::json!([
        { "routine": "axpy", "precision": "d", "status": "passed" },
        { "routine": "amax", "precision": "s", "status": "passed" },
        { "routine": "sgemm:9x7x5:tn", "precision": "s", "status": "passed" },
    ]);
    assert_eq!(json(check.output().unwrap(), 0)["results"], expected);
    let report = json(with_a_broken_compiler("check gemm:8 --json"), 1);
    assert_eq!(report["results"][0]["status"], "failed");
}

#[test]
fn check_says_how_to_repeat_a_failure() {
    let arguments = "check gemm --precision s --seed 1 --cases 1 --device 0";
    let report = json(with_a_broken_compiler(&format!("{arguments} --json")), 1);
    assert_eq!(report["results"][0]["status"], "failed");
    assert_eq!(report["results"][0]["seed"], 1);
    let table = String::from_utf8(with_a_broken_compiler(arguments).stdout).unwrap();
    assert!(table.contains("--seed 1 --cases 1 --device \"0\"\n"), "{table}");
}

#[test]
fn check_refuses_what_it_cannot_do() {
    for (arguments, expected) in [
        ("check gem", "the routines are"),
        ("check htrsm", "the precisions of trsm are s, d, c, z"),
        ("check rotg:8", "The workloads are gemm, "),
        ("check sgemm --precision d", "--precision is for names without a letter"),
        ("check trsm --precision h", "none of these routines"),
        ("check --device no-such-device", "no device matches"),
    ] {
        let message = complaint(&mut command(arguments));
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn check_refuses_a_forced_kernel_that_would_not_run() {
    for (name, expected) in [("gemm_fast", "must be one of"), ("gemm_tiled", "cannot use")] {
        let mut check = command("check sgemm");
        let message =
            complaint(check.env("OXBLAST_KERNELS", "cpu").env("OXBLAST_GEMM_KERNEL", name));
        assert!(message.contains(expected), "{name}: {message}");
    }
}

/// It is the only driver at hand that compiles through SPIR-V and NIR, as many GPUs' do.
#[test]
fn results_are_right_under_mesa() {
    let under_mesa = |arguments| {
        let mut command = command(arguments);
        command.env("RUSTICL_ENABLE", "llvmpipe").env("OXBLAST_GEMM_KERNEL", "gemm_registers");
        command.args(["--device", "llvmpipe", "--json"]).output().unwrap()
    };
    if !under_mesa("check sscal:8").status.success() {
        return report_missing("the results under Mesa: it needs rusticl");
    }
    let report = json(under_mesa("check ssymv cher sgemm:75x41x35:tn ssyrk:40x36 --cases 4"), 0);
    let results = report["results"].as_array().unwrap();
    assert!(results.len() == 4 && results.iter().all(|x| x["status"] == "passed"), "{report}");
}
