//! Which of the paths below a starting point a search picks.

use std::rc::Rc;

/// More names than people write in one search. Past it, only the fact that there is a filter is kept.
const MOST_NAMES: usize = 64;

/// What narrows the paths that `find` or `fd` gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Every file, or all but a few.
    #[default]
    None,
    /// Those whose name or path matches one of these globs.
    Names(Rc<[Rc<str>]>),
    /// Those that pass another test, such as one of age or size.
    Other,
}

impl Filter {
    pub(crate) fn name(glob: &str) -> Self {
        if glob.chars().all(|c| matches!(c, '*' | '?' | '.' | '/')) {
            Self::None
        } else {
            Self::Names([glob.into()].into())
        }
    }

    /// The narrower of two tests that must both hold.
    pub(crate) fn and(self, other: Self) -> Self {
        let takes_tree = |names: &[Rc<str>]| names.iter().any(|it| it.ends_with("/*"));
        match (&self, &other) {
            (_, Self::None) => self,
            (Self::Names(names), _) if !takes_tree(names) => self,
            _ => other,
        }
    }

    /// What either of two tests picks.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, _) | (_, Self::None) => Self::None,
            (Self::Names(first), Self::Names(second)) => {
                let names = first.iter().chain(second.iter());
                Self::Names(names.take(MOST_NAMES).cloned().collect())
            }
            (Self::Other, filter) | (filter, Self::Other) => filter,
        }
    }
}
