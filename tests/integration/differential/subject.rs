//! Runs a case on Hookcell.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use hookcell::{
    ApprovalRequest, BoxError, Config, Context, Event, Host, Identity, Interceptor,
    InterceptorConfig, Json, Outcome, Transform, Verdict, async_trait,
};
use serde_json::{Value, json};

use super::case::{Case, name, way_to_content};
use super::payload::spell;
use crate::conformance::script::{Answering, component, logged_context};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guests {
    Components,
    Native,
}

/// What interceptors and the resolver were shown in one emission.
#[derive(Debug, Default, PartialEq)]
pub struct Shown {
    /// (name, context), in the order in which they were logged.
    pub contexts: Vec<(String, Value)>,
    pub requests: Vec<Value>,
}

pub struct Subject {
    host: Host,
    shown: Arc<Mutex<Shown>>,
}

/// A native stand-in for the `scripted` component. Its `work` is a number of yields.
struct Native {
    name: String,
    rules: Json,
    shown: Arc<Mutex<Shown>>,
}

#[async_trait]
impl Interceptor for Native {
    async fn intercept(&self, context: &Context) -> Result<Verdict, BoxError> {
        let rule = self.rules.view().item(context.sequence() as usize).unwrap();
        for _ in 0..rule.get("work").map_or(0, |work| work.as_u64().unwrap()) {
            tokio::task::yield_now().await;
        }
        let seen = (self.name.clone(), without_labels(json!(context)));
        self.shown.lock().unwrap().contexts.push(seen);
        let quoting = || format!("scripted error on {}", context.target());
        Ok(rule.get("return").ok_or_else(quoting)?.decode().unwrap())
    }
}

/// Hookcell adds the labels of a session's earlier actions, which the SDK leaves to its caller.
fn without_labels(mut context: Value) -> Value {
    if let Some(extensions) = context.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.remove("hookcell");
        if extensions.is_empty() {
            context.as_object_mut().unwrap().remove("extensions");
        }
    }
    context
}

fn config(case: &Case, guests: Guests, shown: &Arc<Mutex<Shown>>) -> Config {
    let mut config = Config::default();
    (config.mode, config.composition) = (case.mode, case.composition);
    if !case.has_identity {
        config.identity = Identity::none();
    }
    for (place, points) in case.stack.iter().enumerate() {
        let rules = case
            .emissions
            .iter()
            .enumerate()
            .map(|(sequence, emission)| {
                let mut rule = emission.rules[place].clone();
                rule["match"] = json!({"sequence": sequence});
                rule
            });
        let rules = spell(&mut Rng::with_seed(case.seed), &rules.collect());
        let mut interceptor = match guests {
            Guests::Components => component(&name(place), &rules, true),
            Guests::Native => {
                let (rules, shown) = (Json::parse(rules).unwrap(), Arc::clone(shown));
                InterceptorConfig::native(
                    name(place),
                    Native {
                        name: name(place),
                        rules,
                        shown,
                    },
                )
            }
        };
        interceptor.at = points.iter().copied().collect();
        config.interceptors.push(interceptor);
    }
    config
}

impl Subject {
    pub async fn load(case: &Case, guests: Guests) -> Self {
        let shown = Arc::new(Mutex::new(Shown::default()));
        let log = Arc::clone(&shown);
        let builder = hookcell_tests::builder(config(case, guests, &shown)).one_shot();
        let mut builder = builder.on_event(move |event| {
            if let Event::GuestLog { name, text } = event
                && let Some(context) = logged_context(text)
            {
                let context = without_labels(context);
                log.lock().unwrap().contexts.push((name.into(), context));
            }
        });
        if case.has_resolver {
            let (emissions, log) = (case.emissions.clone(), Arc::clone(&shown));
            builder = builder.resolver(Answering(move |request: &ApprovalRequest| {
                let requests = &mut log.lock().unwrap().requests;
                let identity = request.context_identity.as_deref();
                let context = without_labels(json!(request.context));
                requests.push(json!([identity, request.verdict.reason, context]));
                emissions[request.context.sequence() as usize].answer(requests.len() - 1, identity)
            }));
        }
        if case.has_redactor {
            builder = builder.redactor(|context: &Context| {
                let path = format!("$target{}", way_to_content(context.point()));
                let hidden = context.transformed(&Transform::new(path, Json::empty_object()));
                Ok(hidden.unwrap_or_else(|_| context.clone()))
            });
        }
        let host = builder.load().await.unwrap();
        Self { host, shown }
    }

    pub async fn emit(&self, context: &str) -> (Outcome, Shown) {
        let outcome = self.host.emit_json(context.as_bytes()).await;
        (outcome, std::mem::take(&mut self.shown.lock().unwrap()))
    }
}
