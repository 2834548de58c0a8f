//! Commands that run another one in a container or on another machine.

use super::run::Step;
use super::{Walked, Walker};
use crate::{Arg, Options};

const SSH_VALUED: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";
const DOCKER_VALUED: &str = "-H -c -l --host --context --config --log-level";
const COMPOSE_VALUED: &str =
    "-f -p --file --project-name --project-directory --profile --env-file --ansi --progress";
const CONTAINER_VALUED: &str = "-e -u -w -v -p -l -h -m --env --env-file --user --workdir --volume \
    --volumes-from --publish --label --name --network --mount --entrypoint --platform --index \
    --link --add-host --hostname --memory --cpus --pull --restart --cap-add --gpus";

enum Remote<'a> {
    Words(&'a [Arg]),
    /// Text for the shell there. If it is empty, that shell reads standard input.
    Script(Arg),
}

/// The first word that is no option, and the arguments after it.
fn next_word<'a>(args: &'a [Arg], valued: &str) -> Option<(&'a str, &'a [Arg])> {
    let (word, rest) = Options::leading(args, valued).1.split_first()?;
    Some((word.text(), rest))
}

fn in_container<'a>(args: &'a [Arg], valued: &str) -> Option<Remote<'a>> {
    let (verb, rest) = match next_word(args, valued)? {
        ("compose", rest) => next_word(rest, COMPOSE_VALUED)?,
        ("container", rest) => next_word(rest, "")?,
        other => other,
    };
    let (_container, words) = next_word(rest, CONTAINER_VALUED)?;
    matches!(verb, "exec" | "run").then_some(Remote::Words(words))
}

fn remote<'a>(step: &Step<'a>) -> Option<Remote<'a>> {
    let args = step.args;
    let script_in = |option| {
        let options = Options::anywhere(args, option);
        options.values(option).last().cloned().map(Remote::Script)
    };
    match step.name {
        "ssh" => {
            let (_host, rest) = next_word(args, SSH_VALUED)?;
            let words = Options::leading(rest, SSH_VALUED).1;
            Some(Remote::Script(Arg::join(words)))
        }
        "docker" | "podman" | "nerdctl" => in_container(args, DOCKER_VALUED),
        "docker-compose" | "podman-compose" => in_container(args, COMPOSE_VALUED),
        "kubectl" | "oc" => {
            let (own, rest) = args.split_at(args.iter().position(|it| it.text() == "--")?);
            let runs = own.iter().any(|it| matches!(it.text(), "exec" | "run"));
            runs.then_some(Remote::Words(&rest[1..]))
        }
        "heroku" => {
            let (verb, rest) = next_word(args, "")?;
            let words = Options::leading(rest, "-a -r -s -e --app --remote --size --env").1;
            matches!(verb, "run" | "run:detached").then(|| Remote::Script(Arg::join(words)))
        }
        "fly" | "flyctl" if args.first()?.text() == "ssh" => script_in("-C --command"),
        "gcloud" if args.iter().any(|it| it.text() == "ssh") => script_in("--command"),
        _ => None,
    }
}

impl Walker {
    /// Lists what the step runs elsewhere. Its paths are not this machine's, so it is kept apart,
    /// and what cannot be read of it leaves the rest of the reading complete.
    pub(super) fn remote(&mut self, step: &Step) -> Walked<()> {
        let Some(remote) = remote(step) else {
            return Ok(());
        };
        let reading = &mut self.reading;
        let (invocations, redirections) = (reading.invocations.len(), reading.redirections.len());
        let unread = (
            reading.unread.take(),
            reading.invocations[step.at].unread.take(),
        );
        let functions = std::mem::take(&mut self.functions);
        let trace = self.trace.take();
        let mut result = self.subshell(|walker| match remote {
            Remote::Words(words) => walker.run(words, step.stdin),
            Remote::Script(script) if script.text().is_empty() => {
                walker.shell_input(step.stdin, step)
            }
            Remote::Script(script) => walker.child_shell(&script, &[], step),
        });
        if self.reading.unread.is_some() || self.reading.invocations[step.at].unread.is_some() {
            // A command with an unknown name stands for what could not be read.
            result = result.and_then(|_| self.run(&[Arg::unknown(false)], step.stdin));
        }
        (self.functions, self.trace) = (functions, trace);
        let reading = &mut self.reading;
        for mut invocation in reading.invocations.split_off(invocations) {
            let further = std::mem::take(&mut invocation.remote);
            let remote = &mut reading.invocations[step.at].remote;
            remote.extend(std::iter::once(invocation).chain(further));
        }
        reading.redirections.truncate(redirections);
        (reading.unread, reading.invocations[step.at].unread) = unread;
        result.map(drop)
    }
}
