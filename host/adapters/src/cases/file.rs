//! The format of `cases.toml`.

use std::path::Path;

use hookcell::{Json, Step};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::case::{Case, CaseInput, Expectation};
use super::error::{CaseError, CaseFileError};
use super::http::Exchange;
use super::value::json;

const CALL_ID: &str = "call-1";
const MODEL: &str = "test";

/// A `cases.toml`.
pub struct CaseFile {
    /// The keys of an `[[interceptor]]`, for the plugin under test.
    pub interceptor: Table,
    /// In the order written.
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    case: Vec<Spanned<CaseTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseTable {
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
    messages: Option<Value>,
    startup: Option<Vec<String>>,
    shutdown: Option<String>,
    extensions: Option<Value>,
    context: Option<String>,
    #[serde(default)]
    http: Vec<Exchange>,
    expect: Expectation,
    reason: Option<String>,
    message: Option<String>,
    by: Option<String>,
    labels: Option<Vec<String>>,
    warning: Option<String>,
    warnings: Option<Vec<String>>,
    target: Option<Value>,
    target_json: Option<String>,
}

impl CaseFile {
    /// Reads the file at `path`.
    ///
    /// # Errors
    /// If it cannot be read, or any case in it is malformed.
    pub fn read(path: &Path) -> Result<Self, CaseFileError> {
        let text = crate::input::read_toml(path)
            .map_err(|error| CaseFileError::Read(path.to_owned(), error))?;
        Self::parse(&text, path)
    }

    /// Reads `text`, as if it were the file at `path`.
    ///
    /// # Errors
    /// If any case in it is malformed.
    pub fn parse(text: &str, path: &Path) -> Result<Self, CaseFileError> {
        let invalid = |error| CaseFileError::Toml(path.to_owned(), Box::new(error));
        let mut interceptor: Table = toml::from_str(text).map_err(invalid)?;
        interceptor.remove("case");
        let (mut line, mut counted) = (1, 0);
        let mut cases = Vec::new();
        for table in toml::from_str::<Document>(text).map_err(invalid)?.case {
            line += text[counted..table.span().start].matches('\n').count();
            counted = table.span().start;
            let case = table.into_inner().into_case(line);
            cases.push(case.map_err(|error| CaseFileError::Case(path.to_owned(), line, error))?);
        }
        Ok(Self { interceptor, cases })
    }

    /// Whether it gives settings or grants, which only a plugin under test can take.
    pub fn configures_a_plugin(&self) -> bool {
        !self.interceptor.is_empty() || self.cases.iter().any(|case| case.settings.is_some())
    }
}

impl CaseTable {
    fn into_case(self, line: usize) -> Result<Case, CaseError> {
        let input = self.input()?;
        let target = match (&self.target, self.target_json) {
            (Some(_), Some(_)) => return Err(CaseError::TwoTargets),
            (None, Some(text)) => Some(Json::parse(text).map_err(CaseError::TargetJson)?),
            (value, None) => json(value)?,
        };
        Ok(Case {
            name: self.name,
            line,
            session: self.session,
            settings: self.settings,
            input,
            http: self.http,
            expect: self.expect,
            reason: self.reason,
            message: self.message,
            by: self.by,
            labels: self.labels,
            warning: self.warning,
            warnings: self.warnings,
            target,
        })
    }

    fn input(&self) -> Result<CaseInput, CaseError> {
        let steps = [
            self.tool_step()?,
            json(&self.input)?.map(Step::input),
            json(&self.output)?.map(Step::output),
            json(&self.messages)?.map(|messages| Step::pre_model_call(MODEL, messages)),
            self.startup.as_ref().map(Step::agent_startup),
            self.shutdown.as_deref().map(Step::agent_shutdown),
        ];
        let mut steps = steps.into_iter().flatten();
        let step = match (steps.next(), steps.next(), &self.context) {
            (Some(step), None, None) => step,
            (None, _, Some(_)) if self.extensions.is_some() => {
                return Err(CaseError::ExtensionsBesideContext);
            }
            (None, _, Some(context)) => return Ok(CaseInput::Context(context.clone())),
            // The plugin is not expected to start, so any step will do.
            (None, _, None) if self.expect == Expectation::BadSettings => {
                Step::agent_startup([""; 0])
            }
            _ => return Err(CaseError::NotOneStep),
        };
        Ok(CaseInput::Step(match json(&self.extensions)? {
            Some(extensions) => step.with("extensions", extensions),
            None => step,
        }))
    }

    fn tool_step(&self) -> Result<Option<Step>, CaseError> {
        let Some(tool) = &self.tool else {
            let describes_a_call = self.args.is_some() || self.result.is_some() || self.is_error;
            return if describes_a_call {
                Err(CaseError::NoTool)
            } else {
                Ok(None)
            };
        };
        let args = json(&self.args)?.unwrap_or_else(Json::empty_object);
        Ok(Some(match json(&self.result)? {
            Some(result) => Step::post_tool_call(CALL_ID, tool, args, result, self.is_error),
            None => Step::pre_tool_call(CALL_ID, tool, args),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_that_contradicts_itself_is_refused_with_the_cause() {
        for (keys, cause) in [
            ("", CaseError::NotOneStep),
            ("input = 'a'\nstartup = []", CaseError::NotOneStep),
            ("input = 'a'\ncontext = '{}'", CaseError::NotOneStep),
            ("args.a = 1", CaseError::NoTool),
            (
                "context = '{}'\nextensions = {}",
                CaseError::ExtensionsBesideContext,
            ),
            (
                "input = 'a'\ntarget = 1\ntarget_json = '1'",
                CaseError::TwoTargets,
            ),
            ("input = nan", CaseError::NotFinite),
        ] {
            let table: CaseTable =
                toml::from_str(&format!("name = 'a'\nexpect = 'allow'\n{keys}")).unwrap();
            assert_eq!(table.into_case(1).err(), Some(cause), "{keys}");
        }
    }
}
