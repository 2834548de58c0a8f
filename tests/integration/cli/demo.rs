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
fn a_closed_pipe_ends_a_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::new();
    let output = scratch.command(&["demo"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(2), &b""[..]));
}
