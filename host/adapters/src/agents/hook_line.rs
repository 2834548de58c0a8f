//! The command line of an installed hook, with whatever the user has put around it.

use std::ops::Range;
use std::path::PathBuf;

use crate::agents::policy_paths::PolicyPaths;
use crate::agents::program;
use crate::agents::shell_line::{self, Word};
use crate::agents::timeouts::DEFAULT_DEADLINE_MS;

/// A line for the shell, in which one command is Hookcell's hook.
pub struct HookLine<'a> {
    line: &'a str,
    /// The words of that command, from the program on.
    words: Vec<Word>,
}

impl<'a> HookLine<'a> {
    /// `None` unless `line` runs the hook of the agent with this name, from any copy of Hookcell.
    pub fn parse(line: &'a str, agent: &str) -> Option<Self> {
        let mut commands = shell_line::commands(line).into_iter();
        let words = commands.find_map(|mut words| {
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
            (!words[..start].iter().any(only_prints)).then(|| words.split_off(start))
        })?;
        Some(Self { line, words })
    }

    /// The policy that its flags name, as they spell it.
    pub fn policy(&self) -> PolicyPaths {
        let path = |name| self.flag(name).map(|(value, _)| PathBuf::from(value));
        let [config, plugins] = PolicyPaths::FLAGS.map(path);
        PolicyPaths { config, plugins }
    }

    /// The hook's own deadline.
    pub fn deadline_ms(&self) -> u32 {
        let given = self.flag("--deadline-ms");
        let given = given.and_then(|(value, _)| value.parse().ok());
        given.unwrap_or(DEFAULT_DEADLINE_MS)
    }

    /// A flag's value, and the part of the line from the end of the word before it to that value's.
    fn flag(&self, name: &str) -> Option<(&str, Range<usize>)> {
        (1..self.words.len()).find_map(|index| {
            let word = &self.words[index];
            let (value, last) = match word.text.strip_prefix(name)? {
                "" => self.words.get(index + 1).map(|next| (&*next.text, next))?,
                rest => (rest.strip_prefix('=')?, word),
            };
            let start = self.line[..word.span.start].trim_end_matches(' ').len();
            Some((value, start..last.span.end))
        })
    }
}
