//! Brace expansion.

use super::Walked;
use crate::budget::Budget;
use crate::syntax::Part;

/// More than people spell out. Past these, the word counts as known only at run time.
const MOST_WORDS: usize = 256;
const MOST_ATOMS: usize = 512;

#[derive(Clone, Copy)]
pub(super) enum Atom<'a> {
    Bare(&'a str),
    Part(&'a Part),
}

pub(super) fn atoms(word: &[Part]) -> Vec<Atom<'_>> {
    let atoms = word.iter().map(|part| match part {
        Part::Bare(text) => Atom::Bare(text),
        part => Atom::Part(part),
    });
    atoms.collect()
}

/// The words that `word` stands for, unless they are too many. A range becomes `*`.
pub(super) fn expand<'a>(
    word: &'a [Part],
    budget: &mut Budget,
) -> Walked<Option<Vec<Vec<Atom<'a>>>>> {
    let whole = atoms(word);
    if !(whole.iter()).any(|atom| matches!(atom, Atom::Bare(text) if text.contains('{'))) {
        return Ok(Some(vec![whole]));
    }
    let mut split = Vec::new();
    for atom in whole {
        let Atom::Bare(text) = atom else {
            split.push(atom);
            continue;
        };
        let marks = ['{', ',', '}'];
        for piece in text.split_inclusive(marks).take(MOST_ATOMS + 1) {
            let (text, mark) = piece.split_at(piece.trim_end_matches(marks).len());
            split.extend(
                [text, mark]
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .map(Atom::Bare),
            );
        }
    }
    let (mut done, mut waiting) = (Vec::new(), vec![split]);
    while let Some(word) = waiting.pop() {
        if word.len() > MOST_ATOMS || done.len() + waiting.len() > MOST_WORDS {
            return Ok(None);
        }
        let Some(marks) = first_group(&word, budget)? else {
            done.push(word);
            continue;
        };
        let (before, after) = (&word[..marks[0]], &word[marks[marks.len() - 1] + 1..]);
        for pair in marks.windows(2).rev() {
            budget.spend(size_of_val(word.as_slice()))?;
            let choice = match marks.len() {
                2 => &[Atom::Bare("*")],
                _ => &word[pair[0] + 1..pair[1]],
            };
            waiting.push([before, choice, after].concat());
        }
    }
    Ok(Some(done))
}

/// The positions of the braces and commas of the first list or range to close.
fn first_group(word: &[Atom], budget: &mut Budget) -> Walked<Option<Vec<usize>>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, atom) in word.iter().enumerate() {
        match (atom, open.last_mut()) {
            (Atom::Bare("{"), _) => open.push(vec![at]),
            (Atom::Bare(","), Some(marks)) => marks.push(at),
            (Atom::Bare("}"), Some(marks)) => {
                let mut expands = marks.len() > 1;
                if let [Atom::Bare(text)] = word[marks[0] + 1..at] {
                    budget.spend(text.len())?;
                    expands |= is_range(text);
                }
                marks.push(at);
                let marks = open.pop();
                if expands {
                    return Ok(marks);
                }
            }
            _ => {}
        }
    }
    Ok(None)
}

fn is_range(text: &str) -> bool {
    let is_end = |end: &str| {
        end.parse::<i64>().is_ok() || matches!(end.as_bytes(), [c] if c.is_ascii_alphabetic())
    };
    text.contains("..") && text.split("..").all(is_end)
}
