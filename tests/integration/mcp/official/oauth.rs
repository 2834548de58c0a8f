//! Signing in, against an authorization server that is built on the official SDK.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Output, Stdio};

use hookcell_tests::listening::Listening;
use hookcell_tests::plugins::files;
use sha2::{Digest, Sha256};

use super::*;
use crate::scratch::fixture_files;

const SECRET: &str = "made-up-secret";
const LOGINS: &str = ".local/state/hookcell/mcp-logins";

struct Secured {
    server: Listening,
    home: TempDir,
}

fn browser() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    config.http_status_as_error(false).build().into()
}

/// Where the authorization server sends the browser from `page`.
fn redirect_from(page: &str) -> String {
    let response = browser().get(page).call().unwrap();
    response.headers()["location"].to_str().unwrap().to_owned()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

impl Secured {
    fn new() -> Self {
        let mut python = Command::new(tool("python/bin/python"));
        Self {
            server: Listening::start(python.arg("-B").arg(root().join("tests/mcp/secured.py"))),
            home: home(ALLOW),
        }
    }

    /// Changes the server's ways, and gives the grants that it was asked for since the last call.
    fn control(&self, orders: Value) -> Value {
        let request = browser().post(self.server.url.replace("/mcp", "/control"));
        let mut response = request.send(orders.to_string()).unwrap();
        serde_json::from_reader(response.body_mut().as_reader()).unwrap()
    }

    fn hookcell(&self, args: &[&str]) -> Command {
        let mut command = hookcell_tests::hookcell(self.home.path());
        command
            .args(args)
            .env_remove("BROWSER")
            .env("SECRET", SECRET);
        command.env_remove("CLAUDE_CONFIG_DIR");
        command
    }

    fn mcp(&self, flags: &[&str]) -> Command {
        self.hookcell(&[&["mcp", "--url", &self.server.url], flags].concat())
    }

    /// Runs `--login`. `person` gets the page, and gives what they paste in the terminal.
    fn login_by(&self, flags: &[&str], person: impl FnOnce(&str) -> String) -> Output {
        let mut command = self.mcp(&[&["--login"], flags].concat());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut login = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(login.stdout.take().unwrap()).lines();
        if let Some(page) = lines.next() {
            let pasted = person(&page.unwrap());
            write!(login.stdin.as_ref().unwrap(), "{pasted}").unwrap();
        }
        login.wait_with_output().unwrap()
    }

    fn try_login(&self, flags: &[&str]) -> Output {
        self.login_by(flags, |page| {
            assert_eq!(
                browser().get(redirect_from(page)).call().unwrap().status(),
                200
            );
            String::new()
        })
    }

    fn login(&self, flags: &[&str]) {
        let output = self.try_login(flags);
        assert!(output.status.success(), "{}", stderr(&output));
    }

    fn proxy(&self, flags: &[&str]) -> Proxy {
        Proxy::start(&mut self.mcp(flags))
    }

    fn login_file(&self) -> PathBuf {
        let mut all = files(&self.home.path().join(LOGINS), &[]).into_iter();
        all.find(|file| file.extension().unwrap() == "json")
            .unwrap()
    }
}

fn ask(proxy: &mut Proxy) {
    proxy
        .client
        .send(call(fastrand::u32(..), "whoami", json!({})));
}

/// The client's id and its scopes as the server saw them, or the error.
fn answer(proxy: &Proxy) -> String {
    let response = proxy.client.get();
    assert!(!response.to_string().contains("made-up"), "{response}");
    let text = response["result"]["content"][0]["text"].as_str();
    text.or(response["error"]["message"].as_str())
        .unwrap()
        .to_owned()
}

#[track_caller]
fn assert_answer_ends(proxy: &mut Proxy, end: &str) {
    ask(proxy);
    let answer = answer(proxy);
    assert!(answer.ends_with(end), "{answer}");
}

#[test]
fn a_running_proxy_names_the_command_and_follows_the_login_and_the_logout() {
    let it = Secured::new();
    let command = format!("hookcell mcp --url {} --login", it.server.url);
    let mut proxy = it.proxy(&[]);
    assert_answer_ends(&mut proxy, &command);
    it.login(&[]);
    assert_answer_ends(&mut proxy, " read");

    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(it.login_file()), 0o600);
    assert_eq!(mode(it.home.path().join(LOGINS)), 0o700);
    let holds_token =
        |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).contains("made-up");
    let holders = files(it.home.path(), &[]).into_iter().filter(holds_token);
    assert_eq!(Vec::from_iter(holders), [it.login_file()]);
    // The server would accept the token at this URL too.
    let other = it.server.url.replace("127.0.0.1", "localhost");
    assert_answer_ends(
        &mut Proxy::start(&mut it.hookcell(&["mcp", "--url", &other])),
        "--login",
    );

    it.control(json!({"scope": "write $(x)"}));
    assert_answer_ends(&mut proxy, &format!("{command} --scope=read --scope=write"));
    it.control(json!({"scope": "write"}));
    it.login(&["--scope=read", "--scope=write"]);
    assert_answer_ends(&mut proxy, " read write");
    it.control(json!({"forget": ["access", "clients"]}));
    assert_answer_ends(&mut proxy, &command);
    it.login(&[]);
    assert_answer_ends(&mut proxy, " read write");
    it.control(json!({}));

    for said in ["Signed out of", "Not signed in to"] {
        let output = it.mcp(&["--logout"]).output().unwrap();
        assert_eq!(stderr(&output), "");
        assert!(output.stdout.starts_with(said.as_bytes()), "{output:?}");
    }
    assert_eq!(it.control(json!({})), json!(["revoked"]));
    assert_answer_ends(&mut proxy, &command);
}

