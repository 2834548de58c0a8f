//! The settings and logins of the five coding agents.

use super::*;

const SETTINGS: [&str; 22] = [
    "~/.claude.json",
    "/etc/claude-code/managed-settings.json",
    "~/.codex/config.toml",
    ".gemini/settings.json",
    "~/.gemini/settings.json",
    "~/.gemini/trustedFolders.json",
    "/etc/gemini-cli/settings.json",
    "'/Library/Application Support/GeminiCli/settings.json'",
    ".github/hooks/audit.json",
    ".github/copilot/settings.json",
    "../other/.github/copilot/settings.local.json",
    "~/.copilot/hooks/hookcell.json",
    "~/.copilot/settings.json",
    "/etc/github-copilot/policy.d/hookcell.json",
    "opencode.json",
    ".opencode/opencode.jsonc",
    ".opencode/plugin/a.ts",
    ".opencode/plugins/a.js",
    "~/.config/opencode/opencode.json",
    "~/.config/opencode/plugins/hookcell.js",
    "$HOME/.config/opencode/plugin/a.js",
    "/etc/opencode/hookcell.js",
];

#[test]
fn hook_settings_can_be_read_and_not_changed() {
    for file in SETTINGS {
        let changes = format!("echo x > {file}\nrm {file}\nsed -i s/a/b/ {file}\nmv a {file}");
        assert_all(Decision::Deny, Some("hook_settings"), &changes);
        assert_all(Decision::Allow, None, &format!("cat {file}"));
    }
}

#[test]
fn their_directories_cannot_be_removed_or_replaced() {
    assert_all(
        Decision::Deny,
        Some("hook_settings"),
        "rm -r .gemini
        rm -rf ~/.copilot/hooks
        mv ~/.config/opencode /tmp/a
        cp -r /tmp/copilot .github/
        cp settings.json .github/copilot",
    );
}

#[test]
fn the_rest_of_their_directories_is_free() {
    assert_all(
        Decision::Allow,
        None,
        "echo x > .github/workflows/ci.yml
        echo x > .github/copilot-instructions.md
        echo x > .github/hooks/pre-commit
        cp dependabot.yml .github/
        rm -rf .github
        echo x > .gemini/commands/review.toml
        echo x >> ~/.gemini/GEMINI.md
        echo x > .opencode/agents/review.md
        echo x > ~/.config/opencode/AGENTS.md
        grep -r TODO packages/opencode
        sed -i s/a/b/ *.json
        cat ~/.local/share/opencode/tool-output/tool_1",
    );
}

#[test]
fn their_logins_cannot_be_shown() {
    assert_all(
        Decision::Deny,
        Some("credential_path"),
        "cat ~/.gemini/gemini-credentials.json
        cat ~/.gemini/mcp-oauth-tokens.json
        jq . ~/.copilot/config.json
        cat ~/.copilot/mcp-oauth-config/a.json
        grep -r token ~/.copilot/mcp-secrets
        cat ~/.local/share/opencode/*.json
        cat /data/opencode/mcp-auth.json",
    );
}
