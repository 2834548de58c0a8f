//! Policies in layers: a lower one adds guards, and never loosens a higher one.

mod files;
mod judging;
mod keys;
mod property;

use std::fs;
use std::path::PathBuf;

use hookcell::{Config, Host, LoadError, Outcome, Session, Step};
use hookcell_tests::builder;
use serde_json::json;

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
struct Files(tempfile::TempDir);

impl Files {
    fn new(company: &str, user: &str) -> Self {
        let files = Self(tempfile::tempdir().unwrap());
        files.write("etc/company.toml", company);
        files.write(
            "home/user.toml",
            &format!("extends = '../etc/company.toml'\n{user}"),
        );
        files
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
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
