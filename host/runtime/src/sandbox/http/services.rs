//! The origins that one interceptor may call. All of its stores share them, and their connections.

use std::sync::Arc;

use bytes::Bytes;
use hookcell_core::BoxError;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};

use super::addresses::DnsResolver;
use super::client::Client;
use super::error::HttpError;
use super::headers::AttachedHeaders;
use crate::policy::{HttpGrant, InterceptorConfig, Origin};

/// Answers requests in place of the network. `None` is a service that is down.
pub(crate) type Responder = Arc<dyn Fn(Request<Bytes>) -> Option<Response<Bytes>> + Send + Sync>;

/// Where the requests that a grant allows are sent.
pub(crate) enum Transport {
    /// With a resolver of the embedder's, or the system's.
    Network(Option<DnsResolver>),
    Scripted(Responder),
    Offline,
}

pub(crate) struct Services {
    list: Vec<Arc<Service>>,
    pub(super) max_requests: u32,
    pub(super) max_bytes: usize,
}

impl Services {
    /// Reads the headers' values and the certificates, if requests go to the network.
    pub fn new(config: &InterceptorConfig, transport: &Transport) -> Result<Self, String> {
        let mut services = Self {
            list: Vec::new(),
            max_requests: config.http_requests,
            max_bytes: config.http_bytes,
        };
        for grant in &config.grant.http {
            let origin = &grant.origin;
            if services.find(origin).is_some() {
                return Err(format!("`grant.http` lists {origin} twice: keep one"));
            }
            let service = Service::new(grant, transport)
                .map_err(|error| format!("`grant.http` for {origin}: {error}"))?;
            services.list.push(Arc::new(service));
        }
        Ok(services)
    }

    pub(super) fn find(&self, origin: &Origin) -> Option<&Arc<Service>> {
        self.list.iter().find(|service| service.origin == *origin)
    }
}

pub(super) struct Service {
    pub origin: Origin,
    pub headers: AttachedHeaders,
    sender: Sender,
}

enum Sender {
    Network(Box<Client>),
    Scripted(Responder),
    Offline,
}

impl Service {
    fn new(grant: &HttpGrant, transport: &Transport) -> Result<Self, String> {
        let (headers, sender) = match transport {
            Transport::Network(lookup) => (
                AttachedHeaders::read(&grant.headers)?,
                Sender::Network(Box::new(Client::new(grant, lookup.clone())?)),
            ),
            Transport::Scripted(responder) => (
                AttachedHeaders::default(),
                Sender::Scripted(Arc::clone(responder)),
            ),
            Transport::Offline => (AttachedHeaders::default(), Sender::Offline),
        };
        Ok(Self {
            origin: grant.origin.clone(),
            headers,
            sender,
        })
    }

    pub async fn send(
        &self,
        mut request: Request<Bytes>,
    ) -> Result<Response<UnsyncBoxBody<Bytes, BoxError>>, BoxError> {
        self.headers.attach(request.headers_mut());
        match &self.sender {
            Sender::Network(client) => client.send(request).await,
            Sender::Scripted(responder) => {
                let response = responder(request).ok_or("no reply is scripted")?;
                Ok(response.map(|body| Full::new(body).map_err(BoxError::from).boxed_unsync()))
            }
            Sender::Offline => Err(HttpError::Offline.into()),
        }
    }
}
