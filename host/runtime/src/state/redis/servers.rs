//! Finds the server that holds the data, and connects to it.
//!
//! All our keys are on one server, so this needs no client that keeps a connection to each node.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, ErrorKind, RedisError,
    RedisResult, Role, TlsCertificates,
};

use super::url::{Endpoints, Sentinel};
use crate::files;
use crate::state::error::StateError;

/// For connecting, and for each answer.
pub(super) const TIMEOUT: Duration = Duration::from_secs(2);

/// A connection to one server. Clones share it.
#[derive(Clone)]
pub(super) struct Node {
    pub connection: MultiplexedConnection,
    info: ConnectionInfo,
}

impl Node {
    /// The node of a cluster that `error`, an answer of this one, sends us to.
    pub fn redirect(&self, error: &RedisError) -> Option<ConnectionInfo> {
        let (address, _slot) = error
            .redirect_node()
            .filter(|_| error.code() == Some("MOVED"))?;
        let (host, port) = address.rsplit_once(':')?;
        Some(at(&self.info, host, port.parse().ok()?))
    }
}

/// `info` with another address. An empty `host` stands for the same one.
fn at(info: &ConnectionInfo, host: &str, port: u16) -> ConnectionInfo {
    let mut address = info.addr().clone();
    match &mut address {
        ConnectionAddr::Tcp(own_host, own_port)
        | ConnectionAddr::TcpTls {
            host: own_host,
            port: own_port,
            ..
        } => {
            if !host.is_empty() {
                *own_host = host.trim_matches(['[', ']']).to_owned();
            }
            *own_port = port;
        }
        _ => address = ConnectionAddr::Tcp(host.to_owned(), port),
    }
    info.clone().set_addr(address)
}

pub(super) struct Servers {
    endpoints: Endpoints,
    /// Read for each connection, so that a renewed file needs no restart.
    ca_file: Option<PathBuf>,
}

impl Servers {
    pub fn new(url: &str, ca_file: Option<&Path>) -> Result<Self, StateError> {
        let servers = Self {
            endpoints: Endpoints::parse(url)?,
            ca_file: ca_file.map(Path::to_owned),
        };
        let first = &servers.endpoints.hosts[0];
        if matches!(first.addr(), ConnectionAddr::TcpTls { .. }) {
            // rustls panics if a program links two providers and has chosen neither.
            #[expect(
                deprecated,
                reason = "ring has no post-quantum key exchange, but builds anywhere"
            )]
            rustls::crypto::ring::default_provider()
                .install_default()
                .ok();
        }
        servers
            .client(first.clone())
            .map_err(StateError::unavailable)?;
        Ok(servers)
    }

    /// Tries all the hosts at once, so that one which is down delays nothing.
    pub async fn find(&self) -> RedisResult<Node> {
        let tries = self
            .endpoints
            .hosts
            .iter()
            .map(|host| match &self.endpoints.sentinel {
                Some(sentinel) => self.ask_sentinel(host, sentinel).boxed(),
                None => self.connect(host.clone()).boxed(),
            });
        let first = select_ok(tries);
        Ok(first.await?.0)
    }

    pub async fn connect(&self, info: ConnectionInfo) -> RedisResult<Node> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        let client = self.client(info.clone())?;
        let connection = client
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        Ok(Node { connection, info })
    }

    async fn ask_sentinel(&self, host: &ConnectionInfo, sentinel: &Sentinel) -> RedisResult<Node> {
        let mut asked = self
            .connect(host.clone().set_redis_settings(sentinel.login.clone()))
            .await?;
        let address: Option<(String, u16)> = redis::cmd("SENTINEL")
            .arg(("GET-MASTER-ADDR-BY-NAME", &sentinel.name))
            .query_async(&mut asked.connection)
            .await?;
        let (name, port) = address.ok_or((
            ErrorKind::MasterNameNotFoundBySentinel,
            "the sentinels watch no primary of that name",
        ))?;
        let mut primary = self.connect(at(host, &name, port)).await?;
        // A sentinel may not have heard of a failover yet.
        match redis::cmd("ROLE")
            .query_async(&mut primary.connection)
            .await?
        {
            Role::Primary { .. } => Ok(primary),
            _ => Err((ErrorKind::Client, "a failover is under way").into()),
        }
    }

    fn client(&self, info: ConnectionInfo) -> RedisResult<Client> {
        let Some(file) = &self.ca_file else {
            return Client::open(info);
        };
        let unusable = |why: &str| {
            let detail = format!("{}: {why}", file.display());
            RedisError::from((ErrorKind::InvalidClientConfig, "state.ca_file", detail))
        };
        let pem = files::read_text(files::open(file)).map_err(|why| unusable(&why))?;
        if !pem.contains("-----BEGIN CERTIFICATE-----") {
            return Err(unusable("it holds no certificate in PEM form"));
        }
        let certificates = TlsCertificates {
            client_tls: None,
            root_cert: Some(pem.into_bytes()),
        };
        Client::build_with_tls(info, certificates)
    }
}
