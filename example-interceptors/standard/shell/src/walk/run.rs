//! Simple commands: assignments, functions, and the choice of what a name stands for.

use std::rc::Rc;

use super::scope::PARAMETERS;
use super::{Walked, Walker};
use crate::allowed::{self, Subject, Token};
use crate::syntax::{Command, Part, Word};
use crate::{Arg, Input, Invocation, UNKNOWN, Unread};

pub(super) struct Function {
    body: Rc<Command>,
    called: bool,
    running: bool,
}

/// The builtins whose arguments are assignments.
const DECLARERS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

/// The name in `name=value`, `name+=value` or `name[i]=value`, and where the value starts.
pub(super) fn assigned(text: &str) -> Option<(&str, usize)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
    let (name, rest) = text.split_at(end);
    let equals = rest.find('=')?;
    let between = rest[..equals].trim_end_matches('+');
    let is_element = between.starts_with('[') && between.ends_with(']');
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
    (is_name && (between.is_empty() || is_element)).then_some((name, end + equals + 1))
}

/// The variable that is known for as long as this function is sure to be defined.
fn defined(function: &str) -> String {
    format!("{function}()")
}

fn bare(word: &Word) -> &str {
    match word.first() {
        Some(Part::Bare(text)) => text,
        _ => "",
    }
}

/// The variable that `word` assigns to.
fn assignee(word: &Word) -> Option<&str> {
    let text = bare(word);
    assigned(text).map(|it| it.0).or_else(|| {
        // The subscript in `name[$i]=value` spans several parts.
        let closes = |part: &Part| matches!(part, Part::Bare(text) if text.contains("]="));
        let (name, _) = text.split_once('[')?;
        word.iter().any(closes).then_some(name)
    })
}

impl Walker {
    pub(super) fn simple(&mut self, words: &[Word], stdin: &Input) -> Walked {
        let count = words.iter().map_while(assignee).count();
        let (assignments, words) = words.split_at(count);
        if let [name, rest @ ..] = words
            && DECLARERS.contains(&bare(name))
        {
            let exports = bare(name) == "export" || rest.iter().any(|word| bare(word) == "-x");
            for word in assignments.iter().chain(rest) {
                self.assign(word, exports, stdin)?;
            }
            return Ok(Input::nothing());
        }

        let args = self.words(words, stdin)?;
        let mut saved = Vec::new();
        for word in assignments {
            saved.extend(assignee(word).map(|name| (name, self.scope.save(name))));
            self.assign(word, !args.is_empty(), stdin)?;
        }
        let Some((name, rest)) = args.split_first() else {
            return Ok(Input::nothing());
        };
        let output = match self.call(name.text(), rest, stdin)? {
            Some(output) if self.first(&defined(name.text())).is_known() => output,
            _ => self.run(&args, stdin)?,
        };
        for (name, variable) in saved.into_iter().rev() {
            self.scope.put(name, variable);
        }
        Ok(output)
    }

    fn assign(&mut self, word: &Word, exports: bool, stdin: &Input) -> Walked<()> {
        self.budget.spend(bare(word).len())?;
        let (arg, items) = match word.as_slice() {
            [Part::Bare(text), Part::Array(items)] => {
                let items = self.nested(|walker| walker.words(items, stdin))?;
                (Arg::new(text), Some(items))
            }
            _ => (self.unsplit(word, stdin)?, None),
        };
        self.note(Subject::Nothing, || Some(Token::Assignment((&arg).into())));
        let Some((name, start)) = assigned(arg.text()) else {
            // `export name` keeps the value, and `local name` hides it.
            let value = self.first(arg.text());
            let value = if exports { value } else { Arg::unknown(false) };
            self.scope.set(arg.text(), vec![value], exports);
            return Ok(());
        };
        let values = if start > name.len() + 1 {
            vec![Arg::unknown(arg.downloaded)]
        } else {
            items.unwrap_or_else(|| vec![arg.with_text(&arg.text()[start..])])
        };
        self.scope.set(name, values, exports);
        Ok(())
    }

