//! What is known of a command's output.

use super::find::narrowed;
use super::run::Step;
use super::setup::prints_setup;
use super::{Walked, Walker};
use crate::parse::unescape;
use crate::{Arg, Filter, Input, Options};

const DOWNLOADERS: [&str; 16] = [
    "curl",
    "curlie",
    "wget",
    "wget2",
    "fetch",
    "http",
    "https",
    "xh",
    "xhs",
    "aria2c",
    "lynx",
    "w3m",
    "lwp-request",
    "nc",
    "ncat",
    "netcat",
];

impl Walker {
    pub(super) fn output(&mut self, step: &Step) -> Walked {
        let Step {
            name, args, stdin, ..
        } = *step;
        let downloaded = DOWNLOADERS.contains(&name)
            || name == "gh" && args.first().is_some_and(|it| it.text() == "api")
            || stdin.is_downloaded()
            || args.iter().any(|arg| arg.downloaded);
        Ok(match (name, stdin) {
            ("echo", _) => Input::Text(echo(args)),
            ("printf", _) => Input::Text(self.printf(args)?.unwrap_or(Arg::unknown(downloaded))),
            ("pwd", _) => Input::Text(Arg::new(self.scope.place.cwd().as_str())),
            // Wherever it lies, what `mktemp` makes is new and temporary.
            ("mktemp", _) => Input::Text(Arg::new("/tmp/tmp.XXXXXXXXXX")),
            ("true" | ":" | "mkdir" | "test" | "[" | "exit" | "return", _) => Input::nothing(),
            ("tee", _) => stdin.clone(),
            ("cat", _) => match args {
                [] => stdin.clone(),
                [file] if file.text() == "-" || !file.text().starts_with('-') => file.opened(stdin),
                files
                    if files.iter().all(|it| {
                        matches!(it.opened(stdin), Input::File(_)) && !it.text().starts_with('-')
                    }) =>
                {
                    files[0].opened(stdin)
                }
                _ => Input::unknown(downloaded),
            },
            ("ls", _) if lists_matches(args) => {
                let globs = Options::anywhere(args, "").operands;
                Input::Found(globs.into_iter().cloned().collect())
            }
            (_, Input::Found(paths)) if keeps_lines(name, args) => {
                self.budget.spend(paths.len())?;
                Input::Found(narrowed(paths, &line_filter(name, args)).into())
            }
            // Such a script destroys nothing, so the command that does nothing stands for it.
            _ if !downloaded && prints_setup(name, args) => Input::Text(Arg::new(":\n")),
            _ => Input::unknown(downloaded),
        })
    }

    /// The output of several commands in a row.
    pub(super) fn concatenate(&mut self, mut outputs: Vec<Input>) -> Walked {
        outputs.retain(|output| !matches!(output, Input::Text(text) if text.text().is_empty()));
        if outputs.len() <= 1 {
            return Ok(outputs.pop().unwrap_or_else(Input::nothing));
        }
        let mut text = String::new();
        for output in &outputs {
            let piece = match output {
                Input::Text(piece) => piece.text(),
                _ => "\0",
            };
            self.budget.spend(piece.len())?;
            text.push_str(piece);
        }
        let downloaded = outputs.iter().any(Input::is_downloaded);
        Ok(Input::Text(Arg::unknown(downloaded).with_text(&text)))
    }

    /// Knows formats whose only directive is `%s`.
    fn printf(&mut self, args: &[Arg]) -> Walked<Option<Arg>> {
        let Some((format, mut values)) = args.split_first() else {
            return Ok(None);
        };
        let format = unescape(format.text());
        if format.split("%s").any(|piece| piece.contains('%')) {
            return Ok(None);
        }
        let mut text = String::new();
        loop {
            self.budget.spend(format.len())?;
            let before = values.len();
            for (at, piece) in format.split("%s").enumerate() {
                if let (1.., [value, rest @ ..]) = (at, values) {
                    text.push_str(value.text());
                    values = rest;
                }
                text.push_str(piece);
            }
            if values.is_empty() || values.len() == before {
                let downloaded = args.iter().any(|arg| arg.downloaded);
                return Ok(Some(Arg::unknown(downloaded).with_text(&text)));
            }
        }
    }
}

fn echo(args: &[Arg]) -> Arg {
    let is_flag = |arg: &&Arg| matches!(arg.text(), "-n" | "-e" | "-E" | "-ne" | "-en");
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.text().contains(letter));
    let line = Arg::join(words);
    let mut text = if has('e') {
        unescape(line.text())
    } else {
        line.text().into()
    };
    if !has('n') {
        text.push('\n');
    }
    Arg {
        glob: words.iter().any(Arg::is_glob),
        ..line.with_text(&text)
    }
}

/// Whether `ls` prints just the paths that its globs match, and not what is in them.
fn lists_matches(args: &[Arg]) -> bool {
    let options = Options::anywhere(args, "");
    let has_ending = |it: &Arg| {
        it.text()
            .rsplit('/')
            .next()
            .is_some_and(|it| it.contains('.'))
    };
    let is_listed = |it: &&Arg| it.has_wildcard() && (options.has("-d") || has_ending(it));
    !options.has("-l -R") && !options.operands.is_empty() && options.operands.iter().all(is_listed)
}

/// What a program that [keeps lines](keeps_lines) picks of them.
fn line_filter(name: &str, args: &[Arg]) -> Filter {
    match name {
        "sort" | "uniq" | "tac" => Filter::None,
        _ if Options::anywhere(args, "-e").has("-v --invert-match") => Filter::None,
        _ => Filter::Other,
    }
}

/// Whether a filter passes some of its lines on unchanged, and nothing else.
fn keeps_lines(name: &str, args: &[Arg]) -> bool {
    let options = Options::anywhere(args, "-n -c -k -t -e");
    match name {
        "sort" | "uniq" | "head" | "tail" | "tac" => options.operands.is_empty(),
        "grep" | "egrep" | "fgrep" => options.operands.len() <= 1 && !options.has("-o -r -R"),
        _ => false,
    }
}
