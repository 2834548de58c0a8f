//! Reads a vector, and sets up the host that it asks for.

use std::sync::{Arc, Mutex};

use agent_hooks::ctk_engine::scripted_resolve;
use hookcell::{
    ApprovalRequest, Builder, Config, Context, Event, Identity, InterceptorConfig, Json, JsonRef,
    Knobs, Profile, Resolver, Transform,
};
use serde_json::{Value, json};

use super::script::{Answering, component, logged_context};

pub struct Vector {
    /// All that reaches the host is taken from here, since a `Value` rounds long integers.
    raw: Json,
    pub value: Value,
}

/// The contexts that a vector's first interceptor was shown.
pub type Seen = Arc<Mutex<Vec<Value>>>;

impl Vector {
    pub fn load() -> Option<Vec<Self>> {
        let mut vectors = Vec::new();
        for entry in std::fs::read_dir(hookcell_tests::data("agent-hooks/vectors")?).unwrap() {
            let raw = Json::parse(std::fs::read_to_string(entry.unwrap().path()).unwrap()).unwrap();
            let value = raw.decode().unwrap();
            vectors.push(Self { raw, value });
        }
        vectors.sort_by_key(Self::number);
        Some(vectors)
    }

    fn number(&self) -> u32 {
        let id = self.value["id"].as_str().unwrap();
        id.trim_start_matches("AH-CTK-").parse().unwrap()
    }

    pub fn scenario(&self) -> JsonRef<'_> {
        self.raw.get("scenario").unwrap()
    }

    pub fn declaration(&self) -> Option<JsonRef<'_>> {
        self.raw.get("host_declaration")
    }

    /// One component for each script. The first logs what it sees.
    pub fn interceptors(&self) -> Vec<InterceptorConfig> {
        let scripts = match self.raw.get("interceptor_scripts") {
            Some(scripts) => scripts.items().collect(),
            None => vec![self.raw.get("interceptor_script").unwrap()],
        };
        let bind = |(index, rules): (usize, JsonRef<'_>)| {
            component(&format!("interceptor-{index}"), rules.text(), index == 0)
        };
        scripts.into_iter().enumerate().map(bind).collect()
    }

    pub fn config(&self) -> Config {
        let mut config = Config::default();
        config.interceptors = self.interceptors();
        if let Some(mode) = self.raw.get("mode") {
            config.mode = mode.decode().unwrap();
        }
        // A vector that names no profile means the contract's default, which is not ours.
        config.composition = Profile::default().into();
        if let Some(composition) = self.raw.get("composition") {
            let knob = |key| composition.get(key).map(|knob| knob.decode().unwrap());
            let knobs = Knobs {
                on_approval: composition.get("on_approval").map(|k| k.decode().unwrap()),
                on_disagreement: knob("on_disagreement"),
                on_transform_conflict: knob("on_transform_conflict"),
            };
            let name = composition.get("profile").unwrap().as_str().unwrap();
            config.composition = Profile::named(&name, knobs).unwrap().into();
        }
        config.identity = match self.value.get("identity_provider").map(Value::as_str) {
            None | Some(Some("jcs-sha256")) => Identity::jcs_sha256(),
            Some(None) => Identity::none(),
            Some(Some(name @ "ctk-fault")) => {
                Identity::custom(name, |_| Err("scripted fault".into())).unwrap()
            }
            Some(Some(other)) => panic!("the kit has no identity provider {other}"),
        };
        config
    }

    pub fn resolver(&self) -> impl Resolver + use<> {
        let rules = self.value["approval_script"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        Answering(move |request: &ApprovalRequest| resolve(&rules, request))
    }

    /// A builder with the vector's resolver and redactor, unless a declaration names them.
    pub fn equip(&self, config: Config) -> (Builder, Seen) {
        let seen = Seen::default();
        let log = Arc::clone(&seen);
        let mut builder = hookcell_tests::builder(config).on_event(move |event| {
            if let Event::GuestLog { text, .. } = event
                && let Some(context) = logged_context(text)
            {
                log.lock().unwrap().push(context);
            }
        });
        let list = |key| {
            self.value[key]
                .as_array()
                .filter(|list| !list.is_empty() && self.declaration().is_none())
                .cloned()
        };
        if list("approval_script").is_some() {
            builder = builder.resolver(self.resolver());
        }
        if let Some(paths) = list("redact_for_approval") {
            builder = builder.redactor(move |context: &Context| Ok(redact(&paths, context)));
        }
        (builder, seen)
    }
}

fn resolve(rules: &[Value], request: &ApprovalRequest) -> Option<Value> {
    let identity = request.context_identity.as_deref().unwrap_or_default();
    let mut answer = scripted_resolve(rules, &json!(request.context), identity);
    // The kit says "no identity" with an empty string.
    if answer["context_identity"] == "" {
        answer["context_identity"] = Value::Null;
    }
    answer.get("__ctk_fault__").is_none().then_some(answer)
}

fn redact(paths: &[Value], context: &Context) -> Context {
    paths.iter().fold(context.clone(), |context, path| {
        let hide = Transform::new(path.as_str().unwrap(), "[redacted]".into());
        context.transformed(&hide).unwrap_or(context)
    })
}
