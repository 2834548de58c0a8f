//! A word after expansion.

use std::rc::Rc;

use crate::{Filter, Input};

/// Stands for text that is known only at run time. No real argument can hold it.
pub const UNKNOWN: char = '\0';

/// A glob that stands for a number that is known only at run time, such as `$$`. It is spelt as
/// nobody types it, to tell it from a wildcard in the command.
pub(crate) const ANY_NUMBER: &str = "[0-89]*";

/// One argument: known text, a glob, or text with parts that are known only at run time.
#[derive(Clone, Debug, Default)]
pub struct Arg {
    pub(crate) text: Rc<str>,
    pub(crate) glob: bool,
    pub(crate) found: bool,
    pub(crate) filter: Filter,
    pub(crate) downloaded: bool,
    /// It starts with a `~` that was quoted, and so names no home directory.
    pub(crate) plain_tilde: bool,
    /// What reading it gives, if it stands for a process substitution.
    pub(crate) content: Option<Rc<Input>>,
}

impl Arg {
    /// Text that needs no expansion.
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub(crate) fn unknown(downloaded: bool) -> Self {
        Self {
            downloaded,
            ..Self::new("\0")
        }
    }

    /// Other text of the same origin, such as the value in `of=FILE`.
    #[must_use]
    pub fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.into(),
            ..self.clone()
        }
    }

    /// The text, with [`UNKNOWN`] for each part that is known only at run time.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text before the first unknown part.
    pub fn prefix(&self) -> &str {
        self.text.split(UNKNOWN).next().unwrap_or_default()
    }

    /// Whether no part is unknown. It may still be a glob.
    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether `*`, `?` and `[` in the text are wildcards.
    pub fn is_glob(&self) -> bool {
        self.glob
    }

    /// Whether the command has a wildcard here, so that it may stand for many files.
    pub fn has_wildcard(&self) -> bool {
        self.glob && (self.text.split(ANY_NUMBER)).any(|it| it.contains(['*', '?', '[']))
    }

    /// Which paths it stands for, if it [is found](Self::is_found).
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Those of the found paths that also pass `filter`.
    pub(crate) fn narrowed(&self, filter: &Filter) -> Self {
        Self {
            filter: self.filter.clone().and(filter.clone()),
            ..self.clone()
        }
    }

    /// Whether it stands for the paths that `find` visits, as in `dir/**`.
    pub fn is_found(&self) -> bool {
        self.found
    }

    /// The text that reading it gives, if it stands for a process substitution that prints text.
    pub fn content(&self) -> Option<&Self> {
        match self.content.as_deref()? {
            Input::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The words with spaces between them, as `echo` and `eval` join them.
    pub(crate) fn join(words: &[Self]) -> Self {
        let texts: Vec<_> = words.iter().map(Self::text).collect();
        Self {
            downloaded: words.iter().any(|word| word.downloaded),
            ..Self::new(&texts.join(" "))
        }
    }

    /// What opening it as a file gives.
    pub(crate) fn opened(&self, stdin: &Input) -> Input {
        match (&self.content, self.text()) {
            (Some(content), _) => Input::clone(content),
            (_, "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") => stdin.clone(),
            (_, path) if path.starts_with("/dev/tcp/") => Input::unknown(true),
            _ => Input::File(self.clone()),
        }
    }
}
