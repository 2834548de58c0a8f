//! A marker that is planted in payload reaches no record, log line, metric or file of Hookcell's.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use hookcell::{ApprovalChoice, ApprovalQueue, Config, Event};
use hookcell_tests::service::Replica;
use serde_json::{Value, json};

use super::gateway::Conversation;
use super::mcp_client::{Client, Transport};
use super::step::Step;
use super::trial::{SESSION, Trial};
use super::{contexts, copilot_cli, gemini_cli, hook, library, opencode, replay};

/// Added to the default policy. The second rule fails, with an error that quotes the payload.
const MORE_GUARDS: &str = r#"
[[interceptor]]
source = "builtin:pii"

[[interceptor]]
source = "builtin:budget"
grant.state = true
settings = { limit = [{ calls = 1000, each_tool = true }], repeat = { calls = 1 } }

[[interceptor]]
source = "builtin:rules"
settings.rule = [
  { when = 'tool == "pay"', verdict = { decision = "deny", reason = "review", approval = {} } },
  { when = 'point == "pre_tool_call" && tool == "look_up" && target[target.key] == 1', verdict = { decision = "deny" } },
]
"#;
const SERVICES: &str = "audit.path = 'audit.jsonl'\nstate.url = 'sqlite:state.db'\n\
                        approval = { resolver = 'queue', timeout_ms = 120000 }\n";
const DEFAULT_POLICY: &str = include_str!("../../../host/runtime/src/policy/default.toml");

/// Gives what `_meta` holds as a log message, under a method that the payload names, and as its answer.
const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    meta = request["params"]["_meta"]
    print(json.dumps({"jsonrpc": "2.0", "method": meta["method"], "params": meta["answer"]}))
    print(meta["method"])
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **meta["answer"]}), flush=True)
"#;

/// A value with the marker in keys and in text, beside things that the guards mask.
fn payload(rng: &mut Rng, marker: &str, depth: u8) -> Value {
    match if depth == 0 {
        rng.u8(..3)
    } else {
        rng.u8(3..6)
    } {
        0 => json!(format!("write to {marker}@example.com")),
        1 => json!(format!("postgres://app:{marker}@db.internal/app")),
        2 => json!(json!({marker: format!("{marker}@example.com")}).to_string()),
        3 => json!([marker, {marker: payload(rng, marker, depth - 1)}]),
        4 => json!({format!("Roe_{marker}"): payload(rng, marker, depth - 1)}),
        _ => json!({format!("{marker} \"é/"): payload(rng, marker, depth - 1), "note": marker}),
    }
}

/// Calls that pass, are denied, are put to a person and make a guard fail, each with a result.
fn steps(rng: &mut Rng, marker: &str) -> Vec<Step> {
    let mut value = || {
        let depth = rng.u8(1..4);
        payload(rng, marker, depth)
    };
    let repeated = json!({marker: marker});
    let mut calls = vec![
        vec![("search", json!({marker: value()}))],
        vec![("search", repeated.clone()), ("search", repeated)],
        vec![("pay", json!({"to": value()}))],
        vec![("pay", json!({marker: marker}))],
        vec![("look_up", json!({"key": marker}))],
        vec![("Bash", json!({"command": format!("rm -rf / # {marker}")}))],
        vec![("Bash", json!({"command": format!("${marker} '{marker}")}))],
        vec![(
            "Bash",
            json!({"command": format!("cat ~/.ssh/{marker}/id_rsa")}),
        )],
        vec![("Read", json!({"file_path": format!("/srv/{marker}/.env")}))],
    ];
    rng.shuffle(&mut calls);
    let both = |(tool, args): (&str, Value)| {
        let call = Step {
            tool: tool.to_owned(),
            args: args.as_object().unwrap().clone(),
            ..Step::default()
        };
        let mut result = call.clone();
        let depth = rng.u8(1..4);
        result.result = Some(json!({"patients": payload(rng, marker, depth)}));
        [call, result]
    };
    calls.into_iter().flatten().flat_map(both).collect()
}

/// One adapter's run. Each driver returns what the adapter logged, counted or recorded outside its files.
struct Run {
    trial: Trial,
    marker: String,
    started: SystemTime,
}

impl Run {
    /// Also call this while a server runs, since SQLite removes its write-ahead log at the end.
    fn assert_no_file_holds_the_marker(&self) {
        let is_new = |file: &PathBuf| {
            let modified = file.metadata().and_then(|file| file.modified());
            modified.is_ok_and(|time| time >= self.started)
        };
        let cached = files(&hookcell_tests::cache()).into_iter().filter(is_new);
        let mut search = std::process::Command::new("grep");
        // In another process, since closing a database here would drop this one's locks on it.
        search.args(["-lisF", &self.marker]);
        let found = search.args(files(self.trial.home.path())).args(cached);
        let found = String::from_utf8(found.output().unwrap().stdout).unwrap();
        assert_eq!(found, "", "they hold {}", self.marker);
    }

