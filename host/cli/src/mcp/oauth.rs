//! The flags of `hookcell mcp --url` that are about OAuth, and `--login` and `--logout`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hookcell_adapters::input::read_text;
use hookcell_adapters::mcp::Credential;
use hookcell_adapters::mcp::oauth::{
    self, Client, ClientCredentials, LoggedOut, LoginFile, LoginOptions, StoredLogin,
};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use tokio::sync::mpsc;

use crate::{policy, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Signing in to a remote server by OAuth")]
#[group(id = "oauth", conflicts_with = "server")]
#[command(group = clap::ArgGroup::new("grant").args(["login", "client_credentials"]))]
#[command(group = clap::ArgGroup::new("secret").requires("client_id"))]
pub struct Flags {
    /// Sign in with a browser, store the login for your proxies, and exit
    #[arg(long, conflicts_with = "listen")]
    login: bool,
    /// Delete the stored login, revoke it, and exit
    #[arg(long, conflicts_with_all = ["grant", "listen"])]
    logout: bool,
    /// Sign in as the client itself, with its id and secret and no person
    #[arg(long, requires = "secret")]
    client_credentials: bool,
    /// A client that is registered with the authorization server [default: register one]
    #[arg(long, value_name = "ID", requires = "grant")]
    client_id: Option<String>,
    /// The environment variable that holds the client's secret
    #[arg(long, value_name = "VARIABLE", group = "secret")]
    client_secret_env: Option<String>,
    /// The file that holds the client's secret
    #[arg(long, value_name = "FILE", group = "secret", value_parser = policy::path_parser())]
    client_secret_file: Option<PathBuf>,
    /// A scope to ask for; may be repeated [default: those that the server asks for]
    #[arg(long, requires = "grant")]
    scope: Vec<String>,
    /// The client's registered redirect, on this machine [default: a free port]
    #[arg(long, value_name = "URL", requires = "login")]
    redirect_url: Option<String>,
}

impl Flags {
    /// Whether the user asked to sign in or out, and not for a proxy.
    pub fn is_command(&self) -> bool {
        self.login || self.logout
    }

    pub fn run(&self, url: &Url, headers: &HeaderMap) -> Result<ExitCode> {
        crate::logging::show_warnings();
        let runtime = hookcell::executor::single_threaded()?;
        let report = match self.login {
            true => runtime.block_on(self.login(url, headers))?,
            false => runtime.block_on(logout(url))?,
        };
        writeln!(io::stdout(), "{report}")?;
        Ok(ExitCode::SUCCESS)
    }

    /// What the proxy signs in with. An `Authorization` among the operator's `headers` comes first.
    pub fn credential(&self, url: &Url, headers: HeaderMap) -> Result<Arc<dyn Credential>> {
        let has_own = headers.contains_key(AUTHORIZATION);
        if let Some(Client {
            id,
            secret: Some(secret),
        }) = self.client()?
        {
            ensure!(
                !has_own,
                "give --client-credentials or an Authorization header, and not both"
            );
            return Ok(Arc::new(ClientCredentials::new(
                url,
                id,
                secret,
                self.scopes(),
                headers,
            )));
        }
        Ok(match LoginFile::of(url) {
            Ok(file) if !has_own => {
                let command = login_command(&file);
                Arc::new(StoredLogin::new(file, headers, command))
            }
            _ => Arc::new(headers),
        })
    }

    async fn login(&self, url: &Url, headers: &HeaderMap) -> Result<String> {
        let options = LoginOptions {
            client: self.client()?,
            redirect: self.redirect_url.clone(),
            scopes: self.scopes(),
            headers: headers.clone(),
        };
        let file = oauth::login(url, options, show, lines_of_stdin()).await;
        let file = file.context("cannot sign in")?;
        Ok(format!("Signed in to {}", file.resource()))
    }

    fn scopes(&self) -> Vec<String> {
        let words = self.scope.iter().flat_map(|it| it.split_whitespace());
        words.map(Into::into).collect()
    }

    fn client(&self) -> Result<Option<Client>> {
        let secret = match (&self.client_secret_env, &self.client_secret_file) {
            (Some(name), _) => Some(super::remote::variable(name).context("--client-secret-env")?),
            (_, Some(path)) => Some(
                read_text(path).with_context(|| format!("cannot read {}", terminal::path(path)))?,
            ),
            (None, None) => None,
        };
        let secret = secret.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned());
        ensure!(
            secret.as_deref() != Some(""),
            "the client's secret is empty"
        );
        Ok(self.client_id.clone().map(|id| Client { id, secret }))
    }
}

/// The command that stores a login in `file`, even from a terminal with other variables than ours.
pub fn login_command(file: &LoginFile) -> String {
    let mut words = vec![
        "hookcell",
        "mcp",
        "--url",
        file.resource().as_str(),
        "--login",
    ];
    let usual = std::env::home_dir().map(|home| home.join(".local/state/hookcell"));
    let moved = hookcell::directories::state().filter(|state| Some(state) != usual.as_ref());
    if let Some(state) = moved.as_deref().and_then(Path::to_str) {
        words.extend(["--state-dir", state]);
    }
    // Neither a URL nor a path can hold the NUL that this refuses.
    shlex::try_join(words).unwrap_or_default()
}

async fn logout(url: &Url) -> Result<String> {
    let done = match oauth::logout(url).await? {
        LoggedOut::Already => "Not signed in to",
        LoggedOut::Revoked => "Signed out of",
        LoggedOut::Deleted => {
            terminal::warn("the login is deleted, but the authorization server did not revoke it");
            "Signed out of"
        }
    };
    Ok(format!("{done} {}", LoginFile::of(url)?.resource()))
}

/// Prints the page to sign in at, and opens it if a person is there.
fn show(page: &str) {
    terminal::note(
        "Sign in at this page. If the browser is on another machine, paste here the address that it ends at.",
    );
    writeln!(io::stdout(), "{page}").ok();
    let usual = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let chosen = std::env::var_os("BROWSER").filter(|name| !name.is_empty());
    if let Some(browser) = chosen.or_else(|| io::stdin().is_terminal().then(|| usual.into())) {
        let mut command = Command::new(browser);
        command.arg(page).stdin(Stdio::null());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        // If none starts, the person still has the address.
        std::thread::spawn(move || command.status());
    }
}

/// On a thread of its own, which does not hold up the exit as a task that reads stdin would.
fn lines_of_stdin() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut typed = io::stdin().lines().map_while(Result::ok);
        typed.try_for_each(|line| sender.blocking_send(line))
    });
    lines
}
