//! The tools to which an interceptor is bound.

use super::name;

/// Names of tools, which match as the catalogue's do: whatever their case and separators, and
/// after any server's prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolNames {
    written: Vec<String>,
    /// In the form that is compared, and sorted.
    normalized: Vec<String>,
}

/// Why a list of tools' names could never match as it was meant to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ToolNamesError {
    /// The list is empty.
    #[error("name at least one tool, or remove the key")]
    Empty,
    /// This entry is a pattern, a list, or has no letter or digit.
    #[error(
        "{0:?} is not one tool's name: list each in full, without wildcards. A server's prefix may be left out"
    )]
    NotAName(String),
}

impl ToolNames {
    /// Takes the names as a person wrote them.
    ///
    /// # Errors
    /// If there is none, or one is no name.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, ToolNamesError> {
        let written = Vec::from_iter(names.into_iter().map(Into::<String>::into));
        if written.is_empty() {
            return Err(ToolNamesError::Empty);
        }
        let mut normalized = Vec::new();
        for tool in &written {
            let known = name::normalize(tool);
            // Matching ignores punctuation, so `db_*` would quietly mean a tool called `db`.
            if known.is_empty() || tool.contains(['*', '?', '|', ',', '[', '(']) {
                return Err(ToolNamesError::NotAName(tool.clone()));
            }
            normalized.push(known);
        }
        normalized.sort();
        normalized.dedup();
        Ok(Self {
            written,
            normalized,
        })
    }

    /// The names as they were given.
    pub fn as_written(&self) -> &[String] {
        &self.written
    }

    /// Whether `tool` is one of them. A name that ends in one counts too, as `db_query` does for
    /// `query`: some agents write a server's prefix so, and a guard must not miss those calls.
    pub fn contains(&self, tool: &str) -> bool {
        (self.normalized.iter()).any(|known| name::matches(tool, known).is_some())
    }

    pub(crate) fn normalized(&self) -> &[String] {
        &self.normalized
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_as_each_agent_writes_it() {
        for written in ["run_sql", "RunSQL", "mcp__db__run_sql", "db.run-sql"] {
            let names = ToolNames::new([written]).unwrap();
            for tool in [
                "mcp__db__run_sql",
                "mcp_db_run_sql",
                "db_run_sql",
                "db/runSql",
            ] {
                assert!(names.contains(tool), "{written} {tool}");
            }
            for tool in ["rerun_sql", "run_sql_later", "sql", ""] {
                assert!(!names.contains(tool), "{written} {tool}");
            }
        }
        let of_one_server = ToolNames::new(["mcp__db__run_sql"]).unwrap();
        assert!(!of_one_server.contains("mcp__other__run_sql"));
    }

    #[test]
    fn what_could_never_match_is_refused() {
        assert_eq!(ToolNames::new([""; 0]), Err(ToolNamesError::Empty));
        for bad in ["", "_", "*", "mcp__db__*", "Edit|Write", "a, b"] {
            let refusal = ToolNamesError::NotAName(bad.to_owned());
            assert_eq!(ToolNames::new(["ok", bad]), Err(refusal));
        }
    }
}
