//! The flags that every command takes, and the way from them to a host.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::builder::{PathBufValueParser, TypedValueParser};
use hookcell::{Builder, Config, Event, Host, printable};
use hookcell_adapters::agents::moved_settings;
use indicatif::ProgressBar;

use crate::terminal;

/// The configuration that is read from the current directory.
pub const FILE_NAME: &str = "hookcell.toml";

/// Smaller components compile too quickly for a log to need a line about it.
const SLOW_COMPILE_BYTES: usize = 4 << 20;

/// How often a long-running command looks for a changed policy.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct Flags {
    /// The configuration [default: ./hookcell.toml, or for hook, mcp, install and doctor
    /// ~/.config/hookcell/hookcell.toml; else the built-in policy]
    #[arg(long, global = true, value_name = "FILE", value_parser = path_parser())]
    pub config: Option<PathBuf>,
    /// A directory of components. It replaces the configuration's `plugins`
    #[arg(long, global = true, value_name = "DIR", value_parser = path_parser())]
    pub plugins: Option<PathBuf>,
    /// Show what interceptors log, which may hold payload
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

/// An MCP client or a service manager starts the command with no shell to expand `~` or `$HOME`.
fn path_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| hookcell::resolve_path(&path, Path::new("")))
}

/// A configuration, and where it came from.
pub struct Policy {
    pub config: Config,
    /// For a person to read. It is already escaped.
    pub origin: String,
}

impl Policy {
    pub fn from_file(path: &Path) -> Result<Self> {
        let config = Config::from_file(path).map_err(complete)?;
        let origin = terminal::path(path);
        Ok(Self { config, origin })
    }
}

impl Flags {
    /// Whether the command line names a policy.
    pub fn given(&self) -> bool {
        self.config.is_some() || self.plugins.is_some()
    }

    /// What the flags name, else `./hookcell.toml`, else the default policy.
    pub fn policy(&self) -> Result<Policy> {
        self.policy_or(Path::new(FILE_NAME))
    }

    /// For commands that run inside other people's repositories: what the flags name, else the
    /// user's own configuration, else the default policy.
    pub fn user_policy(&self) -> Result<Policy> {
        match user_file() {
            Some(file) => self.policy_or(&file),
            None if self.given() => self.policy(),
            None => Err(anyhow!(
                "there is no home directory to find the configuration in: pass --config"
            )),
        }
    }

