//! A glob over paths. It is matched name by name, which also tells a parent directory of what it
//! protects, and lets a shell's glob stand in the path.

use std::borrow::Cow;

use glob::Pattern;

use crate::path::{Name, Path, Roots, folded};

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
    /// With one name that it matches, to try a shell's glob on, unless such a name may start anyhow.
    Wild(Wildcard, Option<String>),
    /// `**`
    AnyDepth,
}

/// A glob for one name. Its brackets are a set of characters, or plain text as in `app/[id]`.
struct Wildcard {
    pattern: Pattern,
    with_plain_brackets: Option<Pattern>,
}

impl Wildcard {
    fn new(name: &str) -> Result<Self, &'static str> {
        let plain = || Pattern::new(&name.replace('[', "[[]")).ok();
        Ok(Self {
            pattern: Pattern::new(&name.replace("[^", "[!")).map_err(|error| error.msg)?,
            with_plain_brackets: name.contains('[').then(plain).flatten(),
        })
    }

    fn matches(&self, name: &str) -> bool {
        self.pattern.matches(name) || self.with_plain_brackets.iter().any(|it| it.matches(name))
    }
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
        Self::parse(written.to_owned().into(), &below, |name| {
            name.to_owned().into()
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
        let (anchor, rest) = match glob.split_once('/') {
            Some(("", rest)) => (Anchor::Root, rest),
            Some(("~", rest)) => (Anchor::Home, rest),
            Some((".", rest)) => (Anchor::Project, rest),
            _ => (Anchor::Anywhere, glob.trim_start_matches("**/")),
        };
        let mut parts = Vec::new();
        for name in rest.split('/') {
            match name {
                "" | "." => {}
                ".." if matches!(parts.pop(), Some(Part::Literal(_))) => {}
                ".." => return Err("write the path without `..`"),
                "**" if matches!(parts.last(), Some(Part::AnyDepth)) => {}
                "**" => parts.push(Part::AnyDepth),
                _ if name.contains(['*', '?', '[']) => parts.push(Part::Wild(
                    Wildcard::new(name)?,
                    Some(name.replace(['*', '?'], "x")).filter(|_| !name.starts_with(['*', '?'])),
                )),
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
            (Some(Part::Wild(glob, _)), Some(name)) => {
                let ending = glob.pattern.as_str().rsplit(['*', '?', ']']).next();
                name.text.ends_with(ending.unwrap_or_default()) && glob.matches(&name.text)
            }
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
                    Some(Part::Wild(glob, sample))
                        if glob.matches(&name.text) || sample.as_deref().is_some_and(tries) =>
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
