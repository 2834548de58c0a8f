//! `hookcell init`: writes a starting configuration.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::Config;

use crate::{policy, schema, terminal};

const EXAMPLES: &str = "\
It also writes hookcell.schema.json beside it, for editors. It never overwrites a file.

Examples:
  hookcell init                       Write ./hookcell.toml, for a coding agent
  hookcell init --for tool-agent      For an agent that reads mail or pages, and acts through tools
  hookcell init --config staging.toml
  hookcell init --plugins plugins     Also make a directory for components, and load from it";

/// Write a starting configuration
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kind of agent that the policy is for
    #[arg(long = "for", value_name = "KIND", default_value = "coding-agent")]
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Guards secrets, files and shell commands, as the built-in policy does
    CodingAgent,
    /// Also stops prompt injection and loops
    ToolAgent,
}

impl Kind {
    fn policy(self) -> &'static str {
        match self {
            Self::CodingAgent => Config::DEFAULT_POLICY,
            Self::ToolAgent => include_str!("init/tool_agent.toml"),
        }
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let path = flags.config.as_deref();
    let path = path.unwrap_or(Path::new(policy::FILE_NAME));
    let name = terminal::path(path);
    if path.symlink_metadata().is_ok() {
        bail!("{name} already exists: edit it, or name a new file with --config");
    }
    if path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("json"))
    {
        bail!("{name} would be read as a host declaration: end its name in .toml");
    }
    let home = path.parent().unwrap_or(Path::new(""));
    let mut text = args.kind.policy().to_owned();
    if let Some(dir) = &flags.plugins {
        // Editors look for the schema's line at the very top.
        let after_schema = text.find("\n\n").map_or(0, |end| end + 2);
        text.insert_str(after_schema, &plugins_key(dir, home)?);
    }
    for dir in flags.plugins.as_deref().into_iter().chain([home]) {
        fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
    }
    write_whole(path, &text).with_context(|| format!("cannot write {name}"))?;
    schema::write_beside(path);

    writeln!(io::stdout(), "Wrote {name}")?;
    if args.kind == Kind::CodingAgent {
        terminal::note(
            "It suits a coding agent. For one that uses other tools, pass --for tool-agent.",
        );
    }
    let flag = flags
        .config
        .as_ref()
        .map_or("", |_| " Give each the same --config.");
    terminal::note(&format!(
        "Next, `hookcell check` shows what runs where, and `hookcell replay` tries it.{flag}"
    ));
    Ok(ExitCode::SUCCESS)
}

/// The file gets its name only once it is complete, since a part of a policy can load as a weaker one.
pub fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.with_file_name("."))?;
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    Ok(())
}

/// The flag counts from the current directory, but the key from `home`, that of its file.
fn plugins_key(dir: &Path, home: &Path) -> Result<String> {
    let dir = std::path::absolute(dir)?;
    let home = std::path::absolute(Path::new(".").join(home))?;
    let dir = match dir.strip_prefix(home) {
        Ok(inner) if inner.as_os_str().is_empty() => Path::new("."),
        Ok(inner) => inner,
        Err(_) => &dir,
    };
    let dir = dir.to_str().context("the --plugins path is not UTF-8")?;
    Ok(format!("plugins = {}\n\n", toml::Value::from(dir)))
}
