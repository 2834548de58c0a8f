//! Whether a question can reach anyone. Nobody is asked.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hookcell::{Config, ResolverConfig, WebhookConfig};
use hookcell_adapters::agents::CodingAgent;

use super::finding::Finding::{self, Passed, Problem};

/// The kernel reads no more of a script's first line.
const SHEBANG_BYTES: u64 = 256;

pub fn check(agent: &dyn CodingAgent, config: &Config) -> Option<Finding> {
    Some(match config.approval.resolver.as_ref()? {
        ResolverConfig::Terminal => Problem(format!(
            "The resolver cannot reach anyone: it asks on the terminal, which {} owns. \
             Set approval.resolver to \"queue\" or \"command\"",
            agent.title()
        )),
        ResolverConfig::Command { program, .. } => match why_not_runnable(program) {
            Some(why) => Problem(format!(
                "The resolver cannot reach anyone, so every question is denied: {why}"
            )),
            None => Passed(format!("Questions go to {}", program.display())),
        },
        _ => {
            let told = config.approval.webhook.as_ref().map(WebhookConfig::origin);
            Passed(format!(
                "Questions wait in the queue, which tells {}. `hookcell approvals list` shows them",
                told.as_deref().unwrap_or("nobody")
            ))
        }
    })
}

/// Why `program`, a path or a name on `PATH`, cannot be started.
pub fn why_not_runnable(program: &Path) -> Option<String> {
    let name = program.display();
    let Some(file) = executable(program) else {
        return Some(match (is_bare(program), program.exists()) {
            (true, _) => format!("{name} is not on PATH"),
            (false, true) => format!("{name} is not executable"),
            (false, false) => format!("{name} does not exist"),
        });
    };
    let mut start = Vec::new();
    File::open(file)
        .ok()?
        .take(SHEBANG_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let mut words = start
        .split('\n')
        .next()?
        .split([' ', '\t'])
        .filter(|word| !word.is_empty());
    let first = words.next()?;
    let is_name = |word: &&str| first.ends_with("/env") && !word.starts_with('-');
    let mut needed = [first].into_iter().chain(words.next().filter(is_name));
    let missing = needed.find(|word| executable(Path::new(word)).is_none())?;
    Some(format!(
        "{name} needs the interpreter {missing:?}, which is missing"
    ))
}

fn is_bare(program: &Path) -> bool {
    program.parent() == Some(Path::new(""))
}

fn executable(program: &Path) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        let file = path.metadata();
        file.is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if !is_bare(program) {
        return Some(program.to_owned()).filter(runs);
    }
    let search = std::env::var_os("PATH")?;
    std::env::split_paths(&search)
        .map(|directory| directory.join(program))
        .find(runs)
}
