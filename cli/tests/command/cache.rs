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
