//! What the model and the person are told of a rewrite, and what the session keeps of it.

use super::rig::Rig;
use super::*;

/// A transform with further keys.
fn saying(path: &str, value: &str, keys: &str) -> String {
    transform(path, value).replacen('{', &format!("{{ {keys},"), 1)
}

fn whole_answer(rig: &mut Rig, request: Value, result: Value) -> Value {
    let id = rig.ask(request)["id"].clone();
    rig.server.send(response(id, result));
    rig.client().get_whole()["result"].take()
}

#[track_caller]
fn assert_tells_of_a_mask(words: &Value) {
    let words = words.as_str().unwrap();
    assert!(words.contains("Hookcell changed this result. pii (pii_masked): "));
    assert!(!words.contains(ADDRESS));
}

#[test]
fn a_mask_is_announced_after_the_servers_own_content_and_on_stderr() {
    let mut rig = Rig::new(PII);
    let result = whole_answer(&mut rig, call(1, "lookup", json!({})), text(ADDRESS));
    assert_eq!(result["content"].as_array().unwrap().len(), 2);
    assert_eq!(result["content"][0], text(MASKED)["content"][0]);
    assert_tells_of_a_mask(&result["content"][1]["text"]);
    rig.proxy.says("lookup: Hookcell changed this result. pii");

    let structured = json!({"content": [], "structuredContent": {"to": ADDRESS}});
    let result = whole_answer(&mut rig, call(2, "lookup", json!({})), structured);
    assert_eq!(result["structuredContent"], json!({"to": MASKED}));
    assert_tells_of_a_mask(&result["content"][0]["text"]);

    let read = request(3, "resources/read", json!({"uri": "file:///a"}));
    let item = json!({"uri": "file:///a", "text": ADDRESS});
    let result = whole_answer(&mut rig, read, json!({"contents": [item]}));
    assert_eq!(result["contents"][0], masked(&item));
    assert_eq!(result["contents"][1]["uri"], "hookcell:notice");
    assert_tells_of_a_mask(&result["contents"][1]["text"]);

    rig.ask(call(4, "lookup", json!({})));
    let error = json!({"code": 1, "message": ADDRESS});
    rig.server
        .send(json!({"jsonrpc": "2.0", "id": 4, "error": error}));
    assert_tells_of_a_mask(&rig.client().get_whole()["error"]["message"]);

    let plain = text("nothing to mask");
    let result = whole_answer(&mut rig, call(5, "lookup", json!({})), plain.clone());
    assert_eq!(result, plain);
}

#[test]
fn rewritten_arguments_are_announced_with_the_result() {
    let dry = saying("$target.dry", "true", "message = 'Only a dry run.'");
    let mut rig = Rig::new(&format!("{}{PII}", rule("pre_tool_call", "true", &dry)));
    let request = call(1, "deploy", json!({"dry": false}));
    assert_eq!(
        whole_answer(&mut rig, request, text("done"))["content"][1]["text"],
        "Hookcell changed this call's arguments. pre_tool_call: Only a dry run."
    );
}

#[test]
fn a_best_effort_rewrite_that_mcp_cannot_carry_lets_the_result_pass() {
    let verdict = saying("$target", "5", "warnings = [{ reason = 'best_effort' }]");
    let policy = rule("post_tool_call", "tool == 't'", &verdict);
    let mut rig = Rig::new(&format!("{policy}{ALLOW}"));
    let result = whole_answer(&mut rig, call(1, "t", json!({})), text("as it was"));
    assert_eq!(result, text("as it was"));
}

#[test]
fn the_labels_of_a_rewrite_last_by_whichever_route_it_came() {
    let verdict = saying("$target.note", "'masked'", "result_labels = ['shown']");
    let policy = rule("post_tool_call", "has(target.note)", &verdict)
        + &rule("pre_tool_call", "'shown' in labels", DENY);
    let (note, masked) = (json!({"note": "original"}), json!({"note": "masked"}));
    for method in [
        "tools/call",
        "resources/read",
        "prompts/get",
        "tasks/result",
        "log",
    ] {
        let mut rig = Rig::new(&policy);
        let params = json!({"name": "t", "uri": "file:///a", "taskId": "t1"});
        let shown = match method {
            "log" => {
                rig.answer(notification("notifications/message", note.clone()))["params"].take()
            }
            _ => rig.exchange(request(1, method, params), &note)["result"].take(),
        };
        assert_eq!(shown, masked, "{method}");
        tool_error(&rig.refused(call(2, "write", json!({})))["result"]);
    }
}
