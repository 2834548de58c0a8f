//! A glob over paths. It is matched name by name, which also tells a parent directory of what it
//! protects, and lets a shell's glob stand in the path.

use std::borrow::Cow;

use glob::Pattern;

use crate::path::{Name, Path, Roots, folded};
use crate::wildcard::Wildcard;

/// The matcher keeps one bit for each part, and one for the end.
const MAX_PARTS: usize = u128::BITS as usize - 1;

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Root,
    Home,
    Project,
    Anywhere,
}

enum Part {
    Literal(Cow<'static, str>),
    Wild(Box<Wildcard>),
    /// `**`
    AnyDepth,
}

/// How a path stands to a rule.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Fit {
    Apart,
    /// It is a directory above what the rule matches.
    Above,
    Matches,
}

pub struct Rule {
    pub written: Cow<'static, str>,
    anchor: Anchor,
    parts: Vec<Part>,
}

impl Rule {
    pub fn built_in(glob: &'static str) -> Self {
        Self::parse(glob.into(), glob, Cow::Borrowed).expect("a valid glob")
    }

    /// As in `.gitignore`, it also covers everything below what it matches.
    pub fn of_user(written: &str, glob: &str) -> Result<Self, &'static str> {
        let below = format!("{}/**", folded(glob));
        let rule = Self::parse(written.to_owned().into(), &below, |name| {
            name.to_owned().into()
        })?;
        rule.check().map(|()| rule)
    }

    /// Compiles its wildcards, which otherwise waits until a path comes near one.
    pub fn check(&self) -> Result<(), &'static str> {
        self.parts.iter().try_for_each(|part| match part {
            Part::Wild(glob) => glob.check(),
            Part::Literal(_) | Part::AnyDepth => Ok(()),
        })
    }

    /// A file or directory of the host. With `is_prefix`, also any longer name beside it.
    pub fn of_host(path: &str, is_prefix: bool) -> Result<Self, String> {
        let glob = Pattern::escape(path) + if is_prefix { "*" } else { "" };
        let rule = if path.is_empty() {
            Err("it is empty")
        } else {
            Self::of_user(path, &glob)
        };
        rule.map_err(|problem| format!("`{path}`: {problem}"))
    }

    fn parse<'a>(
        written: Cow<'static, str>,
        glob: &'a str,
        keep: impl Fn(&'a str) -> Cow<'static, str>,
    ) -> Result<Self, &'static str> {
        let (anchor, mut rest) = match glob.as_bytes() {
            [b'/', ..] => (Anchor::Root, &glob[1..]),
            [b'~', b'/', ..] => (Anchor::Home, &glob[2..]),
            [b'.', b'/', ..] => (Anchor::Project, &glob[2..]),
            _ => (Anchor::Anywhere, glob),
        };
        while let (Anchor::Anywhere, Some(after)) = (anchor, rest.strip_prefix("**/")) {
            rest = after;
        }
        let mut parts = Vec::new();
        for name in rest.split('/') {
            match name {
                "" | "." => {}
                ".." if matches!(parts.pop(), Some(Part::Literal(_))) => {}
                ".." => return Err("write the path without `..`"),
                "**" if matches!(parts.last(), Some(Part::AnyDepth)) => {}
                "**" => parts.push(Part::AnyDepth),
                _ if name.bytes().any(|b| matches!(b, b'*' | b'?' | b'[')) => {
                    parts.push(Part::Wild(Box::new(Wildcard::new(keep(name)))));
                }
                _ => parts.push(Part::Literal(keep(name))),
            }
        }
        if parts.len() > MAX_PARTS {
            return Err("it is too deep");
        }
        Ok(Self {
            written,
            anchor,
            parts,
        })
    }

    /// Whether the fit is [`Fit::Matches`]. The last name alone rules out most paths.
    pub fn matches(&self, path: &Path, roots: &Roots, expands: bool) -> bool {
        let may_match = match (self.parts.last(), path.0.last()) {
            (_, Some(name)) if name.glob.is_some() => true,
            (Some(Part::Literal(text)), Some(name)) => **text == *name.text,
            (Some(Part::Wild(glob)), Some(name)) => glob.matches(&name.text),
            _ => true,
        };
        may_match && self.fit(path, roots, expands) == Fit::Matches
    }

    /// With `expands`, a glob in the path counts if it could match.
    pub fn fit(&self, path: &Path, roots: &Roots, expands: bool) -> Fit {
        let base = match self.anchor {
            Anchor::Home => roots.home.0.as_slice(),
            Anchor::Project => &roots.project.0,
            Anchor::Root | Anchor::Anywhere => &[],
        };
        let is_base = |(step, name): (&Name, &Name)| {
            step.text == name.text || expands && could_be(name, &step.text)
        };
        if !base.iter().zip(&path.0).all(is_base) {
            return Fit::Apart;
        }
        let Some(names) = path.0.get(base.len()..) else {
            return Fit::Above;
        };
        // Bit `i` says that the names so far can be matched by the first `i` parts.
        let mut reached = self.reach(0);
        let restart = u128::from(self.anchor == Anchor::Anywhere);
        for name in names {
            let mut open = std::mem::take(&mut reached) | restart;
            if open == 0 {
                return Fit::Apart;
            }
            while open != 0 {
                let index = open.trailing_zeros() as usize;
                open &= open - 1;
                // `cat *` could name an `id_rsa` anywhere, and nearly never does.
                let is_vague = restart == 1 && index == 0 && name.text.starts_with(['*', '?', '[']);
                let tries = |sample: &str| expands && !is_vague && could_be(name, sample);
                reached |= match self.parts.get(index) {
                    Some(Part::AnyDepth) => self.reach(index),
                    Some(Part::Literal(text)) if **text == *name.text || tries(text) => {
                        self.reach(index + 1)
                    }
                    Some(Part::Wild(glob))
                        if glob.matches(&name.text)
                            || name.glob.is_some() && glob.sample().is_some_and(tries) =>
                    {
                        self.reach(index + 1)
                    }
                    _ => 0,
                };
            }
        }
        if reached >> self.parts.len() == 1 {
            Fit::Matches
        } else if reached & !restart != 0 {
            Fit::Above
        } else {
            Fit::Apart
        }
    }

    /// `**` may match nothing, so to reach it is to reach the next part too.
    fn reach(&self, index: usize) -> u128 {
        match self.parts.get(index) {
            Some(Part::AnyDepth) => 0b11 << index,
            _ => 1 << index,
        }
    }
}

/// A shell's wildcard never stands for a leading dot.
fn could_be(name: &Name, text: &str) -> bool {
    name.glob.as_ref().is_some_and(|glob| {
        (name.text.starts_with('.') || !text.starts_with('.')) && glob.matches(text)
    })
}
