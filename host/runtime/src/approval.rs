//! The built-in resolvers, and what every resolver is held to.

mod command;
mod deferred;
mod ending;
mod handover;
mod notice;
mod prompt;
mod queue;
mod redactor;
mod resolver;
mod terminal;
mod unanswered;
mod waiter;
mod webhook;

pub(crate) use self::deferred::Attempt;
pub use self::ending::ApprovalEnding;
pub use self::handover::taking_over;
pub(crate) use self::handover::{HandoverResolver, hand_over};
pub use self::notice::before_each_question;
pub use self::prompt::describe_request;
pub use self::queue::{ApprovalChoice, ApprovalQueue, PendingApproval, QueueError};
pub(crate) use self::redactor::redactor;
pub(crate) use self::resolver::resolver;
pub use self::terminal::user_name;
pub(crate) use self::webhook::Announcer;
