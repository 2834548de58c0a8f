//! The job at the start of docs/agents.md.

use super::*;

#[test]
fn each_step_prints_what_the_page_shows() {
    let page = fs::read_to_string(hookcell_tests::root().join("docs/agents.md")).unwrap();
    let job = page.split("\n## ").nth(1).unwrap();
    let blocks = |language: &str| {
        let fenced = job.split("```").skip(1).step_by(2);
        String::from_iter(fenced.filter_map(|block| block.strip_prefix(language)))
    };
    for agent in [CLAUDE, opencode::OPENCODE] {
        let home = Home::new();
        let mut printed = home
            .hook(CLAUDE, &shell_event(CLAUDE, "git reset --hard"))
            .to_string();
        for line in blocks("sh\n").replace(CLAUDE, agent).lines() {
            let (words, quoted) = line.split_once(" '").unzip();
            let mut args = Vec::from_iter(words.unwrap_or(line).split(' ').skip(1));
            args.extend(quoted.map(|text| text.trim_end_matches('\'')));
            let run = home.run(&args);
            assert_eq!(run.code, i32::from(args[0] == "explain"), "{line}: {run:?}");
            printed += &(run.out + &run.err);
        }
        blocks("text\n")
            .lines()
            .for_each(|line| assert_has(&printed, line));
    }
}
