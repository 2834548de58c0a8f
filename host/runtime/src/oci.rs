//! Plugins from OCI registries, once they are on disk: references, the lock file, the store and
//! signatures. Nothing here uses the network. The `hookcell` command does the fetching.

mod digest;
mod error;
mod lock;
mod manifest;
mod package;
mod reference;
mod signature;
mod store;
mod trust;

pub use self::digest::Digest;
pub use self::error::OciError;
pub use self::lock::{Lock, Pin};
pub use self::manifest::{Descriptor, Manifest, WASM_LAYER};
pub use self::package::Package;
pub use self::reference::Reference;
pub use self::signature::Signature;
pub use self::store::PluginStore;
pub use self::trust::{Key, Trust};

/// The most bytes in a component.
pub const MAX_COMPONENT: usize = crate::files::MAX_COMPONENT;