    fn stderr(&self, args: &[&str], input: &[Value]) -> String {
        String::from_utf8(self.trial.run(args, input).stderr).unwrap()
    }

    fn contexts(&self) -> Vec<Value> {
        let steps = self.trial.steps().iter().enumerate();
        let mut contexts = Vec::from_iter(steps.map(contexts::context));
        let mut invalid = contexts[1].clone();
        invalid["tool_call"]["args"] = json!({&self.marker: u64::MAX});
        invalid["target"] = invalid["tool_call"]["args"].clone();
        contexts.extend([invalid, json!({"interception_point": self.marker})]);
        contexts
    }

    fn hook(&self, agent: &str) -> String {
        let mut events = Vec::from_iter(self.trial.steps().iter().map(hook::event));
        let mut failure = events[1].clone();
        failure["hook_event_name"] = json!("PostToolUseFailure");
        failure["error"] = json!(format!("no mailbox {}@example.com", self.marker));
        events.extend((agent == "claude-code").then_some(failure));
        let send = |event| self.stderr(&["hook", agent], &[event]);
        events.into_iter().map(send).collect()
    }

    fn mcp(&self, transport: Transport) -> String {
        let mut client = Client::start(&self.trial, transport, SERVER);
        let results = self
            .trial
            .steps()
            .iter()
            .filter(|step| step.result.is_some());
        for (id, step) in results.enumerate() {
            let answer = match id % 3 {
                0 => json!({"error": {"code": 1, "message": self.marker, "data": step.result}}),
                _ => json!({"result": step.result}),
            };
            let meta = json!({"method": self.marker, "answer": answer});
            let params = json!({"name": step.tool, "arguments": step.args, "_meta": meta});
            for method in ["tools/call", "prompts/get"] {
                let request = json!({"id": id, "method": method, "params": params});
                client.ask(&request);
            }
        }
        self.assert_no_file_holds_the_marker();
        let metrics = client.metrics();
        assert!(client.finish());
        metrics
    }

