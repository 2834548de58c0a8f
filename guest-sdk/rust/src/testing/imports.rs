//! The component's imports, served from memory, with the signatures of the generated bindings.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use crate::{Description, Need, Result, Value};

#[derive(Default)]
pub(super) struct Host {
    pub context: Value,
    pub files: HashMap<String, Vec<u8>>,
    pub log: Vec<String>,
    pub now: Duration,
    pub used: Vec<Need>,
    /// By session (none for the global scope) and key.
    state: HashMap<(Option<String>, String), state::StoredValue>,
}

thread_local! {
    static CURRENT: RefCell<Host> = RefCell::default();
}

impl Host {
    /// Answers the imports that `guest` calls.
    pub fn serve<T>(&mut self, guest: impl FnOnce() -> T) -> T {
        self.used.clear();
        CURRENT.set(std::mem::take(self));
        let result = guest();
        *self = CURRENT.take();
        result
    }

    pub fn check_uses(&self, description: &Description) -> Result<()> {
        match self
            .used
            .iter()
            .find(|need| !description.needs.contains(need))
        {
            Some(need) => Err(format!("add `.need(Need::{need:?})` to the description").into()),
            None => Ok(()),
        }
    }
}

pub(crate) mod context {
    use super::CURRENT;
    use crate::Value;
    use crate::testing::document;
    use crate::wit::types::Rewrite;

    fn at<T>(pointer: &str, read: impl FnOnce(&Value) -> T) -> Option<T> {
        CURRENT.with_borrow(|host| document::find(&host.context, pointer).map(read))
    }

    pub fn get(pointer: &str) -> Option<String> {
        at(pointer, Value::to_string)
    }

    pub fn get_text(pointer: &str) -> Option<String> {
        at(pointer, |value| value.as_str().map(Into::into))?
    }

    pub fn children(pointer: &str) -> Vec<String> {
        let pointers = |value: &Value| {
            let children = document::children(value, pointer);
            children.into_iter().map(|(pointer, _)| pointer).collect()
        };
        at(pointer, pointers).unwrap_or_default()
    }

    pub fn strings(pointer: &str) -> Vec<(String, String)> {
        at(pointer, |value| document::strings(value, pointer)).unwrap_or_default()
    }

    pub fn replace_strings(changes: &[(String, String)]) -> Rewrite {
        CURRENT.with_borrow(|host| document::replace_strings(&host.context, changes))
    }
}

pub(crate) mod log {
    pub fn write(message: &str) {
        eprintln!("{message}");
        super::CURRENT.with_borrow_mut(|host| host.log.push(message.into()));
    }
}

pub(crate) mod files {
    use crate::Need;
    use crate::wit::files::FileError;

    pub fn read(path: &str) -> Result<Vec<u8>, FileError> {
        super::CURRENT.with_borrow_mut(|host| {
            host.used.push(Need::Files);
            if path.starts_with('/') || path.split('/').any(|step| step == "..") {
                return Err(FileError::Refused);
            }
            let content = host.files.get(path.trim_start_matches("./"));
            content.cloned().ok_or(FileError::NotFound)
        })
    }
}

pub(crate) mod state {
    use std::time::Duration;

    use crate::Need;
    use crate::wit::state::Scope;

    pub(super) struct StoredValue {
        value: String,
        expires: Option<Duration>,
    }

    /// Hands `action` the key's live entry, and the time at which one written now would expire.
    fn with<T>(
        scope: Scope,
        key: &str,
        ttl_ms: Option<u64>,
        action: impl FnOnce(&mut Option<StoredValue>, Option<Duration>) -> T,
    ) -> T {
        super::CURRENT.with_borrow_mut(|host| {
            host.used.push(Need::State);
            let session =
                (scope == Scope::Session).then(|| host.context["session"]["id"].to_string());
            let key = (session, key.to_owned());
            let is_live = |entry: &StoredValue| entry.expires.is_none_or(|time| time > host.now);
            let mut entry = host.state.remove(&key).filter(is_live);
            let result = action(
                &mut entry,
                ttl_ms.map(|ms| host.now + Duration::from_millis(ms)),
            );
            host.state.extend(entry.map(|entry| (key, entry)));
            result
        })
    }

    pub fn get(scope: Scope, key: &str) -> Option<String> {
        with(scope, key, None, |entry, _| {
            Some(entry.as_ref()?.value.clone())
        })
    }

    pub fn increment(scope: Scope, key: &str, by: i64, ttl_ms: Option<u64>) -> i64 {
        with(scope, key, ttl_ms, |entry, expires| {
            let entry = entry.get_or_insert_with(|| StoredValue {
                value: "0".into(),
                expires,
            });
            let count: i64 = entry.value.parse().expect("the key holds no counter");
            let sum = count.checked_add(by).expect("the counter overflowed");
            entry.value = sum.to_string();
            sum
        })
    }

    pub fn compare_and_swap(
        scope: Scope,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl_ms: Option<u64>,
    ) -> bool {
        with(scope, key, ttl_ms, |entry, expires| {
            let matches = entry.as_ref().map(|entry| entry.value.as_str()) == expected;
            if matches {
                *entry = value.map(|value| StoredValue {
                    value: value.into(),
                    expires,
                });
            }
            matches
        })
    }
}
