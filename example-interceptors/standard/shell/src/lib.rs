//! Reads a Bash command into the flat list of what it would run, and the files that it would
//! redirect to or from. Nothing is run, and no file is looked at.
//!
//! ```
//! use shell::{Source, Place};
//!
//! let place = Place::new(Some("/srv/app"), Some("/home/u"));
//! let script = Source::Script("cd src && sudo cat ../.env".into());
//! let reading = shell::read(&[script], place);
//! let cat = reading.invocations.last().unwrap();
//! assert_eq!(cat.name, "cat");
//! assert_eq!(cat.place.locate(&cat.args[0]).as_str(), "/srv/app/.env");
//! ```

mod allowed;
mod arg;
mod budget;
mod filter;
mod options;
mod parse;
mod path;
mod reading;
mod syntax;
mod walk;

pub use allowed::{Allowed, read_allowing};
pub use arg::{Arg, UNKNOWN};
pub use filter::Filter;
pub use options::{GIT_VALUED, Options};
pub use path::{Path, Place};
pub use reading::{Input, Invocation, Reading, Redirection, Source, Unread};
pub use walk::read;
