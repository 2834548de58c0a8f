//! The ways in which git runs another command.

use super::find::below;
use super::run::Step;
use super::{Walked, Walker};
use crate::{Arg, GIT_VALUED, Input, Options};

impl Walker {
    pub(super) fn git(&mut self, step: &Step) -> Walked {
        let (global, rest) = Options::leading(step.args, GIT_VALUED);
        let Some((subcommand, args)) = rest.split_first() else {
            return Ok(Input::unknown(false));
        };
        let alias = global.values("-c").filter_map(|setting| {
            let (key, value) = setting.text().split_once('=')?;
            let (section, name) = key.split_once('.')?;
            (section.eq_ignore_ascii_case("alias") && name.eq_ignore_ascii_case(subcommand.text()))
                .then(|| setting.with_text(value))
        });
        let alias = alias.last();
        self.subshell(|walker| {
            for directory in global.values("-C") {
                walker.scope.enter(directory);
                walker
                    .budget
                    .spend(walker.scope.place.cwd().as_str().len())?;
            }
            match (alias, subcommand.text()) {
                (Some(alias), _) => {
                    if let Some(script) = alias.text().strip_prefix('!') {
                        let script = alias.with_text(&format!("{script} \"$@\""));
                        return walker.child_shell(&script, rest, step);
                    }
                    // The options are kept, since one alias may name another.
                    let mut words = vec![Arg::new("git")];
                    words.extend_from_slice(&step.args[..step.args.len() - rest.len()]);
                    for word in alias.text().split_whitespace() {
                        walker.budget.spend(0)?;
                        words.push(alias.with_text(word.trim_matches(['\'', '"'])));
                    }
                    words.extend_from_slice(args);
                    walker.run(&words, step.stdin)?;
                }
                (None, "submodule" | "bisect") => {
                    if let [verb, rest @ ..] = Options::leading(args, "").1
                        && matches!(verb.text(), "foreach" | "run")
                    {
                        match Options::leading(rest, "").1 {
                            [script] => walker.child_shell(script, &[], step)?,
                            words => walker.run(words, step.stdin)?,
                        };
                    }
                }
                (None, "rebase") => {
                    for script in Options::anywhere(args, "-x --exec").values("-x --exec") {
                        walker.child_shell(script, &[], step)?;
                    }
                }
                (None, "ls-files") if args.iter().all(|it| matches!(it.text(), "-z" | ".")) => {
                    return Ok(Input::Found([below(&Arg::new("."))].into()));
                }
                _ => {}
            }
            walker.output(step)
        })
    }
}
