use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use super::{Document, in_layout_of, is_comment};

const SPACES: [&str; 8] = [
    "",
    " ",
    "\n",
    "\r\n\t",
    "  \n\n   ",
    " // a, b\n",
    " /* } */",
    "\n/* \n */ ",
];

/// The tokens, but for comments and a trailing comma.
fn meaning(text: &str) -> String {
    let document = Document::parse(text).unwrap_or_else(|| panic!("no JSON: {text:?}"));
    let tokens = document.tokens.iter().filter(|it| !is_comment(it));
    let tokens = String::from_iter(tokens.map(|it| &text[it.range.start..it.range.end]));
    tokens.replace(",}", "}").replace(",]", "]")
}

fn edited(text: &str, edit: impl Fn(CstObject)) -> String {
    let document = CstRootNode::parse(text, &ParseOptions::default()).unwrap();
    edit(document.object_value().unwrap());
    let merged = in_layout_of(text, document.to_string());
    assert_eq!(meaning(&merged), meaning(&document.to_string()), "{text:?}");
    merged
}

/// `template` with every choice of space for its three `_`.
fn layouts(template: &str) -> impl Iterator<Item = String> {
    (0..8 * 8 * 8).map(move |choice| {
        let spaces = [choice / 64, choice / 8 % 8, choice % 8].map(|at| SPACES[at]);
        (spaces.iter()).fold(template.to_owned(), |text, it| text.replacen('_', it, 1))
    })
}

fn nested() -> CstInputValue {
    CstInputValue::Object(vec![("n".into(), CstInputValue::Array(vec!["x y".into()]))])
}

#[test]
fn what_is_added_and_removed_leaves_every_layout_as_it_was() {
    for template in [r#"_{_}_"#, r#"{_"a":_1_}"#, r#"{"a":1_,_"b":[],_}"#] {
        for text in layouts(template) {
            let added = edited(&text, |top| {
                top.append("y", nested());
                top.append("z", nested());
            });
            let remove = |top: CstObject| {
                ["y", "z"]
                    .into_iter()
                    .for_each(|it| top.get(it).unwrap().remove())
            };
            assert_eq!(edited(&added, remove), text, "{added:?}");
        }
    }
    for text in layouts(r#"{"a":[_{"b":1}_]_}"#) {
        let list = |top: CstObject| top.array_value("a").unwrap();
        let added = edited(&text, |top| drop(list(top).append(nested())));
        let removed = edited(&added, |top| list(top).elements().remove(1).remove());
        assert_eq!(removed, text, "{added:?}");
    }
}

#[test]
fn removing_any_entries_keeps_the_others_and_the_comments_before_them() {
    for text in layouts(r#"{_"a":1,_"b":2_}"#) {
        for keys in [&["a"][..], &["b"], &["a", "b"]] {
            let document = format!(
                "{{{}}}",
                [r#""a":1"#, r#""b":2"#]
                    .into_iter()
                    .filter(|member| !keys.contains(&&member[1..2]))
                    .collect::<String>()
            );
            let merged = in_layout_of(&text, document.clone());
            assert_eq!(meaning(&merged), document, "{text:?}");
            assert_eq!(merged.matches('/').count(), text.matches('/').count());
        }
    }
}

#[test]
fn items_that_change_or_move_keep_their_neighbours_bytes() {
    for (old, new, expected) in [
        ("[ [1 ] ,2]", "[[1,3],2]", "[ [1, 3 ] ,2]"),
        ("[1, [2 ]]", "[[2 ],3]", "[ [2 ], 3]"),
        ("[[1,2], 3]", "[[1]]", "[[1]]"),
    ] {
        assert_eq!(in_layout_of(old, new.into()), expected);
    }
}
