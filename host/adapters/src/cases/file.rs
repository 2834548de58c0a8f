//! The format of `cases.toml`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hookcell::{Json, Step};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

pub struct Cases {
    /// The keys of an `[[interceptor]]`, for the plugin under test.
    pub interceptor: Table,
    pub list: Vec<Case>,
}

pub struct Case {
    pub name: String,
    pub line: usize,
    pub settings: Option<Table>,
    pub session: Option<String>,
    pub action: Action,
    pub expect: Expect,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub by: Option<String>,
    pub labels: Option<Vec<String>>,
    pub target: Option<Json>,
}

pub enum Action {
    Step(Step),
    Context(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    Allow,
    Transform,
    Deny,
    Escalate,
    Failure,
    BadSettings,
}

impl Expect {
    pub fn as_str(self) -> &'static str {
        [
            "allow",
            "transform",
            "deny",
            "escalate",
            "failure",
            "bad_settings",
        ][self as usize]
    }
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    case: Vec<Spanned<Written>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    settings: Option<Table>,
    session: Option<String>,
    tool: Option<String>,
    args: Option<Value>,
    result: Option<Value>,
    #[serde(default)]
    is_error: bool,
    input: Option<Value>,
    output: Option<Value>,
    extensions: Option<Value>,
    context: Option<String>,
    expect: Expect,
    reason: Option<String>,
    message: Option<String>,
    by: Option<String>,
    labels: Option<Vec<String>>,
    target: Option<Value>,
    target_json: Option<String>,
}

impl Cases {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let text = crate::input::read_toml(path).with_context(|| format!("cannot read {shown}"))?;
        let mut interceptor: Table = toml::from_str(&text).with_context(|| shown.to_string())?;
        interceptor.remove("case");
        let (mut line, mut counted) = (1, 0);
        let cases = toml::from_str::<File>(&text)
            .with_context(|| shown.to_string())?
            .case
            .into_iter()
            .map(|case| {
                line += text[counted..case.span().start].matches('\n').count();
                counted = case.span().start;
                case.into_inner()
                    .resolve(line)
                    .with_context(|| format!("{shown}:{line}"))
            });
        Ok(Self {
            interceptor,
            list: cases.collect::<Result<_>>()?,
        })
    }
}

impl Written {
    fn resolve(self, line: usize) -> Result<Case> {
        let about_a_tool = self.args.is_some() || self.result.is_some() || self.is_error;
        ensure!(
            self.tool.is_some() || !about_a_tool,
            "`args`, `result` and `is_error` need a `tool`"
        );
        ensure!(
            self.context.is_none() || self.extensions.is_none(),
            "put the extensions in the `context`"
        );
        let extensions = self.extensions.map(json).transpose()?;
        let step = |step: Step| {
            Action::Step(
                extensions
                    .iter()
                    .fold(step, |step, value| step.with("extensions", value)),
            )
        };
        let action = match (self.tool, self.input, self.output, self.context) {
            (Some(tool), None, None, None) => {
                let args = self.args.map_or_else(|| Ok(Json::empty_object()), json)?;
                step(match self.result {
                    Some(result) => {
                        Step::post_tool_call("call-1", &tool, args, json(result)?, self.is_error)
                    }
                    None => Step::pre_tool_call("call-1", &tool, args),
                })
            }
            (None, Some(content), None, None) => step(Step::input(json(content)?)),
            (None, None, Some(content), None) => step(Step::output(json(content)?)),
            (None, None, None, Some(context)) => Action::Context(context),
            (None, None, None, None) if self.expect == Expect::BadSettings => {
                step(Step::agent_startup([""; 0]))
            }
            _ => bail!("give exactly one of `tool`, `input`, `output` and `context`"),
        };
        let target = match (self.target, self.target_json) {
            (Some(_), Some(_)) => bail!("give `target` or `target_json`, not both"),
            (None, Some(text)) => Some(Json::parse(text).context("target_json")?),
            (value, None) => value.map(json).transpose()?,
        };
        let Self {
            name,
            settings,
            session,
            expect,
            reason,
            message,
            by,
            labels,
            ..
        } = self;
        Ok(Case {
            name,
            line,
            settings,
            session,
            action,
            expect,
            reason,
            message,
            by,
            labels,
            target,
        })
    }
}

fn json(mut value: Value) -> Result<Json> {
    fn prepare(value: &mut Value) -> Result<()> {
        match value {
            Value::Datetime(time) => *value = Value::String(time.to_string()),
            Value::Float(number) if !number.is_finite() => {
                return Err(anyhow!("JSON has no nan or inf"));
            }
            Value::Array(items) => items.iter_mut().try_for_each(prepare)?,
            Value::Table(table) => table.iter_mut().try_for_each(|(_, value)| prepare(value))?,
            _ => {}
        }
        Ok(())
    }
    prepare(&mut value)?;
    Ok(Json::of(&value)?)
}
