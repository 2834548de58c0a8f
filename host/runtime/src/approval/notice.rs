//! Tells the caller of an emission that it is about to wait for a person.

use hookcell_core::BoxError;

type Listener = Box<dyn Fn() -> Result<(), BoxError> + Send + Sync>;

tokio::task_local! {
    // A resolver runs on the task of its emission.
    static LISTENER: Listener;
}

/// Runs `emission`, and calls `listener` before each of its questions. If that fails, the question
/// is not asked, and counts as a failure of the resolver.
///
/// A server uses it to keep emissions that wait from holding up the others.
pub fn before_each_question<F: Future>(
    emission: F,
    listener: impl Fn() -> Result<(), BoxError> + Send + Sync + 'static,
) -> impl Future<Output = F::Output> {
    LISTENER.scope(Box::new(listener), emission)
}

pub(super) fn announce_question() -> Result<(), BoxError> {
    LISTENER.try_with(|listener| listener()).unwrap_or(Ok(()))
}
