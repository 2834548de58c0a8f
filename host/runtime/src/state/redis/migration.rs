//! Takes over the state of a single server that has become a cluster, or was imported into one.

use redis::{Cmd, FromRedisValue, RedisResult, Script};

use super::script::{KEYS, USAGE, cluster_keys};
use super::servers::{Node, Servers};

/// Does nothing if another host was quicker, since that one may have written more by now.
const RESTORE: &str = "
    if redis.call('EXISTS', unpack(KEYS)) > 0 then return end
    for i, dump in ipairs(ARGV) do
      if dump ~= '' then redis.call('RESTORE', KEYS[i], 0, dump) end
    end";

/// Moves what the plain keys hold to those of a cluster. The plain ones lie in different slots, so
/// no host can change them meanwhile.
pub(super) async fn move_to_one_slot(servers: &Servers, mut node: Node) -> RedisResult<()> {
    let keys = cluster_keys();
    let is_in_use = command("EXISTS", &keys[USAGE])
        .query_async(&mut node.connection)
        .await?;
    if is_in_use || !ask_owner::<bool>(servers, &node, command("EXISTS", KEYS[USAGE])).await? {
        return Ok(());
    }
    let mut dumps = Vec::new();
    for key in KEYS {
        let dump: Option<Vec<u8>> = ask_owner(servers, &node, command("DUMP", key)).await?;
        dumps.push(dump.unwrap_or_default());
    }
    Script::new(RESTORE)
        .key(&keys[..])
        .arg(dumps)
        .invoke_async::<()>(&mut node.connection)
        .await?;
    for key in KEYS {
        ask_owner::<()>(servers, &node, command("UNLINK", key)).await?;
    }
    Ok(())
}

fn command(name: &str, key: &str) -> Cmd {
    let mut command = redis::cmd(name);
    command.arg(key);
    command
}

/// Sends `command` to the node that has its key.
async fn ask_owner<T: FromRedisValue>(
    servers: &Servers,
    node: &Node,
    command: Cmd,
) -> RedisResult<T> {
    let error = match command.query_async(&mut node.connection.clone()).await {
        Ok(answer) => return Ok(answer),
        Err(error) => error,
    };
    let owner = node.redirect(&error).ok_or(error)?;
    command
        .query_async(&mut servers.connect(owner).await?.connection)
        .await
}
