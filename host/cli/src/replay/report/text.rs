//! The report for people.

use std::io::{self, Write};

use console::style;
use hookcell::{Mode, Point};
use indicatif::HumanCount;

use super::Report;
use crate::replay::changes::{Change, Changes, Decision};
use crate::replay::tally::{Counts, Denies, Points, Tally};
use crate::ruling::Ruling;
use crate::terminal::{self, Table, count, fit};
use hookcell_adapters::replay::driver::Place;

/// The most columns that a name, an id or a reason takes.
const NAME: usize = 40;

impl Report {
    pub fn write_text(mut self, out: &mut impl Write) -> io::Result<()> {
        self.write_heading(out)?;
        let mut table = tallies("Point");
        for point in Point::ALL {
            table.row(tally_row(point.as_str(), self.points.at(point)));
        }
        table.row(tally_row("all", &self.points.all));
        writeln!(out, "\n{table}")?;
        write_denies(out, &self.points.all.counts)?;

        let mut table = tallies("Interceptor");
        for one in &self.interceptors {
            table.row(tally_row(&one.info.config.name, &one.tally));
        }
        write!(out, "{table}")?;
        for one in self.interceptors.iter().filter(|one| one.passed_over > 0) {
            let (name, failures) = (
                fit(&one.info.config.name, NAME),
                count(one.passed_over, "failure"),
            );
            writeln!(
                out,
                "{name}: {failures} counted as allow, under on_error = \"continue\""
            )?;
        }
        self.write_reasons(out)?;
        if !self.profiles.is_empty() {
            writeln!(
                out,
                "\n{}",
                style("By profile: allow / transform / deny").bold()
            )?;
            write!(out, "{}", self.profile_table())?;
        }
        self.changes
            .take()
            .map_or(Ok(()), |changes| write_changes(out, changes))
    }

    fn write_heading(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "Replayed {} ({}) under {} in {}",
            style(count(self.conversations, "conversation")).bold(),
            count(self.points.all.counts.total(), "emission"),
            self.origin,
            terminal::duration(self.elapsed),
        )?;
        if self.mode == Mode::EvaluateOnly {
            writeln!(
                out,
                "Mode evaluate_only: verdicts are counted, but every step goes ahead"
            )?;
        }
        let oddities = [
            (self.bad_lines, "bad line", "not replayed; see the warnings"),
            (
                self.orphan_results,
                "tool result",
                "no call to answer, so no post_tool_call",
            ),
            (
                self.unparsed_arguments,
                "tool call",
                "arguments are no JSON object, so judged as {\"raw_arguments\"}",
            ),
        ];
        for (number, noun, what) in oddities.into_iter().filter(|(number, ..)| *number > 0) {
            writeln!(out, "{}: {what}", style(count(number, noun)).yellow())?;
        }
        Ok(())
    }

    fn write_reasons(&self, out: &mut impl Write) -> io::Result<()> {
        let reasons = self.reasons.commonest();
        if !reasons.is_empty() {
            writeln!(out, "\n{}", style("Commonest reasons").bold())?;
        }
        for reason in reasons {
            let key = &reason.key;
            let ruling = match key.ruling {
                Ruling::Allow => style("warning").yellow().to_string(),
                ruling => ruling.to_string(),
            };
            let by = key
                .interceptor
                .as_deref()
                .map(|name| format!(" by {}", fit(name, NAME)));
            writeln!(
                out,
                "{:>7}  {}: {ruling}{} at {}",
                HumanCount(reason.count).to_string(),
                style(fit(key.reason.as_deref().unwrap_or("(no reason)"), NAME)).bold(),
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

    fn profile_table(&self) -> Table {
        let names = self.profiles.iter().map(|(profile, _)| profile.name());
        let mut table = Table::new(["Point"].into_iter().chain(names)).numbers(1..5);
        let mut row = |label: &str, cell: &dyn Fn(&Points) -> String| {
            let cells = self.profiles.iter().map(|(_, points)| cell(points));
            table.row([label.to_owned()].into_iter().chain(cells));
        };
        let three = |tally: &Tally| decisions(&tally.counts).join(" / ");
        for point in Point::ALL {
            row(point.as_str(), &|points| three(points.at(point)));
        }
        row("all", &|points| three(&points.all));
        for (index, (ruling, _)) in kinds(Denies::default()).into_iter().enumerate() {
            row(&format!("  {ruling}"), &|points| {
                figure(kinds(points.all.counts.kinds)[index].1, ruling)
            });
        }
        table
    }
}

fn figure(number: u64, ruling: Ruling) -> String {
    match number {
        0 => style(0).dim().to_string(),
        _ => ruling.style().apply_to(HumanCount(number)).to_string(),
    }
}

fn decisions(counts: &Counts) -> [String; 3] {
    [
        figure(counts.allow, Ruling::Allow),
        figure(counts.transform, Ruling::Transform),
        figure(counts.deny, Ruling::Deny),
    ]
}

fn kinds(denies: Denies) -> [(Ruling, u64); 4] {
    [
        (Ruling::Liftable, denies.liftable),
        (Ruling::Conflict, denies.conflict),
        (Ruling::Disagreement, denies.disagreement),
        (Ruling::Fault, denies.fault),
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
    row.push(figure(counts.kinds.fault, Ruling::Fault));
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
        Some(format!("line {}", place.line)),
        place.conversation.as_deref().map(|id| fit(id, NAME)),
        place.message.map(|number| format!("message {number}")),
        place.tool.as_deref().map(|tool| fit(tool, NAME)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn write_changes(out: &mut impl Write, changes: Changes) -> io::Result<()> {
    let title = format!(
        "{} altered from {}",
        count(changes.count, "decision"),
        changes.baseline
    );
    writeln!(out, "\n{}", style(title).bold())?;
    let decision = |Decision { ruling, reason, .. }: Decision| match reason {
        Some(reason) => format!("{ruling} ({})", fit(&reason, NAME)),
        None => ruling.to_string(),
    };
    for line in changes.into_lines()? {
        let change: Change = serde_json::from_str(&line?)?;
        let (before, after) = (decision(change.before), decision(change.after));
        let place = style(place(&change.place)).dim();
        writeln!(out, "  {:<15}  {before} → {after}  {place}", change.point)?;
    }
    Ok(())
}
