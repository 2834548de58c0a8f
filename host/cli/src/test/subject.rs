//! Finds what the cases are run against, from the flags and the files beside them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use hookcell::{LoadError, Mode};
use hookcell_adapters::cases::{CaseFile, Subject};

use crate::author::Project;
use crate::{policy, terminal};

/// The subject, and its project if it is a plugin.
pub fn find(
    file: &Path,
    cases: &CaseFile,
    flags: &policy::Flags,
) -> Result<(Subject, Option<Project>)> {
    let dir = file
        .parent()
        .filter(|dir| !dir.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    if !flags.given() && dir.join(Project::MANIFEST).exists() {
        let project = Project::open(dir)?;
        check_built(&project)?;
        return Ok((
            project.subject(file, cases.interceptor.clone()),
            Some(project),
        ));
    }
    let usual = dir.join(policy::FILE_NAME);
    ensure!(
        flags.given() || usual.exists(),
        "{} has no plugin.toml or hookcell.toml: name a policy with --config",
        dir.display()
    );
    ensure!(
        !cases.configures_a_plugin(),
        "{}: a policy has its own settings and grants, so give only [[case]] tables",
        file.display()
    );
    let mut config = flags.policy_or(&usual)?.config.rehearsal();
    if std::mem::take(&mut config.mode) == Mode::EvaluateOnly {
        terminal::warn(
            "the policy is evaluate_only, and blocks nothing. The cases run as if it were enforced",
        );
    }
    Ok((Subject::Policy(Box::new(config)), None))
}

fn check_built(project: &Project) -> Result<()> {
    let (component, dir) = (
        std::path::absolute(project.component())?,
        project.dir.display(),
    );
    let built = fs::metadata(&component).and_then(|file| file.modified());
    let built =
        built.map_err(|_| anyhow!("{} is not built: run `hookcell build {dir}`", project.name))?;
    if let Some(source) = edited_after(&project.dir, built) {
        terminal::warn(&format!(
            "{} changed after the last build: run `hookcell build {dir}`",
            source.display()
        ));
    }
    Ok(())
}

/// A load error in the terms of the file that the user wrote.
pub fn explain(subject: &Subject, error: LoadError) -> anyhow::Error {
    match subject {
        Subject::Plugin { file, .. } => {
            policy::about_one(&error).context(file.display().to_string())
        }
        Subject::Policy(_) => policy::complete(error),
    }
}

/// A source file at the top of the project or in `src` that is newer than `built`.
fn edited_after(dir: &Path, built: std::time::SystemTime) -> Option<PathBuf> {
    let entries = [dir.to_owned(), dir.join("src")]
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|end| {
            ["rs", "py", "js", "ts", "c", "h", "go"]
                .iter()
                .any(|known| end == *known)
        })
    };
    let newer = |path: &PathBuf| {
        fs::metadata(path)
            .and_then(|file| file.modified())
            .is_ok_and(|time| time > built)
    };
    entries
        .map(|entry| entry.path())
        .filter(is_source)
        .find(newer)
}
