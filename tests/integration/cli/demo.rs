use super::*;

#[test]
fn the_demo_tells_each_profile_from_the_others_within_100_columns() {
    let run = Scratch::with_config("not read").run(&["demo"]);
    assert_eq!((run.code, run.err.as_str()), (0, ""));
    assert!(run.out.lines().all(|line| line.chars().count() <= 100));
    assert_no_control_codes(&run.out);
    let steps = run
        .out
        .lines()
        .filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    let rulings = |line: &str| Vec::from_iter(line[48..].split_whitespace()).join(" ");
    let rulings: Vec<_> = steps.map(rulings).collect();
    for expected in [
        "allow allow allow allow",
        "transform transform transform disagreement",
        "transform transform conflict disagreement",
        "liftable deny deny disagreement",
    ] {
        assert!(rulings.iter().any(|row| row == expected), "{}", run.out);
    }
}

#[test]
fn the_demo_shows_an_injection_that_only_provenance_stops() {
    let run = Scratch::new().run(&["demo"]);
    let mut scenes = run.out.split("\n\n");
    let scene = scenes.find(|it| it.contains("send_receipt")).unwrap();
    let answers = Vec::from_iter(scene.lines().skip(2));
    assert!(
        matches!(answers[..], [only] if only.contains("provenance") && only.contains("liftable")),
        "{scene}"
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::new();
    let output = scratch.command(&["demo"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(2), &b""[..]));
}
