//! The members of the context that the contract or the host names.
//!
//! A caller may add members of its own, so only a name that is one slip away from these is refused.

use hookcell_guest::Result;

use super::name::Name;
use super::shape::Shape;

pub const ROOT: &str = "context";

/// Each object's path, and its members.
#[rustfmt::skip]
const OBJECTS: [(&str, &str); 9] = [
    (ROOT, "spec interception_point timestamp sequence agent session target extensions agent_init \
            input model messages response tool_call tool_result output summary tools"),
    ("context.agent", "framework"),
    ("context.input", "content role"),
    ("context.summary", "reason"),
    ("context.tool_call", "name args"),
    ("context.tool_result", "value is_error"),
    ("context.extensions", "hookcell"),
    ("context.extensions.hookcell", "cwd home project source_labels tool"),
    ("context.extensions.hookcell.tool", "command commands arguments workdir command_missing files \
                                          globs incomplete derived"),
];

/// Among shorter names, one letter makes another word too often.
const SHORTEST_CHECKED: usize = 5;

pub fn member(object: &str, key: &str) -> Result<Shape<'static>> {
    let entry = OBJECTS.iter().find(|entry| entry.0 == object);
    let members = || entry.map_or("", |entry| entry.1).split(' ');
    if !members().any(|known| known == key) {
        // A plural, such as `agents`, may well be the caller's.
        let is_slip = |known: &&str| {
            known.len() >= SHORTEST_CHECKED
                && key.strip_suffix('s') != Some(known)
                && strsim::osa_distance(key, known) == 1
        };
        return match members().find(is_slip) {
            Some(known) => Err(format!(
                "`{object}` has no `{key}`; did you mean `{known}`? If the member is your own, \
                 write `dyn({object}).{key}`"
            )
            .into()),
            None => Ok(Shape::Any),
        };
    }
    let path = [object, key].join(".");
    Ok(match path.as_str() {
        "context.interception_point" => Shape::Text(Name::Point),
        "context.agent.framework" => Shape::Text(Name::Framework),
        "context.input.role" => Shape::Text(Name::Role),
        "context.summary.reason" => Shape::Text(Name::ShutdownReason),
        _ => {
            let entry = OBJECTS.iter().find(|entry| entry.0 == path);
            entry.map_or(Shape::Any, |entry| Shape::Context(entry.0))
        }
    })
}
