//! The approvers' tokens: a directory with one file for each name, which holds only a digest.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hookcell::printable;
use jiff::Timestamp;
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::input::read_text;

/// The pack's `secrets` masks what starts with this.
const PREFIX: &str = "hookcell_console_";
const FORMAT: u32 = 1;
const MAX_NAME_BYTES: usize = 128;

/// Why a token could not be made, listed or revoked.
#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    /// The name could not be a file's, or would mislead in the log.
    #[error(
        "a name starts with a letter or a digit, may also hold spaces and . _ - + @ ', and has at most {MAX_NAME_BYTES} bytes"
    )]
    BadName,
    /// A name has one token at a time.
    #[error("{0} has a token already: to replace it, revoke it first")]
    Taken(String),
    /// There is nothing to revoke.
    #[error("{0} has no token: `hookcell console token list` shows who has")]
    Unknown(String),
    /// The directory, or a file in it, cannot be used.
    #[error("cannot use {}: {}", printable(&.0.to_string_lossy()), .1)]
    File(PathBuf, io::Error),
}

/// Someone who has a token.
pub struct Approver {
    /// What the log calls them.
    pub name: String,
    /// When the token was made. `None` if its file is unreadable, so that it signs nobody in.
    pub made_at: Option<Timestamp>,
    sha256: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    sha256: String,
    made_at: Timestamp,
}

/// The directory. It is read at each request, so a change counts at once.
#[derive(Clone)]
pub struct Tokens(PathBuf);

impl Tokens {
    /// It need not exist yet.
    pub fn new(directory: PathBuf) -> Self {
        Self(directory)
    }

    /// Where they are.
    pub fn directory(&self) -> &Path {
        &self.0
    }

    /// Makes a token for `name`. This is the only time that it can be seen.
    ///
    /// # Errors
    /// If the name is unfit or taken, or the directory cannot be written.
    pub fn add(&self, name: &str) -> Result<String, TokenError> {
        let path = self.file_of(name)?;
        let write = || {
            let mut secret = [0; 32];
            let filled = SystemRandom::new().fill(&mut secret);
            filled.map_err(|_| io::Error::other("the system gives no random numbers"))?;
            let token = format!("{PREFIX}{}", hex::encode(secret));
            let stored = Stored {
                format: FORMAT,
                sha256: digest(&token),
                made_at: Timestamp::now(),
            };
            let mut directory = DirBuilder::new();
            directory.recursive(true).mode(0o700).create(&self.0)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            writeln!(file, "{}", serde_json::to_string(&stored)?)?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path)?;
            Ok(token)
        };
        write().map_err(|error: io::Error| match path.exists() {
            true => TokenError::Taken(name.to_owned()),
            false => TokenError::File(self.0.clone(), error),
        })
    }

    /// Ends the token of `name`.
    ///
    /// # Errors
    /// If there is none, or it cannot be removed.
    pub fn revoke(&self, name: &str) -> Result<(), TokenError> {
        let path = self.file_of(name)?;
        fs::remove_file(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => TokenError::Unknown(name.to_owned()),
            _ => TokenError::File(path, error),
        })
    }

    /// Everyone who has a token, by name.
    ///
    /// # Errors
    /// If the directory exists and cannot be read.
    pub fn list(&self) -> Result<Vec<Approver>, TokenError> {
        let unreadable = |error| TokenError::File(self.0.clone(), error);
        let files = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.map_err(unreadable)?,
        };
        let mut approvers = Vec::new();
        for file in files {
            approvers.extend(Approver::read(&file.map_err(unreadable)?.path()));
        }
        approvers.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(approvers)
    }

    fn file_of(&self, name: &str) -> Result<PathBuf, TokenError> {
        let file = is_name(name).then(|| self.0.join(format!("{name}.json")));
        file.ok_or(TokenError::BadName)
    }
}

impl Approver {
    /// `None` for a file that is not named as a token's is.
    fn read(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".json");
        let name = name.filter(|name| is_name(name))?.to_owned();
        let text = read_text(path).unwrap_or_default();
        let stored = serde_json::from_str::<Stored>(text.trim_start_matches('\u{feff}')).ok();
        let stored = stored.filter(|stored| stored.format == FORMAT);
        let (made_at, sha256) = stored.map(|it| (it.made_at, it.sha256)).unzip();
        Some(Self {
            name,
            made_at,
            sha256,
        })
    }

    /// Digests are compared, so the time that this takes tells nothing of the token.
    pub(super) fn holds(&self, token: &str) -> bool {
        self.sha256 == Some(digest(token))
    }
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(char::is_alphanumeric)
        && !name.ends_with(' ')
        && printable(name) == name
        && (name.chars()).all(|one| one.is_alphanumeric() || " ._-+@'".contains(one))
}

fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