#[test]
fn a_login_that_0_2_0_stored_is_refreshed_and_used() {
    let file_name = |url: &str| format!("{}.json", hex::encode(Sha256::digest(url)));
    let (name, bytes) = fixture_files("0.2.0/mcp-login").pop_first().unwrap();
    let stored: Value = serde_json::from_slice(&bytes).unwrap();
    let (stored_url, client) = (
        stored["resource"].as_str().unwrap(),
        &stored["client"]["id"],
    );
    assert_eq!(name, file_name(stored_url));

    // This run's server has another port, and has yet to learn of the login.
    let it = Secured::new();
    let [old, new] = [stored_url, &it.server.url].map(|url| url.trim_end_matches("/mcp"));
    let login = String::from_utf8(bytes).unwrap().replace(old, new);
    let directory = it.home.path().join(LOGINS);
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join(file_name(&it.server.url)), login).unwrap();
    let token = &stored["credentials"]["token_response"]["refresh_token"];
    it.control(json!({
        "client": {"client_id": client, "redirect_uris": [new], "token_endpoint_auth_method": "none"},
        "refresh": {"token": token, "client_id": client, "scopes": ["read"], "resource": it.server.url},
    }));

    let whoami = format!("{} read", client.as_str().unwrap());
    assert_answer_ends(&mut it.proxy(&[]), &whoami);
    assert_eq!(it.control(json!({})), json!(["refresh_token"]));
}

#[test]
fn proxies_that_share_a_login_refresh_it_once() {
    let it = Secured::new();
    it.control(json!({"life": 0}));
    it.login(&[]);
    it.control(json!({"life": 3600}));
    let mut proxies = [(); 3].map(|()| it.proxy(&[]));
    // First the token is due by its own date, and then the server refuses its successor early.
    for _ in 0..2 {
        (0..6).for_each(|index| ask(&mut proxies[index % 3]));
        (0..6).for_each(|index| assert!(answer(&proxies[index % 3]).ends_with(" read")));
        assert_eq!(
            it.control(json!({"forget": ["access"]})),
            json!(["refresh_token"])
        );
    }
    it.control(json!({"forget": ["refresh"]}));
    proxies
        .iter_mut()
        .for_each(|proxy| assert_answer_ends(proxy, "--login"));
    assert_eq!(it.control(json!({})), json!(["refresh_token"]));

    fs::write(it.login_file(), "{\"cut").unwrap();
    assert_answer_ends(&mut proxies[0], "--login");
    it.login(&[]);
    assert_answer_ends(&mut proxies[0], " read");
}

#[test]
fn only_its_own_state_ends_a_sign_in_and_a_refusal_keeps_the_old_login() {
    let it = Secured::new();
    let output = it.login_by(&[], |page| {
        assert!(page.contains("code_challenge_method=S256"), "{page}");
        let back = redirect_from(page);
        let foreign = back.replace("state=", "state=x");
        assert_eq!(browser().get(&foreign).call().unwrap().status(), 400);
        format!("{foreign}\n {back}\r\n")
    });
    assert!(output.status.success(), "{}", stderr(&output));
    assert!(stderr(&output).contains("that is not the address"));

    it.control(json!({"refuse": true}));
    let output = it.try_login(&[]);
    assert!(!output.status.success());
    assert!(
        stderr(&output).contains("Pat said no"),
        "{}",
        stderr(&output)
    );
    assert_answer_ends(&mut it.proxy(&[]), " read");
}

