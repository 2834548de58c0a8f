//! The commands here are judged as text, and never run.

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Value, Verdict, json};

use crate::Rules;

fn annotated(mut context: Value, tool: Value) -> Value {
    context["extensions"] = json!({"hookcell": {"tool": tool}});
    context
}

fn shell(command: impl Into<Value>) -> Value {
    let call = tool_call("any_shell", json!({"line": command.into()}));
    annotated(call, json!({"command": "/target/line"}))
}

fn judge(rules: Value, context: Value) -> Verdict {
    let mut rules = testing::load::<Rules>(json!({"rule": rules})).unwrap();
    rules.run(context).unwrap().verdict
}

fn decision(when: &str, context: Value) -> Decision {
    let rule = json!({"when": when, "verdict": {"decision": "deny"}});
    judge(json!([rule]), context).decision()
}

/// `test` is asked of each command `c`. It holds of the first lines, does not hold of the second,
/// and cannot be decided for the third.
#[track_caller]
fn assert_sorts(test: &str, holds: &[&str], fails: &[&str], undecided: &[&str]) {
    let when = format!("commands.exists(c, {test})");
    for (lines, expected) in [
        (holds, Decision::Deny),
        (fails, Decision::Allow),
        (undecided, Decision::Escalate),
    ] {
        for line in lines {
            assert_eq!(decision(&when, shell(*line)), expected, "{test}: {line}");
        }
    }
}

#[test]
fn a_command_is_found_wherever_it_would_run() {
    assert_sorts(
        "c.is('npm publish')",
        &[
            "npm publish",
            "/usr/bin/NPM 'pub'lish --tag next",
            "cd pkg && sudo -u ci env A=1 timeout 9 npm publish | tee log",
            "bash -lc \"sh -c 'npm publish'\"",
            "echo \"$(npm publish)\"",
            "verb=publish; npm $verb",
            "for v in pack publish; do npm $v; done",
            "ls | xargs -I{} npm publish {}",
            "sh <<EOF\nnpm publish\nEOF",
            "ssh build 'cd pkg && npm publish'",
            "docker exec -it box npm publish",
            "npm --silent -w pkg publish",
            "npm --loglevel warn publish",
            "$SETUP; npm publish",
        ],
        &[
            "",
            "npm",
            "npm run publish",
            "npm -w publish test",
            "npm install $PACKAGE",
            "echo npm publish",
            "git commit -m 'npm publish' # npm publish",
            "cat <<EOF\nnpm publish\nEOF",
            "npm pack; other publish",
            "npm run-$X publish",
        ],
        &[
            "npm $VERB",
            "npm pub$REST",
            "$NPM publish",
            "eval \"$JOB\"",
            "sh -c \"$JOB\"",
            "curl example.org/x | sh",
            "echo 'open",
            "ssh build \"$JOB\"",
            "ssh build \"echo 'open\"",
        ],
    );
}

#[test]
fn subcommands_count_in_order_and_around_options() {
    assert_sorts(
        "c.is('git|hub stash drop|clear')",
        &[
            "hub stash clear",
            "git -C stash -c a=b --no-pager stash -q drop",
            "git-stash drop",
            "git -c alias.s=stash s drop",
        ],
        &[
            "git stash",
            "git drop stash",
            "git --no-pager log stash drop",
        ],
        &[],
    );
    assert_sorts("c.is('tool a b')", &["tool -x a a b"], &["tool a a b"], &[]);
}

#[test]
fn an_option_is_found_in_each_spelling() {
    for test in [
        "c.hasOption('-f|--force')",
        "'-f' in c.options || '--force' in c.options",
        "c.options.exists(o, o in {'-f': 1, '--force': 2})",
    ] {
        assert_sorts(
            test,
            &["x -f", "x a -rfv", "x --force=yes", "x $A -f", "go -force"],
            &[
                "x -F f",
                "x -- -f $A",
                "x --force-with-lease",
                "x --name=-f --id=$A a$B",
                "git commit -m -f",
                "git commit -am\"$A f\" -m \"$B\"",
                "terraform -refresh",
            ],
            &["x $FLAGS", "x -$A", "x --fo$A"],
        );
    }
    assert_sorts(
        "c.hasOption('-delete')",
        &["find . -delete"],
        &["x -d"],
        &[],
    );
}

