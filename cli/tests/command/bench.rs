use crate::{command, complaint, json, with_a_broken_compiler};
use oxblast_verify::settings::report_missing;

#[test]
fn bench_checks_and_times_each_library() {
    let mut bench =
        command("bench sgemm:33x17x9:row:offset=1:beta gemm:8:batch=3 sgemm:9:bfloat16");
    let report = json(bench.args(["--skip=clblast", "--seconds=0", "--json"]).output().unwrap(), 0);
    let workloads = report["workloads"].as_array().unwrap();
    assert_eq!(workloads.len(), 3);
    assert_eq!(workloads[1]["workload"], "sgemm:8:batch=3");
    for workload in workloads {
        let results = workload["results"].as_array().unwrap();
        assert_eq!(results[0]["library"], "oxblast");
        assert!(results.iter().all(|result| result["rate"].is_f64()), "{workload}");
    }
    let Some(peer) = workloads[0]["results"][1]["library"].as_str() else {
        return report_missing("the mean ratio: there is no peer");
    };
    let mean = report["mean_ratios"][peer].as_f64().unwrap();
    let ratios = workloads.iter().map(|x| x["results"][1]["ratio"].as_f64().unwrap());
    assert!((ratios.product::<f64>().cbrt() / mean - 1.0).abs() < 1e-9, "{report}");
}

/// OpenBLAS's results are checked too, so it confirms how the operands are stored.
#[test]
fn bench_checks_every_kind_of_operation_and_storage() {
    let workloads = "cgbmv:50x40x3x7:row:c:beta cgbmv:40x50x3x7 chbmv:40x3:row:upper chpmv:33:row \
        chpmv:33 ctbsv:50x4:upper:c ctpmv:30:upper:t:unit cgerc:9x12:row cher:9 chpr2:9:upper \
        cher2k:9x5:c:row:beta chemm:9x5:right ctrsm:9x5:right:c comatcopy:9x4:t:row cdotc:99 \
        camin:99:offset=1 cnrm2:99 caxpy:300000 srotm:99:offset=2";
    let mut bench = command(&format!("bench {workloads} --skip=clblast --seconds=0 --json"));
    let report = json(bench.output().unwrap(), 0);
    for workload in report["workloads"].as_array().unwrap() {
        let results = workload["results"].as_array().unwrap();
        assert!(results.iter().all(|result| result["rate"].is_f64()), "{workload}");
    }
}

#[test]
fn bench_reports_a_kernel_that_does_not_build() {
    let report = json(with_a_broken_compiler("bench sgemm:8 --skip clblast --seconds 0 --json"), 1);
    assert!(report["workloads"][0]["results"][0]["error"].is_string(), "{report}");
}

#[test]
fn bench_hands_its_parameters_to_clblast() {
    // CLBlast refuses a set that is not complete.
    let message = complaint(&mut command("bench sgemm:8 --seconds 0 --clblast-xgemm MWG=64"));
    if message.contains("libclblast.so.1: cannot open") {
        return report_missing("a test that needs CLBlast");
    }
    assert!(message.contains("CLBlast refuses the parameters"), "{message}");
}

#[test]
fn bench_refuses_what_it_cannot_do() {
    for (arguments, expected) in [
        ("bench gem:8", "the routines are rotg, "),
        ("bench srotg:8", "The workloads are gemm, "),
        ("bench trsm:8 --precision h", "the precisions of trsm are s, d, c, z"),
        ("bench sgemm:8 --precision d", "--precision is for names without a letter"),
        ("bench sgemm:8 --sweep 1", "cannot be used with"),
        ("bench sgemm:1x2", "the sizes are m x n x k"),
        ("bench sgemm:8 --clblast no-such-library.so", "cannot use no-such-library.so"),
        ("bench sgemm:8 --clblast-xgemm MWG", "`MWG` is not NAME=NUMBER"),
        ("bench sgemm:8 dgemm:8 --clblast-xgemm MWG=64", "all plain sgemm"),
        ("bench sgemm:8 --skip clblast --clblast-xgemm MWG=64", "needs CLBlast as a peer"),
    ] {
        let message = complaint(&mut command(arguments));
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}
