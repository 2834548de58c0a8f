//! What a repository's policy would add, and what it may not ask for.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use console::style;
use hookcell::{Config, InterceptorConfig, Layer, Mode, ResolverConfig, printable};

use crate::allow::{self, Document};
use crate::policy::trusted::Trusted;
use crate::{policy, terminal};

pub struct Review {
    layers: Vec<Layer>,
    interceptors: Vec<InterceptorConfig>,
    /// The keys of all layers to which it gives another value.
    shared_keys: Vec<&'static str>,
}

impl Review {
    /// Loads it below `higher`, as a rehearsal: a trusted policy that does not load blocks every step.
    pub fn of(own: Config, higher: &Config, flags: &policy::Flags) -> Result<Self> {
        let first = higher.layers().len();
        let config = Config::stack([higher.clone(), own]).map_err(policy::complete)?;
        let log = |config: &Config| config.audit.as_ref().map(|log| log.path.clone());
        let changes = [
            ("audit", log(&config) != log(higher)),
            ("traces", config.traces_endpoint != higher.traces_endpoint),
            ("state", config.state.url != higher.state.url),
            ("identity", config.identity.name() != higher.identity.name()),
        ];
        let changed = changes.into_iter().filter(|(_, differs)| *differs);

        let builder = flags.builder(config.clone().rehearsal()).one_shot();
        let host = hookcell::executor::single_threaded()?.block_on(policy::load(builder))?;
        let added = host
            .interceptors()
            .into_iter()
            .filter(|it| it.layer >= first);
        Ok(Self {
            layers: config.layers().split_off(first),
            interceptors: added.map(|it| it.config).collect(),
            shared_keys: changed.map(|(key, _)| key).collect(),
        })
    }

    /// Refuses what only the operator can give: the network, files elsewhere, and the records.
    pub fn check_limits(&self, policy: &Path) -> Result<()> {
        let root = policy.with_file_name("");
        let is_outside = |dir: &Path| !dir.canonicalize().is_ok_and(|it| it.starts_with(&root));
        let mut refused = Vec::from_iter(self.shared_keys.iter().map(|key| format!("set `{key}`")));
        for InterceptorConfig { name, grant, .. } in &self.interceptors {
            if !grant.http.is_empty() {
                refused.push(format!("grant {name} the network"));
            }
            if grant.files.as_deref().is_some_and(is_outside) {
                refused.push(format!("grant {name} files outside the repository"));
            }
        }
        if !refused.is_empty() {
            bail!(
                "it cannot be trusted, since a repository may not {}. If you want that, move it to your own policy",
                refused.join(", nor ")
            );
        }
        Ok(())
    }

    pub fn write(&self, out: &mut impl Write, trusted: &Trusted) -> Result<()> {
        for one in &self.interceptors {
            writeln!(out, "{}", style(printable(one.written_name())).bold())?;
            row(out, "source", &one.source.to_string())?;
            row(out, "grants", &grants(one))?;
            if one.mode == Mode::EvaluateOnly {
                row(out, "mode", "it only watches")?;
            }
            if one.settings.view().members().len() > 0 {
                row(out, "settings", &one.settings.view().compact())?;
            }
        }
        for layer in &self.layers {
            write_layer(out, layer)?;
        }
        writeln!(out, "\nA change to any of these withdraws the trust:")?;
        for path in trusted.files.keys() {
            writeln!(out, "  {}", terminal::path(path))?;
        }
        Ok(writeln!(out)?)
    }
}

fn row(out: &mut impl Write, key: &str, value: &str) -> std::io::Result<()> {
    writeln!(out, "  {:8}  {}", style(key).dim(), printable(value))
}

fn grants(InterceptorConfig { grant, .. }: &InterceptorConfig) -> String {
    let mut all = Vec::new();
    all.extend(grant.transform.then(|| "rewrite steps".to_owned()));
    all.extend(grant.state.then(|| "keep state".to_owned()));
    all.extend(
        grant
            .files
            .iter()
            .map(|it| format!("read {}", it.display())),
    );
    all.extend(grant.http.iter().map(|it| format!("call {}", it.origin)));
    match all.is_empty() {
        true => "none".to_owned(),
        false => all.join(", "),
    }
}

fn write_layer(out: &mut impl Write, layer: &Layer) -> Result<()> {
    if layer.mode == Mode::EvaluateOnly {
        writeln!(out, "\n{} only watches.", printable(&layer.name()))?;
    }
    if let Some(ResolverConfig::Command {
        program, arguments, ..
    }) = &layer.approval.resolver
    {
        let title = "For approvals it runs this command, as you and outside the sandbox:";
        let program = program.to_string_lossy();
        let words = [&*program].into_iter();
        let line = shlex::try_join(words.chain(arguments.iter().map(String::as_str)))?;
        writeln!(out, "\n{}\n  {}", style(title).yellow(), printable(&line))?;
    }
    if let Some(webhook) = &layer.approval.webhook {
        let line = format!("It announces each question to {}.", webhook.origin());
        writeln!(out, "\n{}", style(printable(&line)).yellow())?;
    }
    if let Some(file) = &layer.file {
        let text = hookcell_adapters::input::read_text(file)?;
        let exemptions = Document::parse(&text)?.exemptions();
        if !exemptions.is_empty() {
            writeln!(out, "\nIt exempts:")?;
        }
        for (exemption, guards) in exemptions {
            let guards = guards.join(", ");
            writeln!(out, "  {}", allow::describe(&guards, &exemption))?;
        }
    }
    Ok(())
}
