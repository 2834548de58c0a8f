//! `hookcell new`: writes a working plugin, with its test cases.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;

use super::{embedded, languages, project};
use crate::terminal;

const EXAMPLES: &str = "\
It never overwrites a file. The plugin is named after its directory.

Examples:
  hookcell new --lang python my-guard && hookcell build my-guard && hookcell test my-guard";

/// Start a plugin, with its test cases and a copy of the SDK
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The language to write it in
    #[arg(long, value_parser = PossibleValuesParser::new(languages::names()))]
    lang: String,
    /// Where to put it
    dir: PathBuf,
}

pub fn run(Args { lang, dir }: Args) -> Result<ExitCode> {
    let language = languages::named(&lang)?;
    // So that `.` is named after where it leads.
    let real = dir.canonicalize().unwrap_or_else(|_| dir.clone());
    let name = project::package_name(&real.file_name().unwrap_or_default().to_string_lossy());

    let own = format!("templates/{lang}");
    let template = embedded::files("templates/common").chain(embedded::files(&own));
    let template: BTreeMap<_, _> = template.collect();
    let paths = template.keys().chain(&["sdk"]).map(|path| dir.join(path));
    if let Some(taken) = paths
        .into_iter()
        .find(|path| path.symlink_metadata().is_ok())
    {
        let taken = taken.display();
        bail!("{taken} already exists, so nothing was written: name a new directory");
    }
    for (path, text) in template {
        let text = text
            .replace("{{name}}", &name)
            .replace("{{language}}", &lang);
        embedded::create(&dir.join(path), &text)?;
    }
    embedded::extract(language.sdk, &dir.join("sdk"))?;

    let place = terminal::path(&dir);
    writeln!(io::stdout(), "Wrote the {lang} plugin {name} in {place}")?;
    let word = shell_word(&dir.to_string_lossy());
    terminal::note("Next:");
    terminal::note(&format!("  hookcell build {word}"));
    terminal::note(&format!("  hookcell test {word}"));
    Ok(ExitCode::SUCCESS)
}

/// A path as one argument, ready to paste into a shell.
fn shell_word(path: &str) -> String {
    let lead = if path.starts_with('-') { "./" } else { "" };
    if path
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    {
        format!("{lead}{path}")
    } else {
        format!("'{lead}{}'", path.replace('\'', r"'\''"))
    }
}
