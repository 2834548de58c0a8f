//! What is protected without any setting. Globs are in lower case, and one that starts with neither
//! `/` nor `~/` matches in any directory.

#[rustfmt::skip]
pub const CREDENTIALS: &[&str] = &[
    // Not what lies below them: `.env` is also a usual name for a Python environment.
    ".env", ".env.*", "*.env", ".dev.vars",
    // SSH, TLS and OpenPGP
    ".ssh/**", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.ppk", "/etc/ssh/ssh_host_*_key",
    "key.pem", "*[-_.]key.pem", "privkey*.pem", "/etc/ssl/private/**", ".gnupg/**",
    // Clouds
    ".aws/credentials", ".aws/sso/cache/**", ".aws/cli/cache/**", ".kube/config",
    "~/.config/gcloud/**", "application_default_credentials.json", "~/.azure/**", "~/.oci/**",
    "~/.config/doctl/config.yaml", "~/.docker/config.json", "~/.terraform.d/credentials.tfrc.json",
    ".vault-token", ".s3cfg",
    // Forges, registries and databases
    ".netrc", ".git-credentials", "~/.config/git/credentials", "~/.config/gh/hosts.yml", "~/.npmrc",
    ".pypirc", ".cargo/credentials*", ".gem/credentials", ".pgpass", "~/.my.cnf",
    // The agents' and the system's own
    "~/.claude/.credentials.json", "~/.codex/auth.json", "~/library/keychains/**", "/etc/shadow",
];

/// What the globs above match, although it holds no secret.
#[rustfmt::skip]
pub const NO_CREDENTIALS: &[&str] = &[
    ".env*.example", ".env*.sample", ".env*.template", ".env*.dist", ".env*.defaults",
    ".env*.schema", ".env.example.*", ".env*.ts", ".env*.md", "example.env", "sample.env",
    "template.env", "process.env", "import.meta.env",
    "*.pub", "pub*key.pem", ".ssh/known_hosts*",
];

/// No secret either, but whoever writes it decides who logs in, or what SSH runs.
pub const READ_ONLY_CREDENTIALS: &[&str] = &[".ssh/config", ".ssh/authorized_keys*"];

/// Where agents keep their hooks, and the switches that turn hooks off.
#[rustfmt::skip]
pub const HOOK_SETTINGS: &[&str] = &[
    ".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json",
    "/etc/claude-code/**", "/library/application support/claudecode/**",
    ".codex/hooks.json", ".codex/config.toml", "~/.codex/hooks.json", "/etc/codex/**",
];
