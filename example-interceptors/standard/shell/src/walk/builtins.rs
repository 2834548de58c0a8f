//! Builtins that change what is known, or that run text.

use super::run::Step;
use super::scope::{DIRECTORIES, PARAMETERS};
use super::{Walked, Walker};
use crate::{Arg, Input, Options};

impl Walker {
    pub(super) fn builtin(&mut self, step: &Step) -> Walked<Option<Input>> {
        let operands = || Options::leading(step.args, "").1;
        match step.name {
            "cd" => match operands().first() {
                None => self.change_directory(&self.first("HOME")),
                Some(to) if to.text() == "-" => self.change_directory(&self.first("OLDPWD")),
                Some(to) => self.change_directory(to),
            },
            "pushd" => {
                let mut stack = vec![self.first("PWD")];
                stack.extend(self.elements(DIRECTORIES)?);
                self.scope.set(DIRECTORIES, stack, false);
                let to = operands()
                    .first()
                    .filter(|to| !to.text().starts_with(['+', '-']));
                self.change_directory(to.unwrap_or(&Arg::unknown(false)));
            }
            "popd" => {
                self.change_directory(&self.first(DIRECTORIES));
                self.shift(DIRECTORIES, 1)?;
                if self.elements(DIRECTORIES)?.is_empty() {
                    self.scope.put(DIRECTORIES, None);
                }
            }
            "shift" => match step.args.first().map_or(Ok(1), |it| it.text().parse()) {
                Ok(count) => self.shift(PARAMETERS, count)?,
                Err(_) => self.scope.put(PARAMETERS, None),
            },
            "set" => {
                let (options, rest) = Options::leading(step.args, "-o");
                if options.separator.is_some() || !rest.is_empty() {
                    self.scope.set(PARAMETERS, rest.to_vec(), false);
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" | "unset" => self.read_into(step),
            "printf" if step.args.first().is_some_and(|it| it.text() == "-v") => {
                let name = step.args.get(1).map_or("", Arg::text);
                self.scope.set(name, vec![Arg::unknown(false)], false);
            }
            "eval" => {
                return self
                    .inline(&Arg::join(operands()), step, step.stdin)
                    .map(Some);
            }
            "trap" => {
                if let [action, _, ..] = operands() {
                    self.subshell(|walker| walker.inline(action, step, step.stdin))?;
                }
            }
            "alias" => {
                for arg in operands() {
                    if let Some((_, text)) = arg.text().split_once('=') {
                        let script = arg.with_text(text);
                        self.subshell(|walker| walker.inline(&script, step, step.stdin))?;
                    }
                }
            }
            "source" | "." => {
                let Some(file) = operands().first() else {
                    return Ok(None);
                };
                return self.shell_input(&file.opened(step.stdin), step).map(Some);
            }
            _ => return Ok(None),
        }
        Ok(Some(Input::nothing()))
    }

    fn change_directory(&mut self, to: &Arg) {
        let old = Arg::new(self.scope.place.cwd().as_str());
        self.scope.set("OLDPWD", vec![old], true);
        self.scope.enter(to);
    }

    fn elements(&mut self, name: &str) -> Walked<Vec<Arg>> {
        let values = self.scope.get(name).unwrap_or_default();
        self.budget.spend(size_of_val(&*values))?;
        Ok(values.to_vec())
    }

    fn shift(&mut self, name: &str, count: usize) -> Walked<()> {
        let values = self.elements(name)?;
        if self.scope.get(name).is_some() && values.last().is_none_or(|it| it.text() != "\0") {
            let rest = values.into_iter().skip(count).collect();
            self.scope.set(name, rest, false);
        } else {
            self.scope.put(name, None);
        }
        Ok(())
    }

    fn read_into(&mut self, step: &Step) {
        let valued = if step.name == "read" {
            "-d -i -n -N -p -t -u"
        } else {
            ""
        };
        let names = Options::anywhere(step.args, valued).operands;
        let value = match (step.name, step.stdin, names.len()) {
            ("read", Input::Found(paths), 1) if paths.len() == 1 => paths[0].clone(),
            _ => Arg::unknown(step.stdin.is_downloaded()),
        };
        for name in names {
            self.scope.set(name.text(), vec![value.clone()], false);
        }
    }
}
