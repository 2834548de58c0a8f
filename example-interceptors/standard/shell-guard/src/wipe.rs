//! Commands that wipe a database, a cluster or a cloud resource.
//!
//! A command does not show whether it is aimed at a throwaway or at production, so all are escalated.

mod index;
mod query;
mod tables;

use std::collections::BTreeSet;

use shell::{Arg, Input, Invocation, Options};

use self::tables::Table;
use crate::bounds::Bounds;
use crate::hazard::{Hazard, Reason};
use crate::rule::{self, choice};

/// How far into a package manager's arguments the tool may stand, as in
/// `pnpm --filter api exec prisma`.
const LAUNCHER_WORDS: usize = 6;

const KUBECTL_VALUED: &str = "-n -l -o -s --namespace --context --cluster --user --kubeconfig \
    --server --selector --field-selector --output --grace-period --timeout";

/// Judges the commands of one call.
#[derive(Default)]
pub struct Wipes<'a> {
    /// The programs that have been given a text, and its address. Many commands can share one long
    /// here-document, which must not be read again for each.
    inputs_read: BTreeSet<(&'a str, *const u8)>,
}

impl<'a> Wipes<'a> {
    /// `bounds` is `None` for a command that runs in a container or on another machine.
    pub fn judge(&mut self, command: &'a Invocation, bounds: Option<&Bounds>) -> Option<Hazard> {
        let is_scratch =
            |file: &Arg| bounds.is_some_and(|it| it.is_scratch(&command.place.locate(file)));
        let (matched, table) = programs(command).find_map(|(program, args)| {
            let stdin = match &command.input {
                Input::Text(text) if self.inputs_read.insert((program, text.text().as_ptr())) => {
                    text.text()
                }
                _ => "",
            };
            let found = listed(program, args).or_else(|| {
                let statement = query::wipes(program, args, stdin, is_scratch)?;
                Some((statement.to_owned(), &tables::DATABASES))
            });
            found.filter(|_| !rule::is_rehearsal(args))
        })?;
        Some(Hazard::new(Reason::WipesData, matched, table.harm, table.instead).escalated())
    }
}

fn listed(program: &str, args: &[Arg]) -> Option<(String, &'static Table)> {
    if matches!(program, "kubectl" | "oc" | "k") && names_only_pods(args) {
        return None;
    }
    if program == "gh" && deletes_repository_by_api(args) {
        let matched = "`gh api` with `DELETE` of a repository or organisation";
        return Some((matched.into(), &tables::FORGES));
    }
    let rm = rule::matched("gsutil|gcloud ... rm", program, args);
    if let Some(rm) = rm.filter(|_| args.iter().any(|it| it.text().contains('*'))) {
        return Some((format!("{rm} with a wildcard"), &tables::CLOUDS));
    }
    index::rules_for(program)
        .find_map(|(rule, table)| Some((rule::matched(rule, program, args)?, table)))
}

fn deletes_repository_by_api(args: &[Arg]) -> bool {
    let options = Options::anywhere(args, "-X -H -f -F -q --method --header --jq");
    let deletes =
        (options.values("-X --method")).any(|it| it.text().eq_ignore_ascii_case("delete"));
    let [api, path] = options.operands.as_slice() else {
        return false;
    };
    let path = path
        .text()
        .trim_start_matches("https://api.github.com")
        .trim_matches('/');
    let parts = Vec::from_iter(path.split('/').take(4));
    deletes
        && api.text() == "api"
        && matches!(parts[..], ["repos", _, _] | ["repos", "\0"] | ["orgs", _])
}

/// Deleting a pod or a job is how one is restarted, and its volumes stay.
fn names_only_pods(args: &[Arg]) -> bool {
    let options = Options::anywhere(args, KUBECTL_VALUED);
    let is_pod = |it: &Arg| {
        let kind = it.text().split('/').next().unwrap_or_default();
        choice("pod|pods|po|job|jobs", kind).is_some()
    };
    rule::option("--all|-A|--all-namespaces", args).is_none()
        && matches!(options.operands.as_slice(), [_, first, rest @ ..]
            if is_pod(first) && rest.iter().all(|it| is_pod(it) || !it.text().contains('/')))
}

/// The command's own program, and each that it may launch by name, with their arguments.
fn programs(command: &Invocation) -> impl Iterator<Item = (&str, &[Arg])> {
    let args = command.args.as_slice();
    let language = command
        .name
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let launched = match language {
        "npm" | "pnpm" | "yarn" | "bun" | "sail" | "spring" | "symfony" | "ddev" | "lando"
        | "microk8s" | "k3s" | "minikube" => 0..LAUNCHER_WORDS.min(args.len()),
        "python" | "php" | "ruby" | "node" | "tsx" | "ts-node" => {
            let at = args.len() - Options::leading(args, "-d -r -W -X --require").1.len();
            at..args.len().min(at + 1)
        }
        _ => 0..0,
    };
    let launched = launched.map(move |at| {
        let name = args[at].text().rsplit('/').next().unwrap_or_default();
        (name, &args[at + 1..])
    });
    std::iter::once((command.name.as_str(), args)).chain(launched)
}
