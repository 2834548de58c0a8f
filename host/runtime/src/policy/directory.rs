//! The plugin directory: components, each with an optional `.toml` beside it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use super::interceptor::{InterceptorConfig, Source};
use super::interceptor_table::InterceptorTable;
use super::toml_source::TomlSource;
use crate::error::{LoadError, Place};
use crate::files;

/// It is opened once, so that all of its files come from one version of a link that is being
/// swapped, and no path or link can lead out of it.
pub(super) struct PluginDirectory {
    path: PathBuf,
    handle: Dir,
    /// Sorted, without hidden files.
    names: Vec<PathBuf>,
}

impl PluginDirectory {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let list = || {
            let handle = Dir::open_ambient_dir(path, ambient_authority())?;
            let names = handle.entries()?.map(|entry| Ok(entry?.file_name().into()));
            let mut names = names.collect::<io::Result<Vec<PathBuf>>>()?;
            // Hidden files belong to editors, to macOS and to Kubernetes.
            names.retain(|name| !name.as_os_str().as_encoded_bytes().starts_with(b"."));
            names.sort();
            io::Result::Ok(Self {
                path: path.to_owned(),
                handle,
                names,
            })
        };
        list().map_err(|error| {
            Place::file(path).error(format!("cannot read the plugin directory: {error}"))
        })
    }

    /// One interceptor for each component, by name.
    pub fn interceptors(&self) -> Result<Vec<InterceptorConfig>, LoadError> {
        self.named("wasm")
            .map(|name| self.interceptor(name))
            .collect()
    }

    /// A remark on each `.toml` that configures nothing.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let is_stray = |name: &&PathBuf| {
            self.partner(name, "wasm").is_none() && name.as_os_str() != OsStr::new("hookcell.toml")
        };
        self.named("toml").filter(is_stray).map(|stray| {
            let stray = self.path.join(stray);
            format!(
                "{} is ignored: there is no component of that name",
                stray.display()
            )
        })
    }

    /// Opens a file, given with the directory's path in front.
    pub fn open_file(&self, path: &Path) -> io::Result<File> {
        files::open_within(&self.handle, self.within(path))
    }

    /// Opens a directory, given with the directory's path in front.
    pub fn open_dir(&self, path: &Path) -> io::Result<Dir> {
        self.handle.open_dir(Path::new(".").join(self.within(path)))
    }

    fn within<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.path).unwrap_or(path)
    }

    fn named(&self, extension: &'static str) -> impl Iterator<Item = &PathBuf> {
        let fits = move |end: &OsStr| end.eq_ignore_ascii_case(extension);
        self.names
            .iter()
            .filter(move |name| name.extension().is_some_and(fits))
    }

    fn partner(&self, name: &Path, extension: &'static str) -> Option<&PathBuf> {
        self.named(extension)
            .find(|other| other.file_stem() == name.file_stem())
    }

    fn interceptor(&self, name: &Path) -> Result<InterceptorConfig, LoadError> {
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let config = InterceptorConfig::new(stem, Source::File(self.path.join(name)));
        let Some(sidecar) = self.partner(name, "toml") else {
            return Ok(config);
        };
        let sidecar = self.path.join(sidecar);
        let text = files::read_text(self.open_file(&sidecar))
            .map_err(|error| Place::file(&sidecar).error(error))?;
        let source = TomlSource::new(&text, &sidecar);
        let mut config = source
            .parse::<InterceptorTable>()?
            .beside(&source, config)?;
        config.grant.files = config.grant.files.map(|granted| self.path.join(granted));
        Ok(config)
    }
}
