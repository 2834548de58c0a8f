//! Interceptors and resolvers that do as a test tells them.

use hookcell::{
    ApprovalRequest, BoxError, InterceptorConfig, Json, Resolution, Resolver, Source, async_trait,
};
use serde_json::Value;

/// The `scripted` component. `rules` is JSON text, which reaches it as written.
pub fn component(name: &str, rules: &str, log_context: bool) -> InterceptorConfig {
    let source = Source::File(hookcell_tests::guest("scripted"));
    let mut interceptor = InterceptorConfig::new(name, source);
    let settings = format!(r#"{{"rules":{rules},"log_context":{log_context}}}"#);
    interceptor.settings = Json::parse(settings).unwrap();
    interceptor
}

/// The context at the start of one call's log. The text of a scripted fault may follow it.
pub fn logged_context(log: &str) -> Option<Value> {
    let mut values = serde_json::Deserializer::from_str(log).into_iter();
    log.starts_with('{')
        .then(|| values.next().unwrap().unwrap())
}

/// A resolver that answers in the wire form, or fails where the function gives `None`.
pub struct Answering<F>(pub F);

#[async_trait]
impl<F: Fn(&ApprovalRequest) -> Option<Value> + Send + Sync> Resolver for Answering<F> {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let quoting = || format!("scripted error on {}", request.context.target());
        let answer = (self.0)(request).ok_or_else(quoting)?;
        Ok(Resolution::from_json(&Json::of(&answer)?))
    }
}
