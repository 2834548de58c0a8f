//! An agent whose model and tools answer from a vector's scenario, and which obeys the host (§6).

use std::sync::{Arc, Mutex};

use agent_hooks::ctk_engine::{IdentityPair, RunRecord};
use hookcell::{
    Blocked, BoxError, Builder, Host, Json, JsonRef, Record, RecordSink, Session, Step, async_trait,
};
use serde_json::{Value, json};

struct Agent<'a> {
    host: Host,
    session: Session,
    /// Set where the agent builds its own contexts, and so numbers them.
    next_sequence: Option<u64>,
    scenario: JsonRef<'a>,
    messages: Vec<Json>,
    released: String,
    run: RunRecord,
}

pub struct Played {
    pub run: RunRecord,
    /// The streamed text that reached the caller.
    pub released: String,
    /// The conversation as the agent keeps it.
    pub history: String,
}

/// Keeps every record, also those of a stream's parts.
#[derive(Clone, Default)]
struct Records(Arc<Mutex<Vec<Record>>>);

#[async_trait]
impl RecordSink for Records {
    async fn record(&self, record: &Record) -> Result<(), BoxError> {
        self.0.lock().unwrap().push(record.clone());
        Ok(())
    }
}

fn text(object: JsonRef<'_>, key: &str) -> String {
    object.get(key).unwrap().decode().unwrap()
}

fn items<'a>(object: JsonRef<'a>, key: &str) -> impl Iterator<Item = JsonRef<'a>> + use<'a> {
    object.get(key).into_iter().flat_map(JsonRef::items)
}

fn message(role: &str, content: JsonRef<'_>) -> Json {
    let content = content.text();
    Json::parse(format!(r#"{{"role":"{role}","content":{content}}}"#)).unwrap()
}

pub async fn play(builder: Builder, scenario: JsonRef<'_>) -> Played {
    let records = Records::default();
    let host = builder.sink(records.clone()).load().await.unwrap();
    let mut agent = Agent {
        session: host.session("conformance"),
        host,
        // A session would quote such integers, and these vectors are about contexts that hold them.
        next_sequence: scenario.has_wide_integer().then_some(0),
        scenario,
        messages: Vec::new(),
        released: String::new(),
        run: RunRecord::default(),
    };
    let (outcome, reason, output) = match agent.converse().await {
        Ok(output) => ("completed", "completed", output),
        Err(_) => ("blocked", "error", Value::Null),
    };
    // A deny at shutdown has nothing left to prevent (§6.1a).
    agent.emit(Step::agent_shutdown(reason)).await.ok();
    let records = records.0.lock().unwrap();
    let identities = |record: &Record| IdentityPair {
        input_identity: record.input_identity.clone(),
        enforced_identity: record.enforced_identity.clone(),
    };
    let run = RunRecord {
        outcome: outcome.to_owned(),
        final_output: output,
        records: records.iter().map(|record| json!(record)).collect(),
        identities: records.iter().map(identities).collect(),
        ..agent.run
    };
    Played {
        run,
        released: agent.released,
        history: json!(agent.messages).to_string(),
    }
}

impl Agent<'_> {
    async fn emit(&mut self, step: Step) -> Result<Json, Blocked> {
        let Some(sequence) = self.next_sequence else {
            return self.session.emit(step).await.into_target();
        };
        self.next_sequence = Some(sequence + 1);
        let context = step.into_context(
            &hookcell::Agent::default(),
            "conformance",
            sequence,
            usize::MAX,
        );
        self.host.emit(context.unwrap()).await.into_target()
    }

    /// The kit judges each chunk, and its last one arrives with the end of the stream.
    async fn respond(&mut self, said: JsonRef<'_>) -> Result<Json, Blocked> {
        let calls: Vec<_> = items(said, "tool_calls").collect();
        let reason = text(said, "finish_reason");
        let chunks = Vec::from_iter(items(said, "stream").filter_map(JsonRef::as_str));
        let Some((last, earlier)) = chunks.split_last() else {
            return self
                .emit(Step::post_model_call(
                    "mock",
                    said.get("content"),
                    calls,
                    &reason,
                ))
                .await;
        };
        let mut gate = self.session.stream("mock").step(1).hold_back(0);
        for chunk in earlier {
            self.released += &gate.push(chunk).await?;
        }
        gate.hold(last);
        if said.get("stream_truncated").and_then(JsonRef::as_bool) == Some(true) {
            return gate.abort().await.into_target();
        }
        let end = gate.finish(calls, &reason).await?;
        self.released += &end.rest;
        Ok(end.response)
    }

    async fn converse(&mut self) -> Result<Value, Blocked> {
        let tools = items(self.scenario, "tools").map(|tool| text(tool, "name"));
        let mut tools: Vec<_> = tools.collect();
        tools.sort();
        self.emit(Step::agent_startup(tools)).await?;

        let input = self.scenario.get("input").unwrap();
        let step = Step::input_from(&text(input, "role"), input.get("content"));
        self.messages = vec![self.emit(step).await?];

        for turn in items(self.scenario, "model_script") {
            let sent = self
                .emit(Step::pre_model_call("mock", &self.messages))
                .await?;
            self.messages = sent.view().items().map(JsonRef::to_json).collect();

            let response = self.respond(turn.get("respond").unwrap()).await?;

            let content = response.get("content").unwrap();
            let calls: Vec<_> = items(response.view(), "tool_calls").collect();
            // A gate has emitted `output` itself.
            if calls.is_empty() && !self.released.is_empty() {
                return Ok(json!(self.released));
            } else if calls.is_empty() {
                let output = self.emit(Step::output(content)).await?;
                return Ok(output.get("content").unwrap().decode().unwrap());
            }
            for call in calls {
                // The model is told of a blocked call, and the loop goes on (§6.2).
                let result = self.call_tool(call).await.unwrap_or_else(|blocked| {
                    let reason = blocked.verdict().reason.as_deref().unwrap_or_default();
                    format!("blocked: {reason}").as_str().into()
                });
                self.messages.push(message("tool", result.view()));
            }
            self.messages.push(message("assistant", content));
        }
        Ok(Value::Null)
    }

    async fn call_tool(&mut self, call: JsonRef<'_>) -> Result<Json, Blocked> {
        let (id, name) = (text(call, "id"), text(call, "name"));
        let step = Step::pre_tool_call(&id, &name, call.get("args"));
        let args = self.emit(step).await?;
        let invocation = json!({"name": name, "args": args});
        self.run.tool_invocations.push(invocation);

        let tool = items(self.scenario, "tools").find(|tool| text(*tool, "name") == name);
        let behaviour = items(tool.unwrap(), "behavior")
            .find(|case| case.get("when_args").is_none_or(|when| when == args.view()))
            .unwrap();
        let is_error = behaviour.get("is_error").and_then(JsonRef::as_bool) == Some(true);
        let step = Step::post_tool_call(&id, &name, &args, behaviour.get("return"), is_error);
        self.emit(step).await
    }
}
