//! The one list of a policy's files, which reloading watches and guards protect.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::approval::ResolverConfig;
use super::config::Config;
use super::http::HttpGrant;
use super::interceptor::{InterceptorConfig, Source};
use super::services::StateUrl;

/// A file or directory that a policy depends on. It need not exist.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Dependency {
    pub path: PathBuf,
    pub usage: Usage,
}

/// What the host does with a dependency.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// A file that is read at load.
    Read,
    /// A directory that is opened at load, and stays open.
    Opened,
    /// A program, or one of its files, which is looked up each time that it runs.
    Run,
    /// A file that the host writes, with others named after it: `state.db-wal`, `audit.jsonl.1`.
    Written,
}

pub(super) fn of(config: &Config, interceptors: &[InterceptorConfig]) -> Vec<Dependency> {
    let mut all = BTreeSet::new();
    let mut add = |usage, path: Option<&PathBuf>| {
        all.extend(path.map(|path| Dependency {
            path: path.clone(),
            usage,
        }));
    };
    add(Usage::Read, config.declaration_file.as_ref());
    add(Usage::Read, config.identity_key_file.as_ref());
    add(Usage::Read, config.state.ca_file.as_ref());
    let layers = config.layers();
    for layer in &layers {
        add(Usage::Read, layer.file.as_ref());
        for key in layer.trusted_keys.iter().flatten() {
            add(Usage::Read, Some(key));
        }
        add(Usage::Opened, layer.plugins.as_ref());
        if let Some(ResolverConfig::Command {
            program,
            arguments,
            directory,
        }) = &layer.approval.resolver
        {
            for path in command_files(program, arguments, directory) {
                add(Usage::Run, Some(&path));
            }
        }
    }
    let has_directory = layers.iter().any(|layer| layer.plugins.is_some());
    for interceptor in interceptors {
        add(
            Usage::Read,
            interceptor.place.file.as_ref().filter(|_| has_directory),
        );
        add(Usage::Opened, interceptor.grant.files.as_ref());
        for path in interceptor.grant.http.iter().flat_map(HttpGrant::files) {
            add(Usage::Read, Some(path));
        }
        if let Source::File(path) = &interceptor.source {
            add(Usage::Read, Some(path));
        }
        if let Source::Oci { reference, store } = &interceptor.source {
            add(Usage::Read, Some(&store.lock_path()));
            add(Usage::Opened, Some(&store.directory()));
            // Loading reports a lock file that cannot be read.
            let lock = store.read_lock().unwrap_or_default();
            for path in lock.get(reference).iter().flat_map(|pin| store.paths(pin)) {
                add(Usage::Read, Some(&path));
            }
        }
    }
    add(Usage::Written, config.audit.as_ref().map(|log| &log.path));
    if let StateUrl::Sqlite(path) = &config.state.url {
        add(Usage::Written, Some(path));
    }
    all.extend(config.rehearsed.iter().flat_map(|real| of(real, &[])));
    Vec::from_iter(all)
}

/// The program, and every file that its arguments name: `approve.py`, `--rules=rules.json`,
/// `-m approve`, or a word of the script after `sh -c`.
fn command_files(program: &Path, arguments: &[String], directory: &Path) -> Vec<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let places =
        std::env::split_paths(&search_path).map(|place| directory.join(place).join(program));
    let installed = match program.is_absolute() {
        true => Some(program.to_owned()),
        false => places.into_iter().find(|path| path.is_file()),
    };
    let is_separator = |c: char| c.is_whitespace() || "=\"';|&<>()".contains(c);
    let words = (arguments.iter())
        .flat_map(|argument| argument.split(is_separator).chain([argument.as_str()]))
        .filter(|word| !word.is_empty());
    let named = words.flat_map(|word| named_by(word, directory));
    installed.into_iter().chain(named).collect()
}

fn named_by(word: &str, directory: &Path) -> Vec<PathBuf> {
    let at_home = word
        .strip_prefix("~/")
        .or_else(|| word.strip_prefix("$HOME/"));
    let path = match at_home.zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => directory.join(word),
    };
    // Whoever made a missing script would decide the approvals, so it counts before it exists.
    let is_script = path
        .extension()
        .is_some_and(|end| SCRIPTS.iter().any(|known| end == *known));
    if path.is_file() || is_script && !path.exists() && !word.contains(char::is_whitespace) {
        return vec![path];
    }
    // An interpreter adds the extension to a module's name, or runs the directory of that name.
    let module = directory.join(word.trim_start_matches("./").replace('.', "/"));
    let is_name = word.ends_with(char::is_alphanumeric) && module.starts_with(directory);
    let scripts = SCRIPTS.iter().map(|end| module.with_extension(end));
    let entry_points = ["__main__.py", "index.js"].map(|file| module.join(file));
    scripts
        .chain(entry_points)
        .filter(|path| is_name && path.is_file())
        .collect()
}

/// The extensions of files that interpreters run.
const SCRIPTS: [&str; 9] = ["py", "js", "mjs", "cjs", "ts", "sh", "rb", "pl", "php"];
