//! The words that put the proxy in front of a server: `hookcell mcp FLAGS -- SERVER`, or for a remote
//! one `hookcell mcp FLAGS --url-env VARIABLE`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::entry::{Args, Launch, Splice};
use crate::agents::command::{CommandError, absolute};
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::program;
use crate::agents::shell_line::Word;

/// The flag by which `uninstall` knows what `install` wrapped. It is joined to its value by `=` if
/// the server had no `args`, so that the key can go again.
pub const MARK: &str = "--wrapped-for";

/// Names the variable that holds a remote server's URL.
pub const URL_FLAG: &str = "--url-env";

const DIRECTORY_FLAGS: [&str; 2] = ["--state-dir", "--cache-dir"];

/// Writes a word as a string in the file's format.
pub type Quote<'a> = &'a dyn Fn(&str) -> String;

/// What `install` asks an agent to start in place of a server.
///
/// Every place is written out, since an agent may give its servers almost no environment.
pub struct ProxyCommand {
    agent: &'static str,
    pub(super) program: String,
    policy: Vec<String>,
    directories: Vec<String>,
    keeps_policy: bool,
}

impl ProxyCommand {
    /// Runs this program under `policy`. With `keeps_policy`, a proxy that names a policy keeps it.
    ///
    /// # Errors
    /// If a path cannot be written into the settings.
    pub fn new(
        agent: &'static str,
        policy: &PolicyPaths,
        keeps_policy: bool,
    ) -> Result<Self, CommandError> {
        let moved = |directory: Option<PathBuf>, usual: &str| {
            directory
                .filter(|it| Some(it) != std::env::home_dir().map(|home| home.join(usual)).as_ref())
        };
        let state = moved(hookcell::directories::state(), ".local/state/hookcell");
        let cache = moved(hookcell::directories::cache(), ".cache/hookcell");
        Ok(Self {
            agent,
            program: absolute(&program::own_path().map_err(CommandError::OwnPath)?)?,
            policy: flags(PolicyPaths::FLAGS, [&policy.config, &policy.plugins])?,
            directories: flags(DIRECTORY_FLAGS, [&state, &cache])?,
            keeps_policy,
        })
    }

    /// The arguments that every proxy gets. `had_args` chooses the form of [`MARK`].
    pub(super) fn words(&self, name: &str, had_args: bool) -> Vec<String> {
        let mut words = vec!["mcp".to_owned()];
        match name {
            "" => {}
            _ if name.starts_with('-') => words.push(format!("--name={name}")),
            _ => words.extend(["--name", name].map(Into::into)),
        }
        match had_args {
            true => words.extend([MARK, self.agent].map(Into::into)),
            false => words.push(format!("{MARK}={}", self.agent)),
        }
        words.extend(self.policy.iter().chain(&self.directories).cloned());
        words
    }

    /// Moves the server's command, as `text` spells it, into its arguments.
    pub(super) fn wrap(
        &self,
        name: &str,
        launch: &Launch,
        text: &str,
        quote: Quote,
    ) -> Vec<Splice> {
        let mut words = self.words(name, matches!(launch.args, Args::Present { .. }));
        words.push("--".to_owned());
        let new = before_another(&words, quote) + &text[launch.command.span.clone()];
        let (at, new) = match (&launch.args, launch.words().first()) {
            (_, Some(first)) => (first.span.start, new + ", "),
            (Args::Present { list, .. }, None) => (list.start + 1, new),
            (Args::Absent { at, key }, None) => (*at, format!("{key}[{new}]")),
        };
        vec![
            (launch.command.span.clone(), quote(&self.program)),
            (at..at, new),
        ]
    }
}

fn flags(names: [&str; 2], paths: [&Option<PathBuf>; 2]) -> Result<Vec<String>, CommandError> {
    let mut words = Vec::new();
    for (name, path) in names.into_iter().zip(paths) {
        if let Some(path) = path {
            words.extend([name.to_owned(), absolute(path)?]);
        }
    }
    Ok(words)
}

/// As elements of a list, each with a comma after it.
fn before_another(words: &[String], quote: Quote) -> String {
    words.iter().map(|word| quote(word) + ", ").collect()
}

/// The server's own command and arguments, behind the proxy or not. A remote one has none.
pub fn server_words(launch: &Launch) -> Vec<String> {
    let words = match Wrapped::parse(launch) {
        Some(wrapped) if wrapped.is_remote => Vec::new(),
        Some(wrapped) => Vec::from_iter(&launch.words()[wrapped.server + 1..]),
        None => [&launch.command]
            .into_iter()
            .chain(launch.words())
            .collect(),
    };
    words.into_iter().map(|word| word.text.clone()).collect()
}

