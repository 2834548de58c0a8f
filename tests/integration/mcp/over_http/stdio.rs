//! A client on stdio, and a remote server.

use std::process::Command;

use hookcell_tests::plugins::succeed;

use super::super::rig::Proxy;
use super::*;
use crate::cli::manual::blocks;

pub(super) struct Bridged {
    pub proxy: Proxy,
    pub server: Upstream,
    home: TempDir,
}

fn start(home: &TempDir, url: &str) -> Proxy {
    Proxy::start(hookcell_tests::hookcell(home.path()).args(["mcp", "--url", url]))
}

pub(super) fn handshake(session: &str) -> Answer {
    Answer::json(response(0, json!({"protocolVersion": "2025-11-25"}))).header(SESSION.0, session)
}

impl Bridged {
    fn new(policy: &str) -> Self {
        let (home, server) = (home(&format!("{AUDIT}{policy}")), Upstream::start());
        let proxy = start(&home, &server.url);
        Self {
            proxy,
            server,
            home,
        }
    }

    /// After a handshake of three requests, whose last is a GET that gets `stream`. The client does
    /// not wait for the answer to `initialize`.
    pub(super) fn in_session(policy: &str, stream: Answer) -> Self {
        let mut rig = Self::new(policy);
        for answer in [handshake(SESSION.1), empty(202), stream] {
            rig.server.answer(answer);
        }
        let client = &mut rig.proxy.client;
        client.send(request(0, "initialize", json!({})));
        client.send(notification("notifications/initialized", json!({})));
        assert_eq!(client.get()["id"], 0);
        assert_eq!(received(&rig.server, 2).method, "GET");
        rig
    }

