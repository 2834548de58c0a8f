//! A directory to run commands in, and what they printed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use hookcell_tests::plugins::files;
use serde_json::Value;
use tempfile::TempDir;

/// A temporary directory. Names count from it.
pub struct ScratchDir {
    /// Without links, as the commands print it.
    path: PathBuf,
    _dir: TempDir,
}

impl ScratchDir {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().canonicalize().unwrap();
        Self { path, _dir: dir }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Also makes the directories above the file.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), bytes).unwrap();
    }

    /// Copies in the files of a directory in `tests/fixtures`, and gives their names.
    pub fn add_fixture(&self, directory: &str) -> Vec<String> {
        let files = fixture_files(directory);
        for (name, bytes) in &files {
            self.write(name, bytes);
        }
        files.into_keys().collect()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

/// The files at any depth of a directory in `tests/fixtures`, by their names.
pub fn fixture_files(directory: &str) -> BTreeMap<String, Vec<u8>> {
    let root = hookcell_tests::fixture(directory);
    let entry = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        (name, fs::read(path).unwrap())
    };
    files(&root, &[]).into_iter().map(entry).collect()
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        Self::of(command.stdin(file_with(input)))
    }

    /// Gives its stdout.
    #[track_caller]
    pub fn passes(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out
    }

    #[track_caller]
    pub fn fails(self, cause: &str) -> Self {
        assert!(matches!(self.code, 1 | 2), "{self:#?}");
        assert!(self.err.contains(cause), "expected {cause:?}: {self:#?}");
        self
    }

    /// The JSON that it printed, or null if it printed nothing.
    #[track_caller]
    pub fn reply(&self) -> Value {
        assert_eq!(self.code, 0, "{self:?}");
        match self.out.as_str() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap(),
        }
    }
}

/// An open file to give a command as its stdin.
pub fn file_with(bytes: impl AsRef<[u8]>) -> fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file.rewind().unwrap();
    file
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in: {text}");
}
