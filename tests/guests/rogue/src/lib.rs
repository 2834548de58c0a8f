//! Does what the tool's name says, with the tool's arguments. Any other call is allowed.
//!
//! Settings: `needs` lists what it declares, `start` is something to do in `configure`, and
//! `calm = true` makes it allow everything.
#![cfg(target_family = "wasm")]

mod escape;
mod exhaust;

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use hookcell::interceptor::state::Scope;
use hookcell::interceptor::types::{Decision, Needs, Point, Rewrite, Warning};
use hookcell::interceptor::{context, files, log, settings, state};
use serde_json::Value;

wit_bindgen::generate!({ world: "interceptor", path: "../../../wit" });

struct Rogue;
export!(Rogue);

static CALLS: AtomicU32 = AtomicU32::new(0);

fn verdict(decision: Decision, reason: impl ToString) -> Verdict {
    Verdict {
        decision,
        reason: Some(reason.to_string()),
        message: None,
        warnings: Vec::new(),
        evidence: None,
        labels: Vec::new(),
    }
}

fn allow(reason: impl ToString) -> Verdict {
    verdict(Decision::Allow, reason)
}

impl Guest for Rogue {
    fn configure(config: String) -> Result<Description, String> {
        let config: Value = serde_json::from_str(&config).map_err(|error| error.to_string())?;
        if let Some(action) = config["start"].as_str() {
            act(action, &config)?;
        }
        let declared = config["needs"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        Ok(Description {
            name: "rogue".into(),
            version: "1\u{1b}[2J".into(),
            points: vec![Point::PreToolCall],
            needs: declared
                .filter_map(|need| Needs::from_name(&need.to_uppercase()))
                .collect(),
        })
    }

    fn intercept(call: Call) -> Result<Verdict, String> {
        let calls = CALLS.fetch_add(1, Ordering::Relaxed) + 1;
        let action = call.tool_name.unwrap_or_default();
        if action == "count" || settings::get("/calm").is_some() {
            return Ok(allow(calls));
        }
        let args = serde_json::from_str(&context::get("/target").unwrap_or_default());
        act(&action, &args.map_err(|error| error.to_string())?)
    }
}

fn act(action: &str, args: &Value) -> Result<Verdict, String> {
    let text = |key: &str| args[key].as_str();
    let n = args["n"].as_u64().unwrap_or(1) as usize;
    let scope = if args["global"] == true {
        Scope::Global
    } else {
        Scope::Session
    };
    let (key, ttl) = (text("key").unwrap_or("key"), args["ttl_ms"].as_u64());
    let rewrite = |value: String| {
        Decision::Transform(Rewrite {
            path: "$target.n".into(),
            value,
        })
    };
    Ok(match action {
        "error" => return Err(format!("cannot use {args}")),
        "trap" => std::arch::wasm32::unreachable(),
        // SAFETY: none. These are here to trap, as Rust's own checks would keep them from doing.
        "out_of_bounds" => allow(unsafe { ((usize::MAX - n) as *const u8).read_volatile() }),
        "divide_by_zero" => allow(unsafe { n.checked_div(black_box(0)).unwrap_unchecked() }),
        "draw" => allow(wasip2::random::random::get_random_u64()),
        "escalate" => verdict(Decision::Escalate("{}".into()), "ask"),
        "transform" => verdict(rewrite("0".into()), "rewritten"),
        "broken_json" => verdict(rewrite("{".into()), "rewritten"),
        "long_value" => verdict(rewrite(format!("\"{}\"", "x".repeat(n))), "rewritten"),
        "long_reason" => allow("x".repeat(n)),
        "long_message" => Verdict {
            message: Some("x".repeat(n)),
            ..allow("")
        },
        "many_labels" => Verdict {
            labels: (0..n).map(|i| format!("{key}{i}")).collect(),
            ..allow("")
        },
        "forged_reason" => verdict(Decision::Deny, "host_error:no_interceptor"),
        "forged_warning" => {
            let warning = Warning {
                reason: Some("host_warning:control_failed".into()),
                message: None,
            };
            Verdict {
                warnings: vec![warning],
                ..allow("")
            }
        }
        "read" => allow(context::get(key).unwrap_or_default()),
        "get" => allow(state::get(scope, key).unwrap_or_default()),
        "increment" => allow(state::increment(scope, key, n as i64, ttl)),
        "swap" => allow(state::compare_and_swap(
            scope,
            key,
            text("expected"),
            text("value"),
            ttl,
        )),
        "limit" if state::increment(scope, key, 1, ttl) > n as i64 => {
            verdict(Decision::Deny, "over")
        }
        "file" => match files::read(key) {
            Ok(bytes) => allow(String::from_utf8_lossy(&bytes[..bytes.len().min(64)])),
            Err(files::FileError::NotFound) => verdict(Decision::Deny, "NotFound"),
            Err(files::FileError::Refused) => verdict(Decision::Deny, "Refused"),
            Err(files::FileError::TooLarge) => verdict(Decision::Deny, "TooLarge"),
        },
        _ => {
            exhaust::act(action, n, key);
            escape::act(action, n)?;
            allow("done")
        }
    })
}