    pub(super) fn exchange(
        &mut self,
        asked: Value,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Value {
        answers.into_iter().for_each(|it| self.server.answer(it));
        self.proxy.client.send(asked);
        self.proxy.client.get()
    }
}

#[test]
fn a_session_is_opened_used_and_deleted() {
    let mut rig = Bridged::in_session(PII, empty(405));
    let (asked, result) = (
        call(1, "t", json!({"to": ADDRESS})),
        response(1, text(ADDRESS)),
    );
    let pretty = Answer::json(format!("{result:#}\n"));
    assert_eq!(rig.exchange(asked.clone(), [pretty]), masked(&result));
    assert_eq!(rig.server.last().json(), masked(&asked));

    // What the client wrote before its input ended is still answered.
    rig.server
        .answer(Answer::events([event("", response(2, text("ok")))]));
    rig.proxy.client.send(json!([call(2, "t", json!({}))]));
    rig.proxy.client.close();
    assert_eq!(rig.proxy.client.get(), json!([response(2, text("ok"))]));
    assert_eq!(rig.proxy.ends(), Some(0));
    assert_eq!(rig.server.last().method, "DELETE");
    for got in &rig.server.requests()[1..] {
        assert_eq!(got.header(SESSION.0), Some(SESSION.1));
        assert_eq!(got.header(MODERN.0), Some("2025-11-25"));
        assert!(got.header("user-agent").unwrap().starts_with("hookcell/"));
    }
}

/// The arguments of a server's entry in the settings that the manual shows.
fn args_in_the_manual(home: &TempDir, block: usize, server: &str) -> Vec<String> {
    let settings = &blocks("docs/mcp.md", "json")[block];
    let settings = settings.replace("/home/pat", home.path().to_str().unwrap());
    let mut settings: Value = serde_json::from_str(&settings).unwrap();
    serde_json::from_value(settings["mcpServers"][server]["args"].take()).unwrap()
}

#[test]
fn the_manuals_session_gives_what_it_shows() {
    let session = blocks("docs/mcp.md", "text").remove(0);
    let json = |mark| {
        let shown = session.lines().find_map(|line| line.strip_prefix(mark));
        serde_json::from_str::<Value>(shown.unwrap()).unwrap()
    };
    let (home, server) = (tempfile::tempdir().unwrap(), Upstream::start());
    let mut save_token = Command::new("sh");
    save_token.args(["-c", &blocks("docs/mcp.md", "sh")[0]]);
    succeed(
        save_token
            .env("HOME", home.path())
            .env("TRACKER_TOKEN", "made-up"),
    );

    let args = args_in_the_manual(&home, 0, "tracker").into_iter();
    let args = args.map(|arg| arg.replace("https://tracker.example/mcp", &server.url));
    let mut proxy = Proxy::start(hookcell_tests::hookcell(home.path()).args(args));
    server.answer(Answer::json(json("server: ")));
    proxy.client.send(json("client: "));
    assert_eq!(proxy.client.get_whole(), json("proxy:  "));
    assert_eq!(
        server.last().header("authorization"),
        Some("Bearer made-up")
    );
}

#[test]
fn the_manuals_local_servers_start_behind_the_proxy() {
    let home = tempfile::tempdir().unwrap();
    for (block, server) in [(0, "files"), (1, "web"), (1, "mail")] {
        let args = args_in_the_manual(&home, block, server);
        let flags = args.iter().take_while(|arg| *arg != "--");
        let mut proxy = hookcell_tests::hookcell(home.path());
        let stand_in = ["--", "touch", server];
        succeed(proxy.args(flags).args(stand_in));
        assert!(home.path().join(server).exists());
    }
}

#[test]
fn a_broken_stream_is_resumed_and_its_result_is_judged_once() {
    let mut rig = Bridged::in_session(PII, empty(405));
    let before = emissions(&rig.home, "post_tool_call");
    let result = response(1, text(ADDRESS));
    let answers = [
        Answer::events(["id: e1\nretry: 1\ndata:\n\n"]),
        empty(503),
        Answer::events([event("e2", &result), event("e2", &result)]),
    ];
    assert_eq!(
        rig.exchange(call(1, "t", json!({})), answers),
        masked(&result)
    );
    assert_eq!(rig.server.last().header("last-event-id"), Some("e1"));
    rig.proxy.client.close();
    assert_eq!(rig.proxy.client.line(), None);
    assert_eq!(emissions(&rig.home, "post_tool_call"), before + 1);
}

#[test]
fn what_the_server_says_unasked_is_judged_and_answered() {
    let (answer, stream) = Answer::live();
    let mut rig = Bridged::in_session(PII, answer);
    let question = request(5, "elicitation/create", json!({"message": ADDRESS}));
    stream
        .send(format!("retry: 1\n{}", event("g1", &question)).into())
        .unwrap();
    assert_eq!(rig.proxy.client.get(), masked(&question));
    let answer = response(5, json!({"action": "accept", "content": {"mail": ADDRESS}}));
    rig.proxy.client.send(&answer);
    assert_eq!(received(&rig.server, 3).json(), masked(&answer));
    drop(stream);
    assert_eq!(received(&rig.server, 4).header("last-event-id"), Some("g1"));
}

#[test]
fn in_2026_headers_mirror_the_masked_body() {
    let mut rig = Bridged::new(PII);
    let list = modern(request(1, "tools/list", json!({})));
    rig.exchange(list, [Answer::json(response(1, listing()))]);
    let args = json!({"to": ADDRESS, "via": {"city": "Zürich"}});
    rig.exchange(modern(call(2, "send", args)), [ok(2)]);
    for (name, value) in [
        MODERN,
        ("mcp-method", "tools/call"),
        ("mcp-name", "send"),
        ("mcp-param-to", MASKED),
        ("mcp-param-city", "=?base64?WsO8cmljaA==?="),
    ] {
        assert_eq!(rig.server.last().header(name), Some(value));
    }
}

#[test]
fn a_cancellation_is_posted_in_2025_and_is_a_hang_up_in_2026() {
    let asked = call(1, "t", json!({}));
    for (mut rig, asked, posted) in [
        (
            Bridged::in_session(ALLOW, empty(405)),
            asked.clone(),
            Some(cancel(1)),
        ),
        (Bridged::new(ALLOW), modern(asked), None),
    ] {
        let ((answer, stream), earlier) = (Answer::live(), rig.server.requests().len());
        rig.server.answer(answer);
        rig.proxy.client.send(asked);
        received(&rig.server, earlier);
        rig.proxy.client.send(cancel(1));
        wait_for_hang_up(&stream);
        rig.proxy.client.close();
        assert_eq!(rig.proxy.ends(), Some(0));
        let next = rig.server.requests().get(earlier + 1).map(Received::json);
        assert_eq!(next, posted);
    }
}

#[test]
fn a_subscription_ends_with_the_clients_input() {
    let (mut rig, (answer, stream)) = (Bridged::new(ALLOW), Answer::live());
    rig.server.answer(answer);
    let subscription = modern(request(1, "subscriptions/listen", json!({})));
    rig.proxy.client.send(subscription);
    received(&rig.server, 0);
    rig.proxy.client.close();
    // A proxy that gave up on it would say that it stopped the server.
    let end = rig.proxy.client.get();
    assert_eq!(end["error"]["message"], "Hookcell: the server ended");
    wait_for_hang_up(&stream);
}

#[test]
fn each_failure_of_the_server_answers_its_request() {
    let mut rig = Bridged::new(PII);
    let refusal =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32022, "message": "Old"}});
    for (answer, cause) in [
        (Answer::json(&refusal).status(400), "-32022"),
        (Answer::json(&refusal), "-32022"),
        (
            Answer::json(format!("Ask {ADDRESS}")).status(429),
            &format!("Requests: Ask {MASKED}"),
        ),
        (empty(404), "answered 404 Not Found"),
        (empty(401), "refused the proxy"),
        (Answer::json("<html>"), "no readable answer"),
        (Answer::events([": bye\n\n"]), "no readable answer"),
    ] {
        let got = rig.exchange(call(1, "t", json!({})), [answer]);
        assert!(
            got["id"] == 1 && got["error"].to_string().contains(cause),
            "{got}"
        );
    }
    let (_socket, url) = dead_url();
    let mut proxy = start(&rig.home, &url);
    proxy.client.send(request(0, "initialize", json!({})));
    let error = proxy.client.get()["error"].to_string();
    assert!(
        error.contains("Connection refused") && !error.contains("hunter2"),
        "{error}"
    );
}

