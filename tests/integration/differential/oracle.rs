//! Runs one emission of a case on the `agent-hooks-sdk` emitter.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};

use agent_hooks::{
    AgentContext, ApprovalOutcome, ApprovalRequest, ApprovalResolution, ApprovalResolver,
    IdentityProvider, InterceptionEmitter, Interceptor, Transform, Verdict, apply_transform_to_ctx,
};
use async_trait::async_trait;
use serde_json::{Value, from_value, json};

use super::case::{Case, Emission, name, way_to_content};
use super::subject::Shown;

#[derive(Default)]
pub struct Reference {
    pub record: Value,
    /// Present if the action proceeds.
    pub target: Option<Value>,
    pub shown: Shown,
    /// Every valid verdict that an interceptor or the resolver returned, in order.
    pub returned: Vec<Verdict>,
}

type Log = Arc<Mutex<Reference>>;

/// The SDK's only way to fail is a panic. This one prints nothing.
fn fail() -> ! {
    resume_unwind(Box::new(()))
}

struct Guard {
    name: String,
    rule: Value,
    log: Log,
}

#[async_trait]
impl Interceptor for Guard {
    async fn intercept(&self, context: &AgentContext) -> Verdict {
        let seen = (self.name.clone(), json!(context));
        self.log.lock().unwrap().shown.contexts.push(seen);
        let wire = self.rule.get("return").unwrap_or_else(|| fail());
        let verdict: Verdict = from_value(wire.clone()).unwrap();
        if verdict.validate().is_ok() {
            self.log.lock().unwrap().returned.push(verdict.clone());
        }
        verdict
    }
}

struct Approver(Emission, Log);

#[async_trait]
impl ApprovalResolver for Approver {
    async fn resolve(&self, request: ApprovalRequest<'_>) -> ApprovalResolution {
        let Self(emission, log) = self;
        let identity = request.context_identity.as_deref();
        let turn = log.lock().unwrap().shown.requests.len();
        let asked = json!([identity, request.verdict.reason, request.context]);
        log.lock().unwrap().shown.requests.push(asked);

        let mut answer = emission.answer(turn, identity).unwrap_or_else(|| fail());
        let resolution = ApprovalResolution {
            outcome: from_value(answer["outcome"].take()).unwrap(),
            context_identity: from_value(answer["context_identity"].take()).unwrap(),
            verdict: from_value(answer["verdict"].take()).unwrap(),
        };
        if let Some(verdict) = &resolution.verdict
            && resolution.context_identity == request.context_identity
            && verdict.validate().is_ok()
            && verdict.decision.permits() == (resolution.outcome == ApprovalOutcome::Approve)
        {
            log.lock().unwrap().returned.push(verdict.clone());
        }
        resolution
    }
}

pub async fn emit(case: &Case, emission: &Emission) -> Reference {
    let log = Log::default();
    let approver: Box<dyn ApprovalResolver> =
        Box::new(Approver(emission.clone(), Arc::clone(&log)));
    let mode = from_value(json!(case.mode)).unwrap();
    let mut emitter = InterceptionEmitter::new(mode, case.has_resolver.then_some(approver));
    emitter.set_composition(from_value(json!(case.composition.at(emission.point))).unwrap());
    if !case.has_identity {
        emitter
            .set_identity_provider(IdentityProvider::Null)
            .unwrap();
    }
    if case.has_redactor {
        let path = format!("$target{}", way_to_content(emission.point));
        let hide = Transform {
            path,
            value: json!({}),
        };
        emitter.set_approval_redactor(move |context| {
            let mut hidden = context.clone();
            apply_transform_to_ctx(&mut hidden, &hide).ok();
            hidden
        });
    }
    for (place, (points, rule)) in case.stack.iter().zip(&emission.rules).enumerate() {
        let guard = Guard {
            name: name(place),
            rule: rule.clone(),
            log: Arc::clone(&log),
        };
        let points = from_value(json!(points)).unwrap();
        emitter.register_at(Box::new(guard), Some(name(place)), Some(points));
    }

    let mut context: AgentContext = serde_json::from_str(&emission.text).unwrap();
    let record = emitter.emit_unchecked(&mut context).await;
    Reference {
        target: context.remove("target").filter(|_| record.proceeds()),
        record: json!(record),
        ..std::mem::take(&mut log.lock().unwrap())
    }
}
