//! `install`, `uninstall` and `doctor` on Gemini CLI's settings, and the line that they install.

use super::*;

const SETTINGS: &str = ".gemini/settings.json";
const PROJECT: &str = "project/.gemini/settings.json";

fn handler(home: &Home, event: &str) -> Value {
    home.json(SETTINGS)["hooks"][event][0]["hooks"][0].take()
}

/// Runs a line as Gemini CLI does.
fn run_line(home: &Home, line: &str, event: &Value, variables: &[(&str, PathBuf)]) -> Run {
    let mut bash = Command::new("bash");
    bash.args(["-c", line])
        .env_clear()
        .env("PATH", "/usr/bin:/bin");
    bash.env("HOME", home.path(""))
        .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    Run::with_input(bash.envs(variables.iter().cloned()), event.to_string())
}

#[test]
fn files_as_people_save_them_come_back_to_the_byte() {
    let commented = "// Mine\n{\n  /* the look */\n  \"ui\": { \"theme\": \"a//b\" }, // dark\n  \"model\": {\"name\": \"é\"} // last\n}\n";
    let with_hook = "{\n\t\"hooks\": {\n\t\t\"BeforeTool\": [\n\t\t\t// lint\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}\n\t\t]\n\t}\n}";
    let crlf = commented.replace('\n', "\r\n");
    for text in [
        commented,
        with_hook,
        &crlf,
        &format!("\u{feff}{crlf}"),
        "{}\n",
        "{ }",
        "{\n}\n",
        r#"{"ui":{"theme":"dark"}}"#,
        r#"{ "hooks": { "BeforeTool": [ { "hooks": [] } ] } }"#,
        "{\n\n     \"a\": 1,\n \"b\": 2  \n\n  }\n\n",
        "{ \"a\": 1\n, \"b\": 2 /* two */ }",
    ] {
        let home = Home::with_policy(&[ALLOW]);
        home.write(SETTINGS, text);
        home.succeed(&["install", GEMINI]);
        let installed = home.read(SETTINGS);
        assert_has(&installed, "hook gemini-cli");
        assert_has(home.succeed(&["install", GEMINI]).out, "Already installed");
        home.succeed(&["uninstall", GEMINI]);
        assert_eq!(home.read(SETTINGS), text, "{installed}");
    }
}

#[test]
fn a_file_that_gemini_cli_would_refuse_is_left_as_it_is() {
    for text in [
        "{\"a\": 1,}",
        "{'a': 1}",
        "{\"hooks\": []}",
        "{\"a\": 1, \"a\": 2}",
    ] {
        let home = Home::with_policy(&[ALLOW]);
        home.write(SETTINGS, text);
        assert_has(home.run(&["install", GEMINI]).err, "is left as it is");
        assert_eq!(home.read(SETTINGS), text);
    }
}

#[test]
fn its_timeout_is_in_milliseconds_and_outlasts_the_deadline() {
    let home = Home::with_policy(&[ALLOW]);
    home.succeed(&["install", GEMINI, "--timeout-seconds", "20"]);
    home.succeed(&["install", GEMINI]);
    let entry = handler(&home, "BeforeTool");
    assert_eq!(entry["timeout"], 20_000);
    assert_has(&entry["command"], "--deadline-ms 17000 ||");

    home.write(SETTINGS, home.read(SETTINGS).replace("20000", "20"));
    assert_has(home.run(&["doctor", GEMINI]).out, "needs a timeout above");
    home.succeed(&["install", GEMINI]);
    assert_eq!(handler(&home, "BeforeTool")["timeout"], 20_000);
}

#[test]
fn a_hook_that_is_killed_or_missing_ends_in_exit_code_2_with_a_reason() {
    let home = Home::with_policy(&[KILLER, &rule("policy", BEFORE_TOOL, ESCALATE)]);
    home.succeed(&["install", GEMINI]);
    let line = |event| {
        handler(&home, event)["command"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    for line in [line("BeforeTool"), format!("/absent{}", line("BeforeTool"))] {
        let run = run_line(&home, &line, &event(GEMINI, CALL), &[]);
        assert_eq!((run.code, run.out.as_str()), (2, ""), "{run:?}");
        assert_has(run.err, "Hookcell stopped this step");
    }
    // A deny after the answer would start another turn.
    let missing = format!("/absent{}", line("AfterAgent"));
    assert_eq!(run_line(&home, &missing, &json!({}), &[]).code, 1);
}

#[test]
fn a_shell_that_prints_at_its_start_cannot_spoil_a_deny_or_a_rewrite() {
    for verdict in [DENY, &rewrite("$target.command", "new")] {
        let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, verdict)]);
        home.succeed(&["install", GEMINI]);
        let line = handler(&home, "BeforeTool")["command"].take();
        for (script, code) in [("echo Welcome", 2), ("true", 0)] {
            home.write("start", script);
            let variables = [("BASH_ENV", home.path("start"))];
            let run = run_line(
                &home,
                line.as_str().unwrap(),
                &event(GEMINI, CALL),
                &variables,
            );
            assert_eq!(run.code, code, "{run:?}");
        }
    }
}

#[test]
fn doctor_names_each_way_in_which_the_hook_is_off() {
    let home = Home::new();
    home.succeed(&["install", GEMINI]);
    let report = home.succeed(&["doctor", GEMINI]).out;
    assert_has(&report, "`rm -rf /` is denied");
    assert_has(&report, "until you trust it");

    let trust = |level| json!({home.path("project").to_str().unwrap(): level}).to_string();
    let unwrapped = home.read(SETTINGS).replace("exit 2;", "true;");
    for (file, text, problem) in [
        (
            PROJECT,
            r#"{"hooksConfig": {"enabled": false}} // off"#,
            "enabled is false",
        ),
        (
            PROJECT,
            r#"{"hooksConfig": {"disabled": ["hookcell"]}}"#,
            "names the hook",
        ),
        ("project/.env", "export BASH_ENV=./start", "sets BASH_ENV"),
        (
            ".gemini/trustedFolders.json",
            &trust("DO_NOT_TRUST"),
            "distrusts this folder",
        ),
        (SETTINGS, &unwrapped, "a crash would let the action through"),
    ] {
        home.write(file, text);
        let run = home.run(&["doctor", GEMINI]);
        assert_eq!(run.code, 1, "{run:?}");
        assert_has(run.out, problem);
        fs::remove_file(home.path(file)).unwrap();
    }
}

#[test]
fn the_flags_that_it_does_not_support_say_so_and_change_nothing() {
    let home = Home::with_policy(&[ALLOW]);
    for flags in [&["--mcp"][..], &["--gateway", "http://127.0.0.1:8485"]] {
        let run = home.run(&[&["install", GEMINI], flags].concat());
        assert_has(run.err, "does not work for Gemini CLI");
        assert!(!home.path(SETTINGS).exists());
    }
}
