//! The least that a real guard does: it reads one argument, and compares it.

use hookcell_guest::{Context, Interceptor, NoSettings, Result, Verdict};

struct Reader;

impl Interceptor for Reader {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self> {
        Ok(Self)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        Ok(match context.text("/tool_call/args/command") {
            Some(command) if command.starts_with("halt") => Verdict::deny("halt"),
            _ => Verdict::allow(),
        })
    }
}

hookcell_guest::export!(Reader);
