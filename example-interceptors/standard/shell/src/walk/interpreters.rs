//! Where shells and interpreters get their program from.

use super::run::Step;
use super::scope::PARAMETERS;
use super::{Walked, Walker};
use crate::{Arg, Input, Options, UNKNOWN, Unread};

const SHELLS: [&str; 12] = [
    "sh", "bash", "rbash", "dash", "ash", "zsh", "ksh", "mksh", "yash", "fish", "csh", "tcsh",
];

/// The options that give the program's text, those that name it in another way, and the others that
/// take a value.
fn language(name: &str) -> Option<[&'static str; 3]> {
    Some(match name {
        "python" | "pypy" | "ipython" => ["-c", "-m", "-W -X"],
        "perl" => ["-e -E", "", "-I -M -m -F"],
        "ruby" => ["-e", "", "-I -r -C -E -F"],
        "node" | "nodejs" | "bun" | "tsx" | "ts-node" => [
            "-e --eval",
            "-c --check",
            "-r --require --import --input-type",
        ],
        "php" => ["-r -R", "-f -F -S -l", "-d -c"],
        "lua" | "luajit" | "rscript" | "julia" | "osascript" | "groovy" | "elixir" => {
            ["-e", "", "-l"]
        }
        "pwsh" | "powershell" => ["-c", "", ""],
        "deno" | "tclsh" | "irb" => ["", "", ""],
        _ => return None,
    })
}

impl Walker {
    pub(super) fn interpreter(&mut self, step: &Step) -> Walked<Option<Input>> {
        let name = step
            .name
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if SHELLS.contains(&name) {
            return self.shell(step).map(Some);
        }
        let Some([inline, named, valued]) = language(name) else {
            return Ok(None);
        };
        let args = match (name, step.args) {
            ("deno" | "bun", [first, rest @ ..]) if first.text() == "run" => rest,
            (_, args) => args,
        };
        let (options, rest) = Options::leading(args, &[inline, named, valued].join(" "));
        let mut programs: Vec<_> = options.values(inline).cloned().map(Input::Text).collect();
        if programs.is_empty() && !options.has(named) && !options.has("--version --help") {
            // After `--`, PHP's operands are the arguments of a program on standard input.
            let file = rest
                .first()
                .filter(|_| name != "php" || options.separator.is_none());
            programs.push(match file {
                Some(text) if options.has("-p --print") && name.starts_with("node") => {
                    Input::Text(text.clone())
                }
                Some(file) => file.opened(step.stdin),
                None => step.stdin.clone(),
            });
        }
        for program in programs {
            // Other languages are not read, so a value placed in a written program hides nothing.
            if let Input::Text(text) = program {
                self.budget.spend(text.text().len())?;
                let is_statement = |piece: &str| piece.trim_start().starts_with(UNKNOWN);
                if text
                    .text()
                    .trim_matches(|c: char| c == UNKNOWN || c.is_whitespace())
                    .is_empty()
                    || text.downloaded && text.text().split(['\n', ';']).any(is_statement)
                {
                    self.note_unknown(&text, step);
                }
            }
        }
        self.output(step).map(Some)
    }

    fn shell(&mut self, step: &Step) -> Walked {
        // `+o name` and `+x` switch off what `-o name` and `-x` switch on.
        let mut args = step.args.to_vec();
        for arg in args.iter_mut().filter(|arg| arg.text().len() == 2) {
            if let Some(letter) = arg.text().strip_prefix('+').filter(|it| *it != "n") {
                *arg = Arg::new(&format!("-{letter}"));
            }
        }
        let (options, rest) = Options::leading(&args, "-o -O --rcfile --init-file");
        if options.has("-n --version --help") {
            return Ok(Input::unknown(false));
        }
        let (program, parameters) = match rest {
            [script, rest @ ..] if options.has("-c --command") => {
                return self.child_shell(script, rest, step);
            }
            [file, rest @ ..] if !options.has("-s") => (file.opened(step.stdin), rest),
            _ => (step.stdin.clone(), rest),
        };
        self.subshell(|walker| {
            walker.scope.shell += 1;
            walker.scope.set(PARAMETERS, parameters.to_vec(), false);
            walker.shell_input(&program, step)
        })
    }

    /// Follows `sh -c script`, where `args` start at `$0`.
    pub(super) fn child_shell(&mut self, script: &Arg, args: &[Arg], step: &Step) -> Walked {
        self.subshell(|walker| {
            walker.scope.shell += 1;
            if let [zero, rest @ ..] = args {
                walker.scope.set("0", vec![zero.clone()], false);
                walker.scope.set(PARAMETERS, rest.to_vec(), false);
            }
            walker.inline(script, step, step.stdin)
        })
    }

    /// Follows a shell that reads its script from `program`. A script file is not looked into.
    pub(super) fn shell_input(&mut self, program: &Input, step: &Step) -> Walked {
        match program {
            Input::Text(script) => self.inline(script, step, &Input::Inherited),
            Input::Found(_) => self.inline(&Arg::unknown(false), step, &Input::Inherited),
            Input::File(_) | Input::Inherited => Ok(Input::unknown(step.stdin.is_downloaded())),
        }
    }

    /// An unknown part could be any syntax, but the rest may still hold something to deny.
    pub(super) fn inline(&mut self, script: &Arg, step: &Step, stdin: &Input) -> Walked {
        self.note_unknown(script, step);
        if script.text() == "\0" {
            return Ok(Input::unknown(script.downloaded));
        }
        let outer = self.pasted.clone();
        if script.found {
            self.pasted = Some(script.filter.clone());
        }
        let output = self.script(script.text(), stdin);
        self.pasted = outer;
        output
    }

    fn note_unknown(&mut self, program: &Arg, step: &Step) {
        let unread = &mut self.reading.invocations[step.at].unread;
        if program.is_known() {
            return;
        }
        if program.downloaded {
            *unread = Some(Unread::Download);
        }
        unread.get_or_insert(Unread::Script);
    }
}
