//! `hookcell demo`: one conversation under each of the four profiles.

mod script;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use console::{Alignment, pad_str, style};
use hookcell::{Config, Outcome, Profile, Step};
use hookcell_adapters::replay::{VerdictClass, with_profile};

use crate::network::HttpFlag;
use crate::policy;
use crate::terminal::{self, class_name, fit};
use script::Scene;

const WIDTH: usize = 100;
/// Room for "disagreement" and a gap.
const COLUMN: usize = 13;
const TITLE: usize = WIDTH - Profile::ALL.len() * COLUMN;

const EXAMPLES: &str = "\
Examples:
  hookcell demo
  hookcell demo --config hookcell.toml   The same conversation under your own interceptors";

/// Run a short agent conversation through the standard interceptors, under each profile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    http: HttpFlag,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let config = match flags.given() {
        true => flags.policy()?.config,
        false => Config::from_toml(include_str!("demo/policy.toml"), Path::new("demo.toml"))
            .map_err(policy::complete)?,
    };
    let runtime = hookcell::executor::single_threaded()?;
    args.http.warn(&config);
    runtime.block_on(play(args.http.rehearsal(config), flags))?;
    Ok(ExitCode::SUCCESS)
}

async fn play(config: Config, flags: &policy::Flags) -> Result<()> {
    let (mut sessions, mut names) = (Vec::new(), Vec::new());
    for profile in Profile::ALL {
        let config = with_profile(config.clone(), profile);
        let host = flags.load_one_shot(config).await?;
        names = Vec::from_iter(host.interceptors().into_iter().map(|one| one.config.name));
        let session = host.session("demo");
        terminal::notices(&session.emit(Step::agent_startup(script::TOOLS)).await);
        sessions.push(session);
    }

    let mut out = io::stdout().lock();
    heading(&mut out, &names)?;
    for (index, scene) in script::scenes().iter().enumerate() {
        let mut outcomes = Vec::new();
        for session in &sessions {
            outcomes.push(session.emit(scene.step.clone()).await);
        }
        outcomes.iter().for_each(terminal::notices);
        show(&mut out, index + 1, scene, &outcomes)?;
    }
    for session in &sessions {
        terminal::notices(&session.emit(Step::agent_shutdown("completed")).await);
    }
    Ok(legend(&mut out)?)
}

fn columns(title: &str, cells: impl IntoIterator<Item = String>) -> String {
    let pad = |text: &str, width| pad_str(text, width, Alignment::Left, None).into_owned();
    let cells: String = cells.into_iter().map(|cell| pad(&cell, COLUMN)).collect();
    pad(title, TITLE) + cells.trim_end()
}

fn rule(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", style("─".repeat(WIDTH - 1)).dim())
}

fn heading(out: &mut impl Write, names: &[String]) -> io::Result<()> {
    writeln!(
        out,
        "{}",
        style("One conversation, four ways to combine verdicts").bold()
    )?;
    let cast = format!("Each in its own WebAssembly sandbox: {}", names.join(", "));
    writeln!(out, "{}\n", fit(&cast, WIDTH))?;
    for part in 0..2 {
        let word = |profile: Profile| profile.name().split_inclusive('/').nth(part);
        let cells = Profile::ALL.into_iter().filter_map(word);
        let cells = cells.map(|word| style(word).bold().to_string());
        writeln!(out, "{}", columns("", cells))?;
    }
    rule(out)
}

fn show(
    out: &mut impl Write,
    number: usize,
    scene: &Scene,
    outcomes: &[Outcome],
) -> io::Result<()> {
    if number > 1 {
        writeln!(out)?;
    }
    let title = style(format!("{number}  {}", scene.title))
        .bold()
        .to_string();
    let classes = outcomes
        .iter()
        .map(|one| class_name(VerdictClass::of(one.verdict())));
    writeln!(out, "{}", columns(&title, classes))?;

    // The widest point's name is 15 columns.
    let mut detail = |label: &str, text: String| {
        let label = fit(label, 15);
        let label = pad_str(&label, 15, Alignment::Left, None);
        let line = format!("   {} {text}", style(label).dim());
        writeln!(out, "{}", console::truncate_str(&line, WIDTH, "…"))
    };
    detail(scene.step.point().as_str(), fit(&scene.shown, WIDTH))?;
    // Only under this profile does everyone answer, with every rewrite applied.
    let run_all = |one: &&Outcome| one.record().composition == Profile::RunAll;
    let Some(outcome) = outcomes.iter().find(run_all) else {
        return Ok(());
    };
    for answer in outcome.answers() {
        let (class, verdict) = (VerdictClass::of(&answer.verdict), &answer.verdict);
        if class != VerdictClass::Allow {
            let why = verdict.message.as_ref().or(verdict.reason.as_ref());
            let first_sentence = why.and_then(|why| why.split(". ").next());
            let why = first_sentence.map(|why| format!(": {}", fit(why, WIDTH)));
            detail(
                &answer.name,
                format!("{}{}", class_name(class), why.unwrap_or_default()),
            )?;
        }
    }
    if let Some(target) = outcome.target().filter(|_| outcome.is_rewritten()) {
        let target = target.view();
        let text = target.as_str().unwrap_or_else(|| target.compact());
        detail("after run_all", style(fit(&text, WIDTH)).cyan().to_string())?;
    }
    Ok(())
}

fn legend(out: &mut impl Write) -> io::Result<()> {
    rule(out)?;
    let meanings = [
        "In order, until one denies. A liftable deny waits for a person's approval.",
        "All, in order, each seeing the rewrites before it. The most severe wins.",
        "All, on the original. The most severe wins; two rewrites are a conflict: denied.",
        "All, on the original. Anything but an allow from each is a disagreement: denied.",
    ];
    for (profile, meaning) in Profile::ALL.into_iter().zip(meanings) {
        let name = profile.name().rsplit('/').next().unwrap_or_default();
        writeln!(out, "{:<12}{meaning}", style(name).bold())?;
    }
    let next =
        "`hookcell init` writes a policy, and `hookcell replay FILE` tries it on your chats.";
    writeln!(out, "\nNext: {next}")
}
