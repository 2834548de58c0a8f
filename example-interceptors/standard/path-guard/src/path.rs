//! Paths, resolved as text. Names are kept in lower case and in one Unicode form, since macOS takes
//! `.ENV` for `.env`.

use std::rc::Rc;

use shell::{Place, UNKNOWN};

/// No file's name is longer: `NAME_MAX`, at four bytes a character.
const MAX_NAME: usize = 4 * 255;

/// Of a deeper path only so many names at each end are kept, so that a long directory cannot slow
/// the check of every file in it.
const ENDS: usize = 32;

/// One step of a path.
#[derive(Clone)]
pub struct Name {
    pub text: Rc<str>,
    /// Set if the shell expands it.
    pub glob: Option<Rc<glob::Pattern>>,
}

/// An absolute path with no `.` or `..` in it.
#[derive(Clone, Default)]
pub struct Path(pub Vec<Name>);

impl Path {
    /// The shell's stand-in for a directory that is not known, such as `~bob`, is put so deep that
    /// it is none of the protected ones, nor is its parent.
    pub fn rooted(written: &str, is_glob: bool) -> Self {
        let unknown = Self::default().join(&format!("{UNKNOWN}/{UNKNOWN}"), false);
        unknown.join(written, is_glob)
    }

    pub fn join(&self, written: &str, is_glob: bool) -> Self {
        let mut names = if written.starts_with('/') {
            Vec::new()
        } else {
            self.0.clone()
        };
        for name in folded(written).split('/') {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ if name.len() > MAX_NAME => names.push(Name {
                    text: UNKNOWN.to_string().into(),
                    glob: None,
                }),
                _ => names.push(Name {
                    text: name.into(),
                    glob: is_glob.then(|| compile(name)).flatten().map(Rc::new),
                }),
            }
        }
        if names.len() > 2 * ENDS {
            names.drain(ENDS..names.len() - ENDS);
        }
        Self(names)
    }

    /// Whether its name is that of a file of variables, such as `.env.local` or `.dev.vars`.
    pub fn is_env_file(&self) -> bool {
        self.0.last().is_some_and(|name| {
            let name = &name.text;
            name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars")
        })
    }

    /// The names that follow `directory`, if the path is that or lies below it.
    pub fn below(&self, directory: &Self) -> Option<&[Name]> {
        let (start, rest) = self.0.split_at_checked(directory.0.len())?;
        let is_same = |(a, b): (&Name, &Name)| a.text == b.text;
        start.iter().zip(&directory.0).all(is_same).then_some(rest)
    }

    /// Where `source` lands when it is copied or moved into this directory.
    pub fn receiving(&self, source: &Self) -> Self {
        Self(self.0.iter().chain(source.0.last()).cloned().collect())
    }
}

/// The form in which names are compared.
pub fn folded(text: &str) -> String {
    setting::text::composed(text).to_lowercase()
}

fn compile(name: &str) -> Option<glob::Pattern> {
    if !name.contains(['*', '?', '[']) {
        return None;
    }
    let mut name = name.replace("[^", "[!");
    while name.contains("**") {
        name = name.replace("**", "*");
    }
    glob::Pattern::new(&name).ok()
}

/// What the globs of rules are relative to. A `cd` moves neither.
pub struct Roots {
    pub home: Path,
    pub project: Path,
}

impl Roots {
    pub fn of(place: &Place) -> Self {
        Self {
            home: Path::rooted(place.home().as_str(), false),
            project: Path::rooted(place.project().as_str(), false),
        }
    }

    /// Whether it lies in a temporary directory that holds neither the project nor the home.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let names = Vec::from_iter(path.0.iter().map(|name| &*name.text));
        let Some(own) = scratch_directory(&names) else {
            return false;
        };
        path.0.iter().all(|name| name.glob.is_none())
            && [&self.project, &self.home].iter().all(|root| {
                let names = Vec::from_iter(root.0.iter().map(|name| &*name.text));
                !own.iter().zip(without_private(&names)).all(|(a, b)| a == b)
            })
    }

    /// Whether this is a directory that holds all sorts of things: `/etc`, the home, or one above it.
    pub fn is_broad(&self, path: &Path) -> bool {
        let mut home = self.home.0.iter().map(|name| &name.text);
        matches!(path.0.as_slice(), [name] if &*name.text == "etc")
            || path.0.iter().all(|name| home.next() == Some(&name.text))
    }
}

/// On macOS, `/tmp` is `/private/tmp`.
fn without_private<'a>(names: &'a [&'a str]) -> &'a [&'a str] {
    names.strip_prefix(&["private"]).unwrap_or(names)
}

/// The start of a path, up to the first name below a temporary directory.
fn scratch_directory<'a>(names: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let names = without_private(names);
    let length = match names {
        ["tmp", ..] => 2,
        ["var", "tmp", ..] => 3,
        ["var", "folders", _, _, "t", ..] => 6,
        _ => return None,
    };
    names.get(..length)
}

/// What the paths of a call are relative to.
pub struct Bases {
    home: Path,
    pub cwd: Path,
}

impl Bases {
    pub fn of(place: &Place) -> Self {
        Self {
            home: Path::rooted(place.home().as_str(), false),
            cwd: Path::rooted(place.cwd().as_str(), false),
        }
    }

    pub fn resolve(&self, written: &str, is_glob: bool) -> Path {
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let rest = rest.trim_start_matches('/');
        match first {
            "~" | "$HOME" | "${HOME}" => self.home.join(rest, is_glob),
            _ if first.starts_with(['~', UNKNOWN]) => Path::rooted(written, is_glob),
            _ => self.cwd.join(written, is_glob),
        }
    }
}
