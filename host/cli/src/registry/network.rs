//! How a registry is reached: certificates, proxies, and limits on time and memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hookcell::oci::{MAX_COMPONENT, Reference};
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use reqwest::redirect::Policy;
use reqwest::{NoProxy, Proxy};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::policy::path_parser;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a download may stall.
pub const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// The largest component, and as much again for everything else.
const MAX_GROWTH: usize = 2 * MAX_COMPONENT;
/// As in Docker. A proxy's loopback is not ours, and it would see the login in clear.
const NEVER_PROXIED: &str = "localhost,127.0.0.0/8,::1";
const USER_AGENT: &str = concat!("hookcell/", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args)]
#[group(id = "network")]
#[command(next_help_heading = "Registry")]
pub struct Network {
    /// Certificates of a private CA, in PEM, to trust besides the system's
    #[arg(long, value_name = "FILE", value_parser = path_parser())]
    ca_file: Option<PathBuf>,
    /// The most time for the transfer of one plugin
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout_seconds: u32,
}

impl Network {
    /// Runs one plugin's transfer within the limits.
    pub fn run<T>(&self, transfer: impl Future<Output = Result<T>>) -> Result<T> {
        let (runtime, seconds) = (hookcell::executor::single_threaded()?, self.timeout_seconds);
        let result = runtime.block_on(async {
            tokio::select! {
                result = transfer => result,
                () = tokio::time::sleep(Duration::from_secs(seconds.into())) => {
                    bail!("the transfer took over {seconds} s: try again, or raise --timeout-seconds")
                }
                () = memory_runs_over() => bail!("the registry's answer is over the limit on size"),
            }
        });
        // A name lookup or a credential helper may still hang.
        runtime.shutdown_background();
        result
    }

    pub fn config(&self, reference: &Reference) -> Result<ClientConfig> {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds anywhere"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let plain = reference.is_loopback().then(|| reference.registry.clone());
        let excepted = variable("NO_PROXY").unwrap_or_default();
        Ok(ClientConfig {
            protocol: ClientProtocol::HttpsExcept(Vec::from_iter(plain)),
            extra_root_certificates: self.certificates(&reference.registry)?,
            // Every registry takes a blob in one piece, and not every one takes chunks.
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT_TIMEOUT),
            user_agent: USER_AGENT,
            https_proxy: variable("HTTPS_PROXY").or_else(|| variable("ALL_PROXY")),
            http_proxy: variable("HTTP_PROXY").or_else(|| variable("ALL_PROXY")),
            no_proxy: Some(format!("{NEVER_PROXIED},{excepted}")),
            ..ClientConfig::default()
        })
    }

    /// Those of `--ca-file`, and those that Docker has for this registry.
    fn certificates(&self, registry: &str) -> Result<Vec<Certificate>> {
        let homes = docker_directory().into_iter().chain(["/etc/docker".into()]);
        let of_docker = homes
            .flat_map(|home| fs::read_dir(home.join("certs.d").join(registry)))
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "crt"));
        let mut all = Vec::new();
        for path in self.ca_file.clone().into_iter().chain(of_docker) {
            all.extend(read_certificates(&path).with_context(|| path.display().to_string())?);
        }
        Ok(all)
    }
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate>> {
    let bytes = fs::read(path)?;
    let pem = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let all = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>()?;
    ensure!(!all.is_empty(), "it has no certificate in PEM");
    let convert = |der: &CertificateDer<'_>| Certificate {
        encoding: CertificateEncoding::Der,
        data: der.to_vec(),
    };
    Ok(all.iter().map(convert).collect())
}

/// A client for logging in. It takes the same way as `config`, but no redirect to another origin.
pub fn login_client(config: &ClientConfig) -> Result<reqwest::Client> {
    // `oci-client` panics where this fails.
    (reqwest::Client::builder().build())
        .context("no CA certificates: install the system's, or set SSL_CERT_FILE")?;
    let redirects = Policy::custom(|attempt| {
        let stays = (attempt.previous().iter()).all(|url| url.origin() == attempt.url().origin());
        match stays {
            true => Policy::default().redirect(attempt),
            false => attempt.stop(),
        }
    });
    let roots = config.extra_root_certificates.iter();
    let roots: Result<Vec<_>, _> = roots.map(reqwest::Certificate::try_from).collect();
    let mut builder = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .redirect(redirects)
        .tls_certs_merge(roots?);
    let proxies = [
        config.https_proxy.as_ref().map(Proxy::https),
        config.http_proxy.as_ref().map(Proxy::http),
    ];
    for proxy in proxies.into_iter().flatten() {
        let proxy = proxy.map_err(reqwest::Error::without_url);
        let proxy = proxy.context("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a URL")?;
        builder = builder
            .proxy(proxy.no_proxy(config.no_proxy.as_deref().and_then(NoProxy::from_string)));
    }
    Ok(builder.build()?)
}

/// `$DOCKER_CONFIG`, else `~/.docker`.
pub fn docker_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("DOCKER_CONFIG").filter(|path| !path.is_empty());
    (chosen.map(PathBuf::from)).or_else(|| Some(std::env::home_dir()?.join(".docker")))
}

/// A variable that is written in either case.
fn variable(name: &str) -> Option<String> {
    let read = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    read(name).or_else(|| read(&name.to_ascii_lowercase()))
}

/// `oci-client` reads manifests, tokens and error pages whole, and has no limit on them. So an
/// endless one shows only in the memory that it takes.
async fn memory_runs_over() {
    let used = || memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
    let limit = used() + MAX_GROWTH;
    while used() <= limit {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
