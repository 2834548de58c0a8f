//! A list of tool names and patterns.

use glob::Pattern;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Tools(Vec<Pattern>);

impl TryFrom<Vec<String>> for Tools {
    type Error = String;

    fn try_from(mut names: Vec<String>) -> Result<Self, String> {
        names.sort();
        let parse = |name: &String| Pattern::new(name).map_err(|e| format!("`{name}`: {}", e.msg));
        names.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Tools {
    pub fn all() -> Self {
        Self(vec![Pattern::new("*").expect("a valid pattern")])
    }

    pub fn hold(&self, tool: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(tool))
    }

    /// The patterns as written, sorted.
    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(Pattern::as_str).collect()
    }
}
