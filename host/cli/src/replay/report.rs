//! The report for people.

use std::io::{self, Write};

use console::style;
use hookcell::{Mode, Point, printable};
use indicatif::HumanCount;

use hookcell_adapters::replay::{
    ChangeKind, Changes, ComparedVerdict, Counts, Denies, Place, PointTallies, RecordedMasks,
    Report, Spool, Tally, Unread, VerdictClass,
};

use crate::terminal::{self, Table, class_name, class_style, count, fit};

/// The most columns that a name, an id or a reason takes.
const NAME: usize = 40;
/// How many unread parts are listed. The warnings and the JSON report have them all.
const UNREAD_SHOWN: usize = 20;

/// `origin` and `baseline` name the policies, and are already escaped.
pub fn write(
    out: &mut impl Write,
    report: Report,
    origin: &str,
    baseline: Option<&str>,
) -> io::Result<()> {
    write_heading(out, &report, origin)?;
    let mut table = tallies("Point");
    for point in Point::ALL {
        table.row(tally_row(point.as_str(), report.points.at(point)));
    }
    table.row(tally_row("all", &report.points.all));
    writeln!(out, "\n{table}")?;
    write_denies(out, &report.points.all.counts)?;

    let mut table = tallies("Interceptor");
    for one in &report.interceptors {
        table.row(tally_row(&one.info.config.name, &one.tally));
    }
    write!(out, "{table}")?;
    for one in report.interceptors.iter().filter(|one| one.passed_over > 0) {
        let (name, failures) = (
            fit(&one.info.config.name, NAME),
            count(one.passed_over, "failure"),
        );
        writeln!(
            out,
            "{name}: {failures} counted as allow, under on_error = \"continue\""
        )?;
    }
    write_reasons(out, &report)?;
    write_masks(out, &report.recorded_masks)?;
    if !report.profiles.is_empty() {
        writeln!(
            out,
            "\n{}",
            style("By profile: allow / transform / deny").bold()
        )?;
        write!(out, "{}", profile_table(&report))?;
    }
    if let Some((changes, baseline)) = report.changes.zip(baseline) {
        write_changes(out, changes, baseline)?;
    }
    write_unread(out, report.unread)
}

fn write_heading(out: &mut impl Write, report: &Report, origin: &str) -> io::Result<()> {
    writeln!(
        out,
        "Replayed {} ({}) under {} in {}",
        style(count(report.conversations, "conversation")).bold(),
        count(report.points.all.counts.total(), "emission"),
        origin,
        terminal::duration(report.elapsed),
    )?;
    if report.mode == Mode::EvaluateOnly {
        writeln!(
            out,
            "Mode evaluate_only: verdicts are counted, but every step goes ahead"
        )?;
    }
    let oddities = [
        (
            report.skipped_files.count(),
            "file",
            "no transcript, so skipped",
        ),
        (report.bad_lines, "bad line", "not replayed"),
        (report.unread_messages, "unread message", "not replayed"),
        (report.unread_calls, "unread call", "not judged"),
        (
            report.denied_at_startup,
            "conversation",
            "denied at start-up, so every later step is denied unasked, and counts as a fault",
        ),
        (
            report.mended_lines,
            "line",
            "half of a surrogate pair, judged as U+FFFD",
        ),
        (
            report.orphan_results,
            "tool result",
            "no call to answer, so no post_tool_call",
        ),
        (
            report.unparsed_arguments,
            "tool call",
            "arguments are no JSON object, so judged as {\"raw_arguments\"}",
        ),
    ];
    for (number, noun, what) in oddities.into_iter().filter(|(number, ..)| *number > 0) {
        writeln!(out, "{}: {what}", style(count(number, noun)).yellow())?;
    }
    Ok(())
}

fn write_reasons(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let reasons = report.reasons();
    if !reasons.is_empty() {
        writeln!(out, "\n{}", style("Commonest reasons").bold())?;
    }
    for reason in reasons {
        let key = &reason.key;
        let class = match key.class {
            VerdictClass::Allow => style("warning").yellow().to_string(),
            class => class_name(class),
        };
        let title = match key.reason.as_deref() {
            Some(reason) if hookcell::HostError::misleads(reason) => "(not judged)",
            reason => reason.unwrap_or("(no reason)"),
        };
        let by = key
            .interceptor
            .as_deref()
            .map(|name| format!(" by {}", fit(name, NAME)));
        writeln!(
            out,
            "{:>7}  {}: {class}{} at {}",
            HumanCount(reason.count).to_string(),
            style(fit(title, NAME)).bold(),
            by.unwrap_or_default(),
            key.point,
        )?;
        let message = reason.message.iter().map(|message| fit(message, 90));
        for line in message.chain(reason.places.iter().map(place)) {
            writeln!(out, "{:9}{}", "", style(line).dim())?;
        }
    }
    Ok(())
}

fn write_masks(out: &mut impl Write, masks: &RecordedMasks) -> io::Result<()> {
    if masks.results == 0 {
        return Ok(());
    }
    let title = format!(
        "{} masked before being recorded",
        count(masks.results, "tool result")
    );
    writeln!(out, "\n{}", style(title).bold())?;
    for (kind, results) in &masks.kinds {
        writeln!(
            out,
            "{:>7}  {}",
            HumanCount(*results).to_string(),
            fit(kind, NAME)
        )?;
    }
    for line in masks.places.iter().map(place) {
        writeln!(out, "{:9}{}", "", style(line).dim())?;
    }
    Ok(())
}

