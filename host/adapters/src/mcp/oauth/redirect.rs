//! Receives the browser's return from the authorization server, on loopback.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::http::{Request, Response, StatusCode, header};
use hookcell::printable;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Error;
use super::discovery::loopback_address;

pub struct Redirect {
    listener: TcpListener,
    /// As it was spelled, since authorization servers compare it as text.
    pub url: String,
}

impl Redirect {
    /// With no `url`, it takes a free port.
    pub async fn listen(url: Option<&str>) -> Result<Self, Error> {
        let address = match url {
            None => ([127, 0, 0, 1].into(), 0),
            Some(url) => (Url::parse(url).ok())
                .filter(|url| url.scheme() == "http" && url.port() != Some(0))
                .and_then(|url| loopback_address(&url).zip(url.port_or_known_default()))
                .ok_or(Error::BadRedirect)?,
        };
        let listener = TcpListener::bind(address).await.map_err(Error::Listen)?;
        let address = listener.local_addr().map_err(Error::Listen)?;
        let url = url.map_or_else(|| format!("http://{address}/callback"), Into::into);
        Ok(Self { listener, url })
    }

    /// The first redirect with this `state`, from the browser or among the URLs in `pasted`.
    /// Any web page can send a request here, so one with another state ends nothing.
    pub async fn wait(
        &self,
        state: &str,
        mut pasted: mpsc::Receiver<String>,
    ) -> Result<Url, Error> {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    visits.spawn(answer(accepted.map_err(Error::Listen)?.0, state.to_owned()));
                }
                Some(Ok(visit)) = visits.join_next() => if let Some(url) = visit {
                    return granted(url);
                },
                Some(line) = pasted.recv() => match with_state(line.trim(), state) {
                    Some(url) => return granted(url),
                    None => tracing::warn!("that is not the address at which this sign-in ended"),
                },
            }
        }
    }
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    let mut all: HashMap<_, _> = url.query_pairs().collect();
    all.remove(name).map(Into::into)
}

fn with_state(url: &str, state: &str) -> Option<Url> {
    let url = Url::parse(url).ok()?;
    (parameter(&url, "state")? == state).then_some(url)
}

fn granted(url: Url) -> Result<Url, Error> {
    let Some(error) = parameter(&url, "error") else {
        return Ok(url);
    };
    let why = parameter(&url, "error_description").unwrap_or(error);
    Err(Error::Refused(printable(&why).to_string()))
}

/// Serves one request, and gives its URL if it has this state.
async fn answer(stream: TcpStream, state: String) -> Option<Url> {
    let found = parking_lot::Mutex::new(None);
    let page = hyper::service::service_fn(|request: Request<Incoming>| {
        let url = with_state(&format!("http://localhost{}", request.uri()), &state);
        let (status, text) = match url {
            Some(_) => (
                StatusCode::OK,
                "You can close this page, and go back to the terminal.\n",
            ),
            None => (
                StatusCode::BAD_REQUEST,
                "Hookcell did not start this sign-in.\n",
            ),
        };
        *found.lock() = url;
        let mut response = Response::new(text.to_owned());
        *response.status_mut() = status;
        let plain = header::HeaderValue::from_static("text/plain");
        response.headers_mut().insert(header::CONTENT_TYPE, plain);
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let mut server = http1::Builder::new();
    let connection = server
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), page);
    // The code is good even if the browser left before it had the page.
    connection.await.ok();
    found.into_inner()
}
