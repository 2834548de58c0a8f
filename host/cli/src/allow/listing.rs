//! `allow --list` and `allow --undo`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell::printable;

use super::exemption::{Exemption, Kind, Request};
use super::policy_file::PolicyFile;
use super::scope;
use crate::rehearsal;
use crate::terminal::{self, Table};

/// `None` if the file has changed since it was read.
pub fn undo(
    file: &PolicyFile,
    request: &Request,
    project: Option<&str>,
) -> Result<Option<ExitCode>> {
    let mut document = file.document()?;
    let all = document.exemptions();
    let number = match request {
        Request::Command(digits) => digits.parse::<usize>().ok(),
        _ => None,
    };
    let mut wanted = vec![request.exemption(project)];
    if let Some(word) = request.lone_word() {
        let path = rehearsal::absolute(Path::new(word)).map(Request::Path).ok();
        let others = path.into_iter().chain([Request::Secret(word.to_owned())]);
        wanted.extend(others.map(|other| other.exemption(project)));
    }
    let find = |wanted| all.iter().find(|(one, _)| one.is_same(wanted));
    let found = match number {
        Some(number) => all.get(number.wrapping_sub(1)),
        None => wanted.iter().find_map(find),
    };
    let Some((found, guards)) = found else {
        let what = match number {
            Some(number) => format!("there is no number {number}"),
            None => format!("that is not among what is allowed {}", scope(project)),
        };
        terminal::note(&format!(
            "Nothing was changed: {what}. `hookcell allow --list` gives a number for --undo."
        ));
        return Ok(Some(ExitCode::FAILURE));
    };
    // A higher layer may have come to forbid several exemptions, which must then go one by one.
    let did_load = file.config(&document.to_string()).is_ok();
    document.remove(|one| one.is_same(found));
    let text = document.to_string();
    if did_load {
        file.config(&text).context("nothing was changed")?;
    }
    if !file.write(text)? {
        return Ok(None);
    }
    let mut out = io::stdout();
    writeln!(out, "Removed from {}:", file.name())?;
    for guard in guards {
        writeln!(out, "  {}", describe(guard, found))?;
    }
    Ok(Some(ExitCode::SUCCESS))
}

pub fn list(file: &PolicyFile) -> Result<ExitCode> {
    let all = file.document()?.exemptions();
    if all.is_empty() {
        terminal::note(&format!("Nothing is allowed in {}.", file.name()));
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::new(["#", "Where", "Guards", "Kind", "What"]).numbers(0..1);
    for (number, (one, guards)) in (1..).zip(all) {
        table.row([
            format!("{number}"),
            printable(one.project.as_deref().unwrap_or("everywhere")).into_owned(),
            printable(&guards.join(", ")).into_owned(),
            kind(&one).to_owned(),
            shown(&one),
        ]);
    }
    write!(io::stdout(), "{table}")?;
    terminal::note(&format!("These are in {}.", file.name()));
    Ok(ExitCode::SUCCESS)
}

/// One exemption of `guard`, escaped.
pub fn describe(guard: &str, exemption: &Exemption) -> String {
    let (kind, what) = (kind(exemption), shown(exemption));
    let scope = scope(exemption.project.as_deref());
    format!("{}: the {kind} {what}, {scope}", printable(guard))
}

fn kind(exemption: &Exemption) -> &'static str {
    match exemption.kind {
        Kind::Command => "command",
        Kind::Path => "path",
        Kind::Value | Kind::Sha256 => "secret",
    }
}

/// What it lets through, escaped. A secret shows as the start of its digest.
fn shown(exemption: &Exemption) -> String {
    let what = match exemption.digest() {
        Some(digest) => format!("sha256:{digest:.12}"),
        None => exemption.text.clone(),
    };
    let note = exemption.note.as_ref().map(|note| format!(" ({note})"));
    printable(&(what + &note.unwrap_or_default())).into_owned()
}
