//! The script that does every operation, and the keys that it works on.

use std::sync::LazyLock;

use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, RedisResult, Script, ToRedisArgs};

/// The number is the format. What each key holds is in the script.
pub(in crate::state) const KEYS: [&str; 7] = [
    "hookcell:1:values",
    "hookcell:1:expiries",
    "hookcell:1:addresses",
    "hookcell:1:usage",
    "hookcell:1:sessions",
    "hookcell:1:by-end",
    "hookcell:1:by-use",
];

/// A cluster runs a script only on keys of one slot, which the tag in braces gives them.
pub(super) fn cluster_keys() -> [String; 7] {
    KEYS.map(|key| key.replace(":1:", ":1:{hookcell}:"))
}

/// The position of the one key that stays once anything has been written.
pub(super) const USAGE: usize = 3;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("script.lua")));

/// The arguments of one run of the script.
#[derive(Default)]
pub(super) struct Call(Vec<Vec<u8>>);

impl Call {
    pub fn arg(&mut self, argument: impl ToRedisArgs) -> &mut Self {
        argument.write_redis_args(&mut self.0);
        self
    }

    pub async fn send<T: FromRedisValue>(
        &self,
        connection: &mut MultiplexedConnection,
        in_cluster: bool,
    ) -> RedisResult<T> {
        let mut invocation = match in_cluster {
            true => SCRIPT.key(&cluster_keys()[..]),
            false => SCRIPT.key(&KEYS[..]),
        };
        invocation.arg(&self.0).invoke_async(connection).await
    }
}
