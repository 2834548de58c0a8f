use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    blocked: Option<Vec<String>>,
}

struct Guard {
    blocked: Vec<String>,
}

impl Interceptor for Guard {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        let blocked = settings.blocked.unwrap_or(vec!["delete_database".into()]);
        Ok(Self { blocked })
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        if self.blocked.iter().any(|name| context.tool() == Some(name)) {
            return Ok(Verdict::deny("blocked_tool").with_message("This tool is not allowed."));
        }
        Ok(Verdict::allow())
    }
}

hookcell_guest::export!(Guard);

#[cfg(test)]
mod tests {
    use hookcell_guest::{Decision, Result, json, testing};

    #[test]
    fn a_listed_tool_is_blocked() -> Result<()> {
        let mut guard = testing::load::<super::Guard>(json!({"blocked": ["send_email"]}))?;
        let outcome = guard.run(testing::tool_call("send_email", json!({})))?;
        assert_eq!(outcome.verdict.decision(), Decision::Deny);
        Ok(())
    }
}
