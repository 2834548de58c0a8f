//! Runs a real client through `tests/agents/drive.py`.

use hookcell_tests::{cache, root};

use super::*;

/// One prompt, and all that came of it.
pub struct Turn {
    /// What the client wrote for its user.
    pub shown: String,
    /// The body of each request to the model.
    pub requests: Vec<String>,
}

impl Turn {
    /// All that the model was sent.
    pub fn sent(&self) -> String {
        self.requests.concat()
    }

    /// What the model was last sent as each tool's result.
    pub fn results(&self) -> Vec<String> {
        let request: Value = serde_json::from_str(self.requests.last().unwrap()).unwrap();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let messages = list(&request["messages"]).into_iter();
        let parts = messages.flat_map(|message| list(&message["content"]));
        let anthropic = parts.filter(|part| part["type"] == "tool_result");
        let openai = list(&request["input"]).into_iter();
        let openai = openai.filter(|item| item.get("output").is_some());
        anthropic
            .chain(openai)
            .map(|result| result.to_string())
            .collect()
    }
}

pub fn call(name: &str, input: Value) -> Value {
    json!({"name": name, "input": input})
}

pub fn shell(agent: &str, command: &str) -> Value {
    match agent {
        CLAUDE => call("Bash", json!({"command": command})),
        GEMINI => call("run_shell_command", json!({"command": command})),
        _ => call("exec_command", json!({"cmd": command})),
    }
}

impl Home {
    pub fn installed(agent: &str, policy: &[&str]) -> Self {
        let home = Self::with_policy(policy);
        home.succeed(&["install", agent]);
        home
    }

    /// A turn in which the model makes these calls.
    pub fn turn(&self, agent: &str, calls: &[Value]) -> Turn {
        self.drive(agent, json!({"calls": calls}))
    }

    pub fn drive(&self, agent: &str, script: Value) -> Turn {
        self.drive_in("project", agent, script)
    }

    /// In a network namespace with loopback only, and with none of our environment.
    pub fn drive_in(&self, directory: &str, agent: &str, mut script: Value) -> Turn {
        let client = root().join(".tools/agents").join(agent);
        assert!(
            client.exists(),
            "{agent} is not installed: run scripts/setup"
        );
        let members = script.as_object_mut().unwrap();
        for (key, usual) in [
            ("prompt", json!("Go on.")),
            ("calls", json!([])),
            ("answer", json!("Done.")),
        ] {
            members.entry(key).or_insert(usual);
        }
        fs::create_dir_all(self.path("tmp")).unwrap();
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "env", "-i"]);
        for (variable, value) in [
            ("HOME", self.0.path().to_owned()),
            ("TMPDIR", self.path("tmp")),
            ("HOOKCELL_CACHE_DIR", cache()),
            ("PATH", "/usr/local/bin:/usr/bin:/bin".into()),
        ] {
            command.arg(format!("{variable}={}", value.display()));
        }
        command
            .args(["python3", "-B"])
            .arg(root().join("tests/agents/drive.py"));
        command.arg(agent).arg(client).arg(script.to_string());
        command.current_dir(self.path(directory));
        if self.path("etc").exists() {
            command = self.on_machine(&command);
        }
        let mut report = Run::of(&mut command).reply();
        Turn {
            shown: report["shown"].as_str().unwrap().to_owned(),
            requests: serde_json::from_value(report["requests"].take()).unwrap(),
        }
    }
}
