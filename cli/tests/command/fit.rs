use crate::{complaint, json, oxblast};
use std::fs;

#[test]
fn fit_gives_numbers_for_the_tiles_in_effect_that_the_library_can_read() {
    let home = tempfile::tempdir().unwrap();
    let tile = "sgemm: tile_m=32 tile_n=32 tile_k=8 item_m=4 item_n=4";
    // No device is this fast, so the fit must lower it.
    fs::write(home.path().join("mine.txt"), format!("format = 1\n{tile} speed=500")).unwrap();
    let run = |arguments| {
        json(oxblast(home.path(), arguments).env("OXBLAST_KERNELS", "gpu").output().unwrap(), 0)
    };
    let report = run("fit --seconds 0.5 --dry-run --json");
    assert!(report["saved_in"].is_null());
    for row in report["rows"].as_array().unwrap() {
        assert!(row["products"].as_u64() >= Some(1) && row["mean"].as_f64() >= Some(1.0), "{row}");
    }

    let lines = report["lines"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    let text = lines.fold("format = 1".to_owned(), |text, line| text + "\n" + line);
    assert!(text.contains(tile) && text.contains("launch_ns="), "{text}");
    assert!(!text.contains("speed=500 "), "{text}");
    fs::write(home.path().join("mine.txt"), text).unwrap();
    run("info --json");
}

#[test]
fn fit_refuses_the_kernels_for_cpus() {
    let home = tempfile::tempdir().unwrap();
    let message = complaint(oxblast(home.path(), "fit").env("OXBLAST_KERNELS", "cpu"));
    assert!(message.contains("only the kernels for GPUs have a cost model"), "{message}");
}
