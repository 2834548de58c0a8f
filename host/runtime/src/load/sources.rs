//! Reads what a configuration names: the plugin directory, component files and granted directories.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use sha2::{Digest, Sha256};

use crate::error::Place;
use crate::policy::{InterceptorTable, MAX_FILE, MIB, TomlSource};
use crate::{Config, InterceptorConfig, Json, LoadError, Source, pack};

/// Nothing bounds the time that compiling takes, except the size. Python guests have 18 MiB.
const MAX_COMPONENT: usize = 64 * MIB;

/// An interceptor with everything read that it needs from the file system.
pub(crate) struct Plugin {
    pub config: InterceptorConfig,
    /// Absent for native code.
    pub code: Option<Code>,
    pub files: Option<Arc<Dir>>,
    /// What `configure` is given, where that is more than `config.settings`.
    pub full_settings: Option<Json>,
}

/// A component's bytes. These very bytes are hashed and compiled.
pub(crate) struct Code {
    pub bytes: Cow<'static, [u8]>,
    /// SHA-256, in hex.
    pub digest: String,
}

impl Code {
    fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self {
            digest: hex::encode(Sha256::digest(&bytes)),
            bytes,
        }
    }
}

/// Every interceptor of `config`, in running order. Remarks are added to its warnings.
pub(crate) fn read_all(config: &mut Config) -> Result<Vec<Plugin>, LoadError> {
    let mut plugins = match &config.plugins {
        Some(path) => read_directory(path, &mut config.warnings)?,
        None => Vec::new(),
    };
    for listed in &config.interceptors {
        plugins.push(read_listed(listed.clone())?);
    }
    for (index, Plugin { config, code, .. }) in plugins.iter().enumerate() {
        if !(1..=128).contains(&config.name.len()) || crate::printable(&config.name) != config.name
        {
            return Err(config
                .error("a name has 1 to 128 bytes and no control characters: set another `name`"));
        }
        if plugins[..index]
            .iter()
            .any(|earlier| earlier.config.name == config.name)
        {
            return Err(config.error(format!(
                "an earlier interceptor is also called {}: set another `name`",
                config.name
            )));
        }
        if let (Some(pin), Some(Code { digest, .. })) = (&config.sha256, code)
            && !pin
                .trim_start_matches("sha256:")
                .eq_ignore_ascii_case(digest)
        {
            return Err(config.error(format!("its digest is {digest}, which is not the pinned `sha256`: restore the file, or review it and pin this one")));
        }
    }
    Ok(plugins)
}

fn read_listed(config: InterceptorConfig) -> Result<Plugin, LoadError> {
    let code = match &config.source {
        Source::Builtin(name) => Some(pack::find(name)),
        Source::Bytes(bytes) => Some(Ok(Code::new(bytes.to_vec()))),
        Source::File(path) => Some(read_component(open(path))),
        Source::Native(_) => None,
    };
    let code = code.transpose().map_err(|error| config.error(error))?;
    let files = granted(&config, |path| {
        Dir::open_ambient_dir(path, ambient_authority())
    })?;
    Ok(Plugin {
        config,
        code,
        files,
        full_settings: None,
    })
}

fn granted(
    config: &InterceptorConfig,
    open: impl Fn(&Path) -> io::Result<Dir>,
) -> Result<Option<Arc<Dir>>, LoadError> {
    let opened = config.grant.files.as_deref().map(|path| {
        open(path).map_err(|error| {
            let shown = (!config.is_declared()).then(|| format!(" ({})", path.display()));
            config.error(format!(
                "`grant.files`{}: {}",
                shown.unwrap_or_default(),
                explain(&error)
            ))
        })
    });
    Ok(opened.transpose()?.map(Arc::new))
}

fn read_directory(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Plugin>, LoadError> {
    let unreadable =
        |error| Place::file(path).error(format!("cannot read the plugin directory: {error}"));
    let directory = Dir::open_ambient_dir(path, ambient_authority()).map_err(unreadable)?;
    let entries = directory.entries().map_err(unreadable)?;
    let mut names: Vec<PathBuf> = entries
        .map(|entry| Ok(entry?.file_name().into()))
        .collect::<io::Result<_>>()
        .map_err(unreadable)?;
    // Hidden files belong to editors, to macOS and to Kubernetes.
    names.retain(|name| !name.as_os_str().as_encoded_bytes().starts_with(b"."));
    names.sort();

    let with = |extension: &'static str| {
        names.iter().filter(move |name| {
            name.extension()
                .is_some_and(|e| e.eq_ignore_ascii_case(extension))
        })
    };
    let partner = |name: &Path, extension| {
        with(extension).find(|other| other.file_stem() == name.file_stem())
    };
    for stray in with("toml").filter(|name| {
        partner(name, "wasm").is_none() && name.as_os_str() != OsStr::new("hookcell.toml")
    }) {
        warnings.push(format!(
            "{} is ignored: there is no component of that name",
            path.join(stray).display()
        ));
    }
    with("wasm")
        .map(|name| read_plugin(&directory, path, name, partner(name, "toml")))
        .collect()
}

fn read_plugin(
    directory: &Dir,
    path: &Path,
    name: &Path,
    sidecar: Option<&PathBuf>,
) -> Result<Plugin, LoadError> {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let mut config = InterceptorConfig::new(stem, Source::File(path.join(name)));
    let code = read_component(open_within(directory, name)).map_err(|error| config.error(error))?;
    if let Some(sidecar) = sidecar {
        let shown = path.join(sidecar);
        let text = read_text(open_within(directory, sidecar))
            .map_err(|error| Place::file(&shown).error(error))?;
        let source = TomlSource::new(&text, &shown);
        config = source
            .parse::<InterceptorTable>()?
            .beside(&source, config)?;
    }
    let files = granted(&config, |granted| directory.open_dir(granted))?;
    config.grant.files = config.grant.files.map(|granted| path.join(granted));
    Ok(Plugin {
        config,
        code: Some(code),
        files,
        full_settings: None,
    })
}

/// Opens without blocking, as a FIFO otherwise would for good.
pub(crate) fn open(path: &Path) -> io::Result<std::fs::File> {
    let nonblocking = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
    std::fs::File::options()
        .read(true)
        .custom_flags(nonblocking)
        .open(path)
}

/// As [`open`], where no link may lead out of `directory`.
pub(crate) fn open_within(directory: &Dir, path: &Path) -> io::Result<std::fs::File> {
    Ok(directory
        .open_with(path, OpenOptions::new().read(true).nonblock(true))?
        .into_std())
}

/// All of a regular file that has at most `limit` bytes.
pub(crate) fn read_regular(file: std::fs::File, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_up_to(file, metadata.len(), limit)
}

fn read_up_to(file: std::fs::File, expected: u64, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MiB", limit / MIB),
        )
    };
    if expected > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn read_component(file: io::Result<std::fs::File>) -> Result<Code, String> {
    file.and_then(|file| read_regular(file, MAX_COMPONENT))
        .map(Code::new)
        .map_err(|error| explain(&error))
}

/// A small text file.
pub(crate) fn read_text(file: io::Result<std::fs::File>) -> Result<String, String> {
    let bytes = file
        .and_then(|file| read_up_to(file, 0, MAX_FILE))
        .map_err(|error| explain(&error))?;
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8: save it in that encoding".to_owned())
}

fn explain(error: &io::Error) -> String {
    // cap-std reports an escape as a refusal that did not come from the operating system.
    if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() {
        return "it leads out of the plugin directory: copy it in, link to it by a relative path inside, or list the interceptor in hookcell.toml".to_owned();
    }
    format!("cannot be read: {error}")
}
