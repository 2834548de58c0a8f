//! Follows the syntax tree down every branch, keeping track of what is known.

mod braces;
mod builtins;
mod expand;
mod fd;
mod find;
mod find_tests;
mod git;
mod interpreters;
mod output;
mod remote;
mod run;
mod scope;
mod setup;
mod wrappers;

use std::collections::BTreeMap;
use std::rc::Rc;

use self::scope::Scope;
use crate::allowed::{Link, Subject, Token, Trace};
use crate::budget::Budget;
use crate::parse::parse;
use crate::syntax::{Arm, Chain, Command, Kind, List, Redirect, Target, Word};
use crate::{Arg, Filter, Input, Place, Reading, Redirection, Source, Unread};

/// Only [`Unread::Limit`] stops a walk. What a step returns is its standard output.
type Walked<T = Input> = Result<T, Unread>;

/// Enough rounds for the lists that people write out. A longer loop is read once, with its variable
/// unknown.
const ROUNDS: usize = 64;

/// What the commands of one call would do, starting at `place`.
///
/// Some tools run several commands in one shell, and others each in its own, so both are read.
pub fn read(commands: &[Source], place: Place) -> Reading {
    traced(commands, place, false).0
}

/// The same, with the trace of the walk if `traces` is set.
pub(crate) fn traced(commands: &[Source], place: Place, traces: bool) -> (Reading, Trace) {
    let size = |command: &Source| match command {
        Source::Script(text) => text.len(),
        Source::Words(words) => words.iter().map(String::len).sum(),
    };
    let walk = |walker: &mut Walker, command: &Source| match command {
        Source::Script(text) => walker.script(text, &Input::Inherited),
        Source::Words(words) => {
            let words = Vec::from_iter(words.iter().map(|word| Arg::new(word)));
            walker.as_command(Link::Next, |walker| walker.run(&words, &Input::Inherited))
        }
    };
    Walker::read(commands.iter().map(size).sum(), place, |walker| {
        walker.trace = traces.then(Trace::new);
        // The first command starts from `place` either way.
        for command in commands.iter().skip(1) {
            walker.subshell(|walker| walk(walker, command))?;
        }
        (commands.iter()).try_fold(Input::nothing(), |_, command| walk(walker, command))
    })
}

struct Walker {
    reading: Reading,
    budget: Budget,
    scope: Scope,
    functions: BTreeMap<String, run::Function>,
    /// The `>(…)` bodies that wait for the output of their command.
    consumers: Vec<Rc<List>>,
    /// How many times the enclosing loops repeat the present command.
    rounds: usize,
    /// The filter of the found paths that were pasted into the present script, as `{}` is in
    /// `find -exec sh -c 'rm {}'`.
    pasted: Option<Filter>,
    /// Kept only if allowed commands are looked for.
    trace: Option<Trace>,
    /// Whether the present command is run by one such as `sudo` or `xargs`.
    altered: bool,
}

impl Walker {
    fn read(
        bytes: usize,
        place: Place,
        walk: impl FnOnce(&mut Self) -> Walked,
    ) -> (Reading, Trace) {
        let mut walker = Self {
            reading: Reading::default(),
            budget: Budget::for_input(bytes),
            scope: Scope::new(place),
            functions: BTreeMap::new(),
            consumers: Vec::new(),
            rounds: 1,
            pasted: None,
            trace: None,
            altered: false,
        };
        let limit = walk(&mut walker).and_then(|_| walker.uncalled_functions());
        walker.reading.unread = limit.err().or(walker.reading.unread);
        walker.reading.exports = walker.scope.exports;
        (walker.reading, walker.trace.unwrap_or_default())
    }

    fn note(&mut self, subject: Subject, token: impl FnOnce() -> Option<Token>) {
        if let Some(trace) = &mut self.trace {
            trace.extend(token().map(|token| (token, subject)));
        }
    }

    /// Marks in the trace where a command starts and ends.
    fn as_command(&mut self, link: Link, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        if self.trace.is_none() {
            return walk(self);
        }
        let subject = match self.altered || !self.scope.environment(&mut self.budget)?.is_empty() {
            true => Subject::Nothing,
            false => Subject::Unaltered(self.scope.place.cwd().clone()),
        };
        self.note(subject, || Some(Token::Start(link)));
        let output = walk(self)?;
        self.note(Subject::Nothing, || Some(Token::End));
        Ok(output)
    }

