//! Finds the name that a misspelt one may have meant.

/// Words from other tools and languages, and what is meant by them here. They are compared in
/// lower case, without `_` and `-`.
const SYNONYMS: [(&str, &str); 14] = [
    (
        "pretooluse beforetool beforetoolcall toolcall",
        "pre_tool_call",
    ),
    (
        "posttooluse aftertool aftertoolcall toolresult",
        "post_tool_call",
    ),
    ("beforemodel", "pre_model_call"),
    ("aftermodel", "post_model_call"),
    ("userpromptsubmit prompt", "input"),
    ("stop response", "output"),
    ("sessionstart start startup", "agent_startup"),
    ("sessionend end shutdown", "agent_shutdown"),
    ("name cmd command exe executable binary", "program"),
    ("arguments argv", "args"),
    ("operands positionals subcommand", "words"),
    ("flags opts", "options"),
    ("toolname", "tool"),
    ("toolinput args", "target"),
];

/// The end of a message that names the likeliest of `known`, or nothing if none is close.
pub fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let plain = |name: &str| name.trim().to_lowercase().replace(['_', '-', ' '], "");
    let written = plain(written);
    let is_synonym = |name| {
        let mut entries = SYNONYMS.iter().filter(|entry| entry.1 == name);
        entries.any(|entry| entry.0.split(' ').any(|it| it == written))
    };
    let distances = known.into_iter().map(|name| match is_synonym(name) {
        true => (0, name),
        false => (strsim::osa_distance(&written, &plain(name)), name),
    });
    match distances.min_by_key(|(distance, _)| *distance) {
        Some((distance, name)) if distance <= name.len().div_ceil(3) => {
            format!("; did you mean `{name}`?")
        }
        _ => String::new(),
    }
}
