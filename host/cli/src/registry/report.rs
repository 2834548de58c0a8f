//! Tells who signed a plugin and what it asks for.

use std::io::{self, Write};

use console::style;
use hookcell::oci::{Key, Package};
use hookcell::{Point, PointSet};

use super::component::Request;
use crate::terminal;

/// Keeps an author's text from pushing the other rows off the screen.
const MAX_WIDTH: usize = 300;

/// One row below a plugin's heading. `value` may be the author's text.
pub fn row(key: &str, value: &str) -> io::Result<()> {
    let value = terminal::fit(value, MAX_WIDTH);
    writeln!(io::stdout(), "  {:<11}  {value}", style(key).dim())
}

pub fn signer(package: &Package, key: Option<&Key>) -> String {
    match (key, package.signatures.len() as u64) {
        (Some(key), _) => format!("by {} ({})", key.path.display(), key.fingerprint),
        (None, 0) => "no: it is not signed".to_owned(),
        (None, count) => format!(
            "not verified: it has {}, and the policy has no `trust.keys`",
            terminal::count(count, "signature")
        ),
    }
}

/// Everything that a plugin asks for.
pub fn request(request: &Request) -> io::Result<()> {
    row("points", &points(request))?;
    let grants = request.grants();
    if grants.is_empty() {
        row("needs", "no grants")?;
    }
    (grants.into_iter()).try_for_each(|grant| row("needs", &meaning(grant)))
}

/// How one version's request differs from the last one's.
pub fn changes(old: &Request, new: &Request) -> io::Result<()> {
    let version = |request: &Request| request.description.version.clone();
    for (key, old, new) in [
        ("version", version(old), version(new)),
        ("points", points(old), points(new)),
    ] {
        if old != new {
            row(key, &format!("{old} -> {new}"))?;
        }
    }
    let (old, new) = (old.grants(), new.grants());
    if old == new {
        row("needs", "unchanged")?;
    }
    for grant in new.iter().filter(|grant| !old.contains(grant)) {
        row("now needs", &meaning(grant))?;
    }
    for grant in old.iter().filter(|grant| !new.contains(grant)) {
        row("gives up", &format!("grant.{grant}"))?;
    }
    Ok(())
}

fn points(request: &Request) -> String {
    match request.description.points {
        all if all == PointSet::ALL => "all".to_owned(),
        some => Vec::from_iter(some.iter().map(Point::as_str)).join(", "),
    }
}

fn meaning(grant: &str) -> String {
    let meaning = match grant {
        "state" => "to keep values between calls",
        "files" => "to read the files of a directory",
        "transform" => "to rewrite what it judges (on by default)",
        _ => "if it is to call a service. Payload can leave through the origins that you list",
    };
    format!("grant.{grant}, {meaning}")
}
