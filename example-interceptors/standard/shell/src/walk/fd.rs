//! `fd`, which finds paths and may run a command on them.

use super::find::{below, narrowed};
use super::run::Step;
use super::{Walked, Walker};
use crate::{Arg, Filter, Input, Options};

const VALUED: &str = "-d -e -E -j -o -S -t -c --max-depth --min-depth --extension --exclude --threads \
    --owner --size --type --color --changed-within --changed-before --search-path --base-directory";

fn filter(options: &Options) -> Filter {
    let pattern = options.operands.first().map_or("", |it| it.text());
    let is_rare = |kind: &Arg| !kind.text().starts_with(['f', 'd']);
    // The pattern is a glob or a regular expression. A plain name reads the same in both.
    let by_name = Filter::name(&pattern.replace(['^', '$', '\\'], ""));
    if options.has("-e --extension -S --size -o --owner --changed-within --changed-before")
        || options.values("-t --type").any(is_rare)
    {
        by_name.and(Filter::Other)
    } else {
        by_name
    }
}

impl Walker {
    pub(super) fn fd(&mut self, step: &Step) -> Walked {
        let is_action = |arg: &Arg| matches!(arg.text(), "-x" | "-X" | "--exec" | "--exec-batch");
        let mut parts = step.args.splitn(2, is_action);
        let options = Options::anywhere(parts.next().unwrap_or_default(), VALUED);
        // The first operand is the pattern.
        let roots = options.operands.iter().copied().skip(1);
        let roots = roots.chain(options.values("--search-path --base-directory"));
        let mut paths = Vec::from_iter(roots.map(below));
        if paths.is_empty() {
            paths.push(below(&Arg::new(".")));
        }
        let paths = narrowed(&paths, &filter(&options));
        let Some(command) = parts.next() else {
            return Ok(Input::Found(paths.into()));
        };
        let command = command.split(|arg| arg.text() == ";").next();
        let command = command.unwrap_or_default();
        for path in paths {
            let mut words = self.substitute(command, "{}", &path)?;
            if !command.iter().any(|word| word.text().contains('{')) {
                words.push(path);
            }
            self.subshell(|walker| walker.run(&words, step.stdin))?;
        }
        Ok(Input::unknown(false))
    }
}
