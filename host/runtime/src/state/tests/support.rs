//! A real store of each kind, in which a test can let time pass.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use crate::policy::{StateConfig, StateUrl};
use crate::state::error::StateError;
use crate::state::memory::Memory;
use crate::state::redis::KEYS;
use crate::state::space::{Owner, Space};
use crate::state::store::State;

pub const OWNER: Owner<'static> = Owner {
    name: "one",
    quota: 2000,
};
pub const OTHER: Owner<'static> = Owner {
    name: "other",
    ..OWNER
};
pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);

/// Sessions are kept for a week.
pub fn config(url: StateUrl) -> StateConfig {
    StateConfig {
        url,
        ..StateConfig::default()
    }
}

pub fn open(url: StateUrl) -> Result<State, StateError> {
    State::open(&config(url), false)
}

pub async fn put(
    state: &State,
    space: Space<'_>,
    key: &str,
    value: &str,
) -> Result<bool, StateError> {
    state
        .compare_and_swap(space, key, None, Some(value), None)
        .await
}

/// The server that `scripts/setup` installs, on a socket of its own. It ends when this is dropped.
pub struct Valkey {
    process: Child,
    pub socket: PathBuf,
}

impl Valkey {
    pub fn start(socket: &Path) -> Self {
        Self::start_with(socket, "")
    }

    /// `settings` are lines of its configuration file. It runs in the socket's directory.
    pub fn start_with(socket: &Path, settings: &str) -> Self {
        let program = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../.tools/bin/valkey-server"
        );
        let file = socket.with_extension("conf");
        let usual = format!("bind 127.0.0.1\nport 0\nunixsocket {socket:?}");
        let is_sentinel = settings.contains("sentinel monitor");
        let storage = if is_sentinel { "" } else { "save ''" };
        std::fs::write(&file, format!("{usual}\n{storage}\n{settings}\n")).unwrap();
        let process = Command::new(program)
            .arg(file)
            .args(is_sentinel.then_some("--sentinel"))
            .current_dir(socket.parent().unwrap())
            .stdout(Stdio::null())
            .spawn();
        let mut server = Self {
            process: process.expect("run scripts/setup"),
            socket: socket.to_owned(),
        };
        while std::os::unix::net::UnixStream::connect(socket).is_err() {
            assert!(
                server.process.try_wait().unwrap().is_none(),
                "the server ended"
            );
            std::thread::sleep(Duration::from_millis(5));
        }
        server
    }

    pub fn url(socket: &Path) -> StateUrl {
        StateUrl::Redis(format!("redis+unix://{}", socket.display()))
    }

    pub fn connect(&self) -> redis::Connection {
        let client = redis::Client::open(format!("redis+unix://{}", self.socket.display()));
        client.unwrap().get_connection().unwrap()
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Moves every stored time back by `ARGV[1]`, since the server's clock cannot be moved forward.
const AGE: &str = r"
    for _, set in ipairs({KEYS[2], KEYS[6]}) do
      for _, member in ipairs(redis.call('ZRANGE', set, 0, -1)) do
        redis.call('ZINCRBY', set, -ARGV[1], member)
      end
    end
    for _, session in ipairs(redis.call('HKEYS', KEYS[5])) do
      local record = cjson.decode(redis.call('HGET', KEYS[5], session))
      record.renewed, record.ends = record.renewed - ARGV[1], record.ends - ARGV[1]
      redis.call('HSET', KEYS[5], session, cjson.encode(record))
    end
    local members = redis.call('ZRANGE', KEYS[7], 0, -1)
    redis.call('DEL', KEYS[7])
    for _, member in ipairs(members) do
      local older = string.gsub(member, '\255(%d+)\255', function(time)
        return string.format('\255%015.0f\255', time - ARGV[1])
      end)
      redis.call('ZADD', KEYS[7], 0, older)
    end";

pub enum Storage {
    Memory(Arc<Memory>),
    Sqlite(TempDir),
    Redis { server: Valkey, _directory: TempDir },
}

impl Storage {
    pub fn memory() -> Self {
        Self::Memory(Arc::default())
    }

    pub fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    pub fn redis() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self::Redis {
            server: Valkey::start(&directory.path().join("socket")),
            _directory: directory,
        }
    }

    pub fn file(directory: &TempDir) -> PathBuf {
        directory.path().join("new/state.db")
    }

    pub fn config(&self) -> StateConfig {
        config(match self {
            Self::Memory(_) => StateUrl::Memory,
            Self::Sqlite(directory) => StateUrl::Sqlite(Self::file(directory)),
            Self::Redis { server, .. } => Valkey::url(&server.socket),
        })
    }

    pub fn open(&self) -> State {
        match self {
            Self::Memory(memory) => State::over(memory.clone(), &self.config()),
            _ => State::open(&self.config(), false).unwrap(),
        }
    }

    pub fn pass_time(&self, time: Duration) {
        let ms = time.as_millis() as u64;
        match self {
            Self::Memory(memory) => memory.pass_time(time),
            Self::Sqlite(directory) => rusqlite::Connection::open(Self::file(directory))
                .unwrap()
                .execute_batch(&format!(
                    "UPDATE entries SET expires_ms = expires_ms - {ms};
                    UPDATE spaces SET renewed_ms = renewed_ms - {ms}, ends_ms = ends_ms - {ms};"
                ))
                .unwrap(),
            Self::Redis { server, .. } => redis::Script::new(AGE)
                .key(&KEYS[..])
                .arg(ms)
                .invoke(&mut server.connect())
                .unwrap(),
        }
    }

    /// Whether nothing is kept of any session or value, not even in an index.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Memory(memory) => memory.records() == 0,
            Self::Sqlite(directory) => {
                let query = "SELECT (SELECT count(*) FROM entries) + (SELECT count(*) FROM spaces)
                    + (SELECT total(bytes) FROM usage) = 0";
                let connection = rusqlite::Connection::open(Self::file(directory)).unwrap();
                connection.query_row(query, [], |row| row.get(0)).unwrap()
            }
            Self::Redis { server, .. } => {
                let mut connection = server.connect();
                let keys: Vec<String> = redis::cmd("KEYS").arg("*").query(&mut connection).unwrap();
                let used: Vec<i64> = redis::cmd("HVALS")
                    .arg(KEYS[3])
                    .query(&mut connection)
                    .unwrap();
                keys.iter().all(|key| key == KEYS[3]) && used.iter().all(|bytes| *bytes == 0)
            }
        }
    }
}
