use super::*;

fn warnings(config: &str) -> String {
    let run = Scratch::with_config(config).run(&["check"]);
    assert_eq!(run.code, 0, "{run:?}");
    run.err
}

#[test]
fn init_writes_a_policy_that_checks_clean_and_never_overwrites() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["init"]).code, 0);
    let check = scratch.run(&["check"]);
    assert_eq!((check.code, check.err.as_str()), (0, ""));
    assert!(check.out.contains("from hookcell.toml"), "{check:?}");
    assert_eq!(check.out.matches("sequential/run_all").count(), 8);

    scratch.write("hookcell.toml", "# mine");
    let again = scratch.run(&["init"]);
    assert!(
        again.code == 2 && again.err.contains("already exists"),
        "{again:?}"
    );
    assert_eq!(scratch.read("hookcell.toml"), "# mine");
}

#[test]
fn init_offers_a_policy_for_a_tool_using_agent_that_checks_clean() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["init", "--for", "tool-agent"]).code, 0);
    let check = scratch.run(&["check"]);
    assert_eq!((check.code, check.err.as_str()), (0, ""));
    assert!(check.out.contains("builtin:provenance"), "{check:?}");

    // A user takes up the offer of reversible masks.
    let policy = scratch.read("hookcell.toml");
    let start = policy.find("# [[interceptor]]").unwrap();
    let (offer, rest) = policy[start..].split_once("\n\n").unwrap();
    let taken = format!("{}{}\n{rest}", &policy[..start], offer.replace("# ", ""));
    assert_eq!(warnings(&taken), "");
}

#[test]
fn init_points_the_file_at_the_plugins_directory_from_wherever_it_is() {
    let scratch = Scratch::new();
    let init = ["init", "--config", "etc/a.toml", "--plugins", "my plugins"];
    assert_eq!(scratch.run(&init).code, 0);
    scratch.write("my plugins/broken.wasm", "no component");
    let run = scratch.run(&["check", "--config", "etc/a.toml"]);
    assert!(run.code == 2 && run.err.contains("broken.wasm"), "{run:?}");
}

#[test]
fn the_plugins_flag_stands_alone_or_replaces_the_configured_directory() {
    let scratch = Scratch::with_config(&format!("plugins = 'absent'\n{PII}"));
    std::fs::create_dir(scratch.0.path().join("dir")).unwrap();
    let allow = hookcell_tests::root().join("host/runtime/pack/allow.wasm");
    scratch.write("dir/mine.wasm", std::fs::read(allow).unwrap());
    assert_eq!(scratch.run(&["check"]).code, 2);
    let alone = scratch.run(&["check", "--plugins", "dir"]);
    assert!(
        alone.out.contains("Loaded 1 interceptor from dir"),
        "{alone:?}"
    );
    let both = scratch.run(&["--config", "hookcell.toml", "check", "--plugins", "dir"]);
    assert!(both.out.contains("Loaded 2 interceptors"), "{both:?}");
}

#[test]
fn a_config_error_names_the_file_line_and_key() {
    let run = Scratch::with_config("\n\nmoed = 'enforce'").run(&["check"]);
    assert_eq!((run.code, run.out.as_str()), (2, ""));
    for part in ["hookcell.toml", "3", "moed"] {
        assert!(run.err.contains(part), "{run:?}");
    }
}

#[test]
fn check_warns_of_a_point_with_nothing_bound() {
    let text = warnings(&format!("{ALLOW}at = ['agent_startup', 'input']"));
    assert!(
        text.contains("nothing is bound at pre_model_call, "),
        "{text}"
    );
    assert_eq!(warnings(ALLOW), "");
}

#[test]
fn check_warns_of_a_rewrite_after_a_guard() {
    let run_all = "[composition]\nprofile = 'sequential/run_all'\n";
    let guard = rules("guard", &[("tool == 'rm'", DENY)]);
    let text = warnings(&format!("{run_all}{guard}{PII}"));
    assert!(text.contains("pii may rewrite what guard passed"), "{text}");
    assert_eq!(warnings(&format!("{run_all}{PII}{guard}")), "");
}

#[test]
fn check_warns_when_an_approval_would_skip_interceptors() {
    let [first, second] = ["first", "second"].map(|name| rules(name, &[("tool == 'rm'", DENY)]));
    assert_eq!(warnings(&format!("{first}{second}")), "");
    let stop = "[composition]\nprofile = 'sequential/first_deny'\n";
    let text = warnings(&format!("{stop}{first}{second}"));
    assert!(
        text.contains("a deny from first would skip second"),
        "{text}"
    );
    let resume = "[composition]\nprofile = 'sequential/first_deny'\non_approval = 'resume'\n";
    assert_eq!(warnings(&format!("{resume}{first}{second}")), "");
}

#[test]
fn check_refuses_or_warns_of_placeholders_that_cannot_work() {
    let pii = "[[interceptor]]\nsource = 'builtin:pii'\n";
    for (settings, cure) in [
        ("settings.reversible = true", "`grant.state = true`"),
        ("settings.restore = ['send']", "`reversible = true`"),
    ] {
        let run = Scratch::with_config(&format!("{pii}{settings}")).run(&["check"]);
        assert!(run.code == 2 && run.err.contains(cure), "{run:?}");
    }
    let reversible = format!("{pii}grant.state = true\nsettings.reversible = true\n");
    let provenance = "[[interceptor]]\nsource = 'builtin:provenance'\ngrant.state = true\n";
    assert_eq!(warnings(&format!("{reversible}{provenance}")), "");
    assert_eq!(warnings(&format!("{provenance}{reversible}")), "");
    for (config, warning) in [
        (
            format!(
                "{ALLOW}{reversible}at = ['input', 'post_model_call', 'pre_tool_call', 'output']"
            ),
            "pii is reversible, but is not bound at pre_model_call, post_tool_call.",
        ),
        (
            format!("composition.profile = 'parallel/strictest'\n{reversible}{provenance}"),
            "pii restores values under a parallel profile at pre_tool_call, output.",
        ),
        (
            format!("{reversible}{pii}name = 'second'"),
            "second may mask what pii restored at output.",
        ),
    ] {
        let text = warnings(&config);
        assert!(text.contains(warning), "{text}");
    }
}
