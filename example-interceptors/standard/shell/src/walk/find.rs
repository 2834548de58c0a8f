//! `find`, `xargs` and `parallel`, which run a command on many items.

use super::find_tests::Tests;
use super::run::Step;
use super::{ROUNDS, Walked, Walker};
use crate::{Arg, Filter, Input, Options};

const XARGS_VALUED: &str = "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args \
                            --max-procs --max-chars --process-slot-var";

/// Whether this part of a `find` expression takes the next argument as its value.
fn takes_value(test: &str) -> bool {
    ["name", "path", "regex"]
        .iter()
        .any(|it| test.starts_with('-') && test.ends_with(it))
        || matches!(test, "-printf" | "-fprint" | "-newer")
}

/// Stands for every path that a search from `root` visits.
pub(super) fn below(root: &Arg) -> Arg {
    Arg {
        glob: true,
        found: true,
        ..root.with_text(&format!("{}/**", root.text()))
    }
}

/// The paths that pass `filter`.
pub(super) fn narrowed(paths: &[Arg], filter: &Filter) -> Vec<Arg> {
    paths.iter().map(|path| path.narrowed(filter)).collect()
}

/// A glob for everything below each starting point, and the expression.
fn starting_points(mut args: &[Arg]) -> (Vec<Arg>, &[Arg]) {
    while let [first, rest @ ..] = args {
        args = match first.text() {
            "-H" | "-L" | "-P" | "-E" | "-X" | "-d" | "-s" | "-x" | "-f" | "--" => rest,
            "-D" => rest.get(1..).unwrap_or_default(),
            level if level.starts_with("-O") => rest,
            _ => break,
        };
    }
    let is_path = |arg: &&Arg| !arg.text().starts_with('-') && !matches!(arg.text(), "(" | "!");
    let (roots, expression) = args.split_at(args.iter().take_while(is_path).count());
    let here = [Arg::new(".")];
    if expression.iter().any(|arg| arg.text() == "-files0-from") {
        return (vec![below(&Arg::unknown(false))], expression);
    }
    let roots = if roots.is_empty() { &here } else { roots };
    (roots.iter().map(below).collect(), expression)
}

impl Walker {
    /// `-delete` is listed as the `rm` that it amounts to.
    pub(super) fn find(&mut self, step: &Step) -> Walked {
        let (paths, mut expression) = starting_points(step.args);
        let mut outputs = Vec::new();
        let mut tests = Tests::default();
        let mut printed: Option<Filter> = None;
        while let [action, rest @ ..] = expression {
            expression = rest;
            match action.text() {
                "-delete" => {
                    let mut words = vec![Arg::new("rm"), Arg::new("--")];
                    words.extend(narrowed(&paths, &tests.filter()));
                    self.run(&words, &Input::Inherited)?;
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let ends = |at: &usize| match rest[*at].text() {
                        "+" => *at > 0 && rest[at - 1].text() == "{}",
                        text => text == ";",
                    };
                    let end = (0..rest.len()).find(ends).unwrap_or(rest.len());
                    expression = &rest[end..];
                    for path in &paths {
                        outputs.push(self.subshell(|walker| {
                            let mut path = path.narrowed(&tests.filter());
                            if action.text().ends_with("dir") {
                                walker.scope.enter(&path);
                                path = path.with_text("./*");
                            }
                            let words = walker.substitute(&rest[..end], "{}", &path)?;
                            walker.run(&words, step.stdin)
                        })?);
                    }
                    // The command is a test too, unless it only shows the path.
                    let program = rest.first().map_or("", Arg::text);
                    tests.narrow(match program {
                        "echo" | "printf" | "ls" | "chmod" => Filter::None,
                        _ => Filter::Other,
                    });
                }
                "-print" | "-print0" => {
                    printed = Some(printed.unwrap_or(Filter::Other).or(tests.filter()));
                }
                test => {
                    tests.read(test, rest.first());
                    if matches!(test, "-printf" | "-ls") {
                        outputs.push(Input::unknown(false));
                    }
                    if takes_value(test) {
                        expression = rest.get(1..).unwrap_or_default();
                    }
                }
            }
        }
        if printed.is_some() || outputs.is_empty() {
            let filter = printed.unwrap_or_else(|| tests.finish());
            outputs.push(Input::Found(narrowed(&paths, &filter).into()));
        }
        self.concatenate(outputs)
    }

