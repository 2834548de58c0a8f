//! The gateway's memory of earlier turns, which is sealed in the state store.

use hookcell_tests::gateway::Upstream;
use hookcell_tests::hookcell;

use super::copy_of;

#[test]
fn conversations_go_on_from_0_2_0_as_they_were_rewritten() {
    let (dir, upstream) = (copy_of("0.2.0/gateway"), Upstream::start());
    // Under a policy that allows everything, each rewrite can only have come from the store.
    let policy = "state.url = 'sqlite:state.db'\n[[interceptor]]\nsource = 'builtin:allow'\n";
    dir.write("hookcell.toml", policy);
    let gateway = upstream.gateway(hookcell(dir.path()), &["--config", "hookcell.toml"]);

    for turn in dir.json("next-turns.json").as_array().unwrap() {
        let mut headers = vec![("content-type", "application/json")];
        headers.extend(
            turn["session"]
                .as_str()
                .map(|id| ("x-hookcell-session", id)),
        );
        let (path, request) = (turn["path"].as_str().unwrap(), turn["request"].to_string());
        let reply = gateway.send("POST", path, &headers, &request);
        assert_eq!(reply.status, 200, "{}: {reply:?}", turn["about"]);
        assert_ne!(turn["forwarded"], turn["request"]);
        assert_eq!(
            upstream.last().json(),
            turn["forwarded"],
            "{}",
            turn["about"]
        );
    }
}
