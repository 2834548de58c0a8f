//! Commands that run the command in their arguments.

use super::run::Step;
use super::{Walked, Walker};
use crate::{Arg, Input, Options};

#[derive(Clone, Copy)]
struct Wrapper {
    /// For a project tool, how many arguments after its subcommand are its own.
    after: usize,
    /// The options that take a value.
    valued: &'static str,
    /// How many operands come before the command.
    skips: usize,
    /// The options whose value is the directory to run in.
    directory: &'static str,
    /// The options whose value is a shell script.
    script: &'static str,
    /// The options with which nothing is run.
    inert: &'static str,
}

const PLAIN: Wrapper = Wrapper {
    after: 0,
    valued: "",
    skips: 0,
    directory: "",
    script: "",
    inert: "",
};

#[rustfmt::skip]
fn describe(name: &str) -> Option<Wrapper> {
    let valued = |valued| Wrapper { valued, ..PLAIN };
    let after_one = |valued| Wrapper { valued, skips: 1, ..PLAIN };
    Some(match name {
        "builtin" | "nohup" | "setsid" | "busybox" | "toybox" | "unbuffer" | "chronic" | "noglob"
        | "nocorrect" | "fakeroot" | "eatmydata" | "torsocks" | "valgrind" | "arch"
        | "cross-env" => PLAIN,
        "command" => Wrapper { inert: "-v -V", ..PLAIN },
        "sudo" => Wrapper {
            valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --close-from \
                     --chdir --chroot --command-timeout --other-user --role --type",
            directory: "-D --chdir",
            inert: "-l --list -e --edit",
            ..PLAIN
        },
        "env" | "genv" => Wrapper {
            valued: "-u -C -S -P -a --unset --chdir --split-string --argv0",
            directory: "-C --chdir",
            ..PLAIN
        },
        "su" | "runuser" => Wrapper {
            valued: "-c -s -g -G -u -w --command --session-command --shell --group --user",
            script: "-c --command --session-command",
            ..PLAIN
        },
        "flock" => Wrapper {
            script: "-c --command",
            ..after_one("-w -E -c --timeout --wait --conflict-exit-code --command")
        },
        "script" | "sg" => Wrapper { script: "-c --command", ..after_one("-c --command") },
        "npx" | "bunx" | "pnpx" => Wrapper {
            script: "-c --call",
            ..valued("-p -c --package --call")
        },
        "nix-shell" => Wrapper { script: "--run --command", ..valued("--run --command") },
        "nsenter" => valued("-t -S -G --target --setuid --setgid"),
        "setpriv" => valued("--reuid --regid --groups --inh-caps --bounding-set"),
        "sshpass" => valued("-p -f -d"),
        "dotenv" => valued("-e -f -v"),
        "doas" => valued("-u -C"),
        "pkexec" | "run0" => valued("-u --user"),
        "exec" => valued("-a"),
        "time" | "gtime" => valued("-f -o --format --output"),
        "nice" => valued("-n --adjustment"),
        "ionice" => valued("-c -n --class --classdata"),
        "stdbuf" => valued("-i -o -e --input --output --error"),
        "caffeinate" => valued("-t -w"),
        "strace" | "ltrace" => valued("-e -o -p -s -u -E -P"),
        "proxychains" | "proxychains4" => valued("-f"),
        "xvfb-run" => valued("-n -s -f -e --server-args"),
        "systemd-run" => valued("-u -p -E --unit --property --setenv --uid --gid"),
        "unshare" => valued("-S -G --setuid --setgid"),
        "watch" => valued("-n --interval"),
        "uvx" => valued("-p --from --with --python"),
        "timeout" | "gtimeout" => after_one("-s -k --signal --kill-after"),
        "chrt" | "taskset" | "chroot" | "gosu" | "su-exec" => after_one(""),
        _ => return None,
    })
}

