//! The file that holds one server's login, which only its owner can read.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use reqwest::Url;
use rmcp::transport::auth::{OAuthClientConfig, StoredCredentials};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::token::Token;
use super::{Error, discovery};

/// In the state directory. `path-guard` knows this name as that of a credential.
const DIRECTORY: &str = "mcp-logins";

/// A client as the authorization server knows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    /// Its id.
    pub id: String,
    /// Its secret, unless it is a public client.
    pub secret: Option<String>,
}

impl Client {
    pub(super) fn config(&self, redirect: &str) -> OAuthClientConfig {
        let mut config = OAuthClientConfig::new(&self.id, redirect);
        config.client_secret = self.secret.clone();
        config
    }
}

#[derive(Serialize, Deserialize)]
pub struct Login {
    /// The only server that gets the token.
    pub resource: String,
    /// The refusal from which the authorization server was found.
    pub challenge: Option<String>,
    pub client: Client,
    /// The client's redirect URL, if a person registered the client. A later login reuses both.
    pub registered_redirect: Option<String>,
    pub revocation_endpoint: Option<String>,
    pub credentials: StoredCredentials,
}

impl Login {
    /// Fails if the authorization server has ended the login.
    pub fn token(&self) -> Result<Token, Error> {
        let response = self.credentials.token_response.as_ref();
        let received_at = self.credentials.token_received_at;
        Token::of(response.ok_or(Error::SignedOut)?, received_at)
    }
}

/// Where the user's login to one server is kept.
#[derive(Clone)]
pub struct LoginFile {
    resource: Url,
    directory: PathBuf,
}

impl LoginFile {
    /// The place for the server at `url`.
    ///
    /// # Errors
    /// If there is no state directory.
    pub fn of(url: &Url) -> Result<Self, Error> {
        let state = hookcell::directories::state().filter(|path| path.is_absolute());
        Ok(Self {
            resource: discovery::resource(url),
            directory: state.ok_or(Error::NoHome)?.join(DIRECTORY),
        })
    }

    /// The server's URL, without its query or any password.
    pub fn resource(&self) -> &Url {
        &self.resource
    }

    /// The file, whether or not it exists.
    pub fn path(&self) -> PathBuf {
        let digest = hex::encode(Sha256::digest(self.resource.as_str()));
        self.directory.join(digest + ".json")
    }

    /// Whether it holds a token. One that has expired counts, since it may be renewed.
    pub fn is_signed_in(&self) -> bool {
        matches!(self.read(), Ok(Some(login)) if login.token().is_ok())
    }

    /// A file that is damaged, or is another server's, counts as no login. The next one replaces it.
    pub(super) fn read(&self) -> Result<Option<Login>, Error> {
        match fs::read(self.path()) {
            Ok(bytes) => Ok(serde_json::from_slice::<Login>(&bytes)
                .ok()
                .filter(|login| login.resource == self.resource.as_str())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.error(error)),
        }
    }

    /// Waits until no other task or process is changing the login.
    pub(super) async fn lock(&self) -> Result<Locked<'_>, Error> {
        let (directory, path) = (self.directory.clone(), self.path().with_extension("lock"));
        let lock = tokio::task::spawn_blocking(move || {
            let mut builder = fs::DirBuilder::new();
            builder.recursive(true).mode(0o700).create(directory)?;
            let file = (File::options().append(true).create(true).mode(0o600)).open(path)?;
            file.lock().map(|()| file)
        });
        let lock = lock.await.map_err(io::Error::other).flatten();
        Ok(Locked {
            file: self,
            _lock: lock.map_err(|error| self.error(error))?,
        })
    }

    fn error(&self, error: io::Error) -> Error {
        Error::File(self.path(), error)
    }
}

/// The right to change a login.
pub struct Locked<'a> {
    file: &'a LoginFile,
    _lock: File,
}

impl Locked<'_> {
    /// Readers take no lock, so the file is replaced whole. A temporary file has mode 0600.
    pub fn write(&self, login: &Login) -> Result<(), Error> {
        let write = || -> io::Result<()> {
            let mut new = tempfile::NamedTempFile::new_in(&self.file.directory)?;
            new.write_all(&serde_json::to_vec(login)?)?;
            new.as_file().sync_all()?;
            new.persist(self.file.path())?;
            Ok(())
        };
        write().map_err(|error| self.file.error(error))
    }

    pub fn remove(&self) -> Result<(), Error> {
        match fs::remove_file(self.file.path()) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.file.error(error)),
            _ => Ok(()),
        }
    }
}
