//! The service's contexts get what those of every other adapter get.

use hookcell::{Agent, Step};

use super::*;

fn emit(replica: &Replica, agent: &str, session: &str, step: Step) -> Value {
    let context = step.into_context(&Agent::new(agent, "test"), session, 7, usize::MAX);
    replica.emit(context.unwrap().json().text()).json()
}

#[test]
fn a_denied_startup_denies_the_session_at_every_replica_until_another_passes() {
    let dir = directory(
        "state.url = 'sqlite:state.db'\n[[interceptor]]\nsource = 'builtin:rules'\n\
         [[interceptor.settings.rule]]\nverdict = { decision = 'deny', reason = 'unlisted' }\n\
         when = \"point == 'agent_startup' && context.agent.id == 'stranger'\"",
    );
    let [one, other] = [start(&dir, &[]), start(&dir, &[])];
    let starts = |agent| emit(&one, agent, "s", Step::agent_startup([""; 0]))["proceed"] == true;
    let ls = |replica, session| {
        let step = Step::pre_tool_call("1", "ls", json!({}));
        emit(replica, "stranger", session, step)
    };

    assert!(!starts("stranger"));
    for replica in [&one, &other] {
        let denied = ls(replica, "s");
        assert_eq!(denied["proceed"], false);
        let message = denied["verdict"]["message"].as_str().unwrap();
        assert!(message.contains("denied at start-up"), "{denied}");
        assert_eq!(denied["record"]["sequence"], 7);
    }
    assert_eq!(ls(&one, "another")["proceed"], true);
    emit(&one, "stranger", "s", Step::agent_shutdown("error"));
    assert_eq!(ls(&one, "s")["proceed"], false);
    assert!(starts("friend"));
    assert_eq!(ls(&other, "s")["proceed"], true);
}

#[test]
fn shell_and_file_tools_are_annotated() {
    let dir = directory(&format!("{QUEUE}{}", asks("guard")));
    let replica = start(&dir, &[]);
    let annotation = |tool, args: Value| {
        std::thread::scope(|scope| {
            scope.spawn(|| replica.emit(&call("s", 0, tool, &args)));
            let question = next_question(&replica);
            answer(&replica, &question, "reject", "");
            question["request"]["context"]["extensions"]["hookcell"]["tool"].clone()
        })
    };
    let shell = annotation("Monitor", json!({"command": "ls"}));
    assert_eq!(shell["command"], "/tool_call/args/command", "{shell}");
    let write = annotation("Write", json!({"file_path": "a.txt"}));
    assert_eq!(write["files"][0]["path"], "a.txt", "{write}");
    assert_eq!(write["files"][0]["access"], "write");
}
