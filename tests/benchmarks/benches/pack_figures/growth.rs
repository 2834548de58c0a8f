//! The time of one emission on a large target, and on a tenth of it.

use std::time::{Duration, Instant};

use hookcell::{Host, Step};
use hookcell_tests::accuracy::builtin;
use serde_json::{Value, json};

/// Large enough to show growth. `just large-check` goes up to the size limit.
const LARGEST: usize = 2_500_000;

/// The best of these counts, so that a busy moment does not.
const RUNS: usize = 3;

const PROSE: &str =
    "Order 1042 left the depot on 3 May; write to pat@example.com with the token of thanks. ";
const SCRIPT: &str = "grep -rn TODO src/main.rs | sort > /tmp/todo.txt && git status --short; ";

/// Each keeps a scanner just short of a match, or matches over and over.
#[rustfmt::skip]
const NEAR_MISSES: &[&str] = &[
    "sk-", "sk-ant-", "eyJ", "eyJaaaaaaaaaaaaaaaa.", "token=", "token=$", "-", "--a ", "a://", ":", " =",
    "\\", "-----BEGIN ", "1", "1 ", "1.", "1-", "a@", "a.@", "DE89 ", "[", "(1)", "pat.smith@example.org ",
];
const SHELL_REPEATS: &[&str] = &[
    "a:", "a;", "a|", "a ", "cd a;", "../", "* ", "'a'", "$a", "{a,b}", "sudo ",
];
const SHELL_NESTS: &[(&str, &str)] = &[
    ("$(", ")"),
    ("( ", " )"),
    ("{ ", ";}"),
    ("eval ", ""),
    ("${a:-", "}"),
];

/// Makes the input of about so many bytes.
type Input = Box<dyn Fn(usize) -> Step>;

fn repeat(unit: &str, bytes: usize) -> String {
    unit.repeat(bytes / (json!(unit).to_string().len() - 2))
}

/// Sentences at the bottom of `wrap`, applied `depth` times.
fn nests(depth: usize, wrap: fn(Value) -> Value, bytes: usize) -> Value {
    let nest = (0..depth).fold(json!(PROSE), |value, _| wrap(value));
    let count = bytes / (nest.to_string().len() + 1);
    Value::Array(vec![nest; count])
}

fn of_values(step: fn(Value) -> Step) -> [Vec<Input>; 3] {
    let text =
        |unit: &'static str| Box::new(move |bytes| step(repeat(unit, bytes).into())) as Input;
    let nested = |depth, wrap| Box::new(move |bytes| step(nests(depth, wrap, bytes))) as Input;
    [
        vec![text(PROSE)],
        vec![
            nested(120, |value| json!({"a": value})),
            nested(7, |value| json!([value]).to_string().into()),
        ],
        NEAR_MISSES.iter().copied().map(text).collect(),
    ]
}

fn of_commands() -> [Vec<Input>; 3] {
    let bash = |command: String| Step::pre_tool_call("1", "Bash", json!({"command": command}));
    let text =
        |unit: &'static str| Box::new(move |bytes| bash(repeat(unit, bytes) + " a")) as Input;
    let document = Box::new(move |bytes| bash(format!("cat > a <<E\n{}\nE", repeat(PROSE, bytes))));
    let nested = |&(open, close): &'static (&str, &str)| {
        Box::new(move |bytes: usize| {
            let depth = bytes / (open.len() + close.len());
            bash(format!("{}a{}", open.repeat(depth), close.repeat(depth)))
        }) as Input
    };
    [
        vec![text(SCRIPT), document],
        SHELL_NESTS.iter().map(nested).collect(),
        SHELL_REPEATS.iter().copied().map(text).collect(),
    ]
}

/// With the reason, if the input was blocked.
async fn time(host: &Host, input: &Input, bytes: usize) -> (Duration, Option<String>) {
    let session = host.session("growth");
    let (mut best, mut blocked) = (Duration::MAX, None);
    for _ in 0..RUNS {
        let step = input(bytes);
        let start = Instant::now();
        let outcome = session.emit(step).await;
        best = best.min(start.elapsed());
        blocked = outcome
            .verdict()
            .reason
            .clone()
            .filter(|_| !outcome.proceeds());
    }
    (best, blocked)
}

pub async fn print() {
    let result = || of_values(Step::output);
    let call = || of_values(|value| Step::pre_tool_call("1", "write_file", json!({"data": value})));
    let rule =
        "settings.rule = [{ when = 'size(target.data) == 0', verdict = { decision = 'deny' } }]";
    println!(
        "\nms at {} and {LARGEST} bytes, for the slowest input of each kind",
        LARGEST / 10
    );
    for (name, keys, kinds) in [
        ("secrets", "", result()),
        ("pii", "", result()),
        (
            "budget",
            "grant.state = true\nsettings.repeat.calls = 100",
            call(),
        ),
        ("rules", rule, call()),
        ("path-guard", "", of_commands()),
        ("shell-guard", "", of_commands()),
    ] {
        let host = builtin(name, keys).await;
        for (kind, inputs) in ["ordinary", "nested", "repetitive"].iter().zip(kinds) {
            let mut slowest = (Duration::ZERO, Duration::ZERO, 0);
            let mut reasons = std::collections::BTreeSet::new();
            for (index, input) in inputs.iter().enumerate() {
                let (small, first) = time(&host, input, LARGEST / 10).await;
                let (large, second) = time(&host, input, LARGEST).await;
                slowest = slowest.max((large, small, index));
                reasons.extend(first.into_iter().chain(second));
            }
            let (large, small, index) = slowest;
            println!(
                "{name:12} {kind:10} #{index:<2} {:7.1} {:7.1}  x{:<5.1} {}",
                small.as_secs_f64() * 1e3,
                large.as_secs_f64() * 1e3,
                large.div_duration_f64(small),
                Vec::from_iter(reasons).join(" "),
            );
        }
    }
}
