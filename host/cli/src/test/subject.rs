//! What the cases are run against.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use hookcell::{Config, LoadError, Mode};
use toml::Table;

use crate::author::Project;
use crate::{policy, terminal};
use hookcell_adapters::cases::file::{Case, Cases};

pub enum Subject {
    /// The file of cases, and the plugin as an `[[interceptor]]` table.
    Plugin(PathBuf, Table),
    Policy(Box<Config>),
}

impl Subject {
    pub fn find(file: &Path, cases: &Cases, flags: &policy::Flags) -> Result<Self> {
        let dir = file
            .parent()
            .filter(|dir| !dir.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        if !flags.given() && dir.join(Project::MANIFEST).exists() {
            return Self::plugin(file, &Project::open(dir)?, cases.interceptor.clone());
        }
        let usual = dir.join(policy::FILE_NAME);
        ensure!(
            flags.given() || usual.exists(),
            "{} has no plugin.toml or hookcell.toml: name a policy with --config",
            dir.display()
        );
        let configures =
            !cases.interceptor.is_empty() || cases.list.iter().any(|case| case.settings.is_some());
        ensure!(
            !configures,
            "{}: a policy has its own settings and grants, so give only [[case]] tables",
            file.display()
        );
        let mut config = flags.policy_or(&usual)?.config.rehearsal();
        if std::mem::take(&mut config.mode) == Mode::EvaluateOnly {
            terminal::warn(
                "the policy is evaluate_only, and blocks nothing. The cases run as if it were enforced",
            );
        }
        Ok(Self::Policy(Box::new(config)))
    }

    fn plugin(file: &Path, project: &Project, mut table: Table) -> Result<Self> {
        let (component, dir) = (
            std::path::absolute(project.component())?,
            project.dir.display(),
        );
        let built = fs::metadata(&component).and_then(|file| file.modified());
        let built = built
            .map_err(|_| anyhow!("{} is not built: run `hookcell build {dir}`", project.name))?;
        if let Some(source) = edited_after(&project.dir, built) {
            terminal::warn(&format!(
                "{} changed after the last build: run `hookcell build {dir}`",
                source.display()
            ));
        }
        table.insert("name".into(), project.name.clone().into());
        table.insert(
            "source".into(),
            component.to_string_lossy().into_owned().into(),
        );
        Ok(Self::Plugin(file.to_owned(), table))
    }

    pub fn config(&self, case: &Case) -> Result<Config> {
        match self {
            Self::Policy(config) => Ok(Config::clone(config)),
            Self::Plugin(file, table) => {
                let mut table = table.clone();
                table.extend(
                    case.settings
                        .clone()
                        .map(|settings| ("settings".to_owned(), settings.into())),
                );
                policy::of_one(table, file).map_err(|error| self.explain(&error))
            }
        }
    }

    pub fn explain(&self, error: &LoadError) -> anyhow::Error {
        match self {
            Self::Plugin(file, _) => policy::about_one(error).context(file.display().to_string()),
            Self::Policy(_) => policy::complete(error.clone()),
        }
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
