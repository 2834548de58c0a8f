//! What a step meets under layers.

use hookcell::{HostError, Mode};
use hookcell_tests::samples::secret;

use super::*;

const RESET: &str = "git reset --hard";

#[tokio::test]
async fn the_default_policy_works_below_itself() {
    let host = Files::new(Config::DEFAULT_POLICY, Config::DEFAULT_POLICY)
        .host()
        .await;
    let last = host.interceptors().pop().unwrap();
    assert_eq!((&*last.config.name, last.layer), ("shell-guard@2", 1));
    assert!(last.layer_file.unwrap().ends_with("user.toml"));
    let session = host.session("s");
    assert_eq!(session.emit(command("ls")).await.answers().len(), 6);
    assert_eq!(decider(&session.emit(command(RESET)).await), "shell-guard");
}

#[tokio::test]
async fn either_layer_can_watch_while_the_other_enforces() {
    let watch = "mode = 'evaluate_only'\n";
    let (a, b) = (
        rule("a", "tool == 'a'", DENY),
        rule("b", "tool == 'b'", DENY),
    );
    for (company, user, passes) in [
        (watch, "", [true, false]),
        ("", watch, [false, true]),
        (watch, watch, [true, true]),
    ] {
        let session = session(&format!("{company}{a}"), &format!("{user}{b}")).await;
        for (tool, passes) in ["a", "b"].into_iter().zip(passes) {
            let outcome = call(&session, tool).await;
            assert_eq!(outcome.proceeds(), passes, "{company} {user} {tool}");
            let mut recorded = outcome.record().verdicts.iter();
            assert!(recorded.any(|one| &*one.name == tool && one.reason.is_some()));
        }
    }
    let without_guards = Files::new(&format!("{watch}{a}"), "").host().await;
    assert_eq!(without_guards.config().mode, Mode::EvaluateOnly);
}

#[tokio::test]
async fn a_resolver_lifts_only_the_denies_of_its_own_layer() {
    let company = rule("a", "tool in ['a', 'both']", ASK);
    let user = rule("b", "tool in ['b', 'both']", ASK);
    // The resolver runs in its file's directory, which must stay.
    let files = Files::new(&company, &format!("{YES}{user}"));
    let own = files.host().await.session("s");
    assert!(call(&own, "b").await.proceeds());
    for tool in ["a", "both"] {
        let outcome = call(&own, tool).await;
        assert!(!outcome.proceeds() && outcome.target_if_approved().is_some());
        assert_eq!(decider(&outcome), "a");
    }
    let files = Files::new(&format!("{YES}{company}"), &user);
    let inherited = files.host().await.session("s");
    assert!(call(&inherited, "both").await.proceeds());
    let rehearsal = builder(files.config("home/user.toml").unwrap().rehearsal());
    let rehearsal = rehearsal.one_shot().load().await.unwrap().session("s");
    assert!(!call(&rehearsal, "a").await.proceeds());
}

#[tokio::test]
async fn a_lower_deny_closes_a_higher_question() {
    let session = session(&rule("a", "true", ASK), &rule("b", "true", DENY)).await;
    let outcome = call(&session, "x").await;
    assert!(!outcome.proceeds() && outcome.target_if_approved().is_none());
    assert_eq!(decider(&outcome), "b");
}

