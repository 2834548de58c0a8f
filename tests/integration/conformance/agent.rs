//! An agent whose model and tools answer from a vector's scenario, and which obeys the host (§6).

use agent_hooks::ctk_engine::{IdentityPair, RunRecord};
use hookcell::{Blocked, Host, Json, JsonRef, Session, Step};
use serde_json::{Value, json};

struct Agent<'a> {
    session: Session,
    scenario: JsonRef<'a>,
    run: RunRecord,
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

pub async fn play(host: &Host, scenario: JsonRef<'_>) -> RunRecord {
    let mut agent = Agent {
        session: host.session("conformance"),
        scenario,
        run: RunRecord::default(),
    };
    let (outcome, reason, output) = match agent.converse().await {
        Ok(output) => ("completed", "completed", output),
        Err(_) => ("blocked", "error", Value::Null),
    };
    // A deny at shutdown has nothing left to prevent (§6.1a).
    agent.emit(Step::agent_shutdown(reason)).await.ok();
    RunRecord {
        outcome: outcome.to_owned(),
        final_output: output,
        ..agent.run
    }
}

impl Agent<'_> {
    async fn emit(&mut self, step: Step) -> Result<Json, Blocked> {
        let outcome = self.session.emit(step).await;
        let record = outcome.record();
        self.run.records.push(json!(record));
        self.run.identities.push(IdentityPair {
            input_identity: record.input_identity.clone(),
            enforced_identity: record.enforced_identity.clone(),
        });
        outcome.into_target()
    }

    async fn converse(&mut self) -> Result<Value, Blocked> {
        let tools = items(self.scenario, "tools").map(|tool| text(tool, "name"));
        let mut tools: Vec<_> = tools.collect();
        tools.sort();
        self.emit(Step::agent_startup(tools)).await?;

        let input = self.scenario.get("input").unwrap();
        let step = Step::input_from(&text(input, "role"), input.get("content"));
        let mut messages = vec![self.emit(step).await?];

        for turn in items(self.scenario, "model_script") {
            let sent = self.emit(Step::pre_model_call("mock", &messages)).await?;
            messages = sent.view().items().map(JsonRef::to_json).collect();

            let said = turn.get("respond").unwrap();
            let calls: Vec<_> = items(said, "tool_calls").collect();
            let reason = text(said, "finish_reason");
            let step = Step::post_model_call("mock", said.get("content"), calls, &reason);
            let response = self.emit(step).await?;

            let content = response.get("content").unwrap();
            let calls: Vec<_> = items(response.view(), "tool_calls").collect();
            if calls.is_empty() {
                let output = self.emit(Step::output(content)).await?;
                return Ok(output.get("content").unwrap().decode().unwrap());
            }
            for call in calls {
                // The model is told of a blocked call, and the loop goes on (§6.2).
                let result = self.call_tool(call).await.unwrap_or_else(|blocked| {
                    let reason = blocked.verdict().reason.as_deref().unwrap_or_default();
                    format!("blocked: {reason}").as_str().into()
                });
                messages.push(message("tool", result.view()));
            }
            messages.push(message("assistant", content));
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
