//! What the gateway does with one request.

mod files;
mod places;
pub mod support;

use hookcell_tests::gateway::Rig;
use serde_json::{Value, json};

use self::support::{
    APIS, KEY, MASK, MESSAGES, RESPONSES, SECRETS, Turn, count, deny, policy, refusal, rules, sent,
};
use super::wire::CHAT;

#[test]
fn a_result_is_judged_with_its_calls_name_and_arguments() {
    let when = r#"tool == "read" && context.tool_call.args.path == "a.txt" && target == "private""#;
    let rig = Rig::start(&policy(&[&deny("post_tool_call", when)]));
    for api in APIS {
        let turns = [Turn::User("Go"), Turn::Tool("1", "private")];
        let upstream = sent(&rig, api, support::request(api, &turns));
        assert!(
            upstream.contains("withheld this result: it was blocked by rules (no)"),
            "{upstream}"
        );
        assert!(!upstream.contains("private"), "{upstream}");
    }
}

#[test]
fn a_failed_result_is_judged_as_one_and_keeps_its_cache_marker_when_withheld() {
    let rig = Rig::start(&policy(&[&deny(
        "post_tool_call",
        "context.tool_result.is_error",
    )]));
    let result = |id: &str, is_error: bool| {
        let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
        json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error,
            "content": [{"type": "text", "text": "out"}, image], "cache_control": {"type": "ephemeral"}})
    };
    let content = [result("1", false), result("2", true)];
    let request = json!({"model": "m", "messages": [{"role": "user", "content": content}]});
    let upstream: Value = sent(&rig, MESSAGES, request).parse().unwrap();
    let withheld = json!({"type": "tool_result", "tool_use_id": "2", "is_error": true,
        "content": "Hookcell withheld this result: it was blocked by rules (no)", "cache_control": {"type": "ephemeral"}});
    assert_eq!(
        upstream["messages"][0]["content"],
        json!([content[0], withheld])
    );
}