/// A server's command that starts the proxy.
pub struct Wrapped<'a> {
    launch: &'a Launch,
    /// The index of the argument that introduces the server: `--`, or the flag for its URL.
    server: usize,
    pub is_remote: bool,
}

impl<'a> Wrapped<'a> {
    pub fn parse(launch: &'a Launch) -> Option<Self> {
        let words = launch.words();
        let is_url = |at: &usize| {
            ["--url", URL_FLAG]
                .iter()
                .any(|flag| Word::value_of(flag, &words[*at..]).is_some())
        };
        let (server, is_remote) = match words.iter().position(|word| word.text == "--") {
            Some(dashes) => (Some(dashes).filter(|at| at + 1 < words.len())?, false),
            None => ((0..words.len()).find(is_url)?, true),
        };
        let wrapped = Self {
            launch,
            server,
            is_remote,
        };
        let is_proxy = words[..server].iter().any(|word| word.text == "mcp")
            && (wrapped.is_marked() || program::is_hookcell(&launch.command.text));
        is_proxy.then_some(wrapped)
    }

    /// Whether `install` wrote it, and not the user.
    pub fn is_marked(&self) -> bool {
        self.flag(MARK).is_some()
    }

    pub fn policy(&self) -> PolicyPaths {
        let path = |name| self.flag(name).map(|(value, _)| PathBuf::from(value));
        let [config, plugins] = PolicyPaths::FLAGS.map(path);
        PolicyPaths { config, plugins }
    }

    /// A flag's value, and the text from the flag up to the next argument.
    fn flag(&self, name: &str) -> Option<(&'a str, Range<usize>)> {
        let words = self.launch.words();
        let end = if self.is_remote {
            words.len()
        } else {
            self.server
        };
        (0..end).find_map(|index| {
            let (value, count) = Word::value_of(name, &words[index..end])?;
            let next = words.get(index + count).map(|next| next.span.start);
            let last = &words[index + count - 1];
            Some((
                value,
                words[index].span.start..next.unwrap_or(last.span.end),
            ))
        })
    }

    /// The user's other flags stay. A proxy that they wrote by hand gets only what it lacks.
    pub fn update(&self, proxy: &ProxyCommand, quote: Quote) -> Vec<Splice> {
        let (command, is_marked) = (&self.launch.command, self.is_marked());
        let mut splices = Vec::new();
        let is_gone = command.text.starts_with('/') && !Path::new(&command.text).exists();
        if (is_marked || is_gone) && !program::is_as_good(&command.text, &proxy.program) {
            splices.push((command.span.clone(), quote(&proxy.program)));
        }
        let end = self.launch.words()[self.server].span.start;
        for (names, new, keeps) in [
            (PolicyPaths::FLAGS, &proxy.policy, proxy.keeps_policy),
            (
                DIRECTORY_FLAGS,
                &proxy.directories,
                proxy.directories.is_empty() && proxy.keeps_policy,
            ),
        ] {
            let old = names.map(|name| Some((name, self.flag(name)?)));
            let old = Vec::from_iter(old.into_iter().flatten());
            let words = old.iter().flat_map(|(name, (value, _))| [*name, *value]);
            if words.eq(new.iter().map(String::as_str))
                || (!old.is_empty() && (keeps || !is_marked))
            {
                continue;
            }
            let at = old.first().map_or(end, |(_, (_, place))| place.start);
            splices.push((at..at, before_another(new, quote)));
            splices.extend(
                old.into_iter()
                    .map(|(_, (_, place))| (place, String::new())),
            );
        }
        splices
    }

    /// Gives the server its own command again, as `text` spells it.
    pub fn undo(&self, text: &str) -> Vec<Splice> {
        let words = self.launch.words();
        let server = &words[self.server + 1];
        let had_args = words[..self.server].iter().any(|word| word.text == MARK);
        let ours = match (words.get(self.server + 2), &self.launch.args) {
            (Some(next), _) => words[0].span.start..next.span.start,
            (
                None,
                Args::Present {
                    member: Some(member),
                    ..
                },
            ) if !had_args => member.clone(),
            (None, _) => {
                // A formatter may have put a comma after the last element.
                let after_comma = text[server.span.end..].trim_start().strip_prefix(',');
                words[0].span.start
                    ..after_comma.map_or(server.span.end, |rest| text.len() - rest.len())
            }
        };
        let command = text[server.span.clone()].to_owned();
        vec![
            (self.launch.command.span.clone(), command),
            (ours, String::new()),
        ]
    }
}
