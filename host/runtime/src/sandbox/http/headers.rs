//! The headers that an operator attaches, which a guest must not see.

use std::collections::BTreeMap;

use http::header::{ACCEPT_ENCODING, RANGE};
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem;

use crate::files;
use crate::policy::HttpHeader;

/// A shorter value, such as a tenant's number, would also match text that is not it.
const MIN_MASKED: usize = 8;

#[derive(Default)]
pub(super) struct AttachedHeaders {
    headers: HeaderMap,
    /// The values without their prefixes, as they are and as a JSON string may spell them.
    secrets: Vec<String>,
}

impl AttachedHeaders {
    /// The error never quotes a value.
    pub fn read(headers: &BTreeMap<String, HttpHeader>) -> Result<Self, String> {
        let mut attached = Self::default();
        for (name, header) in headers {
            let added = attached.add(name, header);
            added.map_err(|error| format!("header {name}: {error}"))?;
        }
        Ok(attached)
    }

    fn add(&mut self, name: &str, header: &HttpHeader) -> Result<(), String> {
        let (source, text) = match (&header.env, &header.file) {
            (Some(variable), None) => (
                format!("the variable {variable}"),
                std::env::var(variable).map_err(|_| "it is not set".to_owned()),
            ),
            (None, Some(path)) => (
                path.display().to_string(),
                files::read_text(files::open(path)),
            ),
            _ => return Err("give one of `env` and `file`".to_owned()),
        };
        let text = text.map_err(|error| format!("{source}: {error}"))?;
        let secret = text.trim_start_matches('\u{feff}').trim();
        if secret.is_empty() {
            return Err(format!("{source}: it is empty"));
        }
        // "Bearer" means "Bearer ", while "token=" means itself.
        let prefix = &header.prefix;
        let ends_in_word = prefix.ends_with(char::is_alphanumeric);
        let gap = if ends_in_word { " " } else { "" };
        let mut value = HeaderValue::try_from(format!("{prefix}{gap}{secret}"))
            .map_err(|_| format!("{source}: it must be one line, without control characters"))?;
        value.set_sensitive(true);
        let name = HeaderName::try_from(name).map_err(|error| error.to_string())?;
        self.headers.insert(name, value);

        // Where the file holds "Bearer KEY", a service may quote the key alone.
        let last_word = secret.rsplit(' ').next().unwrap_or(secret);
        for part in [secret, last_word] {
            let escaped = part.replace('\\', r"\\").replace('"', "\\\"");
            for spelling in [escaped.replace('/', r"\/"), escaped, part.to_owned()] {
                if part.len() >= MIN_MASKED && !self.secrets.contains(&spelling) {
                    self.secrets.push(spelling);
                }
            }
        }
        Ok(())
    }

    /// Adds them to a request, in place of any that the guest gave under the same names.
    pub fn attach(&self, request: &mut HeaderMap) {
        if !self.headers.is_empty() {
            // A value could not be masked in a reply that is compressed, or cut into pieces.
            request.remove(ACCEPT_ENCODING);
            request.remove(RANGE);
            request.extend(self.headers.clone());
        }
    }

    /// Overwrites each value that a reply repeats, as services do in "invalid key" errors.
    pub fn mask(&self, headers: &mut HeaderMap, body: &mut [u8]) {
        self.mask_bytes(body);
        for value in headers.values_mut() {
            let mut bytes = value.as_bytes().to_vec();
            self.mask_bytes(&mut bytes);
            *value = HeaderValue::from_bytes(&bytes).expect("asterisks keep a value valid");
        }
    }

    fn mask_bytes(&self, bytes: &mut [u8]) {
        for secret in &self.secrets {
            for start in Vec::from_iter(memmem::find_iter(bytes, secret)) {
                bytes[start..start + secret.len()].fill(b'*');
            }
        }
    }
}
