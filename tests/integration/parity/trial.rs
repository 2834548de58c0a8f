//! One case of the table, set up in a home of its own.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output};

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::step::{Comparison, Effect, Step};

const TABLE: &str = include_str!("../../cases/parity.toml");
pub const SESSION: &str = "parity";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    policies: BTreeMap<String, String>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    policy: String,
    /// Why each of these adapters cannot express it.
    #[serde(default)]
    pub except: BTreeMap<String, String>,
    steps: Vec<Step>,
}

pub struct Trial {
    pub case: Case,
    pub home: TempDir,
    pub project: PathBuf,
    /// The policy's hookcell.toml. Its audit log is beside it.
    pub config: PathBuf,
}

impl Trial {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..toml::from_str::<Table>(TABLE).unwrap().case.len()).map(Self::new)
    }

    /// Steps that are not in the table, under a whole `policy`.
    pub fn of_steps(policy: &str, steps: Vec<Step>) -> Self {
        let case = Case {
            name: String::new(),
            policy: String::new(),
            except: BTreeMap::new(),
            steps,
        };
        Self::set_up(|_, _| (case, policy.to_owned()))
    }

    fn new(index: usize) -> Self {
        Self::set_up(|project, policy| {
            let text = TABLE
                .replace("{project}", project)
                .replace("{policy}", policy);
            let mut table: Table = toml::from_str(&text).unwrap();
            let case = table.case.swap_remove(index);
            let text = format!(
                "audit.path = 'audit.jsonl'\n{}",
                table.policies[&case.policy]
            );
            (case, text)
        })
    }

    /// `describe` gets the directories of the project and the policy, and gives the case and its policy.
    fn set_up(describe: impl FnOnce(&str, &str) -> (Case, String)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap();
        let (project, policy) = (root.join("shop"), root.join("policy"));
        fs::create_dir_all(project.join("src")).unwrap();
        fs::create_dir(&policy).unwrap();
        let (mut case, text) = describe(project.to_str().unwrap(), policy.to_str().unwrap());
        let config = policy.join("hookcell.toml");
        fs::write(&config, text).unwrap();
        fs::write(policy.join("approve.py"), "").unwrap();

        if !case.steps[0].startup {
            let expect = "allow".to_owned();
            case.steps.insert(
                0,
                Step {
                    startup: true,
                    expect,
                    ..Step::default()
                },
            );
        }
        for (index, step) in case.steps.iter_mut().enumerate() {
            step.call_id = format!("call-{}", index - usize::from(step.result.is_some()));
            if step.cwd.is_empty() {
                step.cwd = project.to_str().unwrap().to_owned();
            }
        }
        Self {
            case,
            home,
            project,
            config,
        }
    }

    pub fn steps(&self) -> &[Step] {
        &self.case.steps
    }

    /// The binary, in the project and under the policy.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = hookcell_tests::hookcell(self.home.path());
        command
            .current_dir(&self.project)
            .arg("--config")
            .arg(&self.config)
            .args(args);
        command
            .env_remove("CLAUDE_PROJECT_DIR")
            .env_remove("HOOKCELL_SESSION");
        command
    }

    /// Runs the binary to its end, with `lines` on stdin.
    pub fn run(&self, args: &[&str], lines: &[Value]) -> Output {
        let mut input = tempfile::tempfile().unwrap();
        lines
            .iter()
            .for_each(|line| writeln!(input, "{line}").unwrap());
        input.rewind().unwrap();
        self.command(args).stdin(input).output().unwrap()
    }

    /// The records in the audit log.
    pub fn audited(&self) -> Vec<Value> {
        let log = fs::read(self.config.with_file_name("audit.jsonl")).unwrap();
        json_lines(&log)
            .iter()
            .map(|line| line["record"].clone())
            .collect()
    }

    /// For an adapter whose replies do not spell the verdict out. It may emit more steps than the case
    /// has, so each step gets the next record at its point.
    pub fn compare_records(
        &self,
        records: Vec<Value>,
        effects: impl IntoIterator<Item = Effect>,
    ) -> Vec<Comparison> {
        let mut records = records.into_iter();
        let compare = |(step, effect): (&Step, Effect)| {
            let record = records.find(|record| record["interception_point"] == step.point());
            step.compare(&record.ok_or("it was not judged")?["verdict"], effect)
        };
        self.steps().iter().zip(effects).map(compare).collect()
    }
}

pub fn json_lines(bytes: &[u8]) -> Vec<Value> {
    let values = serde_json::Deserializer::from_slice(bytes).into_iter();
    values.map(Result::unwrap).collect()
}
