//! Why a replay stopped, and why a part of a recording could not be read.

use std::io;

use hookcell::JsonError;

/// Why a replay gave no report.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// Reading the named recording failed.
    #[error("cannot read {0}")]
    Read(String, #[source] io::Error),
    /// The named recording is empty, or none of its lines could be read.
    #[error(
        "{0} holds no conversation that can be read: give UTF-8 JSON Lines with one on each line, \
         or a coding agent's transcript"
    )]
    NothingRead(String),
    /// The records could not be saved.
    #[error("cannot write the records")]
    Records(#[source] io::Error),
    /// A list in the report could not be stored.
    #[error("cannot write a temporary file")]
    TemporaryFile(#[source] io::Error),
    /// A transform left a model's messages or response in a shape that cannot be carried on.
    #[error("cannot carry a rewritten message into later steps")]
    Rewrite(#[from] serde_json::Error),
}

/// Why a part of a recording was not replayed. No message quotes the recording.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("larger than the limit of {0} MiB")]
    TooLarge(usize),
    #[error("not UTF-8: save the file in that encoding")]
    NotUtf8,
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("the file ends inside its array")]
    UnclosedArray,
    #[error("a conversation is an object with a list of \"messages\", or that list alone")]
    NoMessages,
    #[error("one message is no conversation: to join one on each line, pipe them through jq -s")]
    LoneMessage,
    #[error("a conversation in place of a message: an array of conversations must start the file")]
    NestedConversation,
    #[error("a message or an entry has no \"{0}\"")]
    Missing(&'static str),
    #[error("a message's role is none of system, developer, user, assistant, tool and function")]
    UnknownRole,
    #[error("this looks like a tool call, but is in no form that replay reads")]
    UnknownCall,
    #[error("a tool call is written in the model's text, so it was judged only as text")]
    CallInText,
    #[error("a script works out a tool or its arguments as it runs, so the call is not recorded")]
    ComputedCall,
}
