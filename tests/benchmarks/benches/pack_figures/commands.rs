//! The guards on labelled cases and on people's commands.

use hookcell_tests::accuracy::{self, Commands};

use crate::report::{PARTS, list, share};

pub async fn print() {
    for (file, (cases, wrong)) in [
        ("shell.jsonl", accuracy::shell_cases().await),
        ("guards.jsonl", accuracy::guard_cases().await),
    ] {
        println!("{file}: {} of {cases} right", cases - wrong.len());
        list("wrong", &wrong);
    }
    let parts = accuracy::agent_commands().await.into_iter().flatten();
    for (name, part) in PARTS.iter().zip(parts) {
        print_stops(&format!("default policy, coding work, {name}"), &part);
    }
    for guard in ["shell-guard", "path-guard"] {
        if let Some(commands) = accuracy::shell_commands(guard).await {
            print_stops(&format!("{guard}, one-liners"), &commands);
        }
    }
}

fn print_stops(title: &str, commands: &Commands) {
    println!(
        "{title}: of {} harmless commands, {} denied and {} escalated; fails on {} of all {}",
        commands.harmless,
        share(commands.denied.len(), commands.harmless),
        share(commands.escalated.len(), commands.harmless),
        commands.failed.len(),
        commands.all,
    );
    list("denied", &commands.denied);
    list("escalated", &commands.escalated);
    list("failed", &commands.failed);
}
