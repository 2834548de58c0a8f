//! What is protected without any setting. Globs are in lower case, and one that starts with neither
//! `/` nor `~/` matches in any directory.

#[rustfmt::skip]
pub const CREDENTIALS: &[&str] = &[
    // Not what lies below them: `.env` is also a usual name for a Python environment.
    ".env", ".env.*", "*.env", ".env[-_~]*", ".dev.vars", ".dev.vars.*",
    // SSH, TLS and OpenPGP
    ".ssh/**", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.ppk", "/etc/ssh/ssh_host_*_key",
    "key.pem", "*[-_.]key.pem", "privkey*.pem", "/etc/ssl/private/**", ".gnupg/**",
    // Clouds
    ".aws/credentials", ".aws/sso/cache/**", ".aws/cli/cache/**", ".kube/config",
    "~/.config/gcloud/**", "application_default_credentials.json", "~/.azure/**", "~/.oci/**",
    "~/.config/doctl/config.yaml", "~/.docker/config.json", "~/.terraform.d/credentials.tfrc.json",
    ".vault-token", ".s3cfg", ".boto", ".dockercfg", ".databrickscfg", "~/.terraformrc",
    "~/.config/containers/auth.json", "~/.config/rclone/rclone.conf", "~/.config/sops/age/**",
    "~/.pulumi/credentials.json", "~/.fly/config.yml", "~/.config/netlify/config.json",
    "~/.config/hcloud/cli.toml", "~/.config/stripe/config.toml", "~/.kaggle/kaggle.json",
    "~/.cloudflared/*.json", "~/.cloudflared/cert.pem",
    // Forges, registries and databases
    ".netrc", ".git-credentials", "~/.config/git/credentials", "~/.config/gh/hosts.yml", "~/.npmrc",
    ".pypirc", ".cargo/credentials*", ".gem/credentials", ".pgpass", "~/.my.cnf",
    ".mylogin.cnf", "~/.config/hub", "~/.config/glab-cli/config.yml", "~/.password-store/**",
    // The agents' and the system's own
    "~/.claude/.credentials.json", "~/.codex/auth.json", "~/library/keychains/**", "/etc/shadow",
    "~/.gemini/oauth_creds.json", "~/.gemini/mcp-oauth-tokens*.json", "~/.qwen/oauth_creds.json",
    "~/.codex/.credentials.json", "~/.config/github-copilot/hosts.json",
    "~/.config/github-copilot/apps.json", "/etc/gshadow", "~/.gemini/gemini-credentials.json",
    "~/.copilot/config.json", "~/.copilot/mcp-oauth-config/**", "~/.copilot/mcp-secrets/**",
    "~/.local/share/opencode/auth.json", "~/.local/share/opencode/mcp-auth.json",
    // Hookcell's logins to MCP servers: in their usual place, and in a state directory that was moved
    "~/.local/state/hookcell/mcp-logins/**", "mcp-logins/**",
    // Who may sign in to Hookcell's console, likewise. An agent that wrote there could approve for itself
    "~/.local/state/hookcell/console-tokens/**", "console-tokens/**",
];

