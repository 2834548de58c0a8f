//! The settings of which all layers share one: the state store, the log, traces, the identity and limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{LoadError, Place};
use crate::policy::config::Config;
use crate::policy::layer::Layer;
use crate::policy::services::StateUrl;
use crate::policy::toml_source::TomlSource;

/// One file's own configuration, and the keys that it gives.
pub(super) struct Part<'a> {
    pub config: &'a Config,
    lines: BTreeMap<String, usize>,
}

impl<'a> Part<'a> {
    pub fn new(config: &'a Config) -> Self {
        let lines = TomlSource::new(&config.text.0, Path::new("")).lines_of_keys();
        Self { config, lines }
    }

    pub fn gives(&self, key: &str) -> bool {
        self.lines.contains_key(key)
    }

    pub fn place(&self, key: &str) -> Place {
        Place {
            file: self.config.file.clone(),
            line: self.lines.get(key).copied(),
            ..Place::default()
        }
        .key(key)
    }
}

/// When a layer may replace the value that holds above it.
#[derive(Clone, Copy)]
enum Rule {
    /// Always: its value is the stricter one.
    Tightens,
    /// If no higher layer gave the key: its value is as strict as the default.
    ReplacesDefault,
    /// If no higher layer gave the key, and none enforces.
    Loosens,
}

#[derive(Default)]
pub(super) struct Shared {
    /// Holds the values so far, and where each came from.
    pub config: Config,
    /// The layers so far that have guards, and enforce them.
    pub enforcing: Vec<Layer>,
}

impl Shared {
    pub fn add(&mut self, part: &Part<'_>) -> Result<(), LoadError> {
        self.config.offline |= part.config.offline;
        self.add_state(part)?;
        self.add_records(part)?;
        self.add_limits(part)
    }

    /// Whoever chooses the store can empty or fill it: counts, labels and approvals.
    fn add_state(&mut self, part: &Part<'_>) -> Result<(), LoadError> {
        let own = &part.config.state;
        let may_choose = self.enforcing.iter().all(|it| it.lower_layers.own_state);
        let store = |config: &Config| {
            let url = match &config.state.url {
                StateUrl::Sqlite(path) => StateUrl::Sqlite(real(path)),
                other => other.clone(),
            };
            (url, config.state.ca_file.as_deref().map(real))
        };
        let rule = harmless_if(may_choose, Rule::ReplacesDefault);
        if self.takes(part, "state.url", store, rule)? {
            self.config.state.url = own.url.clone();
            self.config.state.ca_file.clone_from(&own.ca_file);
        }
        let is_longer = own.session_ttl > self.config.state.session_ttl;
        let rule = harmless_if(may_choose || is_longer, Rule::ReplacesDefault);
        let key = "state.session_ttl_hours";
        if self.takes(part, key, |it| it.state.session_ttl, rule)? {
            self.config.state.session_ttl = own.session_ttl;
        }
        self.config.state.keep_after_shutdown |= own.keep_after_shutdown;
        Ok(())
    }

    fn add_records(&mut self, part: &Part<'_>) -> Result<(), LoadError> {
        let own = part.config;
        let log = |config: &Config| {
            let named = config.audit.as_ref();
            let named = named.map(|log| (real(&log.path), log.fsync, log.max_bytes));
            (named, config.default_audit)
        };
        let keeps_log = match &own.audit {
            Some(log) => real(&log.path) != Path::new("/dev/null"),
            None => own.default_audit,
        };
        let rule = match self.config.audit.is_none() && !self.config.default_audit {
            true => Rule::Tightens,
            false => harmless_if(keeps_log, Rule::ReplacesDefault),
        };
        // `enabled = true` asks only that there be a log.
        let is_content = keeps_log && own.audit.is_none() && self.config.audit.is_some();
        if !is_content && self.takes(part, "audit", log, rule)? {
            self.config.audit.clone_from(&own.audit);
            self.config.default_audit = own.default_audit;
        }

        // Even where no higher layer names a collector, the environment may, and this would replace it.
        let collector = |config: &Config| config.traces_endpoint.clone();
        if self.takes(part, "traces.endpoint", collector, Rule::Loosens)? {
            self.config.traces_endpoint = collector(own);
        }

        let identity = |config: &Config| {
            let name = config.identity.name().map(str::to_owned);
            (name, config.identity_key_file.as_deref().map(real))
        };
        // Without an identity, an approval is not tied to the step that it was given for.
        let rule = harmless_if(own.identity.name().is_some(), Rule::ReplacesDefault);
        if self.takes(part, "identity", identity, rule)? {
            self.config.identity = own.identity.clone();
            (self.config.identity_key_file).clone_from(&own.identity_key_file);
        }
        Ok(())
    }