fn note(number: usize, padding: usize) -> Value {
    let params = json!({"number": number, "padding": " ".repeat(padding)});
    notification("notifications/note", params)
}

impl Bridged {
    /// Sends a notification that the server gets, and does not accept until the sender is dropped.
    fn stall_server(&mut self) -> std::sync::mpsc::Sender<()> {
        let ((hold, release), earlier) = (std::sync::mpsc::channel(), self.server.requests().len());
        self.server.answer(empty(202).after(release));
        self.proxy.client.send(note(0, 0));
        received(&self.server, earlier);
        hold
    }

    /// A session in which the server waits for the answer to its request 5.
    pub(super) fn after_question(policy: &str) -> (Self, SyncSender<Vec<u8>>) {
        let (answer, stream) = Answer::live();
        let rig = Self::in_session(policy, answer);
        let ping = request(5, "ping", json!({}));
        stream.send(event("", &ping).into()).unwrap();
        assert_eq!(rig.proxy.client.get(), ping);
        (rig, stream)
    }

    /// Ends the run. Gives the number of each note that the server got, and `None` for a response.
    fn posted_by_the_end(&mut self) -> Vec<Option<u64>> {
        self.proxy.client.close();
        assert_eq!(self.proxy.ends(), Some(0));
        let requests = self.server.requests();
        let posts = requests[3..].iter().filter(|got| got.method == "POST");
        Vec::from_iter(posts.map(|got| got.json()["params"]["number"].as_u64()))
    }
}

#[test]
fn a_client_is_slowed_to_the_pace_at_which_the_server_takes_notifications() {
    let (mut rig, _stream) = Bridged::after_question(&rule("pre_tool_call", "true", DENY));
    let hold = rig.stall_server();
    (1..=5).for_each(|number| rig.proxy.client.send(note(number, 4 << 20)));
    // A response is posted as soon as it is read, so it shows how far the reading has come.
    rig.proxy.client.send(response(5, json!({})));
    rig.proxy.client.send(call(1, "t", json!({})));
    assert_eq!(rig.proxy.client.get()["id"], 1);
    // Each of these is judged in the time that a proxy with no bound needs to read on.
    for id in 2..50 {
        assert_eq!(rig.exchange(call(id, "t", json!({})), [])["id"], id);
    }
    drop(hold);
    let posted = rig.posted_by_the_end();
    assert!(posted[..3].iter().all(Option::is_some), "{posted:?}");
    assert!(posted.contains(&None));
    assert!(posted.into_iter().flatten().eq(0..=5));
}

#[test]
fn a_cancellation_and_a_response_overtake_notifications_that_wait() {
    let ((mut rig, _listening), (answer, _stream)) =
        (Bridged::after_question(ALLOW), Answer::live());
    rig.server.answer(answer);
    rig.proxy.client.send(call(1, "t", json!({})));
    received(&rig.server, 3);
    let _hold = rig.stall_server();
    rig.proxy.client.send(note(1, 0));
    for (number, urgent) in [(5, cancel(1)), (6, response(5, json!({})))] {
        rig.proxy.client.send(&urgent);
        assert_eq!(received(&rig.server, number).json(), urgent);
    }
}

#[test]
fn notifications_that_wait_at_the_end_of_input_still_reach_a_slow_server() {
    let mut rig = Bridged::in_session(ALLOW, empty(405));
    let hold = rig.stall_server();
    rig.proxy.client.send(note(1, 0));
    rig.proxy.client.close();
    // Longer than a server is given to exit.
    std::thread::sleep(std::time::Duration::from_secs(6));
    drop(hold);
    assert_eq!(rig.posted_by_the_end(), [Some(0), Some(1)]);
}
