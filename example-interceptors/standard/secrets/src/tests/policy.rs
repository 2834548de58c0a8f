//! The shared policy with real credentials. The crate `masking` tests it in depth.

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Point, Result, Value, json};

use crate::Secrets;

/// Made at run time, so that no scanner takes this file for a leak.
fn random(length: usize) -> String {
    let scattered = (1..).map(|i: usize| char::from((i * 37 % 127) as u8));
    scattered
        .filter(char::is_ascii_alphanumeric)
        .take(length)
        .collect()
}

fn change(args: Value) -> Value {
    let mut context = tool_call("change", args);
    context["extensions"]["hookcell"]["tool"] =
        json!({"files": [{"path": "db.yml", "access": "write"}]});
    context
}

#[test]
fn a_file_that_was_read_masked_can_be_edited_but_not_rewritten() -> Result<()> {
    let mut secrets = testing::load::<Secrets>(json!({}))?;
    let file = format!("url: postgres://shop:{}@db/shop\nport: 1\n", random(20));
    let shown = secrets.run(tool_result("read", json!(file)))?.target;
    let rewrite = secrets.run(change(json!({"content": shown})))?.verdict;
    assert_eq!(rewrite.decision(), Decision::Deny);
    assert_eq!(rewrite.reason(), Some("mask_written_back"));
    let edit = change(json!({"old_string": "port: 1", "new_string": "port: 2"}));
    assert_eq!(secrets.run(edit)?.verdict.decision(), Decision::Allow);
    Ok(())
}

#[test]
fn a_hard_coded_secret_may_be_removed_but_not_added() -> Result<()> {
    let mut secrets = testing::load::<Secrets>(json!({}))?;
    let line = random(64);
    for secret in [
        format!("TOKEN = \"ghp_{}\"", random(36)),
        format!("password: {}", random(20)),
        format!(
            "-----BEGIN {0}-----\n{line}\n{line}\n-----END {0}-----",
            "PRIVATE KEY"
        ),
    ] {
        for (old, new, decision) in [
            (&*secret, "env()", Decision::Allow),
            ("env()", &secret, Decision::Escalate),
        ] {
            let diff = format!(
                "@@ -1 +1 @@\n-{}\n+{}\n",
                old.replace('\n', "\n-"),
                new.replace('\n', "\n+")
            );
            for args in [
                json!({"old_string": old, "new_string": new}),
                json!({"diff": diff}),
            ] {
                assert_eq!(
                    secrets.run(change(args.clone()))?.verdict.decision(),
                    decision,
                    "{args}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_message_that_passed_once_is_masked_where_it_may_not_pass() -> Result<()> {
    let token = format!("ghp_{}", random(36));
    let exemption = json!({"value": token, "project": "/shop"});
    let mut secrets = testing::load::<Secrets>(json!({"exemption": [exemption]}))?;
    let mut decide = |project: &str, key: &str, text: &str| {
        let mut context = testing::context(Point::PreModelCall, json!([{key: text}]));
        context["extensions"]["hookcell"]["project"] = json!(project);
        secrets.run(context).unwrap().verdict.decision()
    };
    let (message, value) = (format!("{} {token}", "word ".repeat(99)), random(300));
    for _ in 0..2 {
        assert_eq!(decide("/shop", "content", &message), Decision::Allow);
        assert_eq!(decide("/shop", "content", &message), Decision::Allow);
        assert_eq!(decide("/blog", "content", &message), Decision::Transform);
        assert_eq!(decide("/blog", "content", &message), Decision::Transform);
        assert_eq!(decide("/blog", "content", &value), Decision::Allow);
        assert_eq!(decide("/blog", "password", &value), Decision::Transform);
    }
    Ok(())
}
