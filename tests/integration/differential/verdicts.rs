//! Random verdicts and resolutions, in the wire form.
//!
//! Three things are left to `conformance::tables`, because the SDK's emitter cannot follow the
//! contract there: a malformed path (§5.2), a transform that mistypes the context, and a
//! resolution that lacks its verdict (§9).

use fastrand::Rng;
use hookcell::Point;
use serde_json::{Value, json};

use super::case::{target, way_to_content};
use super::payload::{self, one_in, pick};

/// Makes verdicts about a target that holds `content`.
pub struct Verdicts {
    pub point: Point,
    pub content: Value,
}

impl Verdicts {
    pub fn rule(&self, rng: &mut Rng) -> Value {
        let verdict = match rng.u32(..40) {
            0 => return json!({"fault": pick(rng, &["raise", "trap"])}),
            1 => invalid(rng),
            2..5 => json!({"decision": "deny"}),
            5..13 => json!({"decision": "deny", "approval": payload::object(rng, 1)}),
            13..25 => self.transform(rng),
            _ => json!({"decision": "allow"}),
        };
        json!({"return": decorated(rng, verdict)})
    }

    pub fn answer(&self, rng: &mut Rng) -> Value {
        let (allow, deny) = (json!({"decision": "allow"}), json!({"decision": "deny"}));
        let (outcome, verdict) = match rng.u32(..20) {
            0 => return Value::Null,
            1 => return json!({"outcome": "unresolved"}),
            2 => return json!({"outcome": "approve", "verdict": allow, "context_identity": "x"}),
            3 => ("approve", invalid(rng)),
            4 => pick(rng, &[("approve", deny), ("reject", allow)]),
            5 => ("reject", json!({"decision": "deny", "approval": {}})),
            6..8 => ("reject", deny),
            8..13 => ("approve", self.transform(rng)),
            _ => ("approve", allow),
        };
        json!({"outcome": outcome, "verdict": decorated(rng, verdict)})
    }

    fn transform(&self, rng: &mut Rng) -> Value {
        let root = pick(rng, &["$target", "$target", "$policy_target"]);
        let way = way_to_content(self.point);
        let (steps, value) = match (rng.u32(..12), payload::steps(rng, &self.content)) {
            (0, steps) => (
                way.to_owned() + &steps + pick(rng, &[".absent", "[9]"]),
                json!(1),
            ),
            (1, _) => (String::new(), target(self.point, payload::object(rng, 2))),
            (_, steps) if steps.is_empty() && self.point == Point::PreToolCall => {
                (steps, payload::object(rng, 2))
            }
            (_, steps) => (way.to_owned() + &steps, payload::value(rng, 1)),
        };
        let transform = json!({"path": format!("{root}{steps}"), "value": value});
        json!({"decision": "transform", "transform": transform})
    }
}

fn invalid(rng: &mut Rng) -> Value {
    if one_in(rng, 4) {
        json!({"decision": "allow", "evidence": {"artefact": "x".repeat(10_240)}})
    } else {
        json!({"decision": pick(rng, &["allow", "deny"]), "reason": "host_error:forged"})
    }
}

fn message(rng: &mut Rng) -> String {
    if one_in(rng, 3) {
        // Around the 256-byte cut, at any offset within a character.
        "m".repeat(rng.usize(245..258)) + pick(rng, &["", "é", "中中", "🌍🌍🌍"])
    } else {
        pick(rng, &["no", "\"quoted\"\n"]).to_owned()
    }
}

/// Adds optional members. They come from small sets, so that unions meet repeats.
fn decorated(rng: &mut Rng, mut verdict: Value) -> Value {
    let warning = |rng: &mut Rng| match rng.u32(..4) {
        0 => json!({"message": message(rng)}),
        1 => json!({"reason": "w1", "message": message(rng)}),
        _ => json!({"reason": pick(rng, &["w1", "w2", "w3"])}),
    };
    let labels = ["pii", "secret", "外"];
    // Some reasons ask for another profile, as a hostile interceptor might.
    let reasons = ["r1", "r2", "parallel/unanimous", "on_approval=stop"];
    let members = [
        ("reason", json!(pick(rng, &reasons))),
        ("message", json!(message(rng))),
        ("warnings", json!([warning(rng), warning(rng)])),
        (
            "result_labels",
            json!([pick(rng, &labels), pick(rng, &labels)]),
        ),
        (
            "evidence",
            json!({"artefact": "a", "verification_pointers": {"profile": "urn:x"}}),
        ),
    ];
    for (key, value) in members {
        if one_in(rng, 3) && verdict.get(key).is_none() {
            verdict[key] = value;
        }
    }
    verdict
}
