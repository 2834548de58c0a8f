//! A quick test of whether a text lacks what a pattern needs. It spares a fresh store compiling the
//! patterns of the many rules that a call does not come near.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Literal};

/// If true, the pattern does not match. If false, it may.
pub fn is_ruled_out(pattern: &Hir, text: &str) -> bool {
    match pattern.kind() {
        HirKind::Literal(Literal(word)) => {
            let mut parts = text.as_bytes().windows(word.len());
            !parts.any(|part| part[0] == word[0] && *part == **word)
        }
        HirKind::Concat(parts) => {
            let mut rows = parts.chunk_by(|a, b| class(a).and(class(b)).is_some());
            rows.any(|row| match row {
                [part] => is_ruled_out(part, text),
                classes => lacks_row(classes, text),
            })
        }
        HirKind::Alternation(choices) => choices.iter().all(|it| is_ruled_out(it, text)),
        HirKind::Repetition(repeated) => repeated.min > 0 && is_ruled_out(&repeated.sub, text),
        HirKind::Capture(group) => is_ruled_out(&group.sub, text),
        HirKind::Class(_) | HirKind::Empty | HirKind::Look(_) => false,
    }
}

fn class(part: &Hir) -> Option<&ClassUnicode> {
    match part.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        _ => None,
    }
}

/// A word that ignores case is a row of classes. Only in ASCII is each character one byte.
fn lacks_row(classes: &[Hir], text: &str) -> bool {
    let holds = |(class, &byte): (&ClassUnicode, &u8)| {
        let mut ranges = class.iter().take_while(|it| it.start() <= byte.into());
        ranges.any(|it| it.end() >= byte.into())
    };
    let fits = |part: &[u8]| classes.iter().filter_map(class).zip(part).all(holds);
    text.is_ascii() && !text.as_bytes().windows(classes.len()).any(fits)
}
