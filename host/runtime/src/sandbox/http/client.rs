//! The connections to one origin.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hookcell_core::BoxError;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use tokio::sync::OnceCell;

use super::addresses::{CheckedResolver, DnsResolver};
use crate::files;
use crate::policy::HttpGrant;
use crate::process::PerProcess;

/// Under the minute after which load balancers commonly drop an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);
/// One for each store, by default.
const MAX_IDLE: usize = 32;
/// Bounds a reply's headers.
const MAX_BUFFER: usize = 64 * 1024;

type Pool = legacy::Client<HttpsConnector<HttpConnector<CheckedResolver>>, Full<Bytes>>;

/// It follows no redirect and uses no proxy, so a request goes only where it was checked to go.
pub(super) struct Client {
    resolver: CheckedResolver,
    /// `None` for the system's.
    roots: Option<RootCertStore>,
    /// Made on first use, since reading the system's certificates would slow every hook.
    pool: PerProcess<OnceCell<Pool>>,
}

impl Client {
    pub fn new(grant: &HttpGrant, lookup: Option<DnsResolver>) -> Result<Self, String> {
        let read = |path: &Path| {
            read_roots(path).map_err(|error| format!("`ca_file` {}: {error}", path.display()))
        };
        let own = grant.ca_file.as_deref().map(read).transpose()?;
        Ok(Self {
            resolver: CheckedResolver::new(grant, lookup),
            roots: own.or_else(|| (!grant.origin.is_encrypted()).then(RootCertStore::empty)),
            pool: PerProcess::new(),
        })
    }

    pub async fn send(
        &self,
        request: Request<Bytes>,
    ) -> Result<Response<UnsyncBoxBody<Bytes, BoxError>>, BoxError> {
        let pool = self.pool.get_or_init(OnceCell::new);
        let pool = pool.get_or_try_init(|| self.new_pool()).await?;
        let response = pool.request(request.map(Full::new)).await?;
        Ok(response.map(|body| body.map_err(BoxError::from).boxed_unsync()))
    }

    async fn new_pool(&self) -> Result<Pool, BoxError> {
        let roots = match &self.roots {
            Some(roots) => roots.clone(),
            None => tokio::task::spawn_blocking(system_roots).await??,
        };
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds anywhere"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let mut tcp = HttpConnector::new_with_resolver(self.resolver.clone());
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http()
            .enable_http1()
            .wrap_connector(tcp);
        Ok(legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE)
            .http1_max_buf_size(MAX_BUFFER)
            .build(connector))
    }
}

fn read_roots(path: &Path) -> Result<RootCertStore, String> {
    let text = files::read_text(files::open(path))?;
    let pem = text.trim_start_matches('\u{feff}').as_bytes();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
    match roots.is_empty() {
        true => Err("it holds no certificate in PEM".to_owned()),
        false => Ok(roots),
    }
}

fn system_roots() -> Result<RootCertStore, &'static str> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    match roots.is_empty() {
        true => Err("this system has no root certificates: install them, or set `ca_file`"),
        false => Ok(roots),
    }
}
