//! Turns the entry of a server with a URL into one that starts the proxy, and back.
//!
//! The URL and the headers may hold secrets, so they reach the proxy in its environment: the table
//! of headers is renamed to `env`, and the URL joins it. So does the text of each member that has to
//! make way, for `uninstall` to put back.

use super::entry::{Entry, Splice};
use super::proxy_command::{ProxyCommand, Quote, URL_FLAG};
use super::table::{Layout, Member, Table};

const URL_VARIABLE: &str = "HOOKCELL_MCP_URL";

/// Followed by a key in capitals, the variable that holds the member that the key replaced.
const REPLACED: &str = "HOOKCELL_REPLACED_BY_";

const HEADER_FLAG: &str = "--header-env";

/// The keys that we translate, and those that Codex accepts beside a `command`. With any other
/// key there, it might refuse the whole file.
#[rustfmt::skip]
const TOML_KEYS: &[&str] = &[
    "url", "http_headers", "env_http_headers", "bearer_token_env_var", "enabled", "required",
    "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "enabled_tools", "disabled_tools",
    "default_tools_approval_mode", "tools", "scopes", "supports_parallel_tool_calls",
];

/// `headersHelper` is a command that makes the headers, which only the agent runs.
const UNFIT_JSON_KEYS: &[&str] = &["headersHelper", "command", "args", "env"];

/// Codex reaches a URL with these set, but gives a command only the variables that are named.
#[rustfmt::skip]
const NETWORK_VARIABLES: &[&str] = &[
    "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY",
    "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
];

/// The entry of a Streamable HTTP server that the proxy can stand in for.
pub struct Remote<'a> {
    table: &'a Table,
    url: &'a Member,
    /// The table of fixed headers, which is not empty.
    headers: Option<&'a Member>,
    /// Codex's table of headers and the variables that hold them.
    variable_headers: Option<&'a Member>,
    /// Codex's variable with a bearer token.
    bearer: Option<&'a Member>,
}

impl<'a> Remote<'a> {
    pub fn parse(table: &'a Table) -> Option<Self> {
        let mut keys = table.members.iter().map(|it| it.key.text.as_str());
        let is_json = table.layout == Layout::Json;
        let is_fit = match is_json {
            true => {
                ["http", "streamable-http"].contains(&text_of(table.get("type"))?)
                    && !keys.any(|key| UNFIT_JSON_KEYS.contains(&key))
            }
            false => keys.all(|key| TOML_KEYS.contains(&key)),
        };
        let is_empty = |it: &Member| it.table().is_some_and(|it| it.members.is_empty());
        let remote = Self {
            table,
            url: table.get("url").filter(|url| url.text().is_some())?,
            // In JSON an empty table can stay where it is.
            headers: table
                .get(headers_key(table))
                .filter(|it| !(is_json && is_empty(it))),
            variable_headers: table.get("env_http_headers").filter(|_| !is_json),
            bearer: table.get("bearer_token_env_var").filter(|_| !is_json),
        };
        let holds_text = |it: &Member| {
            it.table()
                .is_some_and(|it| it.members.iter().all(|it| it.text().is_some()))
        };
        let is_inline = |it: &Member| it.table().is_some_and(|it| it.layout == Layout::Inline);
        let is_editable = remote
            .headers
            .is_none_or(|it| holds_text(it) && !is_empty(it))
            && remote
                .variable_headers
                .is_none_or(|it| holds_text(it) && is_inline(it))
            && remote.bearer.is_none_or(|it| it.text().is_some());
        (is_fit && is_editable).then_some(remote)
    }

