//! Looks through the paths of one call for the gravest objection.

use hookcell_guest::{Decision, Verdict};
use shell::Place;

use crate::path::{Bases, Path, Roots};
use crate::protection::{Access, Exempt, Protection};
use crate::{message, url};

/// Far more paths than a call names. The limit keeps the time of any call short.
const MAX_PATHS: usize = 100_000;

pub struct Search<'a> {
    protection: &'a Protection,
    roots: Roots,
    pub bases: Bases,
    verdict: Verdict,
    checked: usize,
    /// The files that the call puts into the environment.
    loaded: Vec<Path>,
    exempt_paths: Vec<Path>,
    /// Whether the paths that are checked now are those of an exempt command.
    pub in_exempt_command: bool,
}

impl<'a> Search<'a> {
    pub fn new(protection: &'a Protection, place: &Place, exempt_paths: &[shell::Path]) -> Self {
        Self {
            protection,
            roots: Roots::of(place),
            bases: Bases::of(place),
            verdict: Verdict::allow(),
            checked: 0,
            loaded: Vec::new(),
            exempt_paths: (exempt_paths.iter())
                .map(|it| Path::rooted(it.as_str(), false))
                .collect(),
            in_exempt_command: false,
        }
    }

    pub fn enter(&mut self, place: &Place) {
        self.bases = Bases::of(place);
    }

    pub fn check(&mut self, path: &Path, access: Access) {
        self.checked += 1;
        if self.checked > MAX_PATHS {
            return self.give_up();
        }
        if access == Access::Load {
            self.loaded.push(path.clone());
        }
        if self.verdict.decision() != Decision::Deny
            && let Some(objection) =
                self.protection
                    .objection(path, access, &self.roots, self.exempt(path))
        {
            self.object(objection);
        }
    }

    fn exempt(&self, path: &Path) -> Exempt {
        if self.in_exempt_command {
            return Exempt::Itself;
        }
        let depths = self.exempt_paths.iter().filter_map(|it| path.below(it));
        match depths.map(<[_]>::len).min() {
            None => Exempt::No,
            Some(0) => Exempt::Itself,
            Some(_) => Exempt::ByDirectory,
        }
    }

    /// A file tool's path or `file:` URL.
    pub fn check_written(&mut self, written: &str, access: Access) {
        let written = written.trim();
        if !self.check_url(written, access) {
            self.check(&self.bases.resolve(written, false), access);
        }
    }

    /// Returns whether the text is a URL.
    pub fn check_url(&mut self, text: &str, access: Access) -> bool {
        let paths = url::paths(text);
        for path in paths.iter().flatten() {
            self.check(&self.bases.resolve(path, false), access);
        }
        paths.is_some()
    }

    pub fn has_loaded(&self) -> bool {
        !self.loaded.is_empty()
    }

    /// For a call that prints its environment.
    pub fn check_loaded_as_printed(&mut self) {
        for path in std::mem::take(&mut self.loaded) {
            self.check(&path, Access::Printed);
        }
    }

    /// Escalates a call of which not every path is checked.
    pub fn give_up(&mut self) {
        if self.verdict.decision() == Decision::Allow && !self.protection.allow_unreadable {
            self.verdict =
                Verdict::escalate("command_unreadable").with_message(message::UNREADABLE);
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
