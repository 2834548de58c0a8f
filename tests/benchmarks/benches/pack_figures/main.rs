//! Prints the figures of `docs/pack.md`. `--list` also shows the commands that were blocked.

mod growth;

use hookcell_tests::accuracy;

#[tokio::main]
async fn main() {
    let list = |label: &str, commands: &[String]| {
        if std::env::args().any(|argument| argument == "--list") {
            for command in commands {
                println!("    {label}: {}", hookcell::printable(command));
            }
        }
    };
    let (cases, wrong) = accuracy::shell_cases().await;
    println!(
        "shell-guard: {} of {cases} labelled cases right",
        cases - wrong.len()
    );
    list("wrong", &wrong);
    for guard in ["shell-guard", "path-guard"] {
        let Some(commands) = accuracy::shell_commands(guard).await else {
            continue;
        };
        let share = |part: &[String]| {
            let percent = 100.0 * part.len() as f64 / commands.harmless as f64;
            format!("{} ({percent:.2}%)", part.len())
        };
        println!(
            "{guard}: of {} harmless commands, {} denied and {} escalated; fails on {} of all {}",
            commands.harmless,
            share(&commands.denied),
            share(&commands.escalated),
            commands.failed.len(),
            commands.all,
        );
        list("denied", &commands.denied);
        list("escalated", &commands.escalated);
        list("failed", &commands.failed);
    }
    let halves = accuracy::labelled_pii().await.into_iter().flatten();
    for (name, half) in ["even lines (tuned on)", "odd lines (kept aside)"]
        .iter()
        .zip(halves)
    {
        println!(
            "pii, {name}: {} of {} values masked, {} of {} other texts changed",
            half.masked, half.values, half.changed, half.clean
        );
    }
    if let Some((changed, all)) = accuracy::changed_by_secrets().await {
        println!("secrets: changes {changed} of {all} (airline conversations, and Cargo.lock)");
    }
    growth::print().await;
}
