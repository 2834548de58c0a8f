//! The flags that every command takes, and the way from them to a host.

mod find;
pub mod machine;
pub mod project;
mod stack;
pub mod trusted;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::builder::{PathBufValueParser, TypedValueParser};
use hookcell::{Builder, Config, Event, Host, printable};
use hookcell_adapters::agents::{PolicyPaths, moved_settings, own_path};
use indicatif::ProgressBar;

use crate::terminal;

pub use find::{FILE_NAME, FoundBy, Location, installed, user_file};
pub use stack::Policy;

/// Smaller components compile too quickly for a log to need a line about it.
const SLOW_COMPILE_BYTES: usize = 4 << 20;

/// How often a long-running command looks for a changed policy.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct Flags {
    /// The configuration [default: that of the installed hook, else
    /// ~/.config/hookcell/hookcell.toml, else the built-in policy. For check, eval, replay, serve,
    /// gateway, add, pull, audit and approvals, ./hookcell.toml comes first].
    /// /etc/hookcell/hookcell.toml stands above any of them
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

    /// For `check`: as [`Self::policy`], with the trusted policies of the repository unless the
    /// flags name a policy. So a `./hookcell.toml` that is trusted shows where the hook has it.
    pub fn policy_here(&self) -> Result<Policy> {
        let location = self.location()?;
        if is_trusted_layer(&location)? {
            return self.policy_in_force()?.in_working_directory();
        }
        match self.given() || matches!(location.found_by, FoundBy::Directory) {
            true => self.read(location),
            false => self.read(location)?.in_working_directory(),
        }
    }

    /// For commands that read what a policy has stored: as [`Self::policy`], but a trusted
    /// `./hookcell.toml` is a layer of the policy in force, whose log and store it uses.
    pub fn policy_of_records(&self) -> Result<Policy> {
        let location = self.location()?;
        if is_trusted_layer(&location)? {
            return self.policy_in_force();
        }
        location.note_agents_under_others();
        self.read(location)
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

    /// What the flags name, else `usual` if there is such a file, else the default policy. It is
    /// under test, so no other layer is added.
    pub fn policy_or(&self, usual: &Path) -> Result<Policy> {
        let location = Location::named(self.paths()).or_else(|| Location::in_directory(usual));
        Ok(self.named(Policy::read_alone(
            location.unwrap_or_else(Location::built_in),
        )?))
    }

    fn read(&self, location: Location) -> Result<Policy> {
        Ok(self.named(Policy::read(location)?))
    }

    /// Names `policy` under `--verbose`.
    pub fn named(&self, policy: Policy) -> Policy {
        if self.verbose {
            terminal::note(&policy.sentence());
        }
        policy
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
        let read = policy.into_reader();
        Host::builder_with(move || read().map(&adapt))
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

/// Whether `location` is a `./hookcell.toml` that the user has trusted.
fn is_trusted_layer(location: &Location) -> Result<bool> {
    Ok(matches!(location.found_by, FoundBy::Directory)
        && project::is_trusted(&Path::new(".").canonicalize()?.join(FILE_NAME)))
}

/// What guards cannot know of: moved settings, the link by which agents start this program, and
/// the machine-wide policy's directory, also while it is empty.
fn protected() -> impl Iterator<Item = PathBuf> {
    moved_settings()
        .chain(own_path().ok())
        .chain([machine::DIRECTORY.into()])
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
