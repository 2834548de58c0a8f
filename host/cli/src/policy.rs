//! The flags that every command takes, and the way from them to a host.

mod find;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::builder::{PathBufValueParser, TypedValueParser};
use hookcell::{Builder, Config, Event, Host, printable};
use hookcell_adapters::agents::{PolicyPaths, moved_settings, own_path};
use indicatif::ProgressBar;

use crate::terminal;

pub use find::{FILE_NAME, FoundBy, Location, installed, user_file};

/// Smaller components compile too quickly for a log to need a line about it.
const SLOW_COMPILE_BYTES: usize = 4 << 20;

/// How often a long-running command looks for a changed policy.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct Flags {
    /// The configuration [default: that of the installed hook, else
    /// ~/.config/hookcell/hookcell.toml, else the built-in policy. For check, eval, replay, serve,
    /// gateway, add, pull, audit and approvals, ./hookcell.toml comes first]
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
pub fn path_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| hookcell::resolve_path(&path, Path::new("")))
}

/// A configuration, and where it came from.
pub struct Policy {
    pub config: Config,
    /// For a person to read. It is already escaped.
    pub origin: String,
    /// Its files, and the step of the rule that found them.
    pub location: Location,
}

impl Policy {
    pub fn from_file(path: &Path) -> Result<Self> {
        Self::read(Location {
            paths: PolicyPaths {
                config: Some(path.to_owned()),
                plugins: None,
            },
            found_by: FoundBy::Flags,
        })
    }

    pub fn read(location: Location) -> Result<Self> {
        let PolicyPaths { config, plugins } = &location.paths;
        let config = match (config, plugins) {
            (Some(file), _) => {
                let mut config =
                    Config::from_file(file).map_err(|error| match location.found_by {
                        FoundBy::Hook(_) => {
                            anyhow!("{error}\nThat policy is {}.", location.reason())
                        }
                        _ => complete(error),
                    })?;
                config.plugins = plugins.clone().or(config.plugins);
                config
            }
            (None, Some(dir)) => Config::from_dir(dir),
            (None, None) => Config::default_policy(),
        };
        Ok(Self {
            config,
            origin: location.name(),
            location,
        })
    }
}

impl Flags {
    /// Whether the command line names a policy.
    pub fn given(&self) -> bool {
        !self.paths().is_empty()
    }

    /// What the command line names.
    pub fn paths(&self) -> PolicyPaths {
        PolicyPaths {
            config: self.config.clone(),
            plugins: self.plugins.clone(),
        }
    }

    /// For commands that work on a policy: what the flags name, else `./hookcell.toml`, else the
    /// policy in force.
    pub fn policy(&self) -> Result<Policy> {
        self.read(self.location()?)
    }

    /// Where [`Self::policy`] is.
    pub fn location(&self) -> Result<Location> {
        let here = || Location::in_directory(Path::new(FILE_NAME));
        let location = Location::named(self.paths()).or_else(here);
        location.map_or_else(Location::in_force, Ok)
    }

    /// For commands about the user's agent: what the flags name, else what the agent runs under.
    /// A file in the working directory never counts.
    pub fn policy_in_force(&self) -> Result<Policy> {
        self.read(Location::named(self.paths()).map_or_else(Location::in_force, Ok)?)
    }

    /// For `hook` and `mcp`, whose flags are what `install` wrote: what those name, else the user's
    /// own configuration, else the default policy.
    pub fn user_policy(&self) -> Result<Policy> {
        Policy::read(Location::named(self.paths()).map_or_else(Location::of_user, Ok)?)
    }

    /// What the flags name, else `usual` if there is such a file, else the default policy.
    pub fn policy_or(&self, usual: &Path) -> Result<Policy> {
        let location = Location::named(self.paths()).or_else(|| Location::in_directory(usual));
        self.read(location.unwrap_or_else(Location::built_in))
    }

    fn read(&self, location: Location) -> Result<Policy> {
        if self.verbose {
            let (name, reason) = (location.name(), location.reason());
            terminal::note(&format!("The policy is {name}, {reason}."));
        }
        Policy::read(location)
    }

    /// A builder that reports on stderr, for a command that answers on stdout.
    pub fn builder(&self, config: Config) -> Builder {
        self.loading(config).reserve_stdout()
    }

    /// A builder that reports on stderr, for a command that judges nothing.
    pub fn loading(&self, config: Config) -> Builder {
        self.reporting(Host::builder(config).protect(protected()))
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
        let (first, plugins) = (policy.config, policy.location.paths.plugins);
        // The same file each time: one that has gone is an error, not a turn to the default policy.
        let read = move || {
            let mut config = first
                .file()
                .map_or_else(|| Ok(first.clone()), Config::from_file)?;
            config.plugins = plugins.clone().or(config.plugins);
            Ok(adapt(config))
        };
        Host::builder_with(read)
            .protect(protected())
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
            (Event::Fault { text } | Event::Unlogged { text }, _) => terminal::warn(text),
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

/// What guards cannot know of: moved settings, and the link by which agents start this program.
fn protected() -> impl Iterator<Item = PathBuf> {
    moved_settings().chain(own_path().ok())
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
