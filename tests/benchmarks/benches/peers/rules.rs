//! A session's first call of `builtin:rules`, against its later ones.

use std::time::Duration;

use hookcell::{Config, Session, Step};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::race::{race, row, timed};

/// A policy's entry with so many rules, of which none holds for a call of `grep`.
pub fn policy(count: usize, keys: &str) -> String {
    let rule = |number: usize| {
        let when = match number % 3 {
            0 => format!(r#"tool == "pay_{number}" && target.amount > {number}"#),
            1 => format!(r#"commands.exists(c, c.is("deploy{number} production"))"#),
            _ => format!(r#"tool == "fetch_{number}" && target.url.matches("^http://10[.]")"#),
        };
        let verdict = format!("{{ decision = 'deny', reason = 'rule_{number}' }}");
        format!("[[interceptor.settings.rule]]\nwhen = '{when}'\nverdict = {verdict}\n")
    };
    let rules = String::from_iter((0..count).map(rule));
    format!("[[interceptor]]\nname = 'rules'\nsource = 'builtin:rules'\n{keys}\n{rules}")
}

pub fn run(runtime: &Runtime) {
    let config = Config::from_toml(&policy(10, ""), "hookcell.toml").unwrap();
    let host = crate::load(runtime, config);
    let call = |session: &Session, index: usize| {
        let args = json!({"command": format!("grep -n café notes/{index}.md | head")});
        let step = Step::pre_tool_call("1", "Bash", args);
        timed(|| assert!(runtime.block_on(session.emit(step)).proceeds()))
    };
    let warm = host.session("warm");
    let first = |index: usize| call(&host.session(&index.to_string()), index);
    let after_a_pause = |work: &dyn Fn() -> Duration| {
        std::thread::sleep(Duration::from_millis(3));
        work()
    };
    let [at_once, warm_at_once, apart, warm_apart] = race([
        &mut |index| first(index),
        &mut |index| call(&warm, index),
        &mut |index| after_a_pause(&|| first(index)),
        &mut |index| after_a_pause(&|| call(&warm, index)),
    ]);
    let work = "A session's first call of 10 rules";
    row(
        &format!("{work}, 3 ms apart"),
        &apart,
        "A warm call",
        &warm_apart,
    );
    row(
        &format!("{work}, back to back"),
        &at_once,
        "A warm call",
        &warm_at_once,
    );
}
