//! What would change a result. Each edit of the policy is tried before it is named.

use std::path::Path;

use hookcell::{
    Answer, Config, DecisionKind, HostError, InterceptorConfig, Mode, Profile, printable,
};

use super::Subject;
use super::report::layer_name;
use crate::allow::{self, Request};
use crate::policy::Policy;
use crate::rehearsal::{Fate, Judgement, Rehearsal};

const AT_STARTUP: &str = "Each session begins with a step at agent_startup, which has no tool and no \
    arguments. Keep a guard from it with `at`, or have its rules test `point` or `tool` first.";

/// One sentence for each way, with the narrowest first. `own` is `policy` without the layers of
/// repositories.
pub fn find(
    rehearsal: &Rehearsal<'_>,
    own: &Config,
    policy: &Policy,
    subject: &Subject,
    judgement: &Judgement,
) -> Vec<String> {
    let (config, now) = (&policy.config, judgement.fate);
    if judgement.failed_at_startup() {
        return vec![AT_STARTUP.to_owned()];
    }
    // The fate under an edited policy, if that is another.
    let fate_if = |edit: &dyn Fn(&mut Config)| {
        let mut config = config.clone();
        edit(&mut config);
        let fate = rehearsal.judge_one(&config, &subject.step).ok()?.fate;
        (fate != now).then(|| fate.words())
    };
    let mut changes = Vec::new();

    if let Some(request) = subject.request.as_ref().filter(|_| !now.goes_ahead()) {
        match allow::would_work(rehearsal, &policy.location, request, &subject.step) {
            Ok(()) => changes.push(format!(
                "To let it through in this project, run: hookcell allow {}",
                arguments(rehearsal, request, subject.id.as_deref())
            )),
            Err(forbidden) => changes.extend(forbidden),
        }
    }
    changes.extend(for_made_up_value(own, config, judgement));
    let answers = judgement.outcome.answers();
    if now == Fate::Asked {
        changes.push(match config.approval.resolver {
            Some(_) if config.approval.ask_in_agent => "A yes lifts it once: at the agent's own prompt, or else from the policy's approver.".to_owned(),
            Some(_) => "A yes from the policy's approver lifts it once.".to_owned(),
            None => "Your yes at the agent's own prompt lifts it once. An agent that cannot ask blocks it.".to_owned(),
        });
    }

    if config.mode == Mode::EvaluateOnly {
        let fate = fate_if(&|config| config.mode = Mode::Enforce);
        changes.extend(
            fate.map(|fate| format!("With the policy's mode = \"enforce\" it would {fate}.")),
        );
    }
    for answer in answers {
        let name = &*answer.name;
        if answer.verdict.host_error() == Some(HostError::InterceptorTimeout) {
            changes.push(format!("A higher timeout_ms on {name} gives it more time."));
        }
        let (mode, word) = match &answer.watched {
            Some(said) if said.kind() != DecisionKind::Allow => (Mode::Enforce, "enforce"),
            None if objects(answer) => (Mode::EvaluateOnly, "evaluate_only"),
            _ => continue,
        };
        let Some(guard) = judgement.guards.iter().find(|one| one.name == name) else {
            continue;
        };
        let fate = fate_if(&|config| set_mode(config, judgement, guard, mode));
        let layers = config.layers();
        let place = match layers.len() {
            1 => String::new(),
            _ => format!(" in {}", layer_name(&layers[config.layer_of(guard)])),
        };
        let name = guard.written_name();
        let change =
            fate.map(|it| format!("With mode = \"{word}\" on {name}{place} it would {it}."));
        let change = change.filter(|change| !changes.contains(change));
        changes.extend(change);
    }

    let record = judgement.outcome.record();
    if answers.iter().any(objects) {
        let (point, others) = (record.interception_point, Profile::ALL.into_iter());
        for profile in others.filter(|other| other.name() != record.composition.name()) {
            let fate =
                fate_if(&|config| config.composition = config.composition.with(point, profile));
            changes.extend(fate.map(|fate| format!("Under {profile} it would {fate}.")));
        }
    }
    if judgement.outcome.verdict().host_error() == Some(HostError::NoInterceptor) {
        changes.push("To leave this point open, bind builtin:allow there.".to_owned());
    }
    changes
}

/// How to let a value through that a masker objects to, or which layer forbids that.
fn for_made_up_value(own: &Config, all: &Config, judgement: &Judgement) -> Option<String> {
    let (request, answers) = (Request::Secret(String::new()), judgement.outcome.answers());
    let maskers = Vec::from_iter(judgement.guards.iter().filter(|guard| {
        let is_its_objection = |it: &Answer| *it.name == guard.name && objects(it) && !fails(it);
        request.is_taken_by(&guard.source) && answers.iter().any(is_its_objection)
    }));
    let forbids = |guard: &&InterceptorConfig| allow::forbids(own, all, guard, &request);
    let hint = || "If the value is made up, run: hookcell allow --secret VALUE".to_owned();
    (!maskers.is_empty()).then(|| maskers.iter().find_map(forbids).unwrap_or_else(hint))
}

fn set_mode(config: &mut Config, judgement: &Judgement, guard: &InterceptorConfig, mode: Mode) {
    if config.layers().len() == 1 {
        // As loaded, so that those from the plugin directory are among them.
        (config.plugins, config.interceptors) = (None, judgement.guards.clone());
    }
    let place = config.interceptors.iter().position(|one| {
        one.written_name() == guard.written_name() && config.layer_of(one) == config.layer_of(guard)
    });
    if let Some(place) = place {
        config.interceptors[place].mode = mode;
    }
}

fn objects(answer: &Answer) -> bool {
    answer.verdict.kind() != DecisionKind::Allow
}

fn fails(answer: &Answer) -> bool {
    answer.verdict.host_error().is_some()
}

/// The arguments of `hookcell allow`, for a shell.
fn arguments(rehearsal: &Rehearsal<'_>, request: &Request, id: Option<&str>) -> String {
    let quote = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
    let flags = rehearsal.flags;
    let paths = [("--config", &flags.config), ("--plugins", &flags.plugins)];
    let paths = paths.map(|(flag, path)| (flag, path.as_ref().and_then(|path| path.to_str())));
    let mut words = Vec::new();
    let project = rehearsal.place.project.as_deref();
    let is_here = |root| std::env::current_dir().is_ok_and(|cwd| cwd == Path::new(root));
    let project = (
        "--project",
        project.filter(|root| id.is_none() && !is_here(*root)),
    );
    for (flag, path) in paths.into_iter().chain([project]) {
        words.extend(path.map(|path| format!("{flag} {}", quote(path))));
    }
    words.push(match request {
        _ if id.is_some() => id.unwrap_or_default().to_owned(),
        // Escaped for the terminal, it would no longer be the same command.
        Request::Command(command) if printable(command) != *command => {
            "- < FILE_WITH_THE_COMMAND".to_owned()
        }
        Request::Command(command) if command.starts_with('-') => format!("-- {}", quote(command)),
        Request::Command(command) => quote(command),
        Request::Path(path) => format!("--path {}", quote(path)),
        Request::Secret(_) => "--secret VALUE".to_owned(),
    });
    words.join(" ")
}
