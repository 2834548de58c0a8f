//! Follows pages of the manual from top to bottom, as the user `ann` would in `~/shop`.
//!
//! | On the page | The test |
//! |---|---|
//! | An `sh` block | Runs it, and it must succeed |
//! | A `console` block | Runs each `$ command`, and [compares](output) what it prints |
//! | `<!-- run: COMMAND -->` | Runs what a reader need not see. `tests/manual/shell.sh` has commands for this |
//! | `<!-- save: FILE -->` | Writes the next block to that file |
//! | `<!-- shows: COMMAND -->` | Compares the next block with what the command prints |
//! | `<!-- tested by: FILE -->` | Leaves the next block to that test |
//!
//! Any other block fails the test, except a policy in `toml`, which `cli::manual` loads.

mod output;
mod page;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Stdio};

use hookcell_tests::{cache, root};

use super::system::wrapped;
use super::*;
use output::Ids;
use page::Example;

macro_rules! follow {
    ($($test:ident: $page:literal,)*) => {
        $(#[test]
        fn $test() {
            follow($page);
        })*
    };
}

follow! {
    readme: "README.md",
    agents: "docs/agents.md",
    copilot_cli: "docs/agents/copilot-cli.md",
    gemini_cli: "docs/agents/gemini-cli.md",
    hooks: "docs/agents/hooks.md",
    machine_wide: "docs/agents/machine-wide.md",
    opencode: "docs/agents/opencode.md",
    approvals: "docs/approvals.md",
    audit: "docs/audit.md",
    commands: "docs/commands.md",
    configuration: "docs/configuration.md",
    console: "docs/console.md",
    daily_use: "docs/daily-use.md",
    declarations: "docs/declarations.md",
    exemptions: "docs/exemptions.md",
    http: "docs/http.md",
    layers: "docs/layers.md",
    masking: "docs/masking.md",
    mcp: "docs/mcp.md",
    mcp_http: "docs/mcp-http.md",
    path_guard: "docs/path-guard.md",
    pii: "docs/pii.md",
    profiles: "docs/profiles.md",
    provenance: "docs/provenance.md",
    replay: "docs/replay.md",
    rules: "docs/rules.md",
    secrets: "docs/secrets.md",
    service: "docs/service.md",
    shell_guard: "docs/shell-guard.md",
    teams: "docs/teams.md",
    testing: "docs/testing.md",
    tools: "docs/tools.md",
    traces: "docs/traces.md",
    writing_interceptors: "docs/writing-interceptors.md",
}

fn follow(page: &str) {
    let examples = page::examples(&fs::read_to_string(root().join(page)).unwrap());
    assert!(!examples.is_empty(), "{page} has no example");
    let (mut shell, mut ids, mut faults) = (Shell::start(), Ids::default(), String::new());
    for Example { command, shown } in examples {
        let (succeeded, printed) = shell.run(&ids.real(&command));
        let is_right = match &shown {
            Some(shown) => ids.matches(shown, &printed),
            None => succeeded,
        };
        if !is_right {
            let shown = shown.as_deref().unwrap_or("(success)\n");
            faults += &format!("\n$ {command}\n--- shown:\n{shown}--- printed:\n{printed}");
        }
    }
    assert!(faults.is_empty(), "{page}{faults}");
}

/// One Bash for a whole page, on a machine with an `/etc` of its own and no network but loopback.
struct Shell {
    bash: Child,
    output: BufReader<ChildStdout>,
    home: Home,
}

impl Shell {
    /// Runs each command up to a NUL. Its output is followed by a NUL and a line with its exit code.
    const LOOP: &str = r#"while IFS= read -rd '' example; do
        eval "$example" </dev/null 2>&1; printf '\0%d\n' $?
    done"#;

    fn start() -> Self {
        let home = Home::new();
        // The binary's path is put after these words, which makes it Bash's `$1`.
        let wrapper = ["unshare", "--net", "bash", "-c", Self::LOOP, "bash"];
        let bash = wrapped(&wrapper, &home.command(&[]));
        let mut bash = home.on_machine(&bash);
        bash.env("ROOT", root()).env("SECRET", secret());
        let piped = bash.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut bash = piped.spawn().unwrap();
        let output = BufReader::new(bash.stdout.take().unwrap());
        let mut shell = Self { bash, output, home };
        let (succeeded, printed) = shell.run(r#"source "$ROOT/tests/manual/shell.sh""#);
        assert!(succeeded, "{printed}");
        shell
    }

    /// Whether `command` succeeded, and its stdout and stderr with the manual's paths for the test's.
    fn run(&mut self, command: &str) -> (bool, String) {
        write!(self.bash.stdin.as_mut().unwrap(), "{command}\0").unwrap();
        let (mut printed, mut code) = (Vec::new(), String::new());
        self.output.read_until(0, &mut printed).unwrap();
        self.output.read_line(&mut code).unwrap();
        assert_eq!(printed.pop(), Some(0), "Bash ended at: {command}");
        let printed = String::from_utf8(printed)
            .unwrap()
            .replace(cache().to_str().unwrap(), "/home/ann/.cache/hookcell")
            .replace(self.home.path("").to_str().unwrap(), "/home/ann/");
        (code.trim() == "0", printed)
    }
}

impl Drop for Shell {
    /// Closes Bash's input, at which it stops the page's servers and ends.
    fn drop(&mut self) {
        let _ = self.bash.wait();
    }
}
