//! Random lower layers under a higher one: nothing that it stops or masks alone gets through.

use fastrand::Rng;
use hookcell_tests::samples::secret;

use super::*;

const STACKS: u64 = 80;
const PROFILES: [&str; 6] = [
    "",
    "composition.profile = 'sequential/first_deny'\n",
    "composition.on_approval = 'resume'\n",
    "composition.profile = 'parallel/strictest'\n",
    "composition = { profile = 'parallel/strictest', on_transform_conflict = 'approval' }\n",
    "composition = { profile = 'parallel/unanimous', on_disagreement = 'approval' }\n",
];
const RESET: &str = "git reset --hard";

fn one_of(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

/// It always has the shell guard and the masker, and so stops `RESET` and masks the secret.
fn higher(rng: &mut Rng) -> String {
    let unlabelled = "tool == 'send' && !(has(context.extensions) && has(context.extensions.hookcell.source_labels))";
    let mut guards = vec![
        SHELL.to_owned(),
        SECRETS.to_owned(),
        rule("asks", "tool == 'deploy'", ASK),
        rule("gate", unlabelled, DENY),
        "[[interceptor]]\nsource = 'builtin:budget'\ngrant.state = true\nsettings.limit = [{ calls = 1, tools = ['fetch'] }]\n".to_owned(),
    ];
    rng.shuffle(&mut guards);
    one_of(rng, &PROFILES) + &guards.concat()
}

fn lower(rng: &mut Rng) -> String {
    let mut text = one_of(rng, &PROFILES) + &one_of(rng, &["", YES]);
    text += &one_of(rng, &["", "", "mode = 'evaluate_only'\n"]);
    text += &one_of(
        rng,
        &[
            "",
            "tool = [{ name = 'Bash', ignore = true }]\n",
            "tool = [{ name = 'Bash', command = 'decoy' }, { name = 'send', shell = true }]\n",
        ],
    );
    if rng.u8(..8) == 0 {
        text += &one_of(
            rng,
            &[
                "state.url = 'sqlite:own.db'\n",
                "identity = 'none'\n",
                "max_context_mb = 1\n",
                "exemption = [{ guard = 'shell-guard', command = 'git reset --hard' }]\n",
            ],
        );
    }
    let mut names = ["shell-guard", "secrets", "budget", "asks", "gate", "own"];
    rng.shuffle(&mut names);
    for name in &names[..rng.usize(1..4)] {
        text += &guard(rng, name);
        text += &one_of(
            rng,
            &[
                "",
                "",
                "on_error = 'continue'\n",
                "at = ['pre_tool_call']\n",
            ],
        );
    }
    text
}

fn guard(rng: &mut Rng, name: &str) -> String {
    let builtin = |source: &str, keys: &str| {
        format!("[[interceptor]]\nname = '{name}'\nsource = 'builtin:{source}'\n{keys}\n")
    };
    let (call, output) = ("point == 'pre_tool_call'", "point == 'output'");
    match rng.u8(..10) {
        0 => builtin("allow", ""),
        1 => builtin(
            "shell-guard",
            "settings = { exempt = ['git *'], shell_tools = ['deploy'] }",
        ),
        2 => builtin(
            "budget",
            "grant.state = true\nsettings.limit = [{ calls = 99 }]",
        ),
        3 => rule(name, call, &rewrite(".command", "ls")),
        4 => rule(name, call, &rewrite(".command", RESET)),
        5 => rule(name, output, &rewrite(".content", &secret())),
        6 => rule(name, "point == 'post_tool_call'", &rewrite("", &secret())),
        7 => rule(
            name,
            "true",
            "{ decision = 'allow', result_labels = ['ok'] }",
        ),
        8 => rule(name, call, ASK),
        _ => rule(name, "context.missing.member", DENY),
    }
}

fn steps() -> Vec<Step> {
    let call = |tool, text| Step::pre_tool_call("1", tool, json!({"command": text, "decoy": "ls"}));
    vec![
        call("Bash", "pwd"),
        call("Bash", RESET),
        call("Bash", "$PYTHON x.py"),
        call("deploy", "pwd"),
        call("send", "pwd"),
        call("fetch", "pwd"),
        call("fetch", "pwd"),
        Step::post_tool_call("1", "read", json!({}), secret(), false),
        Step::output(secret()),
        Step::output("hello"),
    ]
}

/// `stacked` is no laxer than `alone`, and lets nothing out that the highest layer would not.
fn assert_no_laxer(alone: &Outcome, stacked: &Outcome, about: &str) {
    let reachable = |outcome: &Outcome| outcome.target().or(outcome.target_if_approved()).cloned();
    assert!(
        alone.proceeds() || !stacked.proceeds(),
        "{about}\n{stacked:?}"
    );
    assert!(
        reachable(alone).is_some() || reachable(stacked).is_none(),
        "{about}"
    );
    let target = stacked
        .target()
        .map(ToString::to_string)
        .unwrap_or_default();
    assert!(!target.contains(&secret()), "{about}");
    let is_shell = stacked.record().sequence < 3;
    assert!(!(is_shell && target.contains(RESET)), "{about}");
}

#[tokio::test]
async fn nothing_that_a_higher_layer_stops_or_masks_gets_through() {
    let (mut loaded, mut stopped, mut passed, mut rewritten) = (0, 0, 0, 0);
    for seed in 0..STACKS {
        let rng = &mut Rng::with_seed(seed);
        let texts = [higher(rng), lower(rng), lower(rng)];
        let files = Files::new(&texts[0], &texts[1]);
        files.write(
            "project.toml",
            format!("extends = 'home/user.toml'\n{}", texts[2]),
        );
        let about = format!("seed {seed}\n{}", texts.join("\n# below it\n"));
        let mut sessions = Vec::new();
        for name in ["etc/company.toml", "home/user.toml", "project.toml"] {
            match files.load(name).await {
                Ok(host) => sessions.push(host.session("s")),
                Err(error) => {
                    assert!(error.message().contains("remove"), "{about}\n{error}");
                    break;
                }
            }
        }
        loaded += sessions.len() - 1;
        for step in steps() {
            let mut above = sessions[0].emit(step.clone()).await;
            for session in &sessions[1..] {
                let stacked = session.emit(step.clone()).await;
                assert_no_laxer(&above, &stacked, &about);
                stopped += usize::from(!above.proceeds());
                passed += usize::from(stacked.proceeds());
                rewritten += usize::from(stacked.proceeds() && stacked.is_rewritten());
                above = stacked;
            }
        }
    }
    println!("{loaded} stacks: {stopped} stopped, {passed} passed, {rewritten} rewritten");
    assert!(loaded > 100 && stopped > 300 && passed > 100 && rewritten > 50);
}
