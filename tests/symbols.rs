//! The shared library's exports and SONAME, beside those of Debian's CLBlast.
#![cfg(target_os = "linux")]

mod debian;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use debian::output_of;

/// Cargo builds it into the folder of the test programs.
fn our_library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libclblast.so")
}

fn their_library() -> Option<PathBuf> {
    debian::installed(&format!("lib/{}-linux-gnu/libclblast.so", std::env::consts::ARCH))
}

/// The mangled and the readable name of each export.
fn exports(library: &Path) -> Vec<(String, String)> {
    let list = |names| {
        let options = ["--dynamic", "--defined-only", "--no-sort", "--format=just-symbols", names];
        output_of(Command::new("nm").args(options).arg(library))
    };
    let (mangled, readable) = (list("--no-demangle"), list("--demangle"));
    mangled.lines().map(String::from).zip(readable.lines().map(String::from)).collect()
}

/// CLBlast also exports its internals, which no header declares.
fn is_public_cpp(readable: &str, header: &str) -> bool {
    let unqualified =
        readable.trim_start_matches("clblast::StatusCode ").strip_prefix("clblast::").unwrap_or("");
    let name = unqualified.split(['<', '(']).next().unwrap();
    let declarations = [format!("StatusCode {name}("), format!("StatusCode PUBLIC_API {name}(")];
    declarations.iter().any(|text| header.contains(text))
}

#[test]
fn exports_are_the_public_ones_of_clblast_and_those_of_oxblast_h() {
    let Some(library) = their_library() else { return };
    let cpp_header = std::fs::read_to_string("/usr/include/clblast.h").unwrap();
    let mut expected = BTreeSet::new();
    for (mangled, readable) in exports(&library) {
        if mangled.starts_with("CLBlast")
            || cfg!(feature = "cpp") && is_public_cpp(&readable, &cpp_header)
        {
            expected.insert(mangled);
        }
    }
    assert_eq!(expected.iter().filter(|name| name.starts_with("CLBlast")).count(), 235);
    for declaration in include_str!("../include/oxblast.h").split("PUBLIC_API ").skip(1) {
        let name = &declaration[declaration.find("OxBlast").unwrap()..];
        expected.insert(name[..name.find('(').unwrap()].to_owned());
    }

    let actual: BTreeSet<_> = exports(&our_library()).into_iter().map(|(name, _)| name).collect();
    let missing: Vec<_> = expected.difference(&actual).collect();
    let extra: Vec<_> = actual.difference(&expected).collect();
    assert!(missing.is_empty() && extra.is_empty(), "missing: {missing:#?}\nextra: {extra:#?}");
}

#[test]
fn soname_is_that_of_clblast() {
    let soname = |library: &Path| {
        let section = output_of(Command::new("readelf").arg("--dynamic").arg(library));
        let line = section.lines().find(|line| line.contains("(SONAME)")).expect("a SONAME");
        line.split(['[', ']']).nth(1).unwrap().to_owned()
    };
    let Some(library) = their_library() else { return };
    assert_eq!(soname(&our_library()), soname(&library));
}
