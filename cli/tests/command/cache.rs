use crate::{complaint, json, oxblast};
use std::fs;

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

/// On Oclgrind, which compiles much faster than PoCL, but only on one thread.
#[test]
#[ignore = "needs Oclgrind; .ci/run runs it"]
fn after_cache_fill_another_process_compiles_nothing() {
    let home = tempfile::tempdir().unwrap();
    let simulated = |arguments| {
        let mut command = oxblast(home.path(), arguments);
        command.env("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so");
        command.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable -Dalways_inline=noinline");
        json(command.env("OXBLAST_KERNELS", "cpu").output().unwrap(), 0)
    };
    let filled = simulated("cache fill --json");
    simulated("check axpy dot gemv gemm --scale tiny --cases 1 --threads 1 --json");
    assert_eq!(simulated("cache show --json"), filled);
}
