//! The places in one reply or event that wait for a verdict, and what is written there.

use std::ops::Range;

use hookcell::JsonRef;

use super::texts::{Span, Texts};
use crate::gateway::history;
use crate::models::reply::{Arrival, Finding, Malformed, kind, quote};

/// What a place holds of a part.
enum Role {
    Piece,
    Copy,
    /// The part in another form. This JSON takes its place if the part is changed.
    Rendering(&'static str),
    /// This signature of the part.
    Signature(String),
    /// The part, where it cannot be rewritten.
    Fixed,
}

struct Place {
    /// Where its value is in the JSON text.
    bytes: Range<usize>,
    span: Span,
    role: Role,
}

/// The places of one JSON text, which is kept elsewhere.
#[derive(Default)]
pub struct Document(Vec<Place>);

/// A JSON text as the policy left it.
pub struct Rewritten {
    /// `None` if it is the same.
    pub json: Option<String>,
    /// Each signature whose text was changed, with the text that it holds for.
    pub signed: Vec<(String, String)>,
}

impl Document {
    /// Hands what was found in `json` to `texts`.
    pub fn read(
        findings: Vec<(usize, Finding<'_>)>,
        json: &str,
        texts: &mut Texts,
    ) -> Result<Self, Malformed> {
        let mut places = Vec::new();
        let mut add = |value: Option<JsonRef<'_>>, span: Option<Span>, role| {
            let bytes = value.map_or(0..0, |value| {
                let start = value.text().as_ptr().addr() - json.as_ptr().addr();
                start..start + value.text().len()
            });
            places.extend(span.map(|span| Place { bytes, span, role }));
        };
        for (choice, finding) in findings {
            match finding {
                Finding::Text {
                    part,
                    kind,
                    arrival,
                    string,
                } => {
                    let text = string.as_str().unwrap_or_default();
                    let role = match arrival {
                        Arrival::Piece => Role::Piece,
                        Arrival::Copy => Role::Copy,
                    };
                    add(
                        Some(string),
                        texts.add((choice, &part), kind, arrival, &text)?,
                        role,
                    );
                }
                Finding::Aside(string) => {
                    let text = string.as_str().unwrap_or_default();
                    add(
                        Some(string),
                        texts.aside(choice, kind::OTHER, &text),
                        Role::Copy,
                    );
                }
                Finding::Fixed(text) => {
                    add(None, texts.aside(choice, kind::OTHER, &text), Role::Fixed)
                }
                Finding::Logprobs {
                    part,
                    arrival,
                    value,
                    tokens,
                    others,
                } => {
                    for (name, text) in [("tokens", tokens), ("others", others)] {
                        let span = texts.add(
                            (choice, &format!("{part}{name}/")),
                            kind::LOGPROBS,
                            arrival,
                            &text,
                        )?;
                        add(Some(value), span, Role::Rendering("[]"));
                    }
                    let span = Some(texts.so_far(choice, part)).filter(|span| span.end > 0);
                    add(Some(value), span, Role::Rendering("[]"));
                }
                Finding::Dependent { part, string } => {
                    add(
                        Some(string),
                        Some(texts.so_far(choice, part)),
                        Role::Rendering("\"\""),
                    );
                }
                Finding::Signature { part, string } => {
                    let role = Role::Signature(string.as_str().unwrap_or_default().into_owned());
                    add(Some(string), Some(texts.so_far(choice, part)), role);
                }
                Finding::End(prefix) => texts.end(choice, &prefix),
            }
        }
        Ok(Self(places))
    }

    /// Whether verdicts cover every place.
    pub fn is_ready(&self, texts: &Texts) -> bool {
        self.0.iter().all(|Place { span, role, .. }| {
            let part = &texts.parts[span.part];
            match role {
                Role::Piece => part.can_send_piece(span.end),
                Role::Copy => part.keeps(span.end) || part.is_done(),
                Role::Rendering(_) | Role::Fixed => part.is_decided(span.end),
                Role::Signature(_) => part.is_done(),
            }
        })
    }

    /// Rewrites the JSON text that this was read from. Call it once for each document, in their order.
    /// `None` if a text was changed where it cannot be rewritten.
    pub fn rewrite(&self, json: &str, texts: &mut Texts) -> Option<Rewritten> {
        let (mut edits, mut signed) = (Vec::new(), Vec::new());
        for Place { bytes, span, role } in &self.0 {
            let part = &mut texts.parts[span.part];
            let new = match role {
                Role::Piece => part.send_piece(span.end).map(quote),
                Role::Copy => part.copy(span.end).map(quote),
                Role::Signature(_) if part.keeps(part.received().len()) => None,
                Role::Signature(signature) => {
                    signed.push((signature.clone(), part.received().to_owned()));
                    Some(quote(&format!("{}{signature}", history::CHANGED_THINKING)))
                }
                Role::Rendering(blank) => (!part.keeps(span.end)).then(|| (*blank).to_owned()),
                Role::Fixed if part.keeps(span.end) => None,
                Role::Fixed => return None,
            };
            edits.extend(new.map(|new| (bytes, new)));
        }
        let json = (!edits.is_empty()).then(|| splice(json, edits));
        Some(Rewritten { json, signed })
    }
}

/// Of several edits of one value, the first counts.
fn splice(json: &str, mut edits: Vec<(&Range<usize>, String)>) -> String {
    edits.sort_by_key(|(bytes, _)| bytes.start);
    let (mut out, mut copied) = (String::with_capacity(json.len()), 0);
    for (bytes, new) in edits {
        if bytes.start >= copied {
            out.extend([&json[copied..bytes.start], &new]);
            copied = bytes.end;
        }
    }
    out + &json[copied..]
}