    pub(super) fn xargs(&mut self, step: &Step) -> Walked {
        let (options, command) = Options::leading(step.args, XARGS_VALUED);
        let mark = options.values("-I -J --replace").last().map(Arg::text);
        let mark = mark.or(options.has("-i --replace").then_some("{}"));
        let items = if options.has("-a --arg-file -d --delimiter")
            && !matches!(step.stdin, Input::Found(_))
        {
            vec![Arg::unknown(step.stdin.is_downloaded())]
        } else {
            self.items(step.stdin, mark.is_some() || options.has("-0 --null"))?
        };
        let echo = [Arg::new("echo")];
        let command = if command.is_empty() { &echo } else { command };
        let Some(mark) = mark.filter(|mark| !mark.is_empty()) else {
            let words = [command, &items].concat();
            return self.subshell(|walker| walker.run(&words, &Input::Inherited));
        };
        let mut outputs = Vec::new();
        for item in &items {
            let words = self.substitute(command, mark, item)?;
            outputs.push(self.subshell(|walker| walker.run(&words, &Input::Inherited))?);
        }
        self.concatenate(outputs)
    }

    pub(super) fn parallel(&mut self, step: &Step) -> Walked {
        let valued = "-j -n -N -P -S -a --jobs --max-args --colsep --delay --joblog --halt";
        let (_, rest) = Options::leading(step.args, valued);
        let mut groups = rest.split(|arg| arg.text() == ":::");
        let command = groups.next().unwrap_or_default();
        let mut items: Vec<_> = groups.flatten().cloned().collect();
        if items.is_empty() {
            items = self.items(step.stdin, true)?;
        }
        for item in &items {
            // The command goes through a shell, and each item is quoted for it.
            let mut line = Arg::join(command).text().replace("{}", "\"$1\"");
            if !command.iter().any(|word| word.text().contains("{}")) {
                line.push_str(" \"$1\"");
            }
            let script = if command.is_empty() {
                item.clone()
            } else {
                Arg::new(&line)
            };
            self.child_shell(&script, &[Arg::default(), item.clone()], step)?;
        }
        Ok(Input::unknown(step.stdin.is_downloaded()))
    }

    fn items(&mut self, input: &Input, by_line: bool) -> Walked<Vec<Arg>> {
        let items: Vec<_> = match input {
            Input::Found(paths) => paths.iter().take(ROUNDS + 1).cloned().collect(),
            Input::Text(text) => {
                self.budget.spend(text.text().len())?;
                let pieces = text
                    .text()
                    .split(|c: char| c == '\n' || !by_line && c.is_whitespace());
                let pieces = pieces.filter(|piece| !piece.is_empty()).take(ROUNDS + 1);
                let item = |piece: &str| text.with_text(piece.trim_matches(['\'', '"']));
                pieces.map(item).collect()
            }
            _ => Vec::new(),
        };
        Ok(match items.len() {
            1..=ROUNDS => items,
            _ => vec![Arg::unknown(input.is_downloaded())],
        })
    }

    pub(super) fn substitute(&mut self, words: &[Arg], mark: &str, item: &Arg) -> Walked<Vec<Arg>> {
        let replace = |word: &Arg| {
            let count = word.text().matches(mark).count();
            let growth = count.saturating_mul(item.text().len());
            self.budget
                .spend(growth.saturating_add(word.text().len() + mark.len()))?;
            Ok(match count {
                0 => word.clone(),
                _ => item.with_text(&word.text().replace(mark, item.text())),
            })
        };
        words.iter().map(replace).collect()
    }
}