/// Credentials among ordinary files. They count only when a call names them, since `cat server.*`
/// and `rm -r ~/.cache` nearly always mean something else. `*.key` alone is also a slide deck.
#[rustfmt::skip]
pub const NAMED_CREDENTIALS: &[&str] = &[
    // Keys, and stores of keys
    "master.key", "server.key", "client.key", "tls.key", "ssl.key", "ca.key", "localhost.key",
    "*priv*.key", "*secret*.key", "*[-_.]ca.key", "rootca.key", "*[-_.]server.key", "*[-_.]client.key",
    "*.com.key", "*.org.key", "*.net.key", "jwt*.key", "config/*.key", "credentials/*.key",
    "cert*/*.key", "ssl/*.key", "tls/*.key", "pki/**/*.key", "keys/*.key", "private/*.key", "secrets/*.key",
    "private*.pem", "*[-_.]private.pem", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.keytab", "*.kdbx",
    "authkey_*.p8",
    // Clouds and clusters
    "service[-_]account.json", "service[-_]account[-_]key*.json", "serviceaccountkey.json",
    "*firebase-adminsdk*.json", "client_secret*.json", "kubeconfig", "*.kubeconfig", "kubeconfig.y*ml",
    ".kube/config[-_.]*", "/etc/kubernetes/admin.conf", "/etc/rancher/k3s/k3s.yaml", "/run/secrets/*/**",
    "/var/run/secrets/*/**", ".docker/config.json", ".wrangler/config/*.toml", "com.vercel.cli/auth.json",
    "~/.config/configstore/firebase-tools.json", "credentials.tfrc.json", ".streamlit/secrets.toml",
    ".vault[-_]pass*",
    // Registries, databases and servers
    "_netrc", ".authinfo", ".htpasswd", ".pg_service.conf", "composer/auth.json", ".composer/auth.json",
    "pypoetry/auth.toml", ".m2/settings-security.xml", "huggingface/token", ".huggingface/token",
    "huggingface/stored_tokens", "~/.local/share/gem/credentials",
    // Agents, desktops and browsers
    "oauth_creds.json", ".claude/.credentials.json", ".codex/auth.json", "opencode/auth.json",
    "opencode/mcp-auth.json", "gemini-credentials.json", ".copilot/config.json",
    "~/.local/share/keyrings/*", "key4.db", "firefox/**/logins.json", "login data",
];

/// What the globs above match, although it holds no secret.
#[rustfmt::skip]
pub const NO_CREDENTIALS: &[&str] = &[
    ".env*.example", ".env*.sample", ".env*.template", ".env*.dist", ".env*.defaults",
    ".env*.schema", ".env.example.*", ".env*.ts", ".env*.md", "example.env", "sample.env",
    "template.env", "process.env", "import.meta.env",
    ".env*[-_]example", ".env*[-_]sample", ".env*[-_]template", ".env*.tpl", ".env*.tmpl",
    ".dev.vars.example", "*[-_.]example.env", "*[-_.]sample.env", "*[-_.]template.env",
    "pub*.key", "*[-_.]pub.key", "*[-_.]public.key", "*[-_.]public[-_]key.pem", "debug.keystore",
    "*truststore*", "cacerts.*",
    "*.pub", "pub*key.pem", ".ssh/known_hosts*",
];

/// No secret either, but whoever writes it decides who logs in, or what SSH runs.
pub const READ_ONLY_CREDENTIALS: &[&str] = &[".ssh/config", ".ssh/authorized_keys*"];

/// Where agents keep their hooks, the switches that turn hooks off, and the MCP servers that
/// `hookcell install --mcp` wraps. A glob with `~/` also protects the directories above it.
#[rustfmt::skip]
pub const HOOK_SETTINGS: &[&str] = &[
    // Claude Code
    ".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json", "~/.claude.json",
    "/etc/claude-code/**", "/library/application support/claudecode/**",
    // Codex
    ".codex/hooks.json", ".codex/config.toml", "~/.codex/hooks.json", "/etc/codex/**",
    // Gemini CLI
    ".gemini/settings.json", "~/.gemini/settings.json", "~/.gemini/trustedfolders.json",
    "~/.gemini/trusted_hooks.json", "/etc/gemini-cli/**", "/library/application support/geminicli/**",
    // Copilot CLI
    ".github/hooks/*.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
    "~/.copilot/hooks/**", "~/.copilot/settings.json", "~/.copilot/config.json", "/etc/github-copilot/**",
    // OpenCode. Any plugin runs in one process with Hookcell's, and `opencode.json` can add one.
    "opencode.json", "opencode.jsonc", ".opencode/plugin/**", ".opencode/plugins/**",
    "~/.config/opencode/plugin/**", "~/.config/opencode/plugins/**", "~/.config/opencode/config.json",
    "/etc/opencode/**", "/library/application support/opencode/**",
];

/// It is above some of [`HOOK_SETTINGS`], but whoever formats or removes all of it means the workflows.
pub const WORKFLOW_DIRECTORY: &str = ".github";
