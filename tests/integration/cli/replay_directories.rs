//! `replay` on a directory, and as a gate between two policies.

use std::fs;

use super::*;

fn chat(tool: &str) -> String {
    json!([calls(&[("1", tool, "")]), result("1", "")]).to_string()
}

fn transcripts(scratch: &Scratch) {
    let dir = scratch.0.path().join("past");
    fs::create_dir_all(dir.join("b/deep")).unwrap();
    scratch.write("past/c.jsonl", format!("cut short\n{}", chat("rm")));
    scratch.write("past/b/deep/no-extension", chat("ls"));
    scratch.write("past/a.jsonl", chat("rm"));
    scratch.write("past/notes.md", "# Notes\nNo transcript.\n");
    scratch.write("past/b/package.json", r#"{"name": "shop"}"#);
    scratch.write("past/b/picture.png", b"\x89PNG\xff\0");
    scratch.write("past/empty.jsonl", "");
    std::os::unix::fs::symlink("..", dir.join("b/loop")).unwrap();
    let made = Command::new("mkfifo").arg(dir.join("pipe")).status();
    assert!(made.unwrap().success());
}

#[test]
fn a_directory_is_read_in_order_and_what_is_no_transcript_is_counted() {
    let scratch = Scratch::with_config(&rules("new", &[("tool == 'rm'", DENY)]));
    scratch.write("old.toml", rules("old", &[("tool == 'ls'", DENY)]));
    transcripts(&scratch);
    let run = scratch.run(&["replay", "past", "--baseline", "old.toml", "--json"]);
    assert_eq!((run.code, run.err.lines().count()), (0, 1), "{run:?}");
    let report = &lines(&run.out)[0];
    let figures = ["conversations", "files", "skipped_files", "bad_lines"];
    assert_eq!(figures.map(|key| report[key].clone()), [3, 3, 6, 1]);
    assert_eq!(report["skipped"][0], "past/b/loop");
    assert_eq!(report["unread"][0]["file"], "past/c.jsonl");
    let baseline = &report["baseline"];
    assert_eq!(baseline["newly_blocked"], 2);
    assert_eq!(baseline["newly_allowed"], 1);
    let changes = baseline["changes"].as_array().unwrap().iter();
    let brief = |it: &Value| json!([it["place"]["file"], it["place"]["line"], it["kind"]]);
    assert_eq!(
        Value::from_iter(changes.map(brief)),
        json!([
            ["past/a.jsonl", 1, "newly_blocked"],
            ["past/b/deep/no-extension", 1, "newly_allowed"],
            ["past/c.jsonl", 2, "newly_blocked"],
        ])
    );

    let text = scratch.run(&["replay", "past", "--baseline", "old.toml"]);
    assert!(text.out.contains("6 files: no transcript"), "{text:?}");
    let (blocked, allowed) = text.out.split_once("1 newly allowed").unwrap();
    let blocked = blocked.split_once("2 newly blocked").unwrap().1;
    assert!(blocked.contains("past/c.jsonl, line 2"), "{blocked}");
    assert!(allowed.contains("no-extension"), "{allowed}");

    let run = scratch.run(&["replay", "past", "--records", "past/a.jsonl"]);
    assert_eq!((run.code, scratch.read("past/a.jsonl")), (2, chat("rm")));
}

#[test]
fn a_directory_without_a_transcript_is_an_error() {
    let run = Scratch::with_config(ALLOW).run(&["replay", "."]);
    assert_eq!(run.code, 2);
    assert!(run.err.contains("holds no conversation"), "{run:?}");
}

#[test]
fn the_exit_code_tells_of_the_kind_of_change_that_was_asked_for() {
    let scratch = Scratch::new();
    let strict = rules("rules", &[("tool == 'rm'", DENY)]);
    scratch.write("watches", format!("mode = 'evaluate_only'\n{strict}"));
    scratch.write("strict", strict);
    scratch.write("open", ALLOW);
    scratch.write("masks", PII);
    let prompt = json!([user("I am ann.lee@fastmail.com")]);
    scratch.write("chats", format!("{}\n{prompt}", chat("rm")));
    for (old, new, codes) in [
        ("open", "strict", [1, 0, 1]),
        ("strict", "open", [0, 1, 1]),
        ("strict", "strict", [0, 0, 0]),
        ("watches", "strict", [1, 0, 1]),
        ("strict", "watches", [0, 1, 1]),
        ("masks", "open", [0, 1, 1]),
        ("open", "masks", [0, 0, 1]),
    ] {
        let code = |what| {
            let flags = ["--config", new, "--baseline", old, "--fail-on", what];
            scratch
                .run(&[&["replay", "chats"], &flags[..]].concat())
                .code
        };
        let got = ["blocked", "allowed", "change"].map(code);
        assert_eq!(got, codes, "{old} to {new}");
    }
}
