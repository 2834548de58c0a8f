//! A call that takes a denied call's place, so that the agent's loop goes on.
//!
//! No client has its tool. The client answers it with an error and asks the model again, and the
//! gateway puts the stand-in's notice in place of that error.

use super::Object;
use crate::models::call::{Call, one_argument};

pub const NAME: &str = "hookcell_blocked";

const REASON: &str = "reason";

/// Its arguments as JSON text.
pub fn arguments(notice: &str) -> String {
    Object::default().string(REASON, notice).to_string()
}

/// It, as a call with this id.
pub fn call(id: &str, notice: &str) -> Call {
    Call::new(Some(id.to_owned()), NAME.to_owned(), None).with_args(one_argument(REASON, notice))
}

/// The notice in `call`, if that is a stand-in. A custom tool's has it as its input.
pub fn notice_in(call: &Call) -> Option<String> {
    let (_, notice) = call
        .args
        .view()
        .members()
        .next()
        .filter(|_| call.name == NAME)?;
    Some(notice.as_str()?.into_owned())
}