fn profile_table(report: &Report) -> Table {
    let names = report.profiles.iter().map(|(profile, _)| profile.name());
    let mut table = Table::new(["Point"].into_iter().chain(names)).numbers(1..5);
    let mut row = |label: &str, cell: &dyn Fn(&PointTallies) -> String| {
        let cells = report.profiles.iter().map(|(_, points)| cell(points));
        table.row([label.to_owned()].into_iter().chain(cells));
    };
    let three = |tally: &Tally| decisions(&tally.counts).join(" / ");
    for point in Point::ALL {
        row(point.as_str(), &|points| three(points.at(point)));
    }
    row("all", &|points| three(&points.all));
    for (index, (class, _)) in kinds(Denies::default()).into_iter().enumerate() {
        row(&format!("  {}", class_name(class)), &|points| {
            figure(kinds(points.all.counts.kinds)[index].1, class)
        });
    }
    table
}

fn figure(number: u64, class: VerdictClass) -> String {
    match number {
        0 => style(0).dim().to_string(),
        _ => class_style(class).apply_to(HumanCount(number)).to_string(),
    }
}

fn decisions(counts: &Counts) -> [String; 3] {
    [
        figure(counts.allow, VerdictClass::Allow),
        figure(counts.transform, VerdictClass::Transform),
        figure(counts.deny, VerdictClass::Deny),
    ]
}

fn kinds(denies: Denies) -> [(VerdictClass, u64); 4] {
    [
        (VerdictClass::Liftable, denies.liftable),
        (VerdictClass::Conflict, denies.conflict),
        (VerdictClass::Disagreement, denies.disagreement),
        (VerdictClass::Fault, denies.fault),
    ]
}

fn tallies(subject: &str) -> Table {
    Table::new([
        subject,
        "allow",
        "transform",
        "deny",
        "(faults)",
        "median",
        "p99",
        "max",
    ])
    .numbers(1..8)
}

fn tally_row(name: &str, Tally { counts, latency }: &Tally) -> Vec<String> {
    let mut row = vec![fit(name, NAME)];
    row.extend(decisions(counts));
    row.push(figure(counts.kinds.fault, VerdictClass::Fault));
    if counts.total() > 0 {
        row.extend(latency.summary().map(terminal::duration));
    }
    row
}

fn write_denies(out: &mut impl Write, counts: &Counts) -> io::Result<()> {
    if counts.deny == 0 {
        return Ok(());
    }
    let Denies {
        liftable,
        conflict,
        disagreement,
        fault,
    } = counts.kinds;
    writeln!(
        out,
        "Denies: {} by interceptors ({} liftable); {} and {} by the profile; {}\n",
        HumanCount(counts.deny - conflict - disagreement - fault),
        HumanCount(liftable),
        count(conflict, "conflict"),
        count(disagreement, "disagreement"),
        count(fault, "fault"),
    )
}

fn place(place: &Place) -> String {
    let parts = [
        place
            .file
            .as_deref()
            .map(|file| printable(file).into_owned()),
        Some(format!("line {}", place.line)),
        place.conversation.as_deref().map(|id| fit(id, NAME)),
        place.message.map(|number| format!("message {number}")),
        place.tool.as_deref().map(|tool| fit(tool, NAME)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn write_changes(out: &mut impl Write, mut changes: Changes, baseline: &str) -> io::Result<()> {
    let altered = count(changes.list.count(), "decision");
    let title = format!("{altered} altered from {baseline}");
    writeln!(out, "\n{}", style(title).bold())?;
    for kind in ChangeKind::ALL {
        let (title, is_always_shown) = match kind {
            ChangeKind::NewlyBlocked => ("newly blocked", true),
            ChangeKind::NewlyAllowed => ("newly allowed", true),
            ChangeKind::NewlyRewritten => ("newly rewritten", false),
            ChangeKind::NoLongerRewritten => ("no longer rewritten", false),
            ChangeKind::Other => ("otherwise altered", false),
        };
        let number = changes.count(kind);
        if number == 0 && !is_always_shown {
            continue;
        }
        writeln!(out, "{} {title}", HumanCount(number))?;
        for change in changes.list.items()? {
            let change = change?;
            if change.kind == kind {
                let (before, after) = (decision(&change.before), decision(&change.after));
                let place = style(place(&change.place)).dim();
                writeln!(out, "  {:<15}  {before} → {after}  {place}", change.point)?;
            }
        }
    }
    Ok(())
}

fn decision(verdict: &ComparedVerdict) -> String {
    let mut text = class_name(verdict.class);
    if let Some(reason) = &verdict.reason {
        text += &format!(" ({})", fit(reason, NAME));
    }
    if verdict.mode == Mode::EvaluateOnly && verdict.class != VerdictClass::Allow {
        text += ", only watched";
    }
    text
}

fn write_unread(out: &mut impl Write, mut unread: Spool<Unread>) -> io::Result<()> {
    let total = unread.count();
    if total > 0 {
        writeln!(out, "\n{}", style("Unread").yellow().bold())?;
    }
    for one in unread.items()?.take(UNREAD_SHOWN) {
        writeln!(out, "  {}", printable(&one?.to_string()))?;
    }
    match total.saturating_sub(UNREAD_SHOWN as u64) {
        0 => Ok(()),
        more => writeln!(
            out,
            "  and {} more: --json lists them all",
            HumanCount(more)
        ),
    }
}
