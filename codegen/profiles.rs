//! The list of built-in profiles, so that a new one is just a new file in `profiles/`.

use std::fs;

/// An array of each file's name and bytes.
pub fn list() -> String {
    println!("cargo::rerun-if-changed=profiles");
    let files = fs::read_dir("profiles").expect("the package has its profiles").flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".txt")).collect();
    names.sort();
    let entry = |name: &String| {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/profiles/\", {name:?})");
        format!("({name:?}, include_bytes!({path}).as_slice()),\n")
    };
    format!("[{}]", names.iter().map(entry).collect::<String>())
}
