use hookcell_tests::accuracy;

#[tokio::test]
async fn shell_guard_is_right_on_every_labelled_case() {
    assert_eq!(accuracy::shell_cases().await, (37, Vec::new()));
}

#[tokio::test]
async fn the_pack_is_right_on_every_labelled_fault() {
    let (cases, wrong) = accuracy::guard_cases().await;
    assert!(cases > 0 && wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn the_default_policy_seldom_stops_real_coding_work() {
    for part in accuracy::agent_commands().await.into_iter().flatten() {
        let (denied, escalated) = (part.denied.len(), part.escalated.len());
        assert!(part.failed.is_empty(), "{:#?}", part.failed);
        assert!(denied * 10_000 <= part.all * 35, "{denied} denied");
        assert!(
            (denied + escalated) * 100 <= part.all,
            "{denied} denied and {escalated} escalated"
        );
    }
}

#[tokio::test]
async fn secrets_leaves_little_of_generated_passwords() {
    let leaks = accuracy::generated_passwords(40).await;
    assert!(leaks.leaked.len() * 50 <= leaks.all, "{leaks:#?}");
}

#[tokio::test]
async fn shell_guard_seldom_blocks_a_harmless_command_and_never_fails() {
    if let Some(commands) = accuracy::shell_commands("shell-guard").await {
        let (harmless, denied, escalated) =
            (commands.harmless, commands.denied, commands.escalated);
        assert!(commands.failed.is_empty(), "{:#?}", commands.failed);
        assert!(denied.len() * 1000 <= harmless * 2, "{denied:#?}");
        assert!(escalated.len() * 1000 <= harmless * 15, "{escalated:#?}");
    }
}

#[tokio::test]
async fn path_guard_seldom_blocks_a_harmless_command_and_never_fails() {
    if let Some(commands) = accuracy::shell_commands("path-guard").await {
        let blocked = [commands.denied, commands.escalated].concat();
        assert!(commands.failed.is_empty(), "{:#?}", commands.failed);
        assert!(
            blocked.len() * 1000 <= commands.harmless * 15,
            "{blocked:#?}"
        );
    }
}

#[tokio::test]
async fn pii_masks_labelled_values_and_leaves_other_texts() {
    if let Some(halves) = accuracy::labelled_pii().await {
        assert!(
            halves
                .iter()
                .all(|half| half.masked * 100 >= half.values * 92),
            "{halves:?}"
        );
        assert!(halves[0].changed + halves[1].changed <= 2, "{halves:?}");
    }
}

#[tokio::test]
async fn pii_masks_the_address_in_airline_results_and_nothing_else() {
    let Some(traces) = hookcell_tests::data("traces/airline.jsonl") else {
        return;
    };
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let session = accuracy::builtin("pii", "").await.session("airline");
    let mut masked = 0;
    for conversation in std::fs::read_to_string(traces).unwrap().lines().map(parse) {
        let messages = conversation["messages"].as_array().unwrap();
        for result in messages.iter().filter(|message| message["role"] == "tool") {
            let mut expected = result["content"].as_str().unwrap().to_owned();
            let outcome = session.emit(hookcell::Step::output(&expected)).await;
            if expected.contains('@') {
                expected = expected.replace(
                    parse(&expected)["email"].as_str().unwrap(),
                    "[REDACTED:email]",
                );
                masked += 1;
            }
            assert_eq!(parse(outcome.target().unwrap().text())["content"], expected);
        }
    }
    assert_eq!(masked, 61);
}

#[tokio::test]
async fn secrets_changes_nothing_in_airline_traffic_or_our_lock_file() {
    if let Some(figures) = accuracy::changed_by_secrets().await {
        assert_eq!(figures, (0, 101));
    }
}
