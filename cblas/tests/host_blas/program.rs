//! Builds C programs against the library, and runs them.

use std::os::unix::{fs::symlink, process::ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use oxblast_verify::settings::report_missing;
use tempfile::TempDir;

use crate::debian::output_of;

pub struct Program(TempDir);

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Cargo builds the libraries into the folder of the test programs.
pub fn built(library: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(library)
}

pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn compiler(name: &str) -> Command {
    let mut compiler = Command::new(name);
    compiler.args(["-Wall", "-Wextra", "-Werror", "-I"]).arg(in_package("../include"));
    compiler
}

/// Whether a file of a Debian package is there. Otherwise it says that the test is skipped.
pub fn has(path: &str, package: &str) -> bool {
    let exists = Path::new(path).exists();
    if !exists {
        report_missing(&format!("a test that needs {path} of {package}"));
    }
    exists
}

impl Program {
    pub fn build(source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let library = folder.path().join("liboxblast_cblas.so.0");
        symlink(built("liboxblast_cblas.so"), &library).unwrap();
        let mut cc = compiler("cc");
        cc.arg(in_package(source)).arg(library).args(["-pthread", "-ldl", "-lm", "-o", "program"]);
        output_of(cc.arg("-Wl,-rpath,$ORIGIN").current_dir(&folder));
        Self(folder)
    }

    pub fn run(&self, scenario: &str, settings: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new(self.0.path().join("program"));
        for setting in ["CLBLAST_PLATFORM", "CLBLAST_DEVICE", "OXBLAST_LOG"] {
            command.env_remove(setting);
        }
        let output = command.arg(scenario).envs(settings.iter().copied()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!(self.status.success(), "{}: {}", self.status, self.stderr);
        self
    }

    #[track_caller]
    pub fn aborts(self) -> Self {
        assert_eq!(self.status.signal(), Some(libc::SIGABRT), "{}: {}", self.status, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "{words:?} is not in {:?}", self.stderr);
        self
    }
}
