//! The user's tuning files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::file::MAX_BYTES;
use super::{Edit, Problem, TuningFile, text};
use crate::atomic_file;

const EXTENSION: &str = "txt";

/// Each file by its name. A folder that is not there has none.
pub fn read_all(folder: &Path) -> Vec<Result<TuningFile, Problem>> {
    match paths(folder) {
        Ok(paths) => paths.iter().map(|path| read(path).map(|(file, _)| file)).collect(),
        Err(problem) => vec![Err(problem)],
    }
}

/// Applies `edit` to the device's own file, and returns its path. The rest of the file stays.
pub fn save(folder: &Path, device_name: &str, edit: &Edit) -> Result<PathBuf, Problem> {
    let mut own = None;
    for path in paths(folder)? {
        let (file, bytes) = read(&path)?;
        own = own.or(file.is_only_for(device_name).then_some((path, bytes)));
    }
    let (path, old) = own.unwrap_or_else(|| {
        (unused_path(folder, device_name), TuningFile::blank(device_name).into())
    });
    let new = text::edit(&old, |old| edit.apply(old)).map_err(|line| Problem {
        file: path.display().to_string(),
        line: Some(line),
        cause: "it has bytes that are not text in the file's encoding, and saving would lose them"
            .into(),
    })?;
    TuningFile::parse(path.display(), &new)?;
    let written = fs::create_dir_all(folder).and_then(|()| replace(&path, &new));
    written.map_err(|error| failure(&path, "write", &error))?;
    Ok(path)
}

fn paths(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| failure(folder, "list", &error))?,
    };
    // Editors and macOS leave hidden files beside the real ones.
    let visible = entries.flatten().filter(|x| !x.file_name().to_string_lossy().starts_with('.'));
    let is_ours = |path: &PathBuf| {
        path.extension().is_some_and(|x| x.eq_ignore_ascii_case(EXTENSION)) && path.is_file()
    };
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).filter(is_ours).collect();
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> Result<(TuningFile, Vec<u8>), Problem> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|x| x.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| failure(path, "read", &error))?;
    Ok((TuningFile::parse(path.display(), &bytes)?, bytes))
}

fn unused_path(folder: &Path, device_name: &str) -> PathBuf {
    let words = device_name.split(|x: char| !x.is_ascii_alphanumeric()).filter(|x| !x.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-").to_lowercase();
    stem.truncate(100);
    let path = |stem: &str| folder.join(format!("{stem}.{EXTENSION}"));
    while stem.is_empty() || path(&stem).symlink_metadata().is_ok() {
        stem.push('_');
    }
    path(&stem)
}

/// A link stays a link, and the file keeps its permissions. A new one gets those of the umask.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    atomic_file::write(&path, File::options(), |file| {
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    })
}

fn failure(path: &Path, verb: &str, error: &io::Error) -> Problem {
    let cause = format!("cannot {verb} it: {error}");
    Problem { file: path.display().to_string(), line: None, cause }
}
