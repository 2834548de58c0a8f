//! One policy for a team: the machine's layer, and repositories' layers.

mod exemptions;
mod machine;
mod trust;

use super::system::wrapped;
use super::*;

const MACHINE_FILE: &str = "etc/hookcell/hookcell.toml";
const PROJECT_FILE: &str = "project/hookcell.toml";

/// Runs `command` on a terminal, where a person types `answer`. All that it prints is in `out`.
fn at_terminal(command: &Command, answer: &str) -> Run {
    let script =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut command = wrapped(&["python3", "-c", script], command);
    Run::with_input(command.env("NO_COLOR", "1"), format!("{answer}\n"))
}

/// Claude Code's event for `command`, in the home's directory `cwd`.
fn call_in(home: &Home, cwd: &str, command: &str) -> Value {
    let mut event = shell_event(CLAUDE, command);
    event["cwd"] = json!(home.path(cwd));
    event
}

/// An interceptor that denies the commands of `program`.
fn forbid(program: &str) -> String {
    let when = format!("commands.exists(c, c.program == '{program}')");
    rule(&format!("no-{program}"), &when, DENY)
}

/// A home on a machine of its own.
struct Machine(Home);

impl Machine {
    fn with_policy(parts: &[&str]) -> Self {
        let home = Home::new();
        home.write(MACHINE_FILE, parts.concat());
        Self(home)
    }

    fn command(&self, args: &[&str]) -> Command {
        self.0.on_machine(&self.0.command(args))
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// The hook's reply to `command`.
    #[track_caller]
    fn hook(&self, flags: &[&str], command: &str) -> Value {
        let mut hook = self.command(&[&["hook", CLAUDE], flags].concat());
        Run::with_input(&mut hook, call_in(&self.0, "project", command).to_string()).reply()
    }
}
