//! Policies in layers: a lower one adds guards, and never loosens a higher one.

mod files;
mod judging;
mod keys;
mod property;

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use hookcell::{Config, Host, LoadError, Outcome, Session, Step};
use hookcell_tests::builder;
use serde_json::json;

use crate::scratch::ScratchDir;

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'\n";
const SHELL: &str = "[[interceptor]]\nsource = 'builtin:shell-guard'\n";
const SECRETS: &str = "[[interceptor]]\nsource = 'builtin:secrets'\n";
const DENY: &str = "{ decision = 'deny', reason = 'no' }";
const ASK: &str = "{ decision = 'deny', reason = 'ask', approval = {} }";

/// A resolver that approves everything.
const YES: &str = r#"approval.resolver = 'command'
approval.command = ['sed', '-E', 's/^\{("context_identity":[^,]*),.*/{\1,"outcome":"approve","verdict":{"decision":"allow"}}/']
"#;

fn rule(name: &str, when: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nname = '{name}'\nsource = 'builtin:rules'\nsettings.rule = [{{ when = '''{when} ''', verdict = {verdict} }}]\n"
    )
}

/// A verdict that puts `value` at `$target<path>`.
fn rewrite(path: &str, value: &str) -> String {
    format!(
        "{{ decision = 'transform', transform = {{ path = '$target{path}', value = '{value}' }} }}"
    )
}

/// A company's policy, and a user's that extends it from another directory.
struct Files(ScratchDir);

impl Deref for Files {
    type Target = ScratchDir;

    fn deref(&self) -> &ScratchDir {
        &self.0
    }
}

impl Files {
    fn new(company: &str, user: &str) -> Self {
        let files = Self(ScratchDir::new());
        files.write("etc/company.toml", company);
        files.write(
            "home/user.toml",
            format!("extends = '../etc/company.toml'\n{user}"),
        );
        files
    }

    fn path(&self, name: &str) -> PathBuf {
        self.join(name)
    }

    fn config(&self, name: &str) -> Result<Config, LoadError> {
        Config::from_file(self.path(name))
    }

    async fn load(&self, name: &str) -> Result<Host, LoadError> {
        builder(self.config(name)?).one_shot().load().await
    }

    async fn host(&self) -> Host {
        self.load("home/user.toml").await.unwrap()
    }

    async fn error(&self) -> LoadError {
        self.load("home/user.toml").await.unwrap_err()
    }
}

async fn session(company: &str, user: &str) -> Session {
    Files::new(company, user).host().await.session("s")
}

fn command(text: &str) -> Step {
    Step::pre_tool_call("1", "Bash", json!({"command": text}))
}

async fn call(session: &Session, tool: &str) -> Outcome {
    session
        .emit(Step::pre_tool_call("1", tool, json!({"text": "a"})))
        .await
}

fn decider(outcome: &Outcome) -> &str {
    &outcome.answers()[outcome.record().decided_by.unwrap()].name
}
