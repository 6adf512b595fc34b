//! Finds Debian's CLBlast (`libclblast-dev`), the reference for our interface, and runs tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use oxblast_verify::settings::report_missing;

/// `path` under `/usr`, if CLBlast is installed there. Otherwise it says that the test is skipped.
pub fn installed(path: &str) -> Option<PathBuf> {
    let path = Path::new("/usr").join(path);
    if path.exists() && !Path::new("/usr/include/oxblast.h").exists() {
        return Some(path);
    }
    report_missing(&format!("a test that needs CLBlast's {}", path.display()));
    None
}

/// What the command prints. It must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.env("LC_ALL", "C").output().unwrap_or_else(|e| panic!("{command:?}: {e}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("tools print text")
}
