//! Whether an agent's MCP servers are behind the proxy, and under the same policy as its hook.

use std::path::Path;

use hookcell_adapters::agents::servers::{Route, Server};
use hookcell_adapters::agents::{CodingAgent, PolicyPaths, SettingsFile};

use super::finding::Finding::{self, Passed, Problem, Warning};
use super::resolver::why_not_runnable;
use crate::policy::{self, Location};

pub fn check(agent: &'static dyn CodingAgent, hook: &Location) -> Vec<Finding> {
    let Some(settings) = agent.server_settings() else {
        return Vec::new();
    };
    let install = format!("`hookcell install {} --mcp` repairs this", agent.name());
    let mut files = vec![(settings.user.clone(), install)];
    // In the home directory, a project's file can be the user's own.
    let project = Path::new(settings.project).canonicalize().ok();
    if project.is_some() && project != settings.user.canonicalize().ok() {
        let by_hand = format!(
            "The project shares {}, so edit that by hand",
            settings.project
        );
        files.push((settings.project.into(), by_hand));
    }
    let mut found = Vec::new();
    for (path, repair) in files {
        match SettingsFile::read(path).and_then(|file| settings.format.list(&file)) {
            Ok(servers) => {
                let enabled = servers.iter().filter(|server| server.enabled);
                found.extend(enabled.map(|server| about(server, agent, hook, &repair)));
            }
            Err(error) => found.push(Warning(format!("MCP servers are not checked: {error}"))),
        }
    }
    found
}

fn about(
    server: &Server,
    agent: &'static dyn CodingAgent,
    hook: &Location,
    repair: &str,
) -> Finding {
    let title = format!("The MCP server {}", server.title);
    let unwrapped =
        "is not wrapped, so its tools' descriptions and its own requests are not judged";
    let (program, paths) = match &server.route {
        Route::Direct | Route::Remote(_) => {
            return Warning(format!("{title} {unwrapped}. {repair}"));
        }
        Route::Other => {
            return Warning(format!(
                "{title} {unwrapped}. The proxy cannot stand in for a server with its settings"
            ));
        }
        Route::Proxied(program, paths) => (program, paths),
    };
    // The agent expands a variable, and we cannot.
    if let Some(why) = why_not_runnable(Path::new(program)).filter(|_| !program.contains("${")) {
        return Problem(format!("{title} cannot start: {why}. {repair}"));
    }
    if paths.is_empty() {
        return match needs_no_flag(&hook.paths) {
            true => Passed(format!("{title} is wrapped")),
            false => Problem(format!(
                "{title} is wrapped with no --config, so it may not run under the hook's policy. {repair}"
            )),
        };
    }
    if paths.is_same(&hook.paths) {
        return Passed(format!("{title} is wrapped, under the same policy"));
    }
    match Location::of_entry(agent, paths).and_then(policy::Policy::read) {
        Ok(policy) => Warning(format!(
            "{title} runs under another policy, {}",
            policy.origin
        )),
        Err(error) => Problem(format!("{title} cannot start: {error:#}")),
    }
}

/// Whether a proxy finds this policy by itself, whether or not it is given `XDG_CONFIG_HOME`.
fn needs_no_flag(policy: &PolicyPaths) -> bool {
    let usual =
        std::env::home_dir().map(|home| home.join(".config/hookcell").join(policy::FILE_NAME));
    [usual, policy::user_file()].into_iter().all(|file| {
        policy.is_same(&PolicyPaths {
            config: file.filter(|file| file.exists()),
            plugins: None,
        })
    })
}
