//! Logins, tokens, redirects, a private CA and a proxy.

use std::os::unix::fs::PermissionsExt;

use base64::Engine;

use super::servers::Request;
use super::*;

fn encoded(password: &str) -> String {
    base64::engine::general_purpose::STANDARD.encode(format!("anna:{password}"))
}

fn has_password(request: &Request) -> bool {
    request.header("authorization") == Some(&*format!("Basic {}", encoded("made:up")))
}

fn log_in(user: &User, front: &Front, entry: Value) {
    user.write(
        ".docker/config.json",
        json!({"auths": {&front.host: entry}}).to_string(),
    );
}

fn pulling(front: &Front) -> User {
    User::with_policy(&listing(&front.source("guard:1")))
}

#[test]
fn dockers_logins_and_helpers_open_a_registry() {
    let registry = Registry::start();
    let front = Front::start(&registry, |request| match has_password(request) {
        true => Reply::Forward,
        false => Reply::challenge("Basic realm=\"r\""),
    });
    let user = pulling(&front);
    user.run("pull").fails("wants a login");
    log_in(&user, &front, json!({"auth": encoded("wrong")}));
    user.run("pull").fails("refused your login");
    log_in(&user, &front, json!({"auth": encoded("made:up")}));
    user.push(&packed("allow"), &front.source("guard:1"));
    user.run("pull").passes();

    let script = format!(
        "#!/bin/sh\nread -r host\n[ \"$host\" = {} ] && echo '{}'\n",
        front.host,
        json!({"Username": "anna", "Secret": "made:up"})
    );
    user.write("bin/docker-credential-mine", script);
    let mode = fs::Permissions::from_mode(0o755);
    fs::set_permissions(user.path("bin/docker-credential-mine"), mode).unwrap();
    for config in [
        json!({"credsStore": "mine"}),
        json!({"credHelpers": {&front.host: "mine"}}),
    ] {
        let other = pulling(&front);
        other.write("elsewhere/config.json", config.to_string());
        let mut pull = other.command("pull");
        pull.env("DOCKER_CONFIG", other.path("elsewhere"));
        Run::of(pull.env("PATH", user.path("bin"))).passes();
    }
}

#[test]
fn tokens_are_fetched_with_a_password_an_identity_token_or_nothing() {
    let registry = Registry::start();
    let tokens = Front::start(&registry, |request| {
        let is_known = has_password(request)
            || String::from_utf8_lossy(&request.body).contains("refresh_token=made-up");
        Reply::json(&json!({"access_token": if is_known { "writer" } else { "reader" }}))
    });
    let challenge = format!(
        "Bearer realm=\"http://{}/token\",service=\"s\"",
        tokens.host
    );
    let front = Front::start(&registry, move |request| {
        match (request.header("authorization"), request.method.as_str()) {
            (Some("Bearer writer"), _) | (Some("Bearer reader"), "GET" | "HEAD") => Reply::Forward,
            _ => Reply::challenge(&challenge),
        }
    });
    let (user, source) = (pulling(&front), front.source("guard:1"));
    Run::of(user.command("push").arg(packed("allow")).arg(&source)).fails("wants a login");
    for login in [
        json!({"auth": encoded("made:up")}),
        json!({"identitytoken": "made-up"}),
    ] {
        log_in(&user, &front, login);
        user.push(&packed("allow"), &source);
    }
    pulling(&front).run("pull").passes();
}

#[test]
fn credentials_do_not_follow_a_redirect() {
    let registry = Registry::start();
    User::new().push(&packed("allow"), &registry.source("guard:1"));
    // Its second redirect stays on its own host, where a careless client sends them again.
    let storage = Front::start(&registry, |request| {
        match request.path.strip_prefix("/first") {
            Some(rest) => Reply::redirect(rest),
            None => Reply::Forward,
        }
    });
    let elsewhere = format!("http://{}/first", storage.host);
    let front = Front::start(&registry, move |request| match has_password(request) {
        true if request.path.contains("/blobs/") => {
            Reply::redirect(&format!("{elsewhere}{}", request.path))
        }
        true => Reply::Forward,
        false => Reply::challenge("Basic realm=\"r\""),
    });
    let user = pulling(&front);
    log_in(&user, &front, json!({"auth": encoded("made:up")}));
    user.run("pull").passes();
    assert_eq!(storage.seen().len(), 2);

    // Nor may the other host ask for them, by naming itself as the token service.
    let asking = Front::start(&registry, |request| {
        Reply::challenge(&format!(
            "Bearer realm=\"http://{}/token\"",
            request.header("host").unwrap()
        ))
    });
    let elsewhere = format!("http://{}", asking.host);
    let moved = Front::start(&registry, move |request| {
        Reply::redirect(&format!("{elsewhere}{}", request.path))
    });
    let user = pulling(&moved);
    log_in(&user, &moved, json!({"auth": encoded("made:up")}));
    user.run("pull").fails("wants a login");
    assert!(!asking.seen().is_empty());
    for request in [storage.seen(), asking.seen()].concat() {
        assert_eq!(request.header("authorization"), None, "{request:?}");
    }
}

#[test]
fn a_private_ca_and_a_proxy_lead_to_a_registry() {
    let source = "oci://registry.test/guard:1";
    let user = User::with_policy(&listing(source));
    user.write("names", "subjectAltName=DNS:registry.test");
    let new = "req -nodes -newkey rsa:2048";
    for line in [
        format!("{new} -x509 -subj /CN=ca -keyout ca.key -out ca.crt"),
        format!("{new} -subj /CN=server -keyout server.key -out server.csr"),
        "x509 -req -sha256 -in server.csr -CA ca.crt -CAkey ca.key -set_serial 2 -extfile names -out server.crt".to_owned(),
    ] {
        Run::of(Command::new("openssl").current_dir(user.0.path()).args(line.split(' '))).passes();
    }
    let tls = json!({"certificate": user.path("server.crt"), "key": user.path("server.key")});
    let registry = Registry::with_tls(tls);
    // Only the proxy knows the name, so no resolver is asked.
    let proxy = Front::start(&registry, |_| Reply::Tunnel);
    let proxied = |line: &str| {
        let (mut command, url) = (user.command(line), format!("http://{}", proxy.host));
        command.env("https_proxy", &url).env("HTTP_PROXY", url);
        command
    };
    fs::copy(packed("allow"), user.path("x.wasm")).unwrap();
    Run::of(&mut proxied(&format!(
        "push x.wasm {source} --ca-file ca.crt"
    )))
    .passes();
    Run::of(&mut proxied("pull")).fails("unknown CA");
    Run::of(&mut proxied("pull --ca-file names")).fails("no certificate");
    Run::of(proxied("pull --dry-run").env("SSL_CERT_FILE", "ca.crt")).passes();
    user.write(".docker/certs.d/registry.test/ca.crt", user.read("ca.crt"));
    Run::of(&mut proxied("pull")).passes();

    let local = Registry::start();
    Run::of(&mut proxied(&format!(
        "push x.wasm {}",
        local.source("guard:1")
    )))
    .passes();
    assert!(
        proxy
            .seen()
            .iter()
            .all(|request| request.path == "registry.test:443")
    );
}