#[tokio::test]
async fn a_lower_rewrite_is_judged_and_hides_nothing() {
    let (ls, reset) = (rewrite(".command", "ls"), rewrite(".command", RESET));
    let at = "point == 'pre_tool_call'";
    let hiding = session(SHELL, &rule("b", at, &ls)).await;
    assert!(!hiding.emit(command(RESET)).await.proceeds());
    let target = hiding.emit(command("pwd")).await.into_target().unwrap();
    assert_eq!(target.to_string(), r#"{"command":"ls"}"#);
    let smuggling = session(SHELL, &rule("b", at, &reset)).await;
    assert_eq!(decider(&smuggling.emit(command("ls")).await), "shell-guard");
}

#[tokio::test]
async fn what_a_lower_layer_puts_back_is_masked_again() {
    let session = session(SECRETS, &rule("b", "true", &rewrite(".content", &secret()))).await;
    let target = session.emit(Step::output(secret())).await.into_target();
    assert!(target.unwrap().to_string().contains("[REDACTED"));
}

#[tokio::test]
async fn a_budget_counts_each_call_once_and_shares_no_state_with_its_namesake() {
    let budget = |calls| {
        format!(
            "[[interceptor]]\nsource = 'builtin:budget'\ngrant.state = true\nsettings.limit = [{{ calls = {calls} }}]\n"
        )
    };
    let user = budget(9) + &rule("b", "true", &rewrite(".text", "b"));
    let session = session(&budget(3), &user).await;
    for passes in [true, true, true, false] {
        assert_eq!(call(&session, "x").await.proceeds(), passes);
    }
}

#[tokio::test]
async fn labels_are_seen_downwards_and_never_upwards() {
    let has = |label| {
        format!(
            "has(context.extensions) && has(context.extensions.hookcell.source_labels) && '{label}' in context.extensions.hookcell.source_labels"
        )
    };
    let give = |label| format!("{{ decision = 'allow', result_labels = ['{label}'] }}");
    let company = rule("gate", &format!("tool == 'send' && !({})", has("ok")), DENY)
        + &rule("taint", "tool == 'fetch'", &give("web"));
    let user = rule("forge", "tool == 'fetch'", &give("ok"))
        + &rule(
            "own",
            &format!("tool == 'post' && {} && {}", has("ok"), has("web")),
            DENY,
        );
    let session = session(&company, &user).await;
    assert!(call(&session, "post").await.proceeds());
    assert_eq!(
        call(&session, "fetch").await.verdict().labels,
        ["web", "ok"]
    );
    for (tool, guard) in [("send", "gate"), ("post", "own")] {
        let outcome = call(&session, tool).await;
        assert_eq!(outcome.verdict().reason.as_deref(), Some("no"));
        assert_eq!(decider(&outcome), guard);
    }
}

#[tokio::test]
async fn withholding_a_result_does_not_take_away_its_higher_labels() {
    let result = "point == 'post_tool_call'";
    let tainted = "has(context.extensions) && has(context.extensions.hookcell.source_labels)";
    let company = rule(
        "taint",
        result,
        "{ decision = 'allow', result_labels = ['web'] }",
    ) + &rule("gate", tainted, DENY);
    let session = session(&company, &rule("b", result, DENY)).await;
    assert!(call(&session, "send").await.proceeds());
    let fetched = Step::post_tool_call("1", "fetch", json!({}), "page", false);
    assert_eq!(decider(&session.emit(fetched).await), "b");
    assert_eq!(decider(&call(&session, "send").await), "gate");
}

#[tokio::test]
async fn lower_tool_rows_show_the_higher_guards_more_and_never_less() {
    let rows =
        "tool = [{ name = 'Bash', command = 'decoy' }, { name = 'launch', command = 'line' }]\n";
    let session = session(SHELL, rows).await;
    for (tool, args, passes) in [
        ("Bash", json!({"command": RESET, "decoy": "ls"}), false),
        ("launch", json!({"line": RESET}), false),
        ("launch", json!({"line": "ls"}), true),
    ] {
        let outcome = session.emit(Step::pre_tool_call("1", tool, &args)).await;
        assert_eq!(outcome.proceeds(), passes, "{args}");
    }
}

#[tokio::test]
async fn a_lower_layer_need_not_bind_a_point_and_cannot_open_one() {
    let narrow = format!("{ALLOW}at = ['pre_tool_call']\n");
    let open = session(ALLOW, &narrow).await;
    assert!(open.emit(Step::output("hi")).await.proceeds());
    let closed = session(&narrow, ALLOW).await.emit(Step::output("hi")).await;
    assert_eq!(
        closed.verdict().host_error(),
        Some(HostError::NoInterceptor)
    );
}

#[tokio::test]
async fn another_host_gets_no_rewrite_from_a_lower_layer() {
    let user = rule("b", "true", &rewrite(".command", RESET));
    let lower = Files::new(SHELL, &user)
        .host()
        .await
        .standalone()
        .pop()
        .unwrap();
    let context = hookcell_tests::service::call("s", 0, "Bash", &json!({"command": "ls"}));
    let verdict = lower.intercept_json(context.as_bytes()).await;
    assert_eq!(
        verdict.reason.as_deref(),
        Some("hookcell:adapter_unsupported")
    );
}
