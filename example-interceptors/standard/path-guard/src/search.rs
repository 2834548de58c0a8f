//! Looks through the paths of one call for the gravest objection.

use hookcell_guest::{Decision, Verdict};
use percent_encoding::percent_decode_str;
use shell::Place;

use crate::path::{Bases, Path, Roots};
use crate::protection::{Access, Protection};

/// Far more paths than a call names. The limit keeps the time of any call short.
const MAX_PATHS: usize = 100_000;

pub struct Search<'a> {
    protection: &'a Protection,
    roots: Roots,
    pub bases: Bases,
    verdict: Verdict,
    checked: usize,
}

impl<'a> Search<'a> {
    pub fn new(protection: &'a Protection, place: &Place) -> Self {
        Self {
            protection,
            roots: Roots::of(place),
            bases: Bases::of(place),
            verdict: Verdict::allow(),
            checked: 0,
        }
    }

    pub fn enter(&mut self, place: &Place) {
        self.bases = Bases::of(place);
    }

    pub fn check(&mut self, path: &Path, access: Access) {
        self.checked += 1;
        if self.checked > MAX_PATHS {
            self.give_up();
        } else if self.verdict.decision() != Decision::Deny
            && let Some(objection) = self.protection.objection(path, access, &self.roots)
        {
            self.object(objection);
        }
    }

    /// A file tool's path or `file:` URL.
    pub fn check_written(&mut self, written: &str, access: Access) {
        let written = written.trim();
        let path = match written.split_once("://") {
            Some(("file", rest)) => of_file_url(rest),
            Some((scheme, _)) if is_scheme(scheme) => return,
            _ => self.bases.resolve(written, false),
        };
        self.check(&path, access);
    }

    /// Escalates a call of which not every path is checked.
    pub fn give_up(&mut self) {
        if self.verdict.decision() == Decision::Allow {
            self.verdict = Verdict::escalate("command_unreadable").with_message(
                "The files that this call uses cannot be told. Check its syntax, or split it up.",
            );
        }
    }

    fn object(&mut self, objection: Verdict) {
        if self.verdict.decision() == Decision::Allow || objection.decision() == Decision::Deny {
            self.verdict = objection;
        }
    }

    pub fn finish(self) -> Verdict {
        self.verdict
    }
}

pub fn is_scheme(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+')
}

/// From what follows `file://`.
pub fn of_file_url(rest: &str) -> Path {
    let path = percent_decode_str(rest.trim_start_matches("localhost")).decode_utf8_lossy();
    Path::default().join(&path, false)
}
