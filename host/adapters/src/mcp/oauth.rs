//! Signing in to a remote server by OAuth. The protocol itself is `rmcp`'s.
//!
//! A person signs in once with [`login`], and every proxy of theirs then uses that [`StoredLogin`].
//! A proxy with no person at it uses [`ClientCredentials`]. Neither credential ever opens a browser.

mod client_credentials;
mod discovery;
mod error;
mod file;
mod login;
mod logout;
mod redirect;
mod stored_login;
mod token;

pub use self::client_credentials::ClientCredentials;
pub use self::discovery::{SignIn, sign_in_of};
pub use self::error::Error;
pub use self::file::{Client, LoginFile};
pub use self::login::{LoginOptions, login};
pub use self::logout::{LoggedOut, logout};
pub use self::stored_login::StoredLogin;
