//! Hookcell's own commands. They are denied and not escalated, and no exemption lifts that, since
//! with them an agent could answer its own escalations, or trust a policy that it wrote.

use shell::{Arg, Invocation, Options, Unread};

use crate::hazard::{Hazard, Reason, Setting};
use crate::rule::choice;

const FOR_PEOPLE: &str = "allow|trust|approvals|console|install|uninstall|add|pull";

/// Too many programs have an `install` for it to count after a name that is not known.
const TELLING: &str = "allow|trust|approvals";

pub fn judge(command: &Invocation) -> Option<Hazard> {
    let is_unnamed = command.unread == Some(Unread::Name);
    let args = match is_unnamed {
        true => &command.args,
        false => own_arguments(command)?,
    };
    let (_, rest) = Options::leading(args, "--config --plugins");
    let subcommand = rest.first()?;
    if !is_unnamed && (!subcommand.is_known() || subcommand.has_wildcard()) {
        return Some(Hazard::from(Unread::Name).lifted_by(Setting::Disable));
    }
    let name = match is_unnamed {
        _ if opens_console(rest, is_unnamed) => "console",
        false if serves_approvals(command, rest) => "serve",
        true => choice(TELLING, subcommand.text())?,
        false => choice(FOR_PEOPLE, subcommand.text())?,
    };
    // A plain `pull` fetches only what the policy and its lock file name already.
    let moves_pins = |it: &Arg| {
        let flag = it.text().split('=').next();
        !it.is_known() || it.has_wildcard() || matches!(flag, Some("--update" | "--prune"))
    };
    if subcommand.text() == "pull" && !rest.iter().any(moves_pins) {
        return None;
    }
    let asks_for_help = (rest.get(1)).is_some_and(|it| matches!(it.text(), "--help" | "-h"));
    let instead = match is_unnamed {
        true => "If this is another program, write its name out.",
        false => "Tell the user what you need.",
    };
    (!asks_for_help).then(|| {
        Hazard::new(
            Reason::HookcellCommand,
            format!("`hookcell {name}`"),
            "would let an agent answer its own approvals, or change or remove its guard",
            instead,
        )
        .lifted_by(Setting::Person)
    })
}

/// Whether `args` make a token for the console, or start one beside another server. A console that
/// an agent starts can be given tokens of its own making.
fn opens_console(args: &[Arg], is_unnamed: bool) -> bool {
    let has = |is: fn(&str) -> bool| args.iter().any(|it| is(it.text()));
    match args.first().map(Arg::text) {
        // Other programs have a `console` too, but not with this.
        Some("console") => has(|it| it == "token" || it.starts_with("--console-")),
        Some("serve" | "gateway") => !is_unnamed && has(|it| it.starts_with("--console")),
        _ => false,
    }
}

/// Whether it starts a service with an approver's token, which would be of the agent's choosing.
fn serves_approvals(command: &Invocation, args: &[Arg]) -> bool {
    let has_flag = (args.iter()).any(|it| it.text().starts_with("--approver-token-file"));
    let has_variable =
        (command.environment.iter()).any(|(name, _)| &**name == "HOOKCELL_APPROVER_TOKEN");
    args.first().map(Arg::text) == Some("serve") && (has_flag || has_variable)
}

/// The arguments that Hookcell gets, if the command starts it.
fn own_arguments(command: &Invocation) -> Option<&[Arg]> {
    let args = command.args.as_slice();
    let after = |is_mark: fn(&str) -> bool| {
        let at = args.iter().position(|it| is_mark(it.text()))?;
        Some(args.split_at(at + 1))
    };
    match command.name.as_str() {
        "hookcell" => Some(args),
        "cargo" => {
            let (own, rest) = after(|it| it == "--")?;
            let has = |is: fn(&str) -> bool| own.iter().any(|it| is(it.text()));
            (has(|it| matches!(it, "run" | "r")) && has(|it| it.contains("hookcell")))
                .then_some(rest)
        }
        name if name.starts_with("python") || name == "uv" => {
            let (own, rest) = after(|it| it == "hookcell")?;
            matches!(own, [.., mark, _] if matches!(mark.text(), "-m" | "run")).then_some(rest)
        }
        _ => None,
    }
}
