//! Limits what an approver is shown.

use std::sync::Arc;

use hookcell_core::{BoxError, Context, Json, JsonKind, Redactor};

use crate::policy::{ApprovalConfig, hidden_pointer};

/// Hides what `config` lists, after the embedder's `own` redactor.
pub(crate) fn redactor(config: &ApprovalConfig, own: Option<Redactor>) -> Option<Redactor> {
    let entries = config.hide.clone();
    if entries.is_empty() {
        return own;
    }
    Some(Arc::new(move |context| match &own {
        Some(redact) => hide(redact(context)?, &entries),
        None => hide(context.clone(), &entries),
    }))
}

fn hide(mut context: Context, entries: &[String]) -> Result<Context, BoxError> {
    let mut hidden = Vec::new();
    for entry in entries {
        let pointer = hidden_pointer(entry)?;
        // The stand-in keeps a container's type, since the context must stay valid.
        let stand_in = match context
            .json()
            .view()
            .pointer(&pointer)?
            .map(|value| value.kind())
        {
            None => continue,
            Some(JsonKind::Object) => Json::empty_object(),
            Some(JsonKind::Array) => Json::parse("[]")?,
            Some(_) => "[hidden]".into(),
        };
        context = context
            .with_value(&pointer, &stand_in)
            .ok_or("a required member cannot be hidden")?;
        hidden.push(entry);
    }
    if hidden.is_empty() {
        Ok(context)
    } else {
        Ok(context.with_extension("hookcell", "redacted", &Json::of(&hidden)?)?)
    }
}