    fn script(&mut self, text: &str, stdin: &Input) -> Walked {
        let (list, unread) = parse(text, &mut self.budget);
        self.reading.unread = self.reading.unread.or(unread);
        self.list(&list, stdin)
    }

    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        self.budget.descend()?;
        let result = walk(self);
        self.budget.ascend();
        result
    }

    fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        let mark = self.scope.mark();
        let result = walk(self);
        self.scope.restore(mark);
        result
    }

    /// Walks what may or may not run.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let mark = self.scope.mark();
        let output = walk(self)?;
        self.scope.doubt(&mark, &mut self.budget)?;
        Ok(match output {
            Input::Text(text) if text.text().is_empty() => Input::Text(text),
            output => Input::unknown(output.is_downloaded()),
        })
    }

    fn list(&mut self, list: &List, stdin: &Input) -> Walked {
        self.nested(|walker| {
            let mut outputs = Vec::new();
            for chain in list {
                outputs.push(if chain.background {
                    walker.subshell(|walker| walker.chain(chain, stdin))?
                } else {
                    walker.chain(chain, stdin)?
                });
            }
            walker.concatenate(outputs)
        })
    }

    /// What follows `&&` is taken to run, since `mkdir x && cd x` is written to succeed.
    fn chain(&mut self, chain: &Chain, stdin: &Input) -> Walked {
        let (mut outputs, mut mark) = (Vec::new(), None);
        for pipeline in &chain.pipelines {
            let mut link = match (pipeline.fallback, &mark) {
                (true, _) => Link::Or,
                (_, Some(_)) => Link::And,
                (_, None) => Link::Next,
            };
            let mut walk = |walker: &mut Self| match pipeline.commands.as_slice() {
                [command] => walker.as_command(link, |walker| walker.command(command, stdin)),
                commands => commands.iter().try_fold(stdin.clone(), |input, command| {
                    let link = std::mem::replace(&mut link, Link::Pipe);
                    walker.subshell(|walker| {
                        walker.as_command(link, |walker| walker.command(command, &input))
                    })
                }),
            };
            outputs.push(if pipeline.fallback {
                self.perhaps(walk)?
            } else {
                walk(self)?
            });
            mark.get_or_insert_with(|| self.scope.mark());
        }
        if let Some(mark) = mark {
            self.scope.doubt_reassigned(&mark, &mut self.budget)?;
        }
        self.concatenate(outputs)
    }

    fn command(&mut self, command: &Command, stdin: &Input) -> Walked {
        self.budget.spend(0)?;
        let waiting = self.consumers.len();
        let mut input = stdin.clone();
        for redirect in &command.redirects {
            if let Some(redirected) = self.redirect(redirect, &input)? {
                input = redirected;
            }
        }
        let output = match &command.kind {
            Kind::Simple(words) => self.simple(words, &input)?,
            Kind::Group(list) => self.list(list, &input)?,
            Kind::Subshell(list) => self.subshell(|walker| walker.list(list, &input))?,
            Kind::Arms(arms) => self.arms(arms, &input)?,
            Kind::For(name, items, body) => self.for_loop(name, items, body, &input)?,
            Kind::Test(words) => self.words(words, &input).map(|_| Input::nothing())?,
            Kind::Function(name, body) => self.define(name, body)?,
        };
        for consumer in self.consumers.split_off(waiting) {
            self.subshell(|walker| walker.list(&consumer, &output))?;
        }
        Ok(output)
    }

    /// Returns the new standard input, if it sets one.
    fn redirect(&mut self, redirect: &Redirect, stdin: &Input) -> Walked<Option<Input>> {
        let (word, writes) = match &redirect.target {
            Target::Text(text) => {
                let text = self.unsplit(text.get().map_or(&[], Vec::as_slice), stdin)?;
                return Ok(redirect.standard.then_some(Input::Text(text)));
            }
            Target::Read(word) => (word, false),
            Target::Write(word) | Target::Append(word) | Target::Duplicate(word) => (word, true),
        };
        let mut input = None;
        for file in self.words(std::slice::from_ref(word), stdin)? {
            let is_descriptor = file.text().chars().all(|c| c.is_ascii_digit() || c == '-');
            if is_descriptor && matches!(redirect.target, Target::Duplicate(_)) {
                continue;
            }
            if redirect.standard && !writes {
                input = Some(file.opened(stdin));
            }
            let place = self.scope.place.clone();
            self.budget.spend(place.cwd().as_str().len())?;
            let subject = Subject::Redirection(self.reading.redirections.len());
            self.note(subject, || match redirect.target {
                _ if file.text() == "/dev/null" => None,
                Target::Read(_) => Some(Token::Read((&file).into())),
                Target::Append(_) => Some(Token::Append((&file).into())),
                _ => Some(Token::Write((&file).into())),
            });
            self.reading.redirections.push(Redirection {
                file,
                place,
                writes,
                allowed: false,
            });
        }
        Ok(input)
    }

    fn arms(&mut self, arms: &[Arm], stdin: &Input) -> Walked {
        let mut outputs = Vec::new();
        for arm in arms {
            self.words(&arm.patterns, stdin)?;
            outputs.push(self.perhaps(|walker| {
                walker.list(&arm.condition, stdin)?;
                walker.list(&arm.body, stdin)
            })?);
        }
        self.concatenate(outputs)
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &List, stdin: &Input) -> Walked {
        let mut items = self.words(items, stdin)?;
        let outer = self.rounds;
        if items.is_empty() || items.len() > ROUNDS / outer {
            items = vec![Arg::unknown(items.iter().any(|item| item.downloaded))];
        }
        self.rounds *= items.len();
        let output = self.perhaps(|walker| {
            let mut outputs = Vec::new();
            for item in items {
                walker.budget.spend(name.len())?;
                walker.scope.set(name, vec![item], false);
                outputs.push(walker.list(body, stdin)?);
            }
            walker.concatenate(outputs)
        });
        self.rounds = outer;
        output
    }
}
