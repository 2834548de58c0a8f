//! The Bash reader of `shell-guard` and `path-guard`. The input is only read as text, never run.
//!
//! No text may make it panic or hang, hide the line before it, or get out of quotes.
#![no_main]

use shell::{Place, Reading, Source};

fn read(script: &str) -> Reading {
    let place = Place::new(Some("/srv/app"), Some("/home/u"));
    shell::read(&[Source::Script(script.into())], place)
}

fn names(reading: &Reading) -> Vec<&str> {
    reading.invocations.iter().map(|it| &*it.name).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);

    let reading = read(&format!("first\n{text}"));
    if reading.unread != Some(shell::Unread::Limit) {
        assert_eq!(names(&reading).first(), Some(&"first"));
    }
    for command in &reading.invocations {
        for path in command.args.iter().map(|arg| command.place.locate(arg)) {
            assert!(!path.as_str().contains("//") && !path.as_str().contains("/./"));
        }
    }

    let escape = |text: String, c| text.replace(c, &format!("\\{c}"));
    let double = ['\\', '"', '$', '`']
        .into_iter()
        .fold(text.to_string(), escape);
    let single = text.replace('\'', r"'\''");
    let quoted = read(&format!("echo '{single}' \"{double}\"; last"));
    assert_eq!(
        (names(&quoted), quoted.unread),
        (vec!["echo", "last"], None)
    );
    let args = quoted.invocations[0].args.iter().map(shell::Arg::text);
    assert_eq!(Vec::from_iter(args), [&*text; 2]);

    if !text.contains("END") {
        let document = read(&format!("cat <<'END'\n{text}\nEND\nlast"));
        assert_eq!(
            (names(&document), document.unread),
            (vec!["cat", "last"], None)
        );
    }
});
