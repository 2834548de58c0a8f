//! Guards one tool call, before and after. Run it with `cargo run --example embed`.

use hookcell::{Config, Host, InterceptorConfig, Source, Step};
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A real program would load a policy: `Host::from_config("hookcell.toml")`.
    let mut config = Config::default_policy();
    config
        .interceptors
        .push(InterceptorConfig::new("pii", Source::Builtin("pii".into())));
    let host = Host::builder(config).load().await?;
    let session = host.session("run-1");

    let call = Step::pre_tool_call("1", "find_customer", json!({"id": 42}));
    let args = session.emit(call).await.into_target()?;
    let result = json!({"id": args.get("id"), "email": "pat@example.com"});
    let done = Step::post_tool_call("1", "find_customer", &args, result, false);
    println!("the model gets {}", session.emit(done).await.into_target()?);

    session
        .emit(Step::agent_shutdown("completed"))
        .await
        .into_target()?;
    Ok(())
}