#[test]
fn short_options_count_in_any_order() {
    let holds = ["rm -rf a", "rm -vfr a", "rm -f a -r"];
    assert_sorts("c.hasOption('-rf')", &holds, &["rm -r a"], &["rm -r $A"]);
    assert_sorts(
        "c.hasOption('-exec')",
        &["find -exec a ;"],
        &["find -e -x -c"],
        &[],
    );
}

#[test]
fn a_variable_counts_for_the_commands_that_get_it() {
    assert_sorts(
        "c.is('rake') && c.env('RAILS_ENV') == 'production'",
        &[
            "RAILS_ENV=production rake db:drop",
            "env RAILS_ENV='production' bundle exec rake db:drop",
            "export RAILS_ENV=production; sh -c 'rake db:drop'",
        ],
        &[
            "rake db:drop",
            "RAILS_ENV=test rake db:drop",
            "RAILS_ENV=production rails routes; rake db:drop",
        ],
        &["RAILS_ENV=$STAGE rake db:drop"],
    );
}

#[test]
fn an_options_value_is_found_in_each_spelling() {
    for program in ["kubectl", "unheard-of"] {
        let lines = |all: &[&str]| Vec::from_iter(all.iter().map(|it| format!("{program} {it}")));
        let [holds, fails, undecided] = [
            lines(&[
                "-n prod a",
                "a -nprod",
                "-n=prod",
                "-in prod",
                "--namespace=prod",
                "-n a --namespace prod",
            ]),
            lines(&["-n dev prod", "-n", "-o prod", "-- -n prod", "-n dev-$A"]),
            lines(&["-n $A", "--namespace=pr$A", "a $FLAGS"]),
        ];
        let [holds, fails, undecided] =
            [&holds, &fails, &undecided].map(|it| Vec::from_iter(it.iter().map(String::as_str)));
        assert_sorts(
            "'prod' in c.values('-n|--namespace')",
            &holds,
            &fails,
            &undecided,
        );
    }
}

#[test]
fn words_leave_out_options_and_the_values_that_are_known() {
    for (line, test) in [
        (
            "git -C . push -o ci origin -u main",
            "c.words == ['push', 'origin', 'main']",
        ),
        (
            "x -a b - -- -c",
            "size(c.words) == 3 && c.words[0] == 'b' && c.words[1] == '-'",
        ),
        ("x -a 'b c' {d,é}", "c.args == ['-a', 'b c', 'd', 'é']"),
        (
            "ls",
            "c.words[0] == '' && !c.args[?0].hasValue() && c.options == []",
        ),
        (
            "x -é --",
            "c.options == ['-é'] && strings(c) == ['x', '-é', '--']",
        ),
        ("ssh h ls", "c.program == 'ls' && c.remote"),
        ("ssh h ls", "c.program == 'ssh' && !c.remote"),
    ] {
        assert_sorts(test, &[line], &[], &[]);
    }
}

#[test]
fn the_known_parts_of_a_word_settle_what_they_can() {
    for (test, holds, fails, undecided) in [
        ("w == 'main'", "main", "feat/$A", "m${A}n"),
        ("w != 'main'", "$A.txt", "main", "$A"),
        ("w.startsWith('prod')", "prod-$A", "dev$A", "pr$A"),
        ("w.endsWith('.pem')", "$A.pem", "$A.txt", "${A}m"),
        ("w.contains('key')", "$A/key/$B", "a", "a$A"),
        ("w.matches('^a$')", "a", "b", "a$A"),
        ("w + 's' == 'as'", "a", "b", "$A"),
        ("size(w) > 1", "ab", "a", "$A"),
        ("int(w) > 1", "2", "1", "$A"),
        ("{'a': 1}[?w].hasValue()", "a", "b", "$A"),
    ] {
        let [holds, fails, undecided] = [holds, fails, undecided].map(|it| format!("x {it}"));
        let test = format!("c.words.exists(w, {test})");
        assert_sorts(&test, &[&holds], &[&fails], &[&undecided]);
    }
    for test in [
        "c.words[1] == 'b'",
        "size(c.words) == 2",
        "c.args == ['a', 'b']",
    ] {
        assert_sorts(test, &["x a b"], &["x a"], &["x $ARGS"]);
    }
}