    fn add_limits(&mut self, part: &Part<'_>) -> Result<(), LoadError> {
        let (own, above) = (part.config, self.config.compile);
        let is_lower = own.max_context_bytes < self.config.max_context_bytes;
        let rule = harmless_if(is_lower, Rule::Tightens);
        if self.takes(part, "max_context_mb", |it| it.max_context_bytes, rule)? {
            self.config.max_context_bytes = own.max_context_bytes;
        }
        let rule = harmless_if(own.compile.time < above.time, Rule::Tightens);
        if self.takes(part, "compile.max_seconds", |it| it.compile.time, rule)? {
            self.config.compile.time = own.compile.time;
        }
        let is_lower = own.compile.memory_bytes < above.memory_bytes;
        let rule = harmless_if(is_lower, Rule::Tightens);
        if self.takes(part, "compile.max_mb", |it| it.compile.memory_bytes, rule)? {
            self.config.compile.memory_bytes = own.compile.memory_bytes;
        }
        Ok(())
    }

    /// Whether `part` has a value for `key` that is to replace the one above it.
    fn takes<T: PartialEq>(
        &mut self,
        part: &Part<'_>,
        key: &'static str,
        value: impl Fn(&Config) -> T,
        rule: Rule,
    ) -> Result<bool, LoadError> {
        let own = value(part.config);
        // A configuration that was made in code gives no keys, only values.
        if !part.gives(key) && own == value(&Config::default()) {
            return Ok(false);
        }
        let file = part.config.file.clone();
        if own == value(&self.config) {
            self.config.origins.entry(key).or_insert(file);
            return Ok(false);
        }
        let why = match (rule, self.config.origins.get(key), self.enforcing.first()) {
            (Rule::Tightens, ..) | (Rule::ReplacesDefault, None, _) | (_, None, None) => {
                self.config.origins.insert(key, file);
                return Ok(true);
            }
            (_, Some(origin), _) => {
                let origin = origin.as_deref().unwrap_or(Path::new("a higher layer"));
                format!(
                    "{} has set this for all layers: remove it here, or change it there",
                    origin.display()
                )
            }
            (Rule::Loosens, None, Some(highest)) => self.default_is_fixed(key, highest),
        };
        Err(part.place(key).error(why))
    }

    fn default_is_fixed(&self, key: &str, highest: &Layer) -> String {
        let mut enforcing = self.enforcing.iter();
        match enforcing.find(|layer| !layer.lower_layers.own_state) {
            Some(layer) if key.starts_with("state") => format!(
                "the guards of {} rely on this state too: remove it here, or in that file set it or lower_layers.own_state = true",
                layer.name()
            ),
            _ if key.starts_with("traces") => format!(
                "the traces of {} would go there too: remove it here, or set it there",
                highest.name()
            ),
            _ => format!(
                "this would loosen {}, which has the default: remove it here, or set it there",
                highest.name()
            ),
        }
    }
}

fn harmless_if(is_harmless: bool, rule: Rule) -> Rule {
    if is_harmless { rule } else { Rule::Loosens }
}

/// One spelling for a file that two layers name from their own directories. It need not exist yet.
fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let to_be_made = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let found = path.canonicalize().ok().or_else(to_be_made);
    found.unwrap_or(path)
}
