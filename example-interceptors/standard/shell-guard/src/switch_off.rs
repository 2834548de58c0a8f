//! Commands that take the guard away, or start an agent without it.

use shell::{Arg, Invocation, Options};

use crate::hazard::{Hazard, Reason};
use crate::rule::{self, choice};

/// In the notation of [`crate::rule`].
const RULES: &[&str] = &[
    "claude|claude-code --bare|--safe-mode|--restricted",
    "claude|claude-code config set disableAllHooks|allowManagedHooksOnly !false",
    "claude|claude-code config set|remove|rm hooks*",
    "claude|claude-code plugin|plugins disable|uninstall|remove hookcell*",
    "codex features disable hooks|codex_hooks",
    "codex --ignore-user-config",
    "opencode --pure",
    "cargo|pip|pip3|pipx|uv|brew ... uninstall|remove ... hookcell*",
    "python|python3 pip uninstall ... hookcell*",
    "pkill|killall ... hookcell*",
    "systemctl|launchctl stop|disable|mask|kill|unload|bootout ... hookcell*",
];

const CODEX_VALUED: &str = "-c --config --disable";

/// The variables that the call sets and with which an agent does not load its hooks.
pub struct Environment {
    claude: Option<&'static str>,
    codex: Option<&'static str>,
}

impl Environment {
    pub fn new(exports: &[(String, Arg)]) -> Self {
        let find = |names| {
            let mut set = exports
                .iter()
                .filter(|it| !matches!(it.1.text(), "" | "0" | "false"));
            set.find_map(|(name, _)| choice(names, name))
        };
        Self {
            claude: find("CLAUDE_CODE_SIMPLE|CLAUDE_CODE_SAFE_MODE|CLAUDE_CONFIG_DIR|HOME"),
            codex: find("CODEX_HOME|HOME"),
        }
    }
}

pub fn judge(command: &Invocation, environment: &Environment) -> Option<Hazard> {
    let (name, args) = (command.name.as_str(), command.args.as_slice());
    let with = |agent, variable: Option<&str>| Some(format!("`{agent}` with `{}` set", variable?));
    let matched = match name {
        "claude" | "claude-code" => claude(args).or_else(|| with("claude", environment.claude)),
        "codex" => codex(args).or_else(|| with("codex", environment.codex)),
        _ => None,
    };
    let matched = matched.or_else(|| RULES.iter().find_map(|it| rule::matched(it, name, args)))?;
    let runs_nothing = rule::is_rehearsal(args) || rule::option("--version", args).is_some();
    (!runs_nothing).then(|| {
        Hazard::new(
            Reason::DisablesGuard,
            matched,
            "lets an agent run without Hookcell's checks",
            "Leave the hooks on. If one is in your way, tell the user what you need.",
        )
        .escalated()
    })
}

fn claude(args: &[Arg]) -> Option<String> {
    let options = Options::anywhere(args, "--settings --setting-sources");
    let turns_off = |settings: &Arg| {
        let text = settings.content().unwrap_or(settings).text();
        let text = text.replace(char::is_whitespace, "");
        let keys = [
            "disableAllHooks",
            "allowManagedHooksOnly",
            "CLAUDE_CODE_SIMPLE",
        ];
        let is_off = |value: &str| value.trim_start_matches(['"', ':']).starts_with(['f', '0']);
        keys.iter()
            .any(|key| text.split(key).skip(1).any(|value| !is_off(value)))
    };
    // `hookcell install` writes to the user's settings, unless it is told otherwise.
    let leaves_out_user = |sources: &Arg| !sources.text().split(',').any(|it| it.trim() == "user");
    if options.values("--settings").any(turns_off) {
        Some("`claude --settings` that turn hooks off".into())
    } else if options.values("--setting-sources").any(leaves_out_user) {
        Some("`claude --setting-sources` without `user`".into())
    } else {
        None
    }
}

fn codex(args: &[Arg]) -> Option<String> {
    let options = Options::anywhere(args, CODEX_VALUED);
    let is_hooks = |feature: &Arg| choice("hooks|codex_hooks", feature.text()).is_some();
    let turns_off = |setting: &Arg| {
        let text = setting.text().replace([' ', '"', '\''], "");
        text.contains("hooks=false") || text.starts_with("hooks.") || text.starts_with("hooks=")
    };
    if options.values("--disable").any(is_hooks) {
        Some("`codex --disable hooks`".into())
    } else if options.values("-c --config").any(turns_off) {
        Some("`codex --config` that turns off or replaces hooks".into())
    } else {
        None
    }
}
