//! Builds plugin projects with the real `hookcell build`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use crate::{binary, cache, root};

/// A language, and the `--target` to build it for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolchain(pub &'static str, pub Option<&'static str>);

#[expect(missing_docs, reason = "the names say it all")]
impl Toolchain {
    pub const RUST: Self = Self("rust", Some("wasm32-unknown-unknown"));
    pub const RUST_WASI: Self = Self("rust", Some("wasm32-wasip2"));
    pub const PYTHON: Self = Self("python", None);
    pub const JAVASCRIPT: Self = Self("javascript", None);
    pub const TYPESCRIPT: Self = Self("typescript", None);
    pub const C: Self = Self("c", None);
    pub const GO: Self = Self("go", None);

    pub const ALL: [Self; 7] = [
        Self::RUST,
        Self::RUST_WASI,
        Self::C,
        Self::GO,
        Self::JAVASCRIPT,
        Self::TYPESCRIPT,
        Self::PYTHON,
    ];
}

impl Toolchain {
    /// The guest of the shared suite, from `tests/languages/`.
    pub fn suite_guest(self) -> Arc<[u8]> {
        type Slot = Arc<OnceLock<Arc<[u8]>>>;
        static BUILT: Mutex<BTreeMap<Toolchain, Slot>> = Mutex::new(BTreeMap::new());
        let slot = Arc::clone(BUILT.lock().unwrap().entry(self).or_default());
        let project = root().join("tests/languages").join(self.0);
        Arc::clone(slot.get_or_init(|| build(&project, self.1).into()))
    }
}

/// The `hookcell` binary, with the tools of `scripts/setup` on its `PATH`. It keeps the real home,
/// where toolchains have their caches.
pub fn hookcell() -> Command {
    with_tools(binary())
}

/// `program`, with the tools of `scripts/setup` on its `PATH`.
pub fn with_tools(program: impl AsRef<Path>) -> Command {
    let tools = [".tools/rust-wasm/bin", ".tools/bin"].map(|dir| root().join(dir));
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&inherited)));
    let mut command = Command::new(program.as_ref());
    command.env("PATH", path.unwrap());
    // Cargo points it at the stock toolchain, whose compiler another of that version would then load.
    command.env_remove("LD_LIBRARY_PATH");
    command.env("HOOKCELL_CACHE_DIR", cache());
    // One directory, so that all Rust guests share their compiled dependencies.
    command.env("CARGO_TARGET_DIR", root().join("target/guests"));
    command
}

/// Runs a command that must succeed, and returns its stdout and then its stderr.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{text}");
    text
}

/// Brings a project's `dist/` up to date, and returns the component.
///
/// Python and JavaScript give other bytes on each build, which the host then compiles for many
/// seconds. So a project is left alone until it, its SDK or the code that builds it changes.
pub fn build(project: &Path, target: Option<&str>) -> Vec<u8> {
    let stamps = root().join("target/plugin-stamps");
    fs::create_dir_all(&stamps).unwrap();
    let stamp = stamps.join(project.file_name().unwrap());
    let turn = File::create(stamp.with_extension("lock")).unwrap();
    turn.lock().unwrap();

    if fs::read_to_string(&stamp).ok() != Some(fingerprint(project, target)) {
        let flags = target.into_iter().flat_map(|target| ["--target", target]);
        fs::remove_dir_all(project.join("dist")).ok();
        succeed(hookcell().arg("build").arg(project).args(flags));
        fs::write(&stamp, fingerprint(project, target)).unwrap();
    }
    fs::read(component(project)).unwrap()
}

/// The one file in a project's `dist/`.
pub fn component(project: &Path) -> PathBuf {
    let built = files(&project.join("dist"), &[]);
    assert_eq!(built.len(), 1, "{built:?}");
    built[0].clone()
}

fn fingerprint(project: &Path, target: Option<&str>) -> String {
    let ignored = [
        ".build",
        ".mypy_cache",
        ".ruff_cache",
        "README.md",
        "__pycache__",
        "cases.toml",
        "node_modules",
        "target",
    ];
    let builders = ["host/cli/src/author", "scripts/toolchains", "wit"].map(|dir| root().join(dir));
    let mut hasher = DefaultHasher::new();
    target.hash(&mut hasher);
    for dir in builders.iter().map(PathBuf::as_path).chain([project]) {
        for file in files(dir, &ignored) {
            (&file, fs::read(&file).unwrap()).hash(&mut hasher);
        }
    }
    hasher.finish().to_string()
}

/// Every file at or below `path`, in order and through links, except under the `ignored` names.
pub fn files(path: &Path, ignored: &[&str]) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let entries = fs::read_dir(path)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut entries: Vec<_> = entries.collect();
    entries.retain(|entry| !ignored.iter().any(|name| entry.ends_with(name)));
    entries.sort();
    entries
        .iter()
        .flat_map(|entry| files(entry, ignored))
        .collect()
}
