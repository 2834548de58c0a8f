//! Writes for people. Results go to stdout, and everything else to stderr.
//!
//! `console` decides on colour: only on a terminal, and not under `NO_COLOR`. Nothing here panics
//! on a closed pipe, as `println!` would.

mod table;
mod verdicts;

use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use console::style;
use hookcell::{Outcome, printable};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

pub use table::Table;
pub use verdicts::{class_name, class_style};

/// Every progress bar, so that a message can be written above them.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar on stderr, if that is a terminal. Dropping it clears it.
pub fn progress(length: Option<u64>, template: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a fixed template");
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    BARS.add(bar.with_style(style).with_finish(ProgressFinish::AndClear))
}

fn to_stderr(mut line: String) {
    line.push('\n');
    BARS.suspend(|| io::stderr().write_all(line.as_bytes()).ok());
}

/// One line on stderr, escaped.
pub fn note(text: &str) {
    to_stderr(printable(text).into_owned());
}

/// One warning on stderr, escaped.
pub fn warn(text: &str) {
    let label = style("warning:").for_stderr().yellow().bold();
    to_stderr(format!("{label} {}", printable(text)));
}

/// Tells of each control that failed and was passed over under `on_error = "continue"`.
pub fn notices(outcome: &Outcome) {
    outcome.notices().for_each(warn);
}

/// Says why a command could not run, unless it is because the reader of its output has left.
pub fn error(error: &anyhow::Error) {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    if kind != Some(io::ErrorKind::BrokenPipe) {
        let text = format!("{error:#}");
        let lines: Vec<_> = text.lines().map(printable).collect();
        let label = style("error:").for_stderr().red().bold();
        to_stderr(format!("{label} {}", lines.join("\n")));
    }
}

/// Someone else's text, escaped and cut to `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    console::truncate_str(&printable(text), width, "…").into_owned()
}

/// A path, escaped.
pub fn path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// As in "1 line" and "2 lines".
pub fn count(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(number))
}

pub fn size(bytes: usize) -> String {
    let text = indicatif::HumanBytes(bytes as u64).to_string();
    text.replace(".00 ", " ")
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{seconds:.1} s"),
        seconds if seconds >= 1e-3 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{:.1} µs", seconds * 1e6),
    }
}
