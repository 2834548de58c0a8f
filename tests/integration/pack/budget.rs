use hookcell::{Host, Step};
use hookcell_tests::accuracy::builtin;
use serde_json::json;

/// The budget with these settings, once on each kind of state store.
async fn hosts(settings: &str, dir: &tempfile::TempDir) -> Vec<Host> {
    let mut hosts = Vec::new();
    for url in [
        "memory:".into(),
        format!("sqlite:{}", dir.path().join("state.db").display()),
    ] {
        // The deadline is for a busy machine.
        let keys =
            format!("grant.state = true\ntimeout_ms = 60000\n{settings}\n[state]\nurl = '{url}'");
        hosts.push(builtin("budget", &keys).await);
    }
    hosts
}

/// Makes all the (session, tool) calls at once, and gives the tools of those that proceed.
async fn overlap(
    host: &Host,
    calls: impl Iterator<Item = (usize, &'static str)>,
) -> Vec<&'static str> {
    let mut tasks = tokio::task::JoinSet::new();
    for (session, tool) in calls {
        let session = host.session(&session.to_string());
        tasks.spawn(async move {
            let outcome = session
                .emit(Step::pre_tool_call("1", tool, json!({})))
                .await;
            let reason = outcome.verdict().reason.as_deref().unwrap_or_default();
            assert!(!reason.starts_with("host_error:"), "{reason}");
            outcome.proceeds().then_some(tool)
        });
    }
    tasks.join_all().await.into_iter().flatten().collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_calls_fill_nested_limits_exactly() {
    let dir = tempfile::tempdir().unwrap();
    for host in hosts(
        "settings.limit = [{ calls = 20 }, { calls = 3, tools = ['pay*'] }]",
        &dir,
    )
    .await
    {
        let passed = overlap(&host, (0..100).map(|n| (0, ["pay", "pay", "read"][n % 3]))).await;
        assert_eq!(passed.len(), 20);
        assert!(passed.iter().filter(|tool| **tool == "pay").count() <= 3);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_sessions_share_a_global_window_exactly() {
    let dir = tempfile::tempdir().unwrap();
    for host in hosts(
        "settings.limit = [{ calls = 7, scope = 'global', window_seconds = 3600 }]",
        &dir,
    )
    .await
    {
        assert_eq!(overlap(&host, (0..100).map(|n| (n, "read"))).await.len(), 7);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_repeats_are_exact_and_use_up_no_limit() {
    let dir = tempfile::tempdir().unwrap();
    for host in hosts(
        "settings = { repeat.calls = 3, limit = [{ calls = 5 }] }",
        &dir,
    )
    .await
    {
        assert_eq!(overlap(&host, (0..50).map(|_| (0, "read"))).await.len(), 3);
        assert_eq!(
            overlap(&host, ["a", "b", "c"].map(|tool| (0, tool)).into_iter())
                .await
                .len(),
            2
        );
    }
}