    pub(super) fn define(&mut self, name: &str, body: &Rc<Command>) -> Walked {
        self.budget.spend(name.len())?;
        self.scope.set(&defined(name), Vec::new(), false);
        let function = Function {
            body: body.clone(),
            called: false,
            running: false,
        };
        // Either of two definitions may be the one in force.
        if let Some(old) = self.functions.insert(name.into(), function)
            && !old.called
        {
            self.unseen_call(&old.body)?;
        }
        Ok(Input::nothing())
    }

    fn call(&mut self, name: &str, args: &[Arg], stdin: &Input) -> Walked<Option<Input>> {
        let Some(function) = self.functions.get_mut(name).filter(|it| !it.running) else {
            return Ok(None);
        };
        (function.called, function.running) = (true, true);
        let body = function.body.clone();
        let outer = self.scope.save(PARAMETERS);
        self.scope.set(PARAMETERS, args.to_vec(), false);
        let mark = self.scope.mark();
        let output = self.nested(|walker| walker.command(&body, stdin))?;
        // An assignment may have been local.
        self.scope.doubt_reassigned(&mark, &mut self.budget)?;
        self.scope.put(PARAMETERS, outer);
        if let Some(function) = self.functions.get_mut(name) {
            function.running = false;
        }
        Ok(Some(output))
    }

    /// An agent's shell may live on, and call a function in a later command.
    pub(super) fn uncalled_functions(&mut self) -> Walked<()> {
        while let Some((_, function)) = self.functions.pop_first() {
            if !function.called {
                self.unseen_call(&function.body)?;
            }
        }
        Ok(())
    }

    fn unseen_call(&mut self, body: &Command) -> Walked {
        self.subshell(|walker| {
            walker.scope.put(PARAMETERS, None);
            walker.nested(|walker| walker.command(body, &Input::Inherited))
        })
    }

    /// Lists the command that `words` spell, and whatever that runs in turn.
    pub(super) fn run(&mut self, words: &[Arg], stdin: &Input) -> Walked {
        let Some((first, args)) = words.split_first() else {
            return Ok(Input::nothing());
        };
        let place = self.scope.place.clone();
        for word in words {
            (self.budget).spend(word.text().len() + place.cwd().as_str().len())?;
        }
        let name = first.text().rsplit('/').next().unwrap_or_default();
        let name = name.strip_suffix(".exe").unwrap_or(name);
        // `npx` and `uvx` take `name@version`.
        let name = match name.split_once('@') {
            Some((name, _)) if !name.is_empty() => name.to_ascii_lowercase(),
            _ => name.to_ascii_lowercase(),
        };
        let is_unknown = name.contains(UNKNOWN) || first.glob && name.contains(['*', '?', '[']);
        let at = self.reading.invocations.len();
        self.note(Subject::Invocation(at), || {
            Token::run(&name, first, args, stdin)
        });
        self.reading.invocations.push(Invocation {
            environment: self.scope.environment(&mut self.budget)?,
            allowed: false,
            name: name.clone(),
            args: args.to_vec(),
            place,
            input: stdin.clone(),
            remote: Vec::new(),
            unread: match (is_unknown, first.downloaded) {
                (true, true) => Some(Unread::Download),
                (true, false) => Some(Unread::Name),
                _ => None,
            },
        });
        let step = Step {
            name: &name,
            args,
            stdin,
            at,
        };
        let was_altered = self.altered;
        self.altered |= allowed::alters(&name);
        let output = self.nested(|walker| {
            let handlers = [Self::builtin, Self::wrapper, Self::interpreter];
            for handler in handlers {
                if let Some(output) = handler(walker, &step)? {
                    return Ok(output);
                }
            }
            match step.name {
                "find" | "gfind" => walker.find(&step),
                "fd" | "fdfind" => walker.fd(&step),
                "xargs" | "gxargs" => walker.xargs(&step),
                "parallel" => walker.parallel(&step),
                "git" => walker.git(&step),
                _ => walker.remote(&step).and_then(|()| walker.output(&step)),
            }
        });
        self.altered = was_altered;
        output
    }
}

/// The invocation being followed.
pub(super) struct Step<'a> {
    pub(super) name: &'a str,
    pub(super) args: &'a [Arg],
    pub(super) stdin: &'a Input,
    /// Its position in the reading.
    pub(super) at: usize,
}
