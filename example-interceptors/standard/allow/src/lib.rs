//! Allows everything. A point with nothing bound denies, so bind this where no guard is wanted.

use hookcell_guest::{Context, Interceptor, NoSettings, Result, Verdict};

struct Allow;

impl Interceptor for Allow {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self> {
        Ok(Self)
    }

    fn intercept(&self, _: &Context) -> Result<Verdict> {
        Ok(Verdict::allow())
    }
}

hookcell_guest::export!(Allow);

#[cfg(test)]
mod tests;
