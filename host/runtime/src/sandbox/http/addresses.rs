//! Resolves a granted name, and refuses addresses that its grant does not cover.
//!
//! The client connects to the very addresses that were checked here. It makes no second lookup
//! that could give another answer.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use hookcell_core::BoxError;
use hyper_util::client::legacy::connect::dns::Name;
use ipnet::IpNet;
use tokio::sync::{Semaphore, oneshot};

use super::error::HttpError;
use crate::policy::HttpGrant;

/// Looks up a name. It may block.
pub(crate) type DnsResolver = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

/// A lookup cannot be cancelled, so this bounds the threads that a silent name server can hold.
const MAX_LOOKUPS: usize = 16;

/// Link-local ranges and clouds' metadata services, then what is no single host's address.
static NEVER: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks(
        "169.254.0.0/16 fe80::/10 fd00:ec2::/32 fd20:ce::254/128 100.100.100.200/32 \
         168.63.129.16/32 192.0.0.0/24 0.0.0.0/8 224.0.0.0/3 ff00::/8",
    )
});

/// RFC 1918, loopback, carrier-grade NAT and the range for benchmarks.
static PRIVATE_V4: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks("10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 100.64.0.0/10 198.18.0.0/15")
});

fn networks(list: &str) -> Vec<IpNet> {
    let parse = |text: &str| text.parse().expect("a network");
    list.split_whitespace().map(parse).collect()
}

/// The IPv4 address that a mapped, NAT64, 6to4 or Teredo address leads to.
fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = address else {
        return address;
    };
    let bits = v6.to_bits();
    let inner = match v6.segments() {
        _ if v6.is_loopback() => return address,
        [0, 0, 0, 0, 0, 0 | 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => bits,
        [0x2002, ..] => bits >> 80,
        [0x2001, 0, ..] => !bits,
        _ => return address,
    };
    Ipv4Addr::from_bits(inner as u32).into()
}

fn check(address: IpAddr, may_be_private: bool) -> Result<(), HttpError> {
    let address = unwrapped(address);
    let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address));
    let is_private = match address {
        IpAddr::V4(_) => is_in(&PRIVATE_V4),
        // Only 2000::/3 is routed on the internet.
        IpAddr::V6(v6) => v6.segments()[0] >> 13 != 1,
    };
    if is_in(&NEVER) {
        Err(HttpError::LinkLocalAddress)
    } else if is_private && !may_be_private {
        Err(HttpError::PrivateAddress)
    } else {
        Ok(())
    }
}

/// The resolver of one origin's client. An origin that is an address does not come here.
#[derive(Clone)]
pub(super) struct CheckedResolver {
    lookup: DnsResolver,
    is_localhost: bool,
    may_be_private: bool,
    threads: Arc<Semaphore>,
}

impl CheckedResolver {
    /// Without `lookup`, it asks the system.
    pub fn new(grant: &HttpGrant, lookup: Option<DnsResolver>) -> Self {
        Self {
            lookup: lookup.unwrap_or_else(|| Arc::new(ask_the_system)),
            is_localhost: grant.origin.is_local(),
            may_be_private: grant.private,
            threads: Arc::new(Semaphore::new(MAX_LOOKUPS)),
        }
    }

    async fn resolve(self, name: String) -> Result<Vec<IpAddr>, BoxError> {
        if self.is_localhost {
            return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        let permit = self.threads.acquire_owned().await?;
        let (sender, receiver) = oneshot::channel();
        let lookup = self.lookup;
        // Not `spawn_blocking`: a runtime waits for those as it ends, which would hold up a hook.
        std::thread::Builder::new().spawn(move || {
            sender.send(lookup(&name)).ok();
            drop(permit);
        })?;
        let addresses = receiver.await??;
        for address in &addresses {
            check(*address, self.may_be_private)?;
        }
        Ok(addresses)
    }
}

fn ask_the_system(name: &str) -> io::Result<Vec<IpAddr>> {
    Ok((name, 0).to_socket_addrs()?.map(|one| one.ip()).collect())
}

impl tower_service::Service<Name> for CheckedResolver {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let resolving = self.clone().resolve(name.as_str().to_owned());
        Box::pin(async move {
            // The connector fills in the port.
            let addresses = resolving
                .await?
                .into_iter()
                .map(|ip| SocketAddr::new(ip, 0));
            Ok(Vec::from_iter(addresses).into_iter())
        })
    }
}

/// These run the resolver with no connector behind it, so not even a failing one opens a socket.
#[cfg(test)]
mod tests {
    use super::*;

    async fn refusal(answer: &str, private: bool) -> Option<HttpError> {
        let addresses = Vec::from_iter(answer.split(',').map(|one| one.parse::<IpAddr>().unwrap()));
        let mut grant = HttpGrant::new("https://service.test".parse().unwrap());
        grant.private = private;
        let lookup: DnsResolver = Arc::new(move |_| Ok(addresses.clone()));
        let resolver = CheckedResolver::new(&grant, Some(lookup));
        let error = resolver.resolve("service.test".into()).await.err()?;
        Some(*error.downcast::<HttpError>().unwrap())
    }

    #[tokio::test]
    async fn a_name_with_a_private_address_needs_the_operators_word() {
        let answers = "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 127.0.0.1 127.9.9.9 \
            100.64.0.1 198.18.0.1 ::1 fc00::1 fd12::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 \
            64:ff9b::10.0.0.1 64:ff9b:1::1 2002:c0a8:101::1 2001::f5ff:fffe 203.0.113.1,10.0.0.1";
        for answer in answers.split_whitespace() {
            let refused = Some(HttpError::PrivateAddress);
            assert_eq!(refusal(answer, false).await, refused, "{answer}");
            assert_eq!(refusal(answer, true).await, None, "{answer}");
        }
    }

    #[tokio::test]
    async fn a_name_with_a_link_local_or_reserved_address_is_always_refused() {
        let answers = "169.254.0.1 169.254.255.255 fe80::1 febf::1 ::ffff:169.254.0.1 \
            64:ff9b::169.254.0.1 2002:a9fe:1::1 fd00:ec2::1 0.0.0.0 :: 224.0.0.1 255.255.255.255 \
            ff02::1 203.0.113.1,169.254.0.1";
        for answer in answers.split_whitespace() {
            for private in [false, true] {
                let refused = Some(HttpError::LinkLocalAddress);
                assert_eq!(refusal(answer, private).await, refused, "{answer}");
            }
        }
    }

    #[tokio::test]
    async fn other_addresses_pass() {
        let answers = "203.0.113.1 172.15.255.255 172.32.0.0 100.128.0.0 169.253.255.255 \
            2001:db8::1 ::ffff:203.0.113.1 64:ff9b::203.0.113.1";
        for answer in answers.split_whitespace() {
            assert_eq!(refusal(answer, false).await, None, "{answer}");
        }
    }
}
