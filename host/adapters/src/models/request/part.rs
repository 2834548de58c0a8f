//! The smallest piece of a request that keeps its identity from turn to turn: one block of a
//! message, one call, one result, one declaration or one setting.

use hookcell::{Json, JsonRef};

use super::slot::{Frame, Slot};
use crate::models::call::Call;

#[derive(Clone)]
pub enum Kind {
    /// What the user wrote, or an image beside it.
    Prompt,
    /// Text that the user did not write, such as a document.
    Attachment,
    /// What a tool gave for the call with this id.
    Result { id: String, is_error: bool },
    /// A call that the model made earlier. Its body is its arguments.
    Call(Call),
    /// Any other part of a message: instructions, what the model said, or the message's own members.
    Other,
    /// What stands beside the conversation, such as a tool's declaration.
    Setting,
}

#[derive(Clone)]
pub struct Part {
    pub kind: Kind,
    /// `system`, `developer`, `user`, `assistant` or `tool`.
    pub role: &'static str,
    /// The parts of one message have the same number.
    pub message: usize,
    pub slots: Vec<Slot>,
    /// Why it cannot be judged, if it holds a file that we cannot read. This quotes no payload.
    pub unreadable: Option<String>,
    /// The node that a text can take the place of.
    pub(super) replaceable: Option<(Json, Frame)>,
}

impl Part {
    /// The slots of what the part says.
    pub fn body(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.is_body)
    }

    /// Says that [`Self::replace`] puts `frame`'s text where `node` is.
    pub fn replaceable(&mut self, node: JsonRef<'_>, frame: Frame) -> &mut Self {
        self.replaceable = Some((node.to_json(), frame));
        self
    }

    /// Puts `text` in place of all that the part says, with its images and files.
    pub fn replace(&mut self, text: &str) {
        if let Some((node, frame)) = &self.replaceable {
            self.slots.retain(|slot| !slot.is_within(node.view()));
            self.slots.push(Slot::framed(node.view(), *frame, text));
            self.unreadable = None;
        }
    }
}
