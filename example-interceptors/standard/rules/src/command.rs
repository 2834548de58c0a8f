//! The commands of a shell call, as the pack's Bash reader lists them.

mod arguments;
mod programs;
pub mod word;

use std::rc::Rc;

use hookcell_guest::{Context, Point};
use shell::{Arg, Invocation, UNKNOWN, Unread};
use tool_call::{ToolCall, agent_place};

use self::arguments::{Argument, split};
use crate::compare::{decide, is_in};
use crate::error::{Error, Result};
use crate::value::Value;

/// The members that [`Command::member`] knows.
pub const MEMBERS: [&str; 5] = ["program", "args", "words", "options", "remote"];

/// One run of a program. Its members are worked out when a rule asks for them.
pub struct Command {
    program: String,
    args: Vec<Arg>,
    environment: Rc<[(Rc<str>, Arg)]>,
    remote: bool,
}

/// The value of `commands`. A part of the call that cannot be read is an unknown item in it.
pub fn commands(context: &Context) -> Result<Value> {
    let mut items = Vec::new();
    if context.point() == Point::PreToolCall {
        let call = ToolCall::of(context, &agent_place(context, None, None));
        let call = call.map_err(|_| Error::Invalid("the tool's annotation is malformed"))?;
        let reading = call.and_then(|call| call.read_commands());
        let reading = reading.unwrap_or_default();
        list(reading.invocations, false, &mut items);
        items.extend(reading.unread.map(|_| word::anything()));
    }
    Ok(Value::shell_list(items))
}

fn list(invocations: Vec<Invocation>, remote: bool, items: &mut Vec<Value>) {
    for invocation in invocations {
        let is_named = invocation.unread != Some(Unread::Name);
        if is_named && !invocation.name.contains(UNKNOWN) {
            items.push(Value::Command(Rc::new(Command {
                program: invocation.name,
                args: invocation.args,
                environment: invocation.environment,
                remote,
            })));
        }
        items.extend(invocation.unread.map(|_| word::anything()));
        list(invocation.remote, true, items);
    }
}

impl Command {
    pub fn member(&self, name: &str) -> Option<Value> {
        let words = Value::shell_list;
        Some(match name {
            "program" => Value::string(&self.program),
            "args" => words(self.args.iter().map(|arg| word::of(arg.text())).collect()),
            "words" => words(self.words().map(|(text, _)| word::of(text)).collect()),
            "options" => Value::shell_list(self.options()),
            "remote" => Value::Bool(self.remote),
            _ => return None,
        })
    }

    /// Whether it is the program and subcommands of `spelling`, as in `kubectl|oc rollout undo`.
    pub fn is(&self, spelling: &str) -> Result<bool> {
        let mut wanted = spelling.split_whitespace();
        let programs = wanted.next().unwrap_or_default();
        let wanted = Vec::from_iter(wanted);
        let dashed = match self.program.strip_prefix("git-") {
            _ if is_among(programs, &self.program) => None,
            Some(subcommand) if is_among(programs, "git") => Some((subcommand, false)),
            _ => return Ok(false),
        };
        // A word that may be an option's value is read both ways. `matched` holds, for each
        // reading that is still possible, how many subcommands it has found.
        let (mut matched, mut answer) = (vec![0], Ok(false));
        for (text, may_be_value) in dashed.into_iter().chain(self.words()) {
            if matched.is_empty() || matched.contains(&wanted.len()) {
                break;
            }
            let mut next = Vec::new();
            for &count in &matched {
                if is_among(wanted[count], text) {
                    next.push(count + 1);
                } else if wanted[count].split('|').any(|it| word::may_be(text, it)) {
                    answer = Err(Error::Unreadable);
                }
                next.extend(may_be_value.then_some(count));
            }
            next.sort_unstable();
            next.dedup();
            matched = next;
        }
        if matched.contains(&wanted.len()) {
            return Ok(true);
        }
        answer
    }

    /// Whether it has one of the options in `names`, as in `-f|--force`.
    pub fn has_option(&self, names: &str) -> Result<bool> {
        let given = Value::shell_list(self.options());
        let has = |name: &str| is_in(&Value::string(name), &given);
        let has_whole_or_letters = |name: &str| match name.strip_prefix('-') {
            // `-rf` is also `-fr` and `-r -f`. A longer run is a name, as in `find -exec`.
            Some(letters) if (2..=3).contains(&letters.len()) && !letters.starts_with('-') => {
                let each = letters.chars().map(|letter| has(&format!("-{letter}")));
                decide(true, [has(name), decide(false, each)].into_iter())
            }
            _ => has(name),
        };
        decide(true, names.split('|').map(has_whole_or_letters))
    }

    /// The value that the call gives an environment variable for this command, or `""`.
    pub fn env(&self, name: &str) -> Value {
        let variable = self.environment.iter().find(|it| *it.0 == *name);
        word::of(variable.map_or("", |it| it.1.text()))
    }

    /// The values of the options in `names`.
    pub fn values(&self, names: &str) -> Value {
        let values = self.arguments().filter_map(|argument| match argument {
            Argument::Option { name, value } if is_among(names, &name) => value.map(word::of),
            Argument::Option { name, .. } => {
                let may_be_named = names.split('|').any(|it| word::may_be(&name, it));
                may_be_named.then(word::anything)
            }
            Argument::Word { .. } => None,
        });
        Value::shell_list(values.collect())
    }

    /// Each word, and whether it may instead be the value of the option before it.
    fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        self.arguments().filter_map(|argument| match argument {
            Argument::Word { text, may_be_value } => Some((text, may_be_value)),
            Argument::Option { .. } => None,
        })
    }

    fn options(&self) -> Vec<Value> {
        let names = self.arguments().filter_map(|argument| match argument {
            Argument::Option { name, .. } => Some(word::of(&name)),
            Argument::Word { .. } => None,
        });
        names.collect()
    }

    fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        split(&self.program, &self.args).into_iter()
    }
}

fn is_among(choices: &str, text: &str) -> bool {
    choices.split('|').any(|choice| choice == text)
}
