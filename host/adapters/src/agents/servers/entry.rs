//! A server's entry in any format, with the place of each part in the file's text.

use std::ops::Range;

use super::table::Table;
use crate::agents::shell_line::Word;
pub use crate::agents::splice::{Splice, spliced};

pub struct Entry {
    pub name: String,
    pub project: Option<String>,
    pub enabled: bool,
    /// `None` unless it is a command on this machine.
    pub launch: Option<Launch>,
    /// All its members, and those of the tables among them.
    pub table: Table,
}

impl Entry {
    /// Its name, followed by its project if it is set for only one.
    pub fn title(&self) -> String {
        match &self.project {
            Some(project) => format!("{} (in {project})", self.name),
            None => self.name.clone(),
        }
    }
}

/// The command that starts a server.
pub struct Launch {
    pub command: Word,
    pub args: Args,
}

pub enum Args {
    Present {
        words: Vec<Word>,
        /// The list, with its brackets.
        list: Range<usize>,
        /// What to delete to be rid of the key and its list, if that is simple.
        member: Option<Range<usize>>,
    },
    Absent {
        /// Where the key can go.
        at: usize,
        /// What to write there before the list.
        key: String,
    },
}

impl Launch {
    pub fn words(&self) -> &[Word] {
        match &self.args {
            Args::Present { words, .. } => words,
            Args::Absent { .. } => &[],
        }
    }
}
