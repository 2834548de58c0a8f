//! The command line of an installed hook, with whatever the user has put around it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::agents::command::{Keep, OR_DENY, SYSTEM};
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::program;
use crate::agents::shell_line::{self, Word};
use crate::agents::splice::spliced;
use crate::agents::timeouts::DEFAULT_DEADLINE_MS;

const DEADLINE: &str = "--deadline-ms";

/// A line for the shell, in which one command is Hookcell's hook.
pub struct HookLine<'a> {
    line: &'a str,
    /// The words of that command, from the program on.
    words: Vec<Word>,
    /// The words of that command before the program.
    before: Vec<Word>,
}

impl<'a> HookLine<'a> {
    /// `None` unless `line` runs the hook of the agent with this name, from any copy of Hookcell.
    pub fn parse(line: &'a str, agent: &str) -> Option<Self> {
        let mut commands = shell_line::commands(line).into_iter();
        let (words, before) = commands.find_map(|mut words| {
            let is_hook = |pair: &[Word]| pair[0].text == "hook" && pair[1].text == agent;
            let hook = words.windows(2).position(is_hook)?;
            let is_program = |&index: &usize| {
                let is_value = index > 0 && PolicyPaths::FLAGS.contains(&&*words[index - 1].text);
                let text = &words[index].text;
                !is_value && !text.starts_with('-') && program::is_hookcell(text)
            };
            // What comes before the program is taken for a wrapper, such as `env` or `timeout`.
            let start = (0..hook).rev().find(is_program)?;
            let only_prints = |word: &Word| matches!(&*word.text, "echo" | "printf");
            (!words[..start].iter().any(only_prints)).then(|| (words.split_off(start), words))
        })?;
        Some(Self {
            line,
            words,
            before,
        })
    }

    /// The policy that the line names, as it spells that.
    pub fn policy(&self) -> PolicyPaths {
        let path = |name| self.flag(name).map(|(value, _)| PathBuf::from(value));
        let [config, plugins] = PolicyPaths::FLAGS.map(path);
        let config = config.or_else(|| self.moved_config().filter(|_| plugins.is_none()));
        PolicyPaths { config, plugins }
    }

    /// The user's configuration, if the line moves that and the file is there.
    fn moved_config(&self) -> Option<PathBuf> {
        let mut words = self.before.iter().rev();
        let directory = words.find_map(|word| word.text.strip_prefix("XDG_CONFIG_HOME="))?;
        let file = Path::new(directory).join("hookcell/hookcell.toml");
        let file = hookcell::resolve_path(&file, Path::new("")).ok()?;
        (file.is_absolute() && file.exists()).then_some(file)
    }

    /// The copy of Hookcell that the line runs.
    pub fn program(&self) -> &str {
        &self.words[0].text
    }

    /// Whether the line says that it is the machine's hook.
    pub fn is_system(&self) -> bool {
        self.words.iter().any(|word| word.text == SYSTEM)
    }

    /// The hook's own deadline.
    pub fn deadline_ms(&self) -> u32 {
        let given = self.flag(DEADLINE);
        let given = given.and_then(|(value, _)| value.parse().ok());
        given.unwrap_or(DEFAULT_DEADLINE_MS)
    }

    /// Whether the line does more than run the hook, and deny if that fails.
    pub fn is_chained(&self) -> bool {
        let (first, last) = (&self.words[0], &self.words[self.words.len() - 1]);
        let line = self.line.strip_suffix(OR_DENY).unwrap_or(self.line);
        line.trim() != &self.line[first.span.start..last.span.end]
    }

    /// This line with the program of `new`, and those of its flags that `keep` does not hold back.
    pub fn updated(&self, new: &Self, keep: Keep) -> String {
        let (program, new_program) = (&self.words[0], &new.words[0]);
        let mut splices = Vec::new();
        // The machine's hook gets the very path that `install` has checked.
        if new.is_system() || !program::is_as_good(&program.text, &new_program.text) {
            splices.push((
                program.span.clone(),
                new.line[new_program.span.clone()].to_owned(),
            ));
        }
        let keeps_policy = keep.policy && !self.policy().is_empty();
        let policy = PolicyPaths::FLAGS.into_iter().filter(|_| !keeps_policy);
        let end = self.words[self.words.len() - 1].span.end;
        for name in policy.chain((!keep.timeout).then_some(DEADLINE)) {
            let ((old_value, place), (value, text)) =
                (self.flag(name).unzip(), new.flag(name).unzip());
            if old_value != value {
                let text = text.map_or("", |text| &new.line[text]);
                splices.push((place.unwrap_or(end..end), text.to_owned()));
            }
        }
        if new.is_system() && !self.is_system() {
            splices.push((end..end, format!(" {SYSTEM}")));
        }
        spliced(self.line, splices)
    }

    /// A flag's value, and the part of the line that holds both, with the spaces before it.
    fn flag(&self, name: &str) -> Option<(&str, Range<usize>)> {
        (1..self.words.len()).find_map(|index| {
            let (value, count) = Word::value_of(name, &self.words[index..])?;
            let start = self.line[..self.words[index].span.start]
                .trim_end_matches(' ')
                .len();
            Some((value, start..self.words[index + count - 1].span.end))
        })
    }
}
