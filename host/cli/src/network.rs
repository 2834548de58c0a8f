//! What the commands say and do about `grant.http`.

use hookcell::{Config, HttpGrant, InterceptorInfo};

use crate::terminal;

/// What it means that a component imports `wasi:http`.
pub const IMPORTED: &str = "imports wasi:http: it can call only the origins that you list in `grant.http`, and payload can leave through them";

/// For a command that tries a policy on steps that no agent is taking.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct HttpFlag {
    /// Let interceptors call the services in their `grant.http`, which sends payload there
    #[arg(long)]
    allow_http: bool,
}

impl HttpFlag {
    /// [`Config::rehearsal`], with the network if the user asked for it.
    pub fn rehearsal(self, config: Config) -> Config {
        let mut config = config.rehearsal();
        config.offline = !self.allow_http;
        config
    }

    /// Names each interceptor that is cut off from its services.
    pub fn warn(self, config: &Config) {
        for one in config.interceptors.iter().filter(|_| !self.allow_http) {
            let origins = one.grant.http.iter().map(|grant| grant.origin.to_string());
            let origins = Vec::from_iter(origins).join(", ");
            if !origins.is_empty() {
                terminal::warn(&format!(
                    "nothing is sent to {origins}, so {} fails wherever it would ask. To send payload there, add --allow-http",
                    one.name
                ));
            }
        }
    }
}

/// The lines of `check` on an interceptor's origins. They hold no header's value.
pub fn describe(interceptor: &InterceptorInfo) -> Vec<String> {
    let config = &interceptor.config;
    let mut lines = Vec::from_iter(config.grant.http.iter().map(describe_origin));
    if !lines.is_empty() {
        lines.push(format!(
            "each call may make {}, and move {} each way",
            terminal::count(config.http_requests.into(), "request"),
            terminal::size(config.http_bytes)
        ));
    }
    lines
}

fn describe_origin(grant: &HttpGrant) -> String {
    let mut parts = vec![format!("{} (payload can leave through it)", grant.origin)];
    for (name, header) in &grant.headers {
        parts.extend((header.env.iter()).map(|variable| format!("{name} from ${variable}")));
        parts.extend((header.file.iter()).map(|file| format!("{name} from {}", file.display())));
    }
    parts.extend((grant.private).then(|| "may be at a private address".to_owned()));
    parts.extend((grant.ca_file.iter()).map(|file| format!("trusts {}", file.display())));
    parts.join(", ")
}

/// What loads, but is probably not meant.
pub fn warnings(interceptor: &InterceptorInfo) -> Vec<String> {
    let (name, grants) = (&interceptor.config.name, &interceptor.config.grant.http);
    if interceptor.imports_http && grants.is_empty() {
        return vec![format!(
            "{name} imports wasi:http, and any request will fail. To let payload leave, list the origins in its `grant.http`."
        )];
    }
    let origins = grants.iter().map(|grant| &grant.origin);
    let plain = origins.filter(|origin| !origin.is_encrypted() && !origin.is_local());
    let warning =
        |origin| format!("{name} sends payload and headers to {origin} unencrypted. Use https.");
    plain.map(warning).collect()
}
