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
    "copilot --config-dir",
    "opencode|opencode-ai --pure",
    "opencode|opencode-ai uninstall",
    "cargo|pip|pip3|pipx|uv|brew ... uninstall|remove ... hookcell*",
    "python|python3 pip uninstall ... hookcell*",
    "pkill|killall ... hookcell*",
    "systemctl|launchctl stop|disable|mask|kill|unload|bootout ... hookcell*",
];

const CODEX_VALUED: &str = "-c --config --disable";

/// The names by which an agent is started, also through `npx`.
const CLAUDE: &str = "claude|claude-code";
const CODEX: &str = "codex";
const GEMINI: &str = "gemini|gemini-cli";
const COPILOT: &str = "copilot";
const OPENCODE: &str = "opencode|opencode-ai";

/// For each agent, the variables that switch its hooks off or make it read other settings.
#[rustfmt::skip]
const VARIABLES: [(&str, &str); 5] = [
    (CLAUDE, "CLAUDE_CODE_SIMPLE|CLAUDE_CODE_SAFE_MODE|CLAUDE_CONFIG_DIR|HOME"),
    (CODEX, "CODEX_HOME|HOME"),
    (GEMINI, "GEMINI_CLI_HOME|GEMINI_CLI_SYSTEM_SETTINGS_PATH|GEMINI_CLI_SYSTEM_DEFAULTS_PATH|\
              GEMINI_CLI_TRUSTED_FOLDERS_PATH|GEMINI_RESTRICTED_MODE|HOME"),
    (COPILOT, "COPILOT_HOME|HOME"),
    (OPENCODE, "OPENCODE_PURE|OPENCODE_TEST_MANAGED_CONFIG_DIR|XDG_CONFIG_HOME|HOME"),
];

/// Gemini CLI runs no hook in a folder that it does not trust, so here it is `false` that does harm.
const GEMINI_TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";

/// The agents for which the call sets one of [`VARIABLES`], each with that variable.
pub struct Environment(Vec<(&'static str, &'static str)>);

impl Environment {
    pub fn new(exports: &[(String, Arg)]) -> Self {
        let first_set = |(agent, variables)| {
            let mut set = exports
                .iter()
                .filter(|it| !matches!(it.1.text(), "" | "0" | "false"));
            Some((agent, set.find_map(|(name, _)| choice(variables, name))?))
        };
        let mut found = Vec::from_iter(VARIABLES.into_iter().filter_map(first_set));
        let distrusts = |it: &(String, Arg)| it.0 == GEMINI_TRUST && it.1.text() == "false";
        found.extend(
            exports
                .iter()
                .any(distrusts)
                .then_some((GEMINI, GEMINI_TRUST)),
        );
        Self(found)
    }

    fn matched(&self, program: &str) -> Option<String> {
        self.0.iter().find_map(|(agent, variable)| {
            let agent = choice(agent, program)?;
            Some(format!("`{agent}` with `{variable}` set"))
        })
    }
}

pub fn judge(command: &Invocation, environment: &Environment) -> Option<Hazard> {
    let (name, args) = (command.name.as_str(), command.args.as_slice());
    let is = |agent| choice(agent, name).is_some();
    let matched = match name {
        _ if is(CLAUDE) => claude(args),
        _ if is(CODEX) => codex(args),
        _ if is(GEMINI) => gemini(args),
        _ => None,
    };
    let matched = matched.or_else(|| environment.matched(name));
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

/// A prompt can be one of its own commands.
fn gemini(args: &[Arg]) -> Option<String> {
    let turns_off = |arg: &Arg| {
        let text = arg.text();
        let option = text.split_once('=').filter(|_| text.starts_with('-'));
        let mut words = option.map_or(text, |it| it.1).split_whitespace();
        words.next() == Some("/hooks") && words.next().is_some_and(|it| it.starts_with("disable"))
    };
    (args.iter().any(turns_off)).then(|| "`gemini` with the prompt `/hooks disable`".into())
}
