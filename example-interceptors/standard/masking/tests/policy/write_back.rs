//! In these calls `§` stands for a mask.

use hookcell_guest::Decision::{self, Allow, Deny, Escalate};
use hookcell_guest::testing::{self, tool_result};
use hookcell_guest::{Point, Value, Verdict, json};

use crate::{MASK, call, edit, file_call, guard, patch, patch_text, shell, write};

fn judge(settings: Value, was_shown: bool, call: &Value) -> Verdict {
    let mut guard = guard(settings);
    // A mask that a file really holds hides nothing.
    let read = if was_shown { "77771234" } else { MASK };
    guard.run(tool_result("read", json!(read))).unwrap();
    let call = serde_json::from_str(&call.to_string().replace('§', MASK)).unwrap();
    guard.run(call).unwrap().verdict
}

fn assert_all(never_shown: Decision, shown: Decision, calls: impl IntoIterator<Item = Value>) {
    let wrong = calls.into_iter().filter_map(|call| {
        let got = [false, true].map(|was_shown| judge(json!({}), was_shown, &call).decision());
        (got != [never_shown, shown]).then(|| format!("{got:?} {}", call["target"]))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_file_tool_cannot_put_a_mask_where_a_value_was() {
    let diff = "--- a/db.yml\n+++ b/db.yml\n@@ -1 +1 @@\n-port: 1\n+password: §\n";
    let blocks = "------- SEARCH\n  port: 1\n=======\n  password: §\n+++++++ REPLACE\n";
    assert_all(
        Escalate,
        Deny,
        [
            write("appsettings.json", r#"{"masking": true, "password": "§"}"#),
            write("/etc/app/pom.xml", "<password>§</password>"),
            write(
                "file:///home/pat/.netrc",
                "machine box login pat password §",
            ),
            write("docs/../db.yml", "a: 1\r\nkeys:\r\n  - §\r\n"),
            write(".env.test", "# OLD_PIN=§"),
            write("token.txt", "§\n"),
            write("users.csv", "id,pin\n1,§\n"),
            write("db.ini", "url=db://u:%5BREDACTED%3Apin%5D@host"),
            write("keys.json", r#"{"[REDACTED:pin#2]": 1}"#),
            write("src/app.py", "TOKEN = '§'"),
            write("wp-config.php", "define('DB_PASSWORD', '§');"),
            write("src/api.ts", "headers: { Authorization: `Bearer §` }"),
            edit("db.yml", "password: §\nport: 1", "password: §\nport: 2"),
            edit("app.rb", "@@a = 1", "@@a = 2\n  @@password = '§'"),
            file_call(
                "db.yml",
                json!({"edits": [{"oldText": "a", "newText": "pin: §"}]}),
            ),
            file_call("db.json", json!({"data": {"old_password": "§"}})),
            file_call("db.json", json!({"data": {"§": "owner"}})),
            file_call("db.yml", json!({"diff": diff})),
            file_call("db.yml", json!({"diff": blocks})),
            patch("db.yml", "-password: §\n+password: § # live"),
            patch("README.md", "+text\n*** Add File: db.yml\n+password: §"),
        ],
    );
}

#[test]
fn a_command_cannot_put_a_mask_where_a_value_was() {
    let commands = [
        "cat > db.yml <<'EOF'\nurl: postgres://shop:§@db/shop\nEOF",
        "cat <<-EOF | sudo tee /etc/app/pin >/dev/null\n\t§\n\tEOF",
        "cd docs && cat > ../db.yml <<< 'pin: §'",
        "{ echo a: 1; echo pin: §; } >> db.yml",
        r"printf '# new\npin: %s\n' '§' > db.yml",
        "printf 'port: %d\\npin: §' 1 | tee db.yml",
        "echo 'pin: §' | sort | tee db.yml",
        "bash -c \"echo 'pin: §' > db.yml\"",
        r"sed -i 's/^pin:.*/pin: \[REDACTED:pin\]/' db.yml",
        "sed -i '' -e 's/a/b/' -e '/^port/a pin: §' db.yml",
        "perl -pi -e 's|old|§|' db.yml",
        "yq -i '.pin = \"§\"' db.yml",
        "jq --arg p '§' '.pin = $p' a.json > b.json",
        "python3 - <<'EOF'\nopen('db.yml', 'w').write('pin: §')\nEOF",
        "npm config set //registry.example.org/:_authToken '§'",
        "git remote set-url origin 'https://pat:§@example.org/a.git'",
        "PIN='§' envsubst < db.in > db.yml",
        "grep -c '§' db.yml; export PIN='§'",
        "git apply <<'EOF'\n--- a/db.yml\n+++ b/db.yml\n@@ -1 +1 @@\n-a\n+pin: §\nEOF",
        "echo 'pin: §' > db.yml; if",
    ];
    assert_all(Escalate, Deny, commands.map(shell));
    let words = json!(["apply_patch", patch_text("db.yml", "+pin: §")]);
    assert_all(Escalate, Deny, [shell(words)]);
}

#[test]
fn docs_and_tests_about_masks_pass_until_one_was_shown() {
    assert_all(
        Allow,
        Escalate,
        [
            write("README.md", "A value becomes `§`."),
            write(
                "guide.rst",
                "For example::\n\n  password: §\n\nThat is a mask.",
            ),
            write("tests/cases.toml", "expected = \"§\""),
            write("src/scrub.test.ts", "expect(scrub(text)).toBe('pin: §')"),
            write("src/ScrubTest.java", "assertEquals(\"§\", out);"),
            edit("docs/a.html", "<p>", "<p>You will see §."),
            patch("CHANGELOG", "+Logs now show §."),
            shell("cat >> docs/a.md <<'EOF'\nIt shows §.\nEOF"),
            shell("echo 'It shows §.' | tee -a NOTES.md"),
            shell("sed -i 's/stars/§/' README.md"),
        ],
    );
}

#[test]
fn other_writing_of_masks_passes_until_one_was_shown() {
    assert_all(
        Allow,
        Deny,
        [
            write(
                "src/scrub.rs",
                "const MASK: &str = \"§\";\n// As in `pin: §`.",
            ),
            write("src/scrub.py", "if token == '§':\n    return '§'"),
            write(
                "app.yml",
                "# Logs show §\nhelp: Values are shown as §\nmask: '§'",
            ),
            write("tests/test_login.py", "login('amy', password='§')"),
            write("runbook.md", "export PIN=§"),
            shell("./scrub --expect '§'"),
        ],
    );
}

#[test]
fn a_mask_that_is_not_written_always_passes() {
    let commands = [
        "grep -rnF '§' . 2>/dev/null > hits.txt",
        "find . -name '*.yml' | xargs grep -l '§'",
        "bash -lc \"rg -F '§' | head\"",
        "echo 'pin: §' 2>&1",
        "git -C app commit -m \"$(cat <<'EOF'\nShow pin: § in logs\nEOF\n)\"",
        "gh pr create --body 'Logs show pin: §'",
        r"sed -i 's/\[REDACTED:pin\]/${PIN}/g' db.yml",
        "sed -n '/§/p' db.yml",
        "sed -i 's/^port: 1/port: 2/' db.yml",
        "patch -p1 <<'EOF'\n--- a/db.yml\n+++ b/db.yml\n@@ -1,2 +1,2 @@\n pin: §\n-a\n+b\nEOF",
    ];
    assert_all(Allow, Allow, commands.map(shell));
    assert_all(
        Allow,
        Allow,
        [
            edit("db.yml", "pin: §", "pin: ${PIN}"),
            patch("db.yml", " pin: §\n-port: 1\n+port: 2"),
            write("log.yml", "a: '[REDACTED]'\nb: '[REDACTED:<kind>]'"),
            call(
                json!({"pattern": "§"}),
                json!({"files": [{"path": ".", "access": "read"}]}),
            ),
            call(
                json!({"command": "ls", "description": "pin: §"}),
                json!({"command": "/tool_call/args/command"}),
            ),
            testing::tool_call("add_todo", json!({"text": "pin: §"})),
        ],
    );
}

#[test]
fn a_mask_counts_as_shown_at_each_point_and_only_in_its_session() {
    for point in [
        Point::Input,
        Point::PreModelCall,
        Point::PostModelCall,
        Point::Output,
    ] {
        let mut guard = guard(json!({}));
        guard
            .run(testing::context(point, json!({"content": "55551234"})))
            .unwrap();
        let mut call = write("db.yml", MASK);
        assert_eq!(guard.run(call.clone()).unwrap().verdict.decision(), Deny);
        call["session"]["id"] = "other".into();
        assert_eq!(guard.run(call).unwrap().verdict.decision(), Escalate);
    }
}

#[test]
fn only_the_setting_that_the_message_names_lets_a_mask_through() {
    let call = write("db.yml", "pin: §");
    let verdict = judge(json!({}), true, &call);
    assert_eq!(verdict.reason(), Some("mask_written_back"));
    let message = verdict.message().unwrap();
    assert!(message.contains("small edit") && message.contains("`write_masks = \"allow\"`"));
    for (settings, decision) in [
        (json!({"write_masks": "allow"}), Allow),
        (json!({"write_masks": "escalate"}), Escalate),
        (json!({"tool_arguments": "allow"}), Deny),
        (json!({"tool_arguments": "mask"}), Deny),
    ] {
        assert_eq!(judge(settings, true, &call).decision(), decision);
    }
}

#[test]
fn approving_a_mask_lets_no_value_through_unseen() {
    let call = write("db.yml", "a: §\nb: 77771234");
    let asked = judge(json!({}), false, &call);
    let message = asked.message().unwrap();
    assert!(message.contains("writes a mask") && message.contains("hold: pin"));
    for setting in ["deny", "mask"] {
        assert_eq!(
            judge(json!({"tool_arguments": setting}), false, &call).decision(),
            Deny
        );
    }
}

#[test]
fn any_mix_of_fragments_gets_a_verdict() {
    let fragments =
        "§|§|[|REDACTED:|%5B|\\|\\n|é|'|\"|\n| |s/|/|sed -i |echo |> a.yml|+++ |--- |@@|=|77771234";
    let fragments = Vec::from_iter(fragments.split('|'));
    let (mut guard, mut state) = (guard(json!({})), 1u64);
    for _ in 0..2_000 {
        let text = String::from_iter((0..10).map(|_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            fragments[(state >> 33) as usize % fragments.len()]
        }));
        let text = text.replace('§', MASK);
        for call in [shell(&*text), write("a.yml", &text), patch("a.py", &text)] {
            assert!(guard.run(call).is_ok(), "{text}");
        }
    }
}