/// Project tools, which run a command after one subcommand.
fn runner(step: &Step) -> Option<Wrapper> {
    match (step.name, step.args.first()?.text()) {
        ("uv" | "poetry" | "pipenv" | "pdm" | "conda" | "pixi" | "pipx", "run")
        | ("bundle" | "npm" | "pnpm" | "yarn" | "asdf" | "pyenv" | "rbenv", "exec")
        | ("pnpm" | "yarn", "dlx") => Some(Wrapper {
            valued: "-n -p --name --with --python --project --directory --extra --group --package",
            directory: "--directory",
            ..PLAIN
        }),
        ("bun", "x") | ("railway", "run") => Some(Wrapper {
            valued: "-p -s -e --package --service --environment",
            ..PLAIN
        }),
        ("direnv", "exec") | ("rustup", "run") => Some(Wrapper { skips: 1, ..PLAIN }),
        // The command follows a mark, after any number of packages.
        ("mise", "exec" | "x") | ("nix", "develop" | "shell") => {
            let is_mark = |arg: &Arg| matches!(arg.text(), "--" | "-c" | "--command");
            let at = step.args.iter().position(is_mark)?;
            Some(Wrapper { after: at, ..PLAIN })
        }
        // These put secrets into the environment of the command after `--`.
        ("doppler" | "op" | "infisical" | "dotenvx", "run") | ("aws-vault" | "chamber", "exec") => {
            let at = step.args.iter().position(|arg| arg.text() == "--")?;
            Some(Wrapper { after: at, ..PLAIN })
        }
        _ => None,
    }
}

impl Walker {
    pub(super) fn wrapper(&mut self, step: &Step) -> Walked<Option<Input>> {
        let (wrapper, args) = match (describe(step.name), runner(step)) {
            (Some(wrapper), _) => (wrapper, step.args),
            (_, Some(wrapper)) => (wrapper, &step.args[1 + wrapper.after..]),
            _ => return Ok(None),
        };
        let unwrap = |walker: &mut Self| walker.unwrap(wrapper, args, step);
        // These run a builtin, such as `cd`, in the shell itself.
        if matches!(step.name, "builtin" | "command" | "time") {
            unwrap(self).map(Some)
        } else {
            self.subshell(unwrap).map(Some)
        }
    }

    fn unwrap(&mut self, wrapper: Wrapper, args: &[Arg], step: &Step) -> Walked {
        let (options, rest) = Options::leading(args, wrapper.valued);
        if options.has(wrapper.inert) {
            return Ok(Input::unknown(false));
        }
        if let Some(directory) = options.values(wrapper.directory).last() {
            self.scope.enter(directory);
        }
        let mut rest = rest.get(wrapper.skips..).unwrap_or_default();
        if let ("uv", [script, ..]) = (step.name, rest)
            && script.text() == "-"
        {
            return self.run(&[Arg::new("python")], step.stdin);
        }
        let switches_user = matches!(step.name, "su" | "runuser") && !options.has("-u --user");
        let later = if switches_user || step.name == "nix-shell" {
            Options::anywhere(rest, wrapper.valued)
        } else {
            Options::leading(rest, wrapper.valued).0
        };
        if let Some(script) = (options
            .values(wrapper.script)
            .chain(later.values(wrapper.script)))
        .last()
        {
            return self.child_shell(script, &[], step);
        }
        while let [first, more @ ..] = rest {
            match first.text().split_once('=') {
                Some((name, value)) if !name.contains(['/', ' ', crate::UNKNOWN]) => {
                    self.scope.set(name, vec![first.with_text(value)], true);
                }
                _ if matches!(first.text(), "-" | "--") => {}
                _ => break,
            }
            rest = more;
        }
        let opens_shell =
            matches!(step.name, "sudo" | "doas") && options.has("-s -i --shell --login");
        if switches_user || opens_shell && rest.is_empty() {
            return self.shell_input(step.stdin, step);
        }
        match (step.name, options.values("-S --split-string").last()) {
            ("env" | "genv", Some(line)) => {
                let words = [std::slice::from_ref(line), rest].concat();
                self.child_shell(&Arg::join(&words), &[], step)
            }
            ("watch", _) if rest.first().is_some_and(|it| it.text().contains(' ')) => {
                self.child_shell(&Arg::join(rest), &[], step)
            }
            _ => self.run(rest, step.stdin),
        }
    }
}
