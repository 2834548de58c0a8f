//! The limits on compiling, and what happens to a compilation that many wait for, or nobody.

use std::fs;
use std::io::Write;
use std::mem::MaybeUninit;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use hookcell::{Config, Host};
use hookcell_tests::components::slow_to_compile;
use hookcell_tests::hookcell;
use rustix::fs::inotify;
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::fixtures::{Heard, call};

/// A directory with the policy `hookcell.toml`, and its one plugin.
fn policy(keys: &str, component: &[u8]) -> TempDir {
    let dir = tempdir().unwrap();
    fs::write(
        dir.path().join("hookcell.toml"),
        format!("{keys}\n[[interceptor]]\nsource = 'a.wasm'"),
    )
    .unwrap();
    fs::write(dir.path().join("a.wasm"), component).unwrap();
    fs::create_dir(dir.path().join("cache")).unwrap();
    dir
}

fn builder(dir: &Path) -> hookcell::Builder {
    let file = dir.join("hookcell.toml");
    Host::builder_with(move || Config::from_file(&file)).cache_dir(Some(dir.join("cache")))
}

fn hook(dir: &Path, deadline_ms: &str) -> Child {
    let mut command = hookcell(dir);
    command.args([
        "hook",
        "claude-code",
        "--config",
        "hookcell.toml",
        "--deadline-ms",
        deadline_ms,
    ]);
    command.env("HOOKCELL_CACHE_DIR", dir.join("cache"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "any", "tool_input": {}});
    write!(child.stdin.take().unwrap(), "{event}").ok();
    child
}

fn allows(hook: Child) -> bool {
    let output = hook.wait_with_output().unwrap();
    output.status.success() && output.stdout.is_empty()
}

#[tokio::test]
async fn a_component_is_refused_past_either_limit_and_loads_below_both() {
    for (key, value, amount) in [
        ("max_mb", 96, "96 MiB of memory"),
        ("max_seconds", 1, "1 s of processor time"),
    ] {
        let keys = format!("compile.{key} = {value}");
        builder(policy(&keys, &slow_to_compile(500)).path())
            .load()
            .await
            .unwrap();

        let dir = policy(&keys, &slow_to_compile(200_000));
        let error = builder(dir.path()).load().await.unwrap_err().to_string();
        assert!(
            error.contains("a.wasm") && error.contains(amount),
            "{error}"
        );
        assert!(error.contains(&format!("raise `compile.{key}`")), "{error}");
        let uncached = builder(dir.path()).cache_dir(None).load().await;
        assert_eq!(uncached.unwrap_err().to_string(), error);

        let heard = Heard::default();
        let again = heard.listen(builder(dir.path())).load().await;
        assert_eq!(
            (again.unwrap_err().to_string(), heard.take()),
            (error, Vec::new())
        );
    }
}

#[tokio::test]
async fn a_refused_component_loads_once_its_limit_is_raised() {
    let dir = policy("compile.max_mb = 1", &slow_to_compile(3000));
    builder(dir.path()).load().await.unwrap_err();
    fs::write(
        dir.path().join("hookcell.toml"),
        "[[interceptor]]\nsource = 'a.wasm'",
    )
    .unwrap();
    builder(dir.path()).load().await.unwrap();
}

#[tokio::test]
async fn the_old_policy_answers_while_a_reload_compiles_and_after_it_is_refused() {
    let dir = policy("compile.max_seconds = 1", &slow_to_compile(0));
    let host = builder(dir.path()).load().await.unwrap();
    fs::write(dir.path().join("a.wasm"), slow_to_compile(200_000)).unwrap();
    let reload = tokio::spawn({
        let host = host.clone();
        async move { host.reload().await }
    });
    let mut answered = 0;
    while !reload.is_finished() {
        assert!(call(&host.session("s"), "any", json!({})).await.proceeds());
        answered += 1;
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert!(answered > 1);
    assert!(
        reload
            .await
            .unwrap()
            .unwrap_err()
            .message()
            .contains("processor time")
    );
    assert!(call(&host.session("s"), "any", json!({})).await.proceeds());
}

#[test]
fn fifty_hooks_on_a_cold_cache_compile_once() {
    let dir = policy("", &slow_to_compile(3000));
    let watcher =
        inotify::init(inotify::CreateFlags::NONBLOCK | inotify::CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(
        &watcher,
        dir.path().join("cache"),
        inotify::WatchFlags::MOVED_TO,
    )
    .unwrap();

    let hooks = Vec::from_iter((0..50).map(|_| hook(dir.path(), "57000")));
    assert_eq!(
        hooks
            .into_iter()
            .map(allows)
            .filter(|allowed| *allowed)
            .count(),
        50
    );

    let mut buffer = [MaybeUninit::uninit(); 4096];
    let (mut events, mut stored) = (inotify::Reader::new(&watcher, &mut buffer), 0);
    while let Ok(event) = events.next() {
        stored += usize::from(event.file_name().unwrap().to_bytes().ends_with(b".cwasm"));
    }
    assert_eq!(stored, 1);
}

#[test]
fn a_compilation_that_outlasts_its_hook_serves_a_later_one() {
    let dir = policy("", &slow_to_compile(12_000));
    assert!(!allows(hook(dir.path(), "200")));
    assert!((0..600).any(|_| allows(hook(dir.path(), "200"))));
}
