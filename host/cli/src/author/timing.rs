//! Shows what a plugin's first call costs, for `build` and `test`.

use anyhow::Result;
use hookcell_adapters::cases::{CallTimes, CaseFile, Runner};

use super::languages;
use super::project::Project;
use crate::terminal;

/// For a project whose own cases are missing, or never reach the plugin.
const SAMPLES: &str = "case = [
    { name = 'a sample call', tool = 'search', args = { query = 'weather' }, expect = 'allow' },
    { name = 'a sample result', tool = 'search', result = 'Sunny.', expect = 'allow' },
    { name = 'a sample input', input = 'Hello.', expect = 'allow' },
    { name = 'a sample output', output = 'Hello.', expect = 'allow' },
]";

/// Enough to name the imports that matter, without filling the screen.
const MAX_LOG_LINES: usize = 6;

/// Times the plugin that was just built. Faulty cases are left for `hookcell test` to report.
pub(super) fn after_build(project: &Project) -> Result<()> {
    let file = project.dir.join("cases.toml");
    let own = CaseFile::read(&file).ok();
    let mut samples = CaseFile::parse(SAMPLES, &file)?;
    if let Some(own) = &own {
        samples.interceptor.clone_from(&own.interceptor);
    }
    let runtime = hookcell::executor::single_threaded()?;
    let times = own.into_iter().chain([samples]).find_map(|contents| {
        let subject = project.subject(&file, contents.interceptor);
        let cases = Vec::from_iter(&contents.cases);
        runtime.block_on(Runner::new(&subject).call_times(&cases))
    });
    match times {
        Some(times) => report(project, &times),
        None => terminal::note("Not timed: no case in cases.toml gets a verdict from the plugin."),
    }
    Ok(())
}

/// Writes the two times to stderr, and what to do if they lie far apart.
pub fn report(project: &Project, times: &CallTimes) {
    let (first, warm) = (
        terminal::duration(times.first),
        terminal::duration(times.warm),
    );
    terminal::note(&format!(
        "First call {first}, warm call {warm} ({})",
        times.case
    ));
    if !times.has_gap() {
        return;
    }
    terminal::warn(
        "the first call is slow. Each hook event and each new session pays for it, and many at once can time out.",
    );
    if let Ok(language) = languages::named(&project.language) {
        terminal::note(&format!("  {}", language.slow_first_call));
    }
    terminal::note(
        "  If it judges only some tools, list them in the policy, as in tools = [\"run_sql\"].",
    );
    if !times.first_log.is_empty() {
        terminal::note("  Only the first call logged:");
    }
    for line in times.first_log.iter().take(MAX_LOG_LINES) {
        terminal::note(&format!("    {line}"));
    }
}
