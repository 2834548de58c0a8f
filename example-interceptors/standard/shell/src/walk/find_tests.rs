//! Follows the tests of a `find` expression, to tell what reaches each action.

use crate::{Arg, Filter};

/// The tests that have been read so far. `find` goes from left to right, so a test that stands after
/// `-delete` spares nothing.
#[derive(Default)]
pub(super) struct Tests {
    group: Group,
    enclosing: Vec<Group>,
    /// The last word was `!` or `-not`.
    negates: bool,
}

/// The whole expression, or a part of it in parentheses.
#[derive(Default)]
struct Group {
    /// What the tests before the parenthesis pick.
    outer: Filter,
    /// What the alternatives before the last `-o` pick.
    earlier: Option<Filter>,
    /// What the tests since then pick.
    current: Filter,
    negated: bool,
}

impl Group {
    fn close_alternative(&mut self) -> Filter {
        let current = std::mem::take(&mut self.current);
        match self.earlier.take() {
            Some(earlier) => earlier.or(current),
            None => current,
        }
    }
}

impl Tests {
    /// What an action at this point is given.
    pub(super) fn filter(&self) -> Filter {
        self.group.outer.clone().and(self.group.current.clone())
    }

    /// What is printed if the expression ends here without an action.
    pub(super) fn finish(mut self) -> Filter {
        self.group.close_alternative()
    }

    /// Takes in an operator or a test, with the word after it.
    pub(super) fn read(&mut self, word: &str, value: Option<&Arg>) {
        let value = value.map_or("", Arg::text);
        match word {
            "!" | "-not" => self.negates = !self.negates,
            "-o" | "-or" | "," => self.group.earlier = Some(self.group.close_alternative()),
            "(" => {
                let inner = Group {
                    outer: self.filter(),
                    negated: std::mem::take(&mut self.negates),
                    ..Group::default()
                };
                (self.enclosing).push(std::mem::replace(&mut self.group, inner));
            }
            ")" => {
                if let Some(outer) = self.enclosing.pop() {
                    let mut inner = std::mem::replace(&mut self.group, outer);
                    self.negates = inner.negated;
                    self.narrow(inner.close_alternative());
                }
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                self.narrow(Filter::name(value));
            }
            "-regex" | "-iregex" if matches!(value, ".*" | ".+") => self.narrow(Filter::None),
            // Nearly everything is a file or a directory.
            "-type" | "-xtype" if value.contains(['f', 'd']) => self.narrow(Filter::None),
            "-maxdepth"
            | "-mindepth"
            | "-depth"
            | "-d"
            | "-xdev"
            | "-mount"
            | "-follow"
            | "-noleaf"
            | "-daystart"
            | "-regextype"
            | "-warn"
            | "-nowarn"
            | "-prune"
            | "-true"
            | "-ignore_readdir_race"
            | "-a"
            | "-and"
            | "-ls"
            | "-fls"
            | "-printf"
            | "-fprint"
            | "-fprint0"
            | "-fprintf"
            | "-readable"
            | "-writable" => self.narrow(Filter::None),
            test if test.starts_with('-') => self.narrow(Filter::Other),
            _ => {}
        }
    }

    /// A negated test spares a few paths and picks all the rest, so it does not count.
    pub(super) fn narrow(&mut self, filter: Filter) {
        if !std::mem::take(&mut self.negates) {
            self.group.current = std::mem::take(&mut self.group.current).and(filter);
        }
    }
}