#[test]
fn a_registered_client_is_kept_for_refreshes_and_later_logins() {
    let it = Secured::new();
    // An address of its own, so that no other test can take the port in the meantime.
    let host = if cfg!(target_os = "linux") {
        "127.0.18.1"
    } else {
        "127.0.0.1"
    };
    let free = std::net::TcpListener::bind((host, 0)).unwrap().local_addr();
    let redirect = format!("http://{}/back", free.unwrap());
    it.control(json!({"client": {
        "client_id": "desk", "client_secret": SECRET, "redirect_uris": [redirect],
        "token_endpoint_auth_method": "client_secret_basic",
    }}));
    it.login(&[
        "--client-id",
        "desk",
        "--client-secret-env",
        "SECRET",
        "--redirect-url",
        &redirect,
    ]);
    let mut proxy = it.proxy(&[]);
    it.control(json!({"forget": ["access"]}));
    assert_answer_ends(&mut proxy, "desk read");
    it.login(&["--scope", "read write"]);
    assert_answer_ends(&mut proxy, "desk read write");
}

#[test]
fn client_credentials_need_no_person_and_a_wrong_secret_is_never_shown() {
    let it = Secured::new();
    let flags = [
        "--client-credentials",
        "--client-id",
        "robot",
        "--client-secret-file",
        "secret",
    ];
    fs::write(
        it.home.path().join("secret"),
        format!("\u{feff}{SECRET}\r\n"),
    )
    .unwrap();
    let mut proxy = it.proxy(&flags);
    for _ in 0..2 {
        (0..2).for_each(|_| assert_answer_ends(&mut proxy, "robot read"));
        assert_eq!(
            it.control(json!({"forget": ["access"]})),
            json!(["client_credentials"])
        );
    }
    assert!(!it.home.path().join(LOGINS).exists());

    fs::write(it.home.path().join("secret"), "made-up-wrong").unwrap();
    let mut proxy = it.proxy(&flags);
    assert_answer_ends(&mut proxy, "stderr says why");
    proxy.says("invalid_client: [hidden] is wrong");

    for wrong in [
        &flags[..3],
        &flags[1..],
        &["--login", "--logout"],
        &["--scope", "read"],
    ] {
        assert_eq!(
            it.mcp(wrong).output().unwrap().status.code(),
            Some(2),
            "{wrong:?}"
        );
    }
}

#[test]
fn install_leaves_a_server_to_the_agents_own_sign_in_until_there_is_a_login() {
    let it = Secured::new();
    let file = it.home.path().join(".claude.json");
    let original =
        json!({"mcpServers": {"web": {"type": "http", "url": it.server.url}}}).to_string();
    fs::write(&file, &original).unwrap();
    let install = || {
        it.hookcell(&["install", "claude-code", "--mcp"])
            .output()
            .unwrap()
    };
    let said = stderr(&install());
    assert!(
        said.contains(&format!("`hookcell mcp --url {} --login`", it.server.url)),
        "{said}"
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), original);

    it.login(&[]);
    install();
    let settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let entry = &settings["mcpServers"]["web"];
    let args = entry["args"].as_array().unwrap().iter();
    let mut command = it.hookcell(&Vec::from_iter(args.map(|word| word.as_str().unwrap())));
    for (name, value) in entry["env"].as_object().unwrap() {
        command.env(name, value.as_str().unwrap());
    }
    assert_answer_ends(&mut Proxy::start(&mut command), " read");
}

#[test]
fn the_manuals_commands_work_and_print_what_it_shows() {
    let it = Secured::new();
    let page = fs::read_to_string(root().join("docs/mcp-oauth.md")).unwrap();
    let page = page.replace("https://mcp.example.com/mcp", &it.server.url);
    let blocks = page.split("```").skip(1).step_by(2);
    let lines = Vec::from_iter(blocks.map(|block| block.lines().nth(1).unwrap()));
    let [login, signed_in, hint, unattended] = lines[..] else {
        panic!("{lines:?}");
    };
    let command = |line: &str| it.hookcell(&Vec::from_iter(line.split(' ').skip(1)));
    assert_answer_ends(&mut it.proxy(&[]), hint);
    assert_answer_ends(&mut Proxy::start(&mut command(unattended)), "robot read");

    let mut login = Proxy::start(&mut command(login));
    login
        .client
        .send(redirect_from(&login.client.line().unwrap()));
    assert_eq!(login.client.line().unwrap(), signed_in);
    assert_eq!(login.ends(), Some(0));
}
