//! Who may call which route.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;
use ctutils::CtEq;
use sha2::{Digest, Sha256};

use super::Refusal;

/// A shorter token could be guessed.
const MIN_TOKEN: usize = 16;

#[derive(clap::Args)]
#[group(id = "tokens")]
pub struct Flags {
    /// Holds the bearer token that may emit [default: $HOOKCELL_TOKEN, else none is needed]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Holds the token that may approve [default: $HOOKCELL_APPROVER_TOKEN, else nobody may]
    #[arg(long, value_name = "FILE")]
    approver_token_file: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Role {
    Anyone,
    /// Either token will do.
    Monitor,
    Emitter,
    Approver,
}

/// Digests, so that comparing takes the same time whatever a token's length.
type Token = [u8; 32];

pub struct Access {
    emitter: Option<Token>,
    approver: Option<Token>,
}

impl Access {
    pub fn new(flags: &Flags, address: IpAddr) -> Result<Self> {
        let emitter = token(flags.token_file.as_deref(), "HOOKCELL_TOKEN")?;
        let approver = token(
            flags.approver_token_file.as_deref(),
            "HOOKCELL_APPROVER_TOKEN",
        )?;
        ensure!(
            emitter.is_some() || address.to_canonical().is_loopback(),
            "other machines could reach {address}, so it needs a token: pass --token-file, or set HOOKCELL_TOKEN"
        );
        ensure!(
            emitter.is_none() || emitter != approver,
            "the two tokens are the same, so an agent could approve its own actions: make another"
        );
        Ok(Self { emitter, approver })
    }

    pub fn can_approve(&self) -> bool {
        self.approver.is_some()
    }

    fn check(&self, role: Role, method: &Method, headers: &HeaderMap) -> Result<(), Refusal> {
        let text = |name| Some(headers.get(name)?.to_str().unwrap_or("?"));
        // A browser marks what a page asks for. `none` is an address that the user typed.
        let by_a_page = headers.contains_key(ORIGIN)
            || text("sec-fetch-site").is_some_and(|site| site != "none");
        // A page whose own name has been pointed at loopback still sends that name.
        let by_another_name =
            self.emitter.is_none() && !text(HOST.as_str()).is_none_or(is_loopback);
        if by_a_page || by_another_name {
            return Err(Refusal::Browser);
        }

        let given = text(AUTHORIZATION.as_str())
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| digest(token.trim()));
        let holds = |wanted: Option<Token>| {
            given
                .zip(wanted)
                .is_some_and(|(given, wanted)| given.ct_eq(&wanted).into())
        };
        let (emits, approves) = (holds(self.emitter), holds(self.approver));
        match role {
            Role::Approver if self.approver.is_none() => return Err(Refusal::NoApprover),
            Role::Approver if approves => {}
            Role::Emitter | Role::Monitor if emits || self.emitter.is_none() => {}
            Role::Monitor if approves => {}
            Role::Anyone => {}
            _ if emits || approves => return Err(Refusal::OtherToken),
            _ => return Err(Refusal::NoToken),
        }

        // The types that a form can send, should a browser ever leave its mark off.
        let media = text(CONTENT_TYPE.as_str()).and_then(|value| value.split(';').next());
        match media.filter(|_| method == Method::POST) {
            Some(media) if !media.trim().eq_ignore_ascii_case("application/json") => {
                Err(Refusal::NotJson)
            }
            _ => Ok(()),
        }
    }
}

pub async fn admit(
    State((access, role)): State<(Arc<Access>, Role)>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    access.check(role, request.method(), request.headers())?;
    Ok(next.run(request).await)
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name
                .parse::<IpAddr>()
                .is_ok_and(|address| address.to_canonical().is_loopback())
    })
}

fn digest(token: &str) -> Token {
    Sha256::digest(token).into()
}

fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>> {
    let (text, origin) = match (file, std::env::var_os(variable)) {
        (Some(file), _) => {
            let name = file.display().to_string();
            (
                hookcell_adapters::input::read_text(file)
                    .with_context(|| format!("cannot read {name}"))?,
                name,
            )
        }
        (None, Some(text)) => (text.to_string_lossy().into_owned(), variable.to_owned()),
        (None, None) => return Ok(None),
    };
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(
        token.len() >= MIN_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "{origin}: a token is {MIN_TOKEN} or more ASCII characters, with no spaces: make one with `openssl rand -hex 32`"
    );
    Ok(Some(digest(token)))
}
