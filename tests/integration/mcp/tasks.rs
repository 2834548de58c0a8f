//! Results that come later, through a task.

use super::rig::Rig;
use super::*;

fn as_task(id: u32, tool: &str) -> Value {
    request(
        id,
        "tools/call",
        json!({"name": tool, "arguments": {"n": 1}, "task": {}}),
    )
}

fn about(method: &str, task: &str) -> Value {
    request(9, method, json!({"taskId": task}))
}

/// Masks addresses, blocks calls of `wipe`, and withholds the text that `vault` gives.
fn rig() -> Rig {
    let vault = "tool == 'vault' && context.tool_call.args.n == 1 && (has(target.content) || has(target.code))";
    let (before, after) = (
        rule("pre_tool_call", "tool == 'wipe'", DENY),
        rule("post_tool_call", vault, DENY),
    );
    Rig::new(&format!("{before}{after}{PII}"))
}

#[test]
fn tasks_result_is_judged_as_the_call_that_started_it() {
    let mut rig = rig();
    assert_eq!(rig.refused(as_task(1, "wipe"))["error"]["code"], 403);
    let created = json!({
        "task": {"taskId": "t1", "status": "working"},
        "_meta": {"io.modelcontextprotocol/model-immediate-response": ADDRESS},
    });
    assert_eq!(
        rig.exchange(as_task(2, "vault"), &created)["result"],
        masked(&created)
    );
    let result = &rig.exchange(about("tasks/result", "t1"), &text("gold"))["result"];
    assert!(tool_error(result).ends_with("Not today."));
    assert_eq!(
        result["_meta"]["io.modelcontextprotocol/related-task"]["taskId"],
        "t1"
    );

    let unknown = rig.exchange(about("tasks/result", "older"), &text(ADDRESS));
    assert_eq!(unknown["result"], text(MASKED));
}

#[test]
fn status_messages_are_judged_wherever_they_appear() {
    let mut rig = rig();
    let status = json!({"taskId": "t1", "status": "failed", "statusMessage": ADDRESS});
    for method in ["tasks/get", "tasks/cancel", "tasks/update"] {
        assert_eq!(
            rig.exchange(about(method, "t1"), &status)["result"],
            masked(&status)
        );
    }
    let list = json!({"tasks": [status]});
    assert_eq!(
        rig.exchange(request(1, "tasks/list", json!({})), &list)["result"],
        masked(&list)
    );

    let notice = |n: u32| {
        let status = json!({"taskId": "t1", "statusMessage": format!("{ADDRESS}{}", " x".repeat(n as usize % 2 * 5000)), "n": n});
        notification("notifications/tasks/status", status)
    };
    (1..20).for_each(|n| rig.server.send(notice(n)));
    (1..20).for_each(|n| assert_eq!(rig.client().get(), masked(&notice(n))));
}

#[test]
fn a_result_inside_a_status_is_judged_as_the_call_that_started_it() {
    let mut rig = rig();
    for (tool, task) in [("vault", "t1"), ("other", "t2")] {
        let created = json!({"resultType": "task", "taskId": task, "status": "working"});
        rig.exchange(call(1, tool, json!({"n": 1})), &created);
    }
    let done = |task| json!({"taskId": task, "status": "completed", "statusMessage": ADDRESS, "result": text(ADDRESS)});
    assert_eq!(
        rig.exchange(about("tasks/get", "t2"), &done("t2"))["result"],
        masked(&done("t2"))
    );
    tool_error(&rig.exchange(about("tasks/get", "t1"), &done("t1"))["result"]["result"]);
    tool_error(&rig.answer(notification("notifications/tasks", done("t1")))["params"]["result"]);

    let failed =
        json!({"taskId": "t1", "status": "failed", "error": {"code": 1, "message": "gold"}});
    let status = &rig.exchange(about("tasks/get", "t1"), &failed)["result"];
    tool_error(&status["result"]);
    assert_eq!(
        (&status["status"], status.get("error")),
        (&json!("completed"), None)
    );
}