    fn serve(&self) -> String {
        let flags = ["--verbose", "--config", self.trial.config.to_str().unwrap()];
        let replica = Replica::start(self.trial.home.path(), &flags);
        let record =
            |context: &Value| replica.emit(&context.to_string()).json()["record"].to_string();
        let mut records = String::from_iter(self.contexts().iter().map(record));
        let repeated_key = format!(r#"{{"{0}": 1, "{0}": 2}}"#, self.marker);
        records += &replica.emit(&repeated_key).json()["record"].to_string();
        self.assert_no_file_holds_the_marker();
        records + &replica.get("/metrics").text + &replica.log()
    }

    /// The marker is the client's key too.
    fn gateway(&self) -> String {
        let mut conversation = Conversation::start(&self.trial, &self.marker);
        for step in self.trial.steps() {
            conversation.play(step);
        }
        let gateway = &conversation.gateway;
        let body = json!({"messages": [{"role": "user", "content": self.marker}]}).to_string();
        let repeated_key = format!(r#"{{"{0}": 1, "{0}": 2}}"#, self.marker);
        for path in ["/v1/chat/completions", &format!("/v1/{0}?{0}", self.marker)] {
            for body in [&body, &repeated_key] {
                gateway.send("POST", path, &[("authorization", &self.marker)], body);
            }
        }
        self.assert_no_file_holds_the_marker();
        gateway.get("/metrics").text + &gateway.log()
    }

    fn replay(&self) -> String {
        let messages = Vec::from_iter(self.trial.steps()[1..].iter().map(replay::message));
        let flags = ["replay", "-", "--records", "records.jsonl"];
        let log = self.stderr(&flags, &[json!({"messages": messages})]);
        let records = fs::read_to_string(self.trial.project.join("records.jsonl")).unwrap();
        assert!(records.contains("pii_masked"), "{log}");
        log
    }

    fn library(&self) -> String {
        let (sender, log) = std::sync::mpsc::channel();
        let faults = sender.clone();
        let builder = hookcell_tests::builder(Config::from_file(&self.trial.config).unwrap());
        let builder = builder.on_event(move |event| {
            if let Event::Fault { text } = event {
                faults.send(text.to_owned()).ok();
            }
        });
        hookcell::executor::single_threaded()
            .unwrap()
            .block_on(async {
                let session = builder.load().await.unwrap().session(SESSION);
                for step in self.trial.steps() {
                    let outcome = session.emit(library::host_step(step)).await;
                    sender.send(json!(outcome.record()).to_string()).unwrap();
                }
                self.assert_no_file_holds_the_marker();
            });
        log.try_iter().collect()
    }

    /// Approves and rejects by turns until `done` is set. It counts the questions that held the marker.
    async fn answer(&self, queue: &ApprovalQueue, done: &AtomicBool) -> usize {
        let mut answered = 0;
        while !done.load(Ordering::SeqCst) {
            for question in queue.list().await.unwrap() {
                let choice = match answered % 2 {
                    0 => ApprovalChoice::Approve,
                    _ => ApprovalChoice::Reject(None),
                };
                queue.answer(&question.id, choice).await.unwrap();
                answered += usize::from(json!(question).to_string().contains(&self.marker));
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        answered
    }
}

fn files(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let within = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => vec![path],
    };
    entries.map(|entry| entry.path()).flat_map(within).collect()
}

/// `$HOOKCELL_TEST_SEED` gives other payloads.
fn assert_nothing_leaks(adapter: u64, asks: bool, driver: fn(&Run) -> String) {
    let seed = std::env::var("HOOKCELL_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed * 100 + adapter);
    let marker = format!("k7q{}", String::from_iter((0..14).map(|_| rng.digit(36))));
    let policy = format!("{SERVICES}{DEFAULT_POLICY}{MORE_GUARDS}");
    let run = Run {
        trial: Trial::of_steps(&policy, steps(&mut rng, &marker)),
        marker,
        started: SystemTime::now(),
    };
    let runtime = hookcell::executor::single_threaded().unwrap();
    // It stays open to the end, and so does the write-ahead log.
    let queue = ApprovalQueue::open(&Config::from_file(&run.trial.config).unwrap()).unwrap();
    let done = AtomicBool::new(false);
    let (log, answered) = std::thread::scope(|scope| {
        let approver = scope.spawn(|| runtime.block_on(run.answer(&queue, &done)));
        let log = scope.spawn(|| driver(&run)).join();
        done.store(true, Ordering::SeqCst);
        (log.unwrap(), approver.join().unwrap())
    });
    if asks {
        assert!(answered >= 2, "{log}");
        assert!(
            json!(run.trial.audited())
                .to_string()
                .contains("pii_masked")
        );
    }
    let leaks = Vec::from_iter(log.lines().filter(|line| line.contains(&run.marker)));
    assert!(leaks.is_empty(), "{} is in {leaks:#?}", run.marker);
    run.assert_no_file_holds_the_marker();
}

#[test]
fn claude_code_hook() {
    assert_nothing_leaks(0, true, |run| run.hook("claude-code"));
}

#[test]
fn codex_hook() {
    assert_nothing_leaks(1, true, |run| run.hook("codex"));
}

#[test]
fn copilot_cli_hook() {
    assert_nothing_leaks(31, true, |run| {
        let send = |step| run.stderr(&["hook", "copilot-cli"], &[copilot_cli::event(step)]);
        run.trial.steps().iter().map(send).collect()
    });
}

#[test]
fn gemini_cli_hook() {
    assert_nothing_leaks(30, true, |run| {
        let send = |step| run.stderr(&["hook", "gemini-cli"], &[gemini_cli::event(step)]);
        run.trial.steps().iter().map(send).collect()
    });
}

#[test]
fn opencode_hook() {
    assert_nothing_leaks(32, true, |run| {
        let send = |step| run.stderr(&["hook", "opencode"], &[opencode::event(step)]);
        run.trial.steps().iter().map(send).collect()
    });
}

#[test]
fn mcp() {
    assert_nothing_leaks(2, true, |run| run.mcp(Transport::Stdio));
}

#[test]
fn mcp_url() {
    assert_nothing_leaks(20, true, |run| run.mcp(Transport::Url));
}

#[test]
fn mcp_listen() {
    assert_nothing_leaks(21, true, |run| run.mcp(Transport::Listen));
}

#[test]
fn serve() {
    assert_nothing_leaks(3, true, Run::serve);
}

#[test]
fn gateway() {
    assert_nothing_leaks(18, true, Run::gateway);
}

#[test]
fn eval() {
    assert_nothing_leaks(4, true, |run| run.stderr(&["eval"], &run.contexts()));
}

#[test]
fn replay() {
    assert_nothing_leaks(5, false, Run::replay);
}

#[test]
fn rust() {
    assert_nothing_leaks(6, true, Run::library);
}