    pub fn url(&self) -> &'a str {
        text_of(Some(self.url)).unwrap_or_default()
    }

    pub fn header_names(&self) -> impl Iterator<Item = &'a str> {
        let named = members(self.headers)
            .iter()
            .chain(members(self.variable_headers));
        let bearer = self.bearer.map(|_| "Authorization");
        named.map(|header| header.key.text.as_str()).chain(bearer)
    }

    pub fn wrap(&self, name: &str, proxy: &ProxyCommand, text: &str, quote: Quote) -> Vec<Splice> {
        let (table, layout) = (self.table, self.table.layout);
        let list = |words: Vec<String>| {
            format!(
                "[{}]",
                Vec::from_iter(words.iter().map(|it| quote(it))).join(", ")
            )
        };
        let args = [proxy.words(name, true), self.flags()].concat();
        // Each new member takes the place of an old one, if that is there.
        let new = [
            ("args", list(args), self.bearer),
            match layout {
                Layout::Json => ("type", quote("stdio"), table.get("type")),
                _ => ("env_vars", list(self.variables()), self.variable_headers),
            },
        ];
        let url = self.url.text().map_or(0..0, |url| url.span.clone());
        let mut env = vec![layout.member(URL_VARIABLE, &text[url.clone()])];
        let mut splices = vec![
            self.url.rename(text, "command"),
            (url, quote(&proxy.program)),
        ];
        for (key, value, old) in new {
            let member = layout.member(key, &value);
            splices.push(match old {
                Some(old) => {
                    env.push(layout.member(&replaced_by(key), &quote(&text[old.span.clone()])));
                    (old.span.clone(), member)
                }
                None => table.insert(text, self.url, &member),
            });
        }
        match self
            .headers
            .and_then(|it| Some((it, it.table()?, members(Some(it)).last()?)))
        {
            Some((member, headers, last)) => {
                splices.push(member.rename(text, "env"));
                splices.extend(env.iter().map(|it| headers.insert(text, last, it)));
            }
            None => {
                let member = layout.member("env", &format!("{{ {} }}", env.join(", ")));
                splices.push(table.insert(text, self.url, &member));
            }
        }
        splices
    }

    /// They name variables, and hold no value. The URL's flag is last: see `Wrapped`.
    fn flags(&self) -> Vec<String> {
        let mut words = Vec::new();
        for header in members(self.headers) {
            words.extend([HEADER_FLAG.into(), format!("{0}={0}", header.key.text)]);
        }
        for header in members(self.variable_headers) {
            let variable = text_of(Some(header)).unwrap_or_default();
            words.extend([
                "--optional-header-env".into(),
                format!("{}={variable}", header.key.text),
            ]);
        }
        if let Some(variable) = text_of(self.bearer) {
            words.extend(["--bearer-env", variable].map(Into::into));
        }
        words.extend([URL_FLAG, URL_VARIABLE].map(Into::into));
        words
    }

    fn variables(&self) -> Vec<String> {
        let named = members(self.variable_headers).iter().chain(self.bearer);
        let named = named.filter_map(|member| text_of(Some(member)));
        named
            .chain(NETWORK_VARIABLES.iter().copied())
            .map(Into::into)
            .collect()
    }
}

/// The URL that an entry leads to, whether or not [`Remote::wrap`] has wrapped it.
pub fn url_of(table: &Table) -> Option<&str> {
    let wrapped = || table.get("env")?.table()?.get(URL_VARIABLE);
    text_of(table.get("url").or_else(wrapped))
}

/// The members of an entry that may hold a secret, wrapped or not.
pub fn secrets(table: &Table) -> impl Iterator<Item = &Member> {
    let tables = [headers_key(table), "env"].map(|key| members(table.get(key)));
    tables.into_iter().flatten().chain(table.get("url"))
}

/// Undoes [`Remote::wrap`]. A header or URL that was changed in the meantime keeps its new value.
pub fn undo(entry: &Entry, text: &str) -> Option<Vec<Splice>> {
    let table = &entry.table;
    let (command, env_member) = (table.get("command")?, table.get("env")?);
    let env = env_member.table()?;
    let url = &text[env.get(URL_VARIABLE)?.text()?.span.clone()];
    let mut splices = vec![
        command.rename(text, "url"),
        (command.text()?.span.clone(), url.into()),
    ];
    let mut unwanted = Vec::new();
    for key in ["args", "env_vars", "type"] {
        match (table.get(key), text_of(env.get(&replaced_by(key)))) {
            (Some(member), Some(old)) => splices.push((member.span.clone(), old.to_owned())),
            _ => unwanted.push(key),
        }
    }
    // Any other variable was added by hand, and must not be sent to the server as a header.
    let words = entry.launch.as_ref()?.words();
    let is_header = |name: &str| {
        let value = format!("{name}={name}");
        (words.windows(2)).any(|pair| pair[0].text == HEADER_FLAG && pair[1].text == value)
    };
    if env.members.iter().any(|member| is_header(&member.key.text)) {
        splices.push(env_member.rename(text, headers_key(table)));
        splices.extend(env.remove(text, &|name| !is_header(name)));
    } else {
        unwanted.push("env");
    }
    splices.extend(table.remove(text, &|key| unwanted.contains(&key)));
    Some(splices)
}

fn replaced_by(key: &str) -> String {
    format!("{REPLACED}{}", key.to_uppercase())
}

fn headers_key(table: &Table) -> &'static str {
    match table.layout {
        Layout::Json => "headers",
        Layout::Inline | Layout::Lines => "http_headers",
    }
}

fn members(table: Option<&Member>) -> &[Member] {
    table
        .and_then(Member::table)
        .map_or(&[], |table| &table.members)
}

fn text_of(member: Option<&Member>) -> Option<&str> {
    Some(&member?.text()?.text)
}
