//! `trust.keys`: whose signature a registry's plugin must have.

use std::path::{Path, PathBuf};

use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use webpki::RawPublicKeyEntity;

use super::digest::Digest;
use super::error::OciError;
use super::package::Package;
use super::signature::Signature;
use crate::files;

/// A public key, as `cosign generate-key-pair` writes it.
#[derive(Debug)]
pub struct Key {
    /// The file that it came from.
    pub path: PathBuf,
    /// The digest of its DER form.
    pub fingerprint: Digest,
    der: SubjectPublicKeyInfoDer<'static>,
}

impl Key {
    /// Every key in a PEM file.
    fn read(path: &Path) -> Result<Vec<Self>, String> {
        let text = files::read_text(files::open(path))?;
        if text.contains("PRIVATE KEY") {
            return Err("it is a private key: name the public one, such as cosign.pub".to_owned());
        }
        // A key that was pasted from a page or a YAML file comes indented.
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let pem = Vec::from_iter(lines).join("\n");
        let key = |der: Result<SubjectPublicKeyInfoDer<'static>, _>| {
            let der = der.ok()?;
            RawPublicKeyEntity::try_from(&der).ok()?;
            Some(Self {
                path: path.to_owned(),
                fingerprint: Digest::of(&der),
                der,
            })
        };
        let keys = SubjectPublicKeyInfoDer::pem_slice_iter(pem.as_bytes()).map(key);
        let keys = keys
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty());
        keys.ok_or_else(|| "it is not a public key in PEM, such as cosign.pub".to_owned())
    }

    fn made(&self, signature: &Signature) -> bool {
        let key = RawPublicKeyEntity::try_from(&self.der);
        let (Ok(key), Some((message, signature))) = (key, signature.parts()) else {
            return false;
        };
        // Those for another type of key are refused at once.
        let algorithms = webpki::ALL_VERIFICATION_ALGS;
        (algorithms.iter()).any(|one| key.verify_signature(*one, &message, &signature).is_ok())
    }
}

/// The keys of a policy. An empty list trusts nobody, whereas no list asks for no signature.
#[derive(Debug, Default)]
pub struct Trust(Option<Vec<Key>>);

impl Trust {
    /// # Errors
    /// If a file holds no public key.
    pub fn read(paths: Option<&[PathBuf]>) -> Result<Self, OciError> {
        let Some(paths) = paths else {
            return Ok(Self(None));
        };
        let mut keys = Vec::new();
        for path in paths {
            keys.extend(Key::read(path).map_err(|cause| OciError::File {
                path: path.clone(),
                cause,
            })?);
        }
        Ok(Self(Some(keys)))
    }

    /// `None` if no signature is asked for.
    pub fn keys(&self) -> Option<&[Key]> {
        self.0.as_deref()
    }

    /// The key that signed `package`, or `None` if no signature is asked for. `earlier` is the key
    /// that the lock file names.
    ///
    /// # Errors
    /// If a signature is asked for, and no key has signed this very digest.
    pub fn verify(
        &self,
        package: &Package,
        earlier: Option<&Digest>,
    ) -> Result<Option<&Key>, OciError> {
        let Some(keys) = self.keys() else {
            return Ok(None);
        };
        let mut other_digest = None;
        for signature in &package.signatures {
            if let Some(key) = keys.iter().find(|key| key.made(signature)) {
                let mut subjects = signature.subjects();
                if subjects.contains(package.digest()) {
                    return Ok(Some(key));
                }
                other_digest = other_digest.or(subjects.pop());
            }
        }
        let removed = earlier.filter(|it| keys.iter().all(|key| key.fingerprint != **it));
        Err(match (other_digest, removed) {
            (Some(signed), _) => OciError::OtherDigest {
                signed,
                actual: package.digest().clone(),
            },
            _ if package.signatures.is_empty() => OciError::Unsigned,
            (_, Some(key)) => OciError::RemovedKey(key.clone()),
            _ => OciError::WrongKey,
        })
    }
}
