use crate::{complaint, json, oxblast};
use std::fs;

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
