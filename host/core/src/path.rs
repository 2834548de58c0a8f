//! Transform paths (§5.2).

use std::fmt;
use std::str::FromStr;

use crate::{HostError, JsonRef};

pub(crate) const ROOT: &str = "$target";
const OLD_ROOT: &str = "$policy_target";

/// A place in the target: `$target`, then `.name`, `["name"]` or `[0]` steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetPath(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Member(String),
    Index(usize),
}

/// Whether a path can name the member with this key.
fn is_name(key: &str) -> bool {
    !key.is_empty() && key.chars().all(is_name_character)
}

/// Whether a record may show this key. These are names from the contract's own targets and from
/// content blocks. Any other key can be payload, as in `{"patients": {"Roe_536228726": …}}`.
pub(crate) fn is_public_name(key: &str) -> bool {
    matches!(
        key,
        "args" | "content" | "finish_reason" | "id" | "name" | "role" | "text" | "tool_calls"
    )
}

/// The start of `path` that a record keeps: all before the first key that can be payload.
///
/// With `names_argument` the first step is kept in any case. It is then a tool's parameter, which
/// the conformance vectors require in the record.
pub(crate) fn recorded(path: &str, names_argument: bool) -> &str {
    let Some(mut rest) = steps(path) else {
        return ROOT;
    };
    let mut is_argument = names_argument;
    while let Some((segment, after)) = first_segment(rest) {
        if matches!(segment, Segment::Member(key) if !is_argument && !is_public_name(&key)) {
            break;
        }
        (rest, is_argument) = (after, false);
    }
    &path[..path.len() - rest.len()]
}

/// What follows the root. `None` if the root is not the target.
fn steps(path: &str) -> Option<&str> {
    path.strip_prefix(ROOT)
        .or_else(|| path.strip_prefix(OLD_ROOT))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

impl TargetPath {
    /// The same place as a JSON pointer from the root of the context.
    pub fn to_pointer(&self) -> String {
        self.0
            .iter()
            .fold("/target".to_owned(), |pointer, segment| match segment {
                Segment::Member(key) => format!("{pointer}/{key}"),
                Segment::Index(index) => format!("{pointer}/{index}"),
            })
    }

    /// The value that this path names in `target`, if there is one.
    pub fn resolve<'a>(&self, target: JsonRef<'a>) -> Option<JsonRef<'a>> {
        self.0
            .iter()
            .try_fold(target, |value, segment| match segment {
                Segment::Member(key) => value.get(key),
                Segment::Index(index) => value.item(*index),
            })
    }
}

impl FromStr for TargetPath {
    type Err = HostError;

    fn from_str(path: &str) -> Result<Self, HostError> {
        let mut rest = steps(path).ok_or(HostError::TransformTargetForbidden)?;
        let mut segments = Vec::new();
        while !rest.is_empty() {
            let segment;
            (segment, rest) = first_segment(rest).ok_or(HostError::TransformInvalid)?;
            segments.push(segment);
        }
        Ok(Self(segments))
    }
}

fn first_segment(text: &str) -> Option<(Segment, &str)> {
    let member = |name: &str| is_name(name).then(|| Segment::Member(name.to_owned()));
    if let Some(text) = text.strip_prefix('.') {
        let end = text.find(|c| !is_name_character(c)).unwrap_or(text.len());
        return Some((member(&text[..end])?, &text[end..]));
    }
    let (inner, rest) = text.strip_prefix('[')?.split_once(']')?;
    let segment = match inner.strip_prefix('"') {
        Some(quoted) => member(quoted.strip_suffix('"')?)?,
        None if inner.bytes().all(|byte| byte.is_ascii_digit()) => {
            Segment::Index(inner.parse().ok()?)
        }
        None => return None,
    };
    Some((segment, rest))
}

impl fmt::Display for TargetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ROOT)?;
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Member(key) => write!(f, ".{key}"),
            Segment::Index(index) => write!(f, "[{index}]"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_reads_as_the_plain_one() {
        for (path, plain) in [
            ("$target", "$target"),
            ("$policy_target.a", "$target.a"),
            (r#"$target["a-b"][007].c_1"#, "$target.a-b[7].c_1"),
        ] {
            assert_eq!(path.parse::<TargetPath>().unwrap().to_string(), plain);
        }
    }

    #[test]
    fn a_recorded_path_ends_before_the_first_key_that_can_be_payload() {
        for (path, names_argument, kept) in [
            ("$target.patients.Roe_536228726.email", false, "$target"),
            ("$target.patients.Roe_536228726", true, "$target.patients"),
            (
                "$target[2].content[0].text",
                false,
                "$target[2].content[0].text",
            ),
            (
                r#"$policy_target["content"]["Roe"].id"#,
                false,
                r#"$policy_target["content"]"#,
            ),
            ("Roe", true, "$target"),
        ] {
            assert_eq!(recorded(path, names_argument), kept);
        }
    }

    #[test]
    fn another_root_is_forbidden_and_a_bad_step_is_invalid() {
        for path in ["", "$", "target.a", "$.target", "$context.a", " $target"] {
            assert_eq!(
                path.parse::<TargetPath>(),
                Err(HostError::TransformTargetForbidden),
                "{path}"
            );
        }
        let steps = [
            ".",
            "..a",
            ".a b",
            ".é",
            "[]",
            "[-1]",
            "[+1]",
            "[1",
            r#"[""]"#,
            r#"["a.b"]"#,
            "['a']",
            "x",
        ];
        for step in steps.into_iter().chain(["[99999999999999999999999]"]) {
            assert_eq!(
                format!("$target{step}").parse::<TargetPath>(),
                Err(HostError::TransformInvalid),
                "{step}"
            );
        }
    }
}
