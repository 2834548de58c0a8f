//! Reads each interceptor's component, and opens the directory that it was granted.

use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;

use super::host_settings::HostSettings;
use super::options::Options;
use crate::error::LoadError;
use crate::files;
use crate::oci::{OciError, PluginStore, Reference, Trust};
use crate::pack;
use crate::policy::{InterceptorConfig, Policy, Source};
use crate::sandbox::{Code, Notes, Plugin, Services, Transport};

/// Every interceptor of `policy`, in running order.
pub(super) fn read_all(
    policy: &Policy,
    options: &Options,
    notes: Option<&Notes>,
) -> Result<Vec<Plugin>, LoadError> {
    let transport = match &options.http_responder {
        Some(responder) => Transport::Scripted(Arc::clone(responder)),
        None if policy.config.offline => Transport::Offline,
        None => Transport::Network(options.dns_resolver.clone()),
    };
    let mut host = None;
    let mut plugins = Vec::with_capacity(policy.interceptors.len());
    for (index, config) in policy.interceptors.iter().enumerate() {
        let code = code(policy, index, notes).map_err(|error| config.error(error))?;
        if let Some(code) = &code {
            check_pin(config, code)?;
        }
        let granted = config.grant.files.as_deref();
        let files = granted
            .map(|path| open_granted(policy, index, path))
            .transpose()?;
        let settings = match config.host_settings {
            true => host
                .get_or_insert_with(|| HostSettings::of(policy, options))
                .added_to(config)?,
            false => config.settings.clone(),
        };
        let http = Services::new(config, &transport).map_err(|error| config.error(error))?;
        plugins.push(Plugin {
            config: config.clone(),
            code,
            files,
            http: Arc::new(http),
            settings,
        });
    }
    Ok(plugins)
}

/// `None` for native code.
fn code(policy: &Policy, index: usize, notes: Option<&Notes>) -> Result<Option<Code>, String> {
    Ok(Some(match &policy.interceptors[index].source {
        Source::Native(_) => return Ok(None),
        Source::Builtin(name) => {
            let builtin = pack::find(name)?;
            Code::with_digest(builtin.digest.to_owned(), builtin.bytes)
        }
        Source::Bytes(bytes) => Code::new(bytes.to_vec()),
        Source::Oci { reference, store } => {
            fetched(reference, store, policy.trust(index)).map_err(|error| error.to_string())?
        }
        Source::File(path) => {
            let code = policy.open_file(index, path).and_then(|file| match notes {
                Some(notes) => notes.code_in(file),
                None => Code::read(file),
            });
            code.map_err(|error| files::explain(&error))?
        }
    }))
}

/// Checks the chain from a trusted key, through the locked manifest, to the bytes that will run.
fn fetched(reference: &Reference, store: &PluginStore, trust: &Trust) -> Result<Code, OciError> {
    let lock = store.read_lock()?;
    let pin = lock.get(reference).ok_or(OciError::NotLocked)?;
    let package = store.read(pin)?;
    let key = trust.verify(&package, pin.signed_by.as_ref())?;
    let signer = key.map(|key| format!("{} ({})", key.path.display(), key.fingerprint));
    let digest = package.component_digest().hex().to_owned();
    let mut code = Code::with_digest(digest, package.into_component());
    code.signer = signer;
    Ok(code)
}

fn check_pin(config: &InterceptorConfig, Code { digest, .. }: &Code) -> Result<(), LoadError> {
    match &config.sha256 {
        Some(pin) if !pin.trim_start_matches("sha256:").eq_ignore_ascii_case(digest) => Err(config.error(format!(
            "its digest is {digest}, which is not the pinned `sha256`: restore the file, or review it and pin this one"
        ))),
        _ => Ok(()),
    }
}

fn open_granted(policy: &Policy, index: usize, path: &Path) -> Result<Arc<Dir>, LoadError> {
    let config = &policy.interceptors[index];
    policy.open_dir(index, path).map(Arc::new).map_err(|error| {
        let shown = (!config.is_declared()).then(|| format!(" ({})", path.display()));
        config.error(format!(
            "`grant.files`{}: {}",
            shown.unwrap_or_default(),
            files::explain(&error)
        ))
    })
}