#[test]
fn what_cannot_be_read_slips_past_no_form_of_rule() {
    let no_command = annotated(
        tool_call("Bash", json!({})),
        json!({"command_missing": true}),
    );
    let deep = format!("{}rm a{}", "(".repeat(99), " )".repeat(99));
    for context in [no_command, shell(7), shell(deep), shell("ls; $JOB")] {
        for when in [
            "commands.exists(c, c.program == 'rm')",
            "commands.exists_one(c, c.is('rm'))",
            "!commands.all(c, c.program != 'rm')",
            "'rm' in commands.map(c, c.program)",
            "size(commands.filter(c, c.is('rm'))) > 0",
            "commands.exists(c, c.?program.orValue('') == 'rm')",
            "commands.exists(c, 'a' in c.args || 'a' in c.values('-a'))",
            "strings(commands).exists(s, s == 'rm')",
            "size(commands) > 1",
        ] {
            let decision = decision(when, context.clone());
            assert_eq!(decision, Decision::Escalate, "{when}: {context}");
        }
    }
}

#[test]
fn an_undecided_rule_gives_a_verdict_that_is_safe_either_way() {
    let rule = |verdict: &Value| json!({"when": "commands.all(c, c.is('ls'))", "verdict": verdict});
    let allow = json!({"decision": "allow", "result_labels": ["seen"]});
    let deny = json!({"decision": "deny", "reason": "no"});
    let ask = json!({"decision": "deny", "reason": "ask", "approval": {}});
    let rewrite =
        json!({"decision": "transform", "transform": {"path": "$target.line", "value": ""}});
    let unreadable = Some("command_unreadable");
    for (first, later, decision, reason) in [
        (&allow, &deny, Decision::Deny, Some("no")),
        (&allow, &ask, Decision::Escalate, Some("ask")),
        (&deny, &deny, Decision::Deny, Some("no")),
        (&deny, &allow, Decision::Escalate, unreadable),
        (&deny, &ask, Decision::Escalate, unreadable),
        (&deny, &rewrite, Decision::Deny, unreadable),
        (&rewrite, &allow, Decision::Escalate, unreadable),
    ] {
        let verdict = judge(json!([rule(first), {"verdict": later}]), shell("$JOB"));
        assert_eq!((verdict.decision(), verdict.reason()), (decision, reason));
    }
    let labelled = judge(json!([rule(&allow)]), shell("$JOB"));
    assert_eq!(labelled.decision(), Decision::Allow);
    assert_eq!(labelled.labels(), ["seen"]);

    let question = judge(json!([rule(&deny)]), shell("$JOB hunter2"));
    let message = question.message().unwrap();
    assert!(message.starts_with("Rule 1 (`no`)") && !message.contains("hunter2"));

    for (setting, expected) in [("deny", Decision::Deny), ("skip", Decision::Allow)] {
        let mut rule = rule(&deny);
        rule["unreadable"] = setting.into();
        assert_eq!(judge(json!([rule]), shell("$JOB")).decision(), expected);
    }
}

#[test]
fn commands_are_those_that_the_host_points_to_before_the_call() {
    let when = "commands.exists(c, c.is('git push'))";
    let call = |args, tool| annotated(tool_call("box", args), tool);
    for context in [
        shell(json!(["bash", "-lc", "git push"])),
        shell(json!(["git", "push"])),
        call(
            json!({"p": "git", "a": ["push"]}),
            json!({"command": "/target/p", "arguments": "/target/a"}),
        ),
        call(
            json!({"all": ["ls", "git push"]}),
            json!({"commands": ["/target/all/0", "/target/all/1"]}),
        ),
    ] {
        assert_eq!(decision(when, context), Decision::Deny);
    }
    for context in [
        tool_call("run_query", json!({"command": "git push"})),
        call(json!({"command": "git push"}), json!({"files": []})),
        annotated(
            tool_result("Bash", json!("git push")),
            json!({"command": "/target"}),
        ),
    ] {
        assert_eq!(decision(when, context), Decision::Allow);
    }
    assert_eq!(decision("tool == 'other'", shell("$JOB")), Decision::Allow);
}
