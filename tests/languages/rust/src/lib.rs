//! Does what the tool's name says. tests/integration/languages/suite.rs has the expected answers.

use std::io::ErrorKind;

use hookcell_guest::{
    Context, Description, Interceptor, Need, Point, Result, Verdict, files, json, log,
};

#[derive(serde::Deserialize)]
struct Suite {
    tag: String,
}

impl Interceptor for Suite {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        Ok(settings)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
            .need(Need::State)
            .need(Need::Files)
            .need(Need::Transform)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let text = |pointer| context.text(pointer).unwrap_or_default();
        Ok(match context.tool().unwrap_or_default() {
            "allow" => Verdict::allow(),
            "deny" => Verdict::deny("denied").with_message("not today"),
            "escalate" => Verdict::escalate_with("ask", json!({"who": "ops"})),
            "transform" => Verdict::transform("$target.n", 1),
            "annotate" => Verdict::warn("careful", "mind the gap")
                .with_label("seen")
                .with_evidence(json!({"artefact": "sha256:00"})),
            "throw" => {
                log("about to fail");
                explode()
            }
            "echo" => Verdict::deny("echo").with_message(text("/target/text")),
            "header" => {
                let (session, sequence) = (context.session_id(), context.sequence());
                let labels = context.labels()?.join(",");
                allow(format!("{session}:{sequence}:{labels}"))
            }
            "tag" => context
                .rewrite_strings(|_, text| Some(format!("{text}{}", self.tag)))
                .unwrap_or_else(Verdict::allow)
                .with_reason(text("/target/text")),
            "count" => allow(context.session_state().increment("n", 1)),
            "swap" => {
                let state = context.global_state();
                let swapped = state.compare_and_swap("k", None, Some("v"));
                allow(format!("{swapped}:{}", state.get("k").unwrap_or_default()))
            }
            "file" => match files::read_to_string(&text("/target/path")) {
                Ok(content) => allow(content),
                Err(error) => Verdict::deny(match error.kind() {
                    ErrorKind::NotFound => "not_found",
                    ErrorKind::FileTooLarge => "too_large",
                    _ => "refused",
                }),
            },
            "big" => {
                for _ in 0..context.get("/target/times")?.unwrap_or(0) {
                    context.raw("").ok_or("no context")?;
                }
                allow("read")
            }
            other => return Err(format!("no action is named {other}").into()),
        })
    }
}

fn allow(reason: impl ToString) -> Verdict {
    Verdict::allow().with_reason(reason.to_string())
}

#[inline(never)]
fn explode() -> Verdict {
    panic!("boom")
}

hookcell_guest::export!(Suite);
