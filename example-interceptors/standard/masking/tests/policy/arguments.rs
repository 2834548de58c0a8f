use hookcell_guest::Decision::{self, Allow, Escalate};
use hookcell_guest::testing::tool_call;
use hookcell_guest::{Value, json};

use crate::{edit, file_call, guard, patch, patch_text, shell, write};

fn assert_all(decision: Decision, calls: impl IntoIterator<Item = Value>) {
    for call in calls {
        let verdict = guard(json!({})).run(call.clone()).unwrap().verdict;
        assert_eq!(verdict.decision(), decision, "{}", call["target"]);
    }
}

#[test]
fn a_value_may_be_removed_from_its_file_or_left_in_it() {
    let removal = patch_text("a.py", "-PIN = 77771234\n+PIN = env()");
    assert_all(
        Allow,
        [
            edit("a.py", "PIN = 77771234", "PIN = env()"),
            edit("a.py", "f(77771234, 1)", "f(77771234, 2)"),
            file_call(
                "a.py",
                json!({"edits": [{"oldText": "77771234", "newText": "pin"}]}),
            ),
            patch("a.py", "-PIN = 77771234\n+PIN = env()"),
            patch("a.py", " PIN = 77771234\n-a\n+b"),
            shell(format!("apply_patch <<'EOF'\n{removal}EOF")),
            shell("sed -i 's/77771234/env()/' a.py"),
            shell("sed -i '/77771234/d' a.py"),
        ],
    );
}

#[test]
fn a_value_that_goes_somewhere_new_escalates() {
    let removal = patch_text("a.py", "-PIN = 77771234");
    assert_all(
        Escalate,
        [
            edit("a.py", "PIN = env()", "PIN = 77771234"),
            edit("a.py", "PIN = 77771234", "PIN = 77779876"),
            edit("a.rb", "@@a = 1", "@@a = 1\n  @@pin = 77771234"),
            write("a.diff", &removal),
            patch("a.py", "-77771234\n*** Add File: b.py\n+77771234"),
            shell(format!(
                "apply_patch <<'EOF'\n{removal}EOF\nnotify 77771234"
            )),
            shell("git apply -R <<'EOF'\n--- a/a\n+++ b/a\n@@ -1 +0 @@\n-77771234\nEOF"),
            shell("sed -i 's/env()/77771234/' a.py"),
            tool_call("post", json!({"old_string": "77771234"})),
            tool_call("post", json!({"pin": 77771234})),
            tool_call("post", json!({"77771234": true})),
        ],
    );
}

#[test]
fn a_value_that_may_be_made_up_stops_no_call() {
    for setting in ["escalate", "deny"] {
        let outcome = guard(json!({"tool_arguments": setting})).run(shell("login 55551234"));
        assert_eq!(outcome.unwrap().verdict.decision(), Allow);
    }
}

#[test]
fn the_message_names_a_way_out_and_each_setting_lets_the_call_through() {
    let call = shell("login 77771234");
    let verdict = guard(json!({})).run(call.clone()).unwrap().verdict;
    let message = verdict.message().unwrap();
    assert!(message.contains("`hookcell allow`"));
    assert!(!message.contains("1234"));
    for settings in [
        json!({"allow": ["77771234"]}),
        json!({"exemption": [{"value": "77771234"}]}),
        json!({"tool_arguments": "allow"}),
    ] {
        assert_eq!(
            guard(settings)
                .run(call.clone())
                .unwrap()
                .verdict
                .decision(),
            Allow
        );
    }
}