    /// What the flags name, else `usual` if there is such a file, else the default policy.
    pub fn policy_or(&self, usual: &Path) -> Result<Policy> {
        match (&self.config, &self.plugins) {
            (Some(file), None) => Policy::from_file(file),
            (Some(file), Some(dir)) => {
                let mut policy = Policy::from_file(file)?;
                policy.config.plugins = Some(dir.clone());
                policy.origin += &format!(" with {}", terminal::path(dir));
                Ok(policy)
            }
            (None, Some(dir)) => Ok(Policy {
                config: Config::from_dir(dir),
                origin: terminal::path(dir),
            }),
            // Only absence selects the default: a dangling link is a policy that failed to load.
            (None, None) => match usual.symlink_metadata() {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Policy {
                    config: Config::default_policy(),
                    origin: "the built-in policy".to_owned(),
                }),
                _ => Policy::from_file(usual),
            },
        }
    }

    /// A builder that reports on stderr, for a command that answers on stdout.
    pub fn builder(&self, config: Config) -> Builder {
        self.loading(config).reserve_stdout()
    }

    /// A builder that reports on stderr, for a command that judges nothing.
    pub fn loading(&self, config: Config) -> Builder {
        self.reporting(Host::builder(config).protect(moved_settings()))
    }

    /// As [`Self::following`], for a command that answers on stdout and reports on stderr.
    pub fn watching(
        &self,
        policy: Policy,
        adapt: impl Fn(Config) -> Config + Send + Sync + 'static,
    ) -> Builder {
        self.reporting(self.following(policy, adapt).reserve_stdout())
    }

    /// A builder for a long-running command, whose host follows changes to the policy's files.
    /// `adapt` is applied to the configuration each time that it is read.
    pub fn following(
        &self,
        policy: Policy,
        adapt: impl Fn(Config) -> Config + Send + Sync + 'static,
    ) -> Builder {
        let (first, plugins) = (policy.config, self.plugins.clone());
        // The same file each time: one that has gone is an error, not a turn to the default policy.
        let read = move || {
            let mut config = first
                .file()
                .map_or_else(|| Ok(first.clone()), Config::from_file)?;
            config.plugins = plugins.clone().or(config.plugins);
            Ok(adapt(config))
        };
        Host::builder_with(read)
            .protect(moved_settings())
            .watch(WATCH_INTERVAL)
    }

    fn reporting(&self, builder: Builder) -> Builder {
        let verbose = self.verbose;
        let compiling = std::sync::Mutex::new(Compiling::default());
        builder.on_event(move |event: Event<'_>| match (event, compiling.lock()) {
            (Event::Compiling { name, bytes }, Ok(mut compiling)) => compiling.start(name, bytes),
            (Event::Compiled { name }, Ok(mut compiling)) => compiling.finish(name),
            (Event::GuestLog { name, text }, _) if verbose => {
                for line in text.lines() {
                    terminal::note(&format!("[{name}] {line}"));
                }
            }
            (Event::Fault { text }, _) => terminal::warn(text),
            (Event::Reloaded, _) => terminal::note("The policy was reloaded."),
            (Event::ReloadFailed { error }, _) => {
                terminal::warn(&format!("the old policy stays in force: {error}"))
            }
            _ => {}
        })
    }

    /// For a process that emits only a few times.
    pub async fn load_one_shot(&self, config: Config) -> Result<Host> {
        load(self.builder(config).one_shot()).await
    }
}

/// The user's own configuration, whether or not it exists.
pub fn user_file() -> Option<PathBuf> {
    hookcell::directories::config()
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(FILE_NAME))
}

/// Loads, and shows any remarks on the configuration.
pub async fn load(builder: Builder) -> Result<Host> {
    let host = builder.load().await.map_err(complete)?;
    host.config()
        .warnings
        .iter()
        .for_each(|warning| terminal::warn(warning));
    Ok(host)
}

/// A load error's text already includes its causes, which `anyhow` would print again.
pub fn complete(error: hookcell::LoadError) -> anyhow::Error {
    anyhow!("{error}")
}

/// An error from a `config_of_one`, without the line and table that nobody wrote.
pub fn about_one(error: &hookcell::LoadError) -> anyhow::Error {
    match error
        .key()
        .and_then(|key| key.strip_prefix("interceptor[0]."))
    {
        Some(key) => anyhow!("{key}: {}", error.message()),
        None => anyhow!("{}", error.message()),
    }
}

/// Shows which components are being compiled.
#[derive(Default)]
struct Compiling {
    names: Vec<String>,
    spinner: Option<ProgressBar>,
}

impl Compiling {
    fn start(&mut self, name: &str, bytes: usize) {
        self.names.push(name.to_owned());
        self.show();
        if bytes >= SLOW_COMPILE_BYTES && self.spinner.as_ref().is_some_and(ProgressBar::is_hidden)
        {
            let size = terminal::size(bytes);
            terminal::note(&format!("Compiling {name} ({size}); later runs reuse it"));
        }
    }

    fn finish(&mut self, name: &str) {
        self.names.retain(|other| other != name);
        self.show();
    }

    fn show(&mut self) {
        if self.names.is_empty() {
            self.spinner = None;
            return;
        }
        let spinner = self.spinner.get_or_insert_with(|| {
            let spinner = terminal::progress(None, "{spinner} {wide_msg}");
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        let names = self.names.join(", ");
        spinner.set_message(format!(
            "Compiling {}; later runs reuse it",
            printable(&names)
        ));
    }
}
