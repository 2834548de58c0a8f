//! Every guest language, built from source. A missing toolchain fails these tests: run `scripts/setup`.

/// Makes a test of each named function, for each toolchain in turn.
macro_rules! for_each {
    ([$($module:ident: $toolchain:ident),+ $(,)?], $tests:tt) => {
        $(for_each!(@one $module, $toolchain, $tests);)+
    };
    (@one $module:ident, $toolchain:ident, [$($test:ident),+ $(,)?]) => {
        mod $module {
            $(#[tokio::test]
            async fn $test() {
                super::$test(hookcell_tests::plugins::Toolchain::$toolchain).await;
            })+
        }
    };
}

mod commands;
mod diagnosis;
mod http;
mod javascript;
mod manual;
mod projects;
mod released;
mod stack;
mod suite;
mod test_context;

use hookcell::{InterceptorConfig, Json, Outcome, Session, Source, Step};
use hookcell_tests::plugins::Toolchain;
use hookcell_tests::root;
use serde_json::{Value, json};

/// A suite guest under the default limits, with its needs granted and its language as its tag.
fn guest(toolchain: Toolchain) -> InterceptorConfig {
    let Toolchain(language, _) = toolchain;
    let mut guest = InterceptorConfig::new(language, Source::Bytes(toolchain.suite_guest()));
    guest.settings = text_of(&json!({"tag": format!("+{language}")}));
    guest.grant.state = true;
    guest.grant.files = Some(root().join("wit"));
    guest
}

fn text_of(value: &Value) -> Json {
    Json::parse(value.to_string()).unwrap()
}

fn value_of(json: &Json) -> Value {
    serde_json::from_str(json.text()).unwrap()
}

async fn call(session: &Session, tool: &str, args: Value) -> Outcome {
    session.emit(Step::pre_tool_call("1", tool, args)).await
}
