//! One word of a listed command.

use glob::{MatchOptions, Pattern};
use setting::text;
use shell::Place;

/// A glob, which also matches its own text, as `[id]` must.
pub struct Word {
    text: String,
    glob: Pattern,
    /// The same without `./` and a last `/`, if it names a path.
    path: Option<Pattern>,
}

impl Word {
    pub fn new(written: &str) -> Result<Self, &'static str> {
        let text = text::composed(&text::with_tilde(written)).into_owned();
        let compile = |it: &str| Pattern::new(&it.replace("[^", "[!")).map_err(|error| error.msg);
        let is_path = text == "~" || text.contains('/') && !text.contains(':');
        Ok(Self {
            glob: compile(&text)?,
            path: is_path.then(|| compile(plain_path(&text))).transpose()?,
            text,
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains(['*', '?', '['])
    }

    pub fn matches(&self, text: &str) -> bool {
        let text = text::composed(text);
        // Claude Code's permission rules write `git push:*` for `git push` with any arguments.
        self.text == text || self.glob.matches(&text) || self.text.strip_suffix(":*") == Some(&text)
    }

    /// Whether it matches an argument, in which the shell has already expanded `~`.
    pub fn matches_text(&self, text: &str, place: &Place) -> bool {
        let in_home = || {
            let rest = text.strip_prefix(place.home().as_str())?;
            (rest.is_empty() || rest.starts_with('/')).then(|| format!("~{rest}"))
        };
        self.matches(text)
            || self.text.starts_with('~') && in_home().is_some_and(|it| self.matches(&it))
    }

    /// The same, or the argument is another way to write a path that it matches.
    pub fn matches_argument(&self, text: &str, place: &Place) -> bool {
        self.matches_text(text, place)
            || self.matches(plain_path(text))
            || plain_path(&self.text) == plain_path(text)
            || !text.is_empty() && !text.starts_with('-') && self.matches_path(text, place)
    }

    fn matches_path(&self, text: &str, place: &Place) -> bool {
        let Some(glob) = &self.path else {
            return false;
        };
        let path = place.resolve(text);
        let in_project = path.below(place.project().as_str());
        let written = match glob.as_str().as_bytes().first() {
            Some(b'/') => Some(path.as_str().to_owned()),
            Some(b'~') => (path.below(place.home().as_str())).map(|rest| format!("~/{rest}")),
            _ => in_project.map(str::to_owned),
        };
        let options = MatchOptions {
            // `/*` and `~/*` do not mean every file of the project.
            require_literal_separator: in_project.is_some(),
            ..MatchOptions::new()
        };
        written.is_some_and(|it| glob.matches_with(&text::composed(plain_path(&it)), options))
    }
}

fn plain_path(path: &str) -> &str {
    match path.trim_start_matches("./").trim_end_matches('/') {
        "" if path.starts_with('.') => ".",
        "" => path,
        plain => plain,
    }
}
