//! The policy, on a detector so plain that each test says what is found.

mod arguments;
mod binary;
mod exemptions;
mod prompts;
mod results;
mod write_back;

use hookcell_guest::testing::{self, Harness};
use hookcell_guest::{Context, Description, Interceptor, Result, Value, Verdict, json};
use masking::{Detection, Detector, Policy, Settings, ToolArguments, Wording};

const MASK: &str = "[REDACTED:pin]";

/// Finds 7777 and four more digits, which is likely real, and the same after 5555, which is not.
struct Pins;

impl Detector for Pins {
    fn find(&self, _: &str, text: &str, found: &mut Vec<Detection>) {
        for (prefix, likely_real) in [("7777", true), ("5555", false)] {
            for (start, _) in text.match_indices(prefix) {
                let span = start..start + 8;
                let digits = text.as_bytes().get(span.clone());
                if digits.is_some_and(|it| it.iter().all(u8::is_ascii_digit)) {
                    found.push(Detection {
                        span,
                        kind: "pin",
                        likely_real,
                    });
                }
            }
        }
    }
}

struct Guard(Policy);

impl Interceptor for Guard {
    type Settings = Settings<String>;

    fn new(settings: Self::Settings) -> Result<Self> {
        let wording = Wording {
            name: "pins",
            masked_reason: "masked",
            masked_advice: "Use its name.",
            blocked_reason: "in_arguments",
            blocked_advice: "Leave it out.",
        };
        Policy::new(wording, &settings, ToolArguments::Escalate).map(Self)
    }

    fn describe(&self) -> Description {
        self.0.describe()
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        self.0.judge(context, &Pins)
    }
}

fn guard(settings: Value) -> Harness<Guard> {
    testing::load(settings).unwrap()
}

/// A call as the host would describe it, in a project whose own name must not count as tests.
fn call(args: Value, tool: Value) -> Value {
    let mut context = testing::tool_call("tool", args);
    context["extensions"]["hookcell"] =
        json!({"cwd": "/home/pat/tests/shop", "home": "/home/pat", "tool": tool});
    context
}

fn shell(command: impl Into<Value>) -> Value {
    call(
        json!({"command": command.into()}),
        json!({"command": "/tool_call/args/command"}),
    )
}

fn file_call(path: &str, mut args: Value) -> Value {
    args["path"] = path.into();
    call(
        args,
        json!({"files": [{"path": path, "access": "write", "at": "/tool_call/args/path"}]}),
    )
}

fn write(path: &str, content: &str) -> Value {
    file_call(path, json!({"content": content}))
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    file_call(path, json!({"old_string": old, "new_string": new}))
}

fn patch_text(path: &str, lines: &str) -> String {
    format!("*** Begin Patch\n*** Update File: {path}\n@@\n{lines}\n*** End Patch\n")
}

fn patch(path: &str, lines: &str) -> Value {
    call(
        json!({"input": patch_text(path, lines)}),
        json!({"files": [{"path": path, "access": "write", "at": "/tool_call/args/input"}]}),
    )
}
