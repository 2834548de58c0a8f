//! Stops a mask from being written where the real value was.

mod usage;

use hookcell_guest::{Context, Result, Verdict};

use self::usage::Use;
use crate::mask::{self, Unwritable};
use crate::settings::WriteMasks;
use crate::{change, embedded};

/// The label of a session in which the model was shown a mask.
pub const SHOWN: &str = "mask_shown";

pub const REASON: &str = "mask_written_back";

/// The objection to a call with these arguments, as JSON text, if it writes a mask.
/// `guard` is the name of the interceptor, for the message.
pub fn judge(
    context: &Context,
    arguments: &str,
    masks: Unwritable,
    setting: WriteMasks,
    guard: &str,
) -> Result<Option<Verdict>> {
    if setting == WriteMasks::Allow || !holds_mask(arguments, masks) {
        return Ok(None);
    }
    let changes = change::changes(context, arguments)?;
    let Some(worst) = changes
        .iter()
        .filter_map(|it| usage::worst(it, masks))
        .max()
    else {
        return Ok(None);
    };
    let was_shown = context.labels()?.iter().any(|label| label == SHOWN);
    let why = match (was_shown, worst) {
        (false, Use::Topic | Use::Unclear) => return Ok(None),
        (false, Use::Value) => {
            "This call writes a mask where a value belongs. If the mask comes from an earlier \
             session, it would replace the real value, which would be lost."
        }
        (true, Use::Topic) => {
            "This call writes a mask into docs or tests, and values were masked in this session. \
             If the mask stands for one of them, the real value would be lost."
        }
        (true, _) => {
            "This call writes a mask, or hands one to a program. The mask only hides a value from \
             you: the real one is still in the file, and would be lost."
        }
    };
    let restore = match masks {
        Unwritable::Masks => "",
        Unwritable::MasksAndPlaceholders => {
            " A placeholder is a mask too, unless the user lists this tool under `restore`."
        }
    };
    let verdict = match was_shown && worst != Use::Topic && setting == WriteMasks::Deny {
        true => Verdict::deny(REASON),
        false => Verdict::escalate(REASON),
    };
    Ok(Some(verdict.with_message(format!(
        "{why} Do not rewrite the whole file. Make a small edit whose old and new text both leave \
         out the masked value, and do not delete or guess the value. To copy it, use a command \
         that reads it from its file. If the mask itself is meant, the user can set \
         `write_masks = \"allow\"` in the settings of `{guard}`.{restore}"
    ))))
}

fn holds_mask(arguments: &str, masks: Unwritable) -> bool {
    let mut found = false;
    if mask::may_be_in_json(arguments) {
        embedded::texts(arguments, |_, text| found = found || masks.is_in(text));
    }
    found
}
