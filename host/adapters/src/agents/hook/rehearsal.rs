//! Says what the hook would do with a step, without an agent.

use hookcell::{Agent, Host, Outcome, Step};

use crate::agents::agent::CodingAgent;
use crate::agents::directive::{Directive, Effect};
use crate::location::located_in_project;

/// An agent at work in a directory.
#[derive(Clone)]
pub struct Workplace {
    /// The agent.
    pub agent: &'static dyn CodingAgent,
    /// Its working directory.
    pub cwd: String,
    /// Its project's root. Without one, that is the working directory.
    pub project: Option<String>,
}

/// Judges `step` as the first of a new session, and says what the hook would make of the outcome.
/// Give it a host for a [rehearsal](hookcell::Config::rehearsal), and it leaves no trace.
pub async fn rehearse(host: &Host, place: &Workplace, step: Step) -> (Outcome, Effect) {
    let located = |step| located_in_project(step, Some(&place.cwd), place.project.as_deref());
    let can_rewrite = place.agent.rewrites_at(step.point());
    let (name, id) = (place.agent.name(), uuid::Uuid::new_v4().to_string());
    let session = host
        .stored_session(Agent::new(name, name), &id)
        .started_by(located(Step::agent_startup([""; 0])));
    let outcome = session.emit(located(step)).await;
    let directive = Directive::of(&outcome, &[]).within_reach(|_| can_rewrite);
    let effect = match directive.effect {
        Effect::Rewrite(_) if !can_rewrite => Effect::Block,
        effect => effect,
    };
    (outcome, effect)
}