#[test]
fn a_withheld_output_has_the_form_that_its_item_needs() {
    let rig = Rig::start(&policy(&[&deny("post_tool_call", "true")]));
    let input = json!([
        {"type": "shell_call_output", "call_id": "1", "output": [{"stdout": "private", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]},
        {"type": "computer_call_output", "call_id": "2", "output": {"type": "computer_screenshot", "file_id": "private"}},
    ]);
    let upstream = sent(&rig, RESPONSES, json!({"model": "m", "input": input}));
    assert!(!upstream.contains("private"), "{upstream}");
    let input = &upstream.parse::<Value>().unwrap()["input"];
    assert_eq!(input[0]["output"][0]["outcome"]["exit_code"], 1);
    assert_eq!(input[1]["output"]["type"], "computer_screenshot");
}

#[test]
fn the_model_is_told_of_a_mask_in_a_result() {
    let rig = Rig::start("");
    for api in APIS {
        let upstream = sent(&rig, api, support::request(api, &[Turn::Tool("1", KEY)]));
        let notice = format!(r"{MASK}\n\nHookcell changed this result. secrets");
        assert!(
            upstream.contains(&notice) && upstream.contains("Never write a mask back"),
            "{upstream}"
        );
    }
}

#[test]
fn the_blocks_of_a_prompt_are_one_input_and_each_keeps_its_own_text() {
    let rig = Rig::start(&policy(&[SECRETS]));
    let request = |key: &str| {
        let texts = [
            "a\nb".to_owned(),
            format!("{key}\nc"),
            "d".to_owned(),
            format!("e {key}"),
        ];
        let blocks = texts.map(|text| json!({"type": "text", "text": text}));
        json!({"model": "m", "messages": [{"role": "user", "content": blocks}]}).to_string()
    };
    assert_eq!(sent(&rig, CHAT, request(KEY)), request(MASK));
    assert_eq!(count(&rig, "input"), 1);
}

#[test]
fn every_api_shows_the_policy_the_same_messages() {
    let when = r#"target.map(m, m.role) == ["system", "user", "assistant", "tool"]
        && target[0].content == "Be brief" && target[1].content == "Go" && target[3].content == "text"
        && target[2].tool_calls == [{"id": "1", "name": "read", "args": {"path": "a.txt"}}]
        && target[3].tool_call_id == "1""#;
    let rig = Rig::start(&policy(&[&deny("pre_model_call", when)]));
    for api in APIS {
        let mut request = support::request(api, &[Turn::User("Go"), Turn::Tool("1", "text")]);
        match api {
            CHAT => {
                let system = json!({"role": "system", "content": "Be brief"});
                request["messages"]
                    .as_array_mut()
                    .unwrap()
                    .insert(0, system);
            }
            RESPONSES => request["instructions"] = "Be brief".into(),
            _ => request["system"] = json!([{"type": "text", "text": "Be brief"}]),
        }
        assert!(refusal(&rig, api, request).contains("blocked by rules (no)"));
    }
}

#[test]
fn a_hosted_tool_is_refused_at_start_up_and_the_session_goes_on_without_it() {
    let when = r#"target.tools_registered.exists(t, t in ["web_search", "mcp__crm"])"#;
    let rig = Rig::start(&policy(&[&deny("agent_startup", when)]));
    for (api, member, value) in [
        (CHAT, "web_search_options", json!({})),
        (RESPONSES, "tools", json!([{"type": "web_search"}])),
        (
            RESPONSES,
            "tools",
            json!([{"type": "mcp", "server_label": "crm"}]),
        ),
        (
            MESSAGES,
            "tools",
            json!([{"type": "web_search_20250305", "name": "web_search"}]),
        ),
        (
            MESSAGES,
            "mcp_servers",
            json!([{"type": "url", "name": "crm"}]),
        ),
    ] {
        let mut request = support::request(api, &[Turn::User("Go")]);
        sent(&rig, api, &request);
        request[member] = value;
        assert!(refusal(&rig, api, request).contains("blocked by rules (no)"));
    }
}

#[test]
fn what_would_bypass_the_policy_is_refused_by_name() {
    let rig = Rig::start("");
    for (member, value, name) in [
        ("background", json!(true), "`background`"),
        ("conversation", json!({"id": "conv_1"}), "`conversation`"),
        (
            "previous_response_id",
            json!("resp_of_another"),
            "`previous_response_id`",
        ),
        (
            "input",
            json!([{"type": "item_reference", "id": "msg_9"}]),
            "`item_reference`",
        ),
        ("input", json!([{"id": "msg_9"}]), "`item_reference`"),
    ] {
        let mut request =
            json!({"model": "m", "input": "Go", "background": false, "conversation": null});
        sent(&rig, RESPONSES, &request);
        request[member] = value;
        let message = refusal(&rig, RESPONSES, request);
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn a_body_that_the_upstream_could_read_otherwise_is_refused() {
    let rig = Rig::start("");
    let repeated =
        format!(r#"{{"messages":[{{"role":"user","content":"{KEY}","c\u006fntent":"Hi"}}]}}"#);
    assert!(refusal(&rig, CHAT, repeated).contains("duplicate key"));
    assert!(refusal(&rig, CHAT, "[]").contains("JSON object"));
    assert!(refusal(&rig, CHAT, "{} {}").contains("cannot be read"));
}

#[test]
fn a_rewrite_that_removes_messages_denies() {
    let emptied = "{ decision = 'transform', transform = { path = '$target', value = [] } }";
    let rig = Rig::start(&policy(&[&rules("pre_model_call", "true", emptied)]));
    let message = refusal(&rig, CHAT, support::request(CHAT, &[Turn::User("Go")]));
    assert!(message.contains("cannot add or remove"), "{message}");
}

#[test]
fn a_policy_that_only_evaluates_changes_nothing() {
    let rig = Rig::start(&policy(&[
        "mode = 'evaluate_only'",
        SECRETS,
        &deny("input", "true"),
    ]));
    for api in APIS {
        let request = support::request(api, &[Turn::User(KEY), Turn::Tool("1", KEY)]).to_string();
        assert_eq!(sent(&rig, api, &request), request);
    }
}

#[test]
fn the_manuals_rule_denies_web_search() {
    let rig = Rig::start(&crate::cli::manual::blocks("docs/gateway-requests.md", "toml")[0]);
    let request = json!({"model": "m", "input": "Go", "tools": [{"type": "web_search"}]});
    assert!(refusal(&rig, RESPONSES, request).contains("no_web_search"));
}

#[test]
fn a_prompt_whose_question_is_pending_is_not_remembered_as_rejected() {
    let ask = rules(
        "input",
        "true",
        "{ decision = 'deny', reason = 'review', approval = {} }",
    );
    let rig = Rig::start(&policy(&["approval.resolver = 'deferred'", &ask]));
    let request = || support::request(CHAT, &[Turn::User("Refund me")]);
    let refused = refusal(&rig, CHAT, request());
    assert!(refused.contains("approval_pending"), "{refused}");
    assert_eq!(refusal(&rig, CHAT, request()), refused);

    let id = &refused.split_once("(question ").unwrap().1[..10];
    let mut approve = hookcell_tests::hookcell(rig.dir.path());
    assert!(
        approve
            .args(["approvals", "approve", id])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(sent(&rig, CHAT, request()).contains("Refund me"));
}
