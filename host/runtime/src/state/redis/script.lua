-- Every operation of the Redis back end. A script runs atomically. Times are in milliseconds.
--
-- An entry's address is its session, owner and key, joined by the byte 255, which no UTF-8 text
-- holds. The global scope is the session '', and has no lease.
--
-- A server at its `maxmemory` refuses a script whose first write could take memory, and lets one
-- that has begun to write finish. So whatever frees room or renews a lease starts with a deletion.
local values = KEYS[1] -- hash: address to value
local expiries = KEYS[2] -- sorted set: addresses, by the time at which they expire
local addresses = KEYS[3] -- sorted set: every address, so that a prefix can be listed
local usage = KEYS[4] -- hash: owner to bytes used
local sessions = KEYS[5] -- hash: session to its record, {renewed, ends, bytes = {owner: bytes}}
local by_end = KEYS[6] -- sorted set: sessions, by the end of their leases
local by_use = KEYS[7] -- sorted set: owner, time of renewal and session, joined like an address

-- The server's clock, so that hosts need not agree on the time.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function join(...)
  return table.concat({ ... }, '\255')
end

local function split(at)
  return string.match(at, '^([^\255]*)\255([^\255]*)\255(.*)$')
end

-- The members of a sorted set that start with `prefix`, in order.
local function below(set, prefix, ...)
  return redis.call('ZRANGEBYLEX', set, '[' .. prefix, '(' .. prefix .. '\255', ...)
end

-- As `Space::cost`.
local function cost(at, length)
  local session, _, key = split(at)
  return 128 + #session + #key + length
end

local function stored_cost(at)
  return redis.call('HEXISTS', values, at) == 1 and cost(at, redis.call('HSTRLEN', values, at)) or 0
end

local function live(at)
  local expires = redis.call('ZSCORE', expiries, at)
  return not (expires and tonumber(expires) <= now) and redis.call('HGET', values, at)
end

-- Records of sessions

local function load(session)
  local record = redis.call('HGET', sessions, session)
  return record and cjson.decode(record)
end

local function has_ended(session)
  local ends = redis.call('ZSCORE', by_end, session)
  return ends and tonumber(ends) <= now
end

local function use_member(session, record, owner)
  return join(owner, string.format('%015.0f', record.renewed), session)
end

-- Removes a record from the indexes, and from the store.
local function forget(session, record)
  for owner in pairs(record.bytes) do
    redis.call('ZREM', by_use, use_member(session, record, owner))
  end
  redis.call('ZREM', by_end, session)
  redis.call('HDEL', sessions, session)
end

-- Stores a record and indexes it, unless the session holds nothing.
local function save(session, record)
  if not next(record.bytes) then
    return
  end
  redis.call('HSET', sessions, session, cjson.encode(record))
  if session ~= '' then
    redis.call('ZADD', by_end, record.ends, session)
    for owner in pairs(record.bytes) do
      redis.call('ZADD', by_use, 0, use_member(session, record, owner))
    end
  end
end

-- Sets what an owner holds in a session.
local function resize(session, record, owner, bytes)
  if bytes > 0 and record.bytes[owner] then
    record.bytes[owner] = bytes
    redis.call('HSET', sessions, session, cjson.encode(record))
  else
    forget(session, record)
    record.bytes[owner] = bytes > 0 and bytes or nil
    save(session, record)
  end
end

-- Removing entries

-- Returns what the entry cost. The caller updates the session's record.
local function delete(at)
  local _, owner = split(at)
  local freed = stored_cost(at)
  redis.call('HDEL', values, at)
  redis.call('HINCRBY', usage, owner, 0 - freed)
  redis.call('ZREM', expiries, at)
  redis.call('ZREM', addresses, at)
  return freed
end

local function remove(at)
  local session, owner = split(at)
  local freed, record = delete(at), load(session)
  if record and record.bytes[owner] then
    resize(session, record, owner, record.bytes[owner] - freed)
  end
end

local function remove_session(session)
  for _, at in ipairs(below(addresses, join(session, ''))) do
    delete(at)
  end
  forget(session, load(session) or { bytes = {} })
end

-- Removes some of what has run out, and says whether there was any. The batches are small, since
-- the server does nothing else meanwhile.
local function sweep()
  local ended = redis.call('ZRANGEBYSCORE', by_end, '-inf', now, 'LIMIT', 0, 16)
  for _, session in ipairs(ended) do
    remove_session(session)
  end
  local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, 64)
  for _, at in ipairs(expired) do
    remove(at)
  end
  return #ended + #expired > 0
end

-- Removes an owner's values from the session that was idle longest, if that is `min_idle` or more.
local function evict(owner, min_idle)
  local member = below(by_use, join(owner, ''), 'LIMIT', 0, 1)[1]
  if not member then
    return false
  end
  local _, renewed, session = split(member)
  if renewed + min_idle > now then
    return false
  end
  for _, at in ipairs(below(addresses, join(session, owner, ''))) do
    delete(at)
  end
  resize(session, load(session), owner, 0)
  return true
end

-- The operations. All are given a session, and those that use it the terms of its lease next.

local operation, session = ARGV[1], ARGV[2]

local function new_record(bytes)
  return { renewed = now, ends = now + ARGV[3] + ARGV[4], bytes = bytes }
end

-- Release 0.1.0 kept no records, and put the session's ttl on each value. The host's own values
-- lose that expiry. An interceptor's keep it, since it cannot be told from one that was asked for.
local function adopt()
  local bytes = {}
  for _, at in ipairs(below(addresses, join(session, ''))) do
    local _, owner = split(at)
    bytes[owner] = (bytes[owner] or 0) + stored_cost(at)
    if (owner == 'host:labels' or owner == 'host:sessions') and live(at) then
      redis.call('ZREM', expiries, at)
    end
  end
  save(session, new_record(bytes))
end

-- Renews the session's lease, unless it is fresh as in `Retention::is_fresh`.
local function touch()
  if has_ended(session) then
    remove_session(session)
  end
  local record = load(session)
  if not record then
    adopt()
  elseif session ~= '' and not (now < record.renewed + ARGV[4] and now + ARGV[3] <= record.ends) then
    forget(session, record)
    save(session, new_record(record.bytes))
  end
end

-- Says whether there was room. `expires` is false for an entry that stays.
local function put(at, value, expires)
  local owner, quota, total_quota, min_idle = ARGV[5], tonumber(ARGV[8]), tonumber(ARGV[9]), ARGV[10]
  local record, held, growth
  repeat
    -- A sweep may have changed any of these.
    record = load(session) or new_record({})
    held, growth = record.bytes[owner] or 0, cost(at, #value) - stored_cost(at)
    local fits_space = held + growth <= quota
    local fits_total = (redis.call('HGET', usage, owner) or 0) + growth <= total_quota
    local fits = growth <= 0 or (fits_space and fits_total)
    if not (fits or sweep() or (fits_space and evict(owner, min_idle))) then
      return false
    end
  until fits
  redis.call('HSET', values, at, value)
  redis.call('ZADD', addresses, 0, at)
  if growth ~= 0 then
    redis.call('HINCRBY', usage, owner, growth)
    resize(session, record, owner, held + growth)
  end
  if expires then
    redis.call('ZADD', expiries, expires, at)
  else
    redis.call('ZREM', expiries, at)
  end
  return true
end

local function new_expiry()
  return ARGV[7] ~= '' and now + ARGV[7]
end

local FULL = redis.error_reply('FULL the quota is used up')

-- Reads sweep too, so that an abandoned question's payload does not wait for a write.
sweep()

if operation == 'get' then
  return not has_ended(session) and live(join(session, ARGV[3], ARGV[4]))
elseif operation == 'keys' then
  local keys, prefix = {}, join(session, ARGV[3], '')
  for _, at in ipairs(has_ended(session) and {} or below(addresses, prefix)) do
    if live(at) then
      table.insert(keys, string.sub(at, #prefix + 1))
    end
  end
  return keys
elseif operation == 'remove' then
  remove_session(session)
  return false
end

touch()

if operation == 'resume' then
  local found = {}
  for i = 5, #ARGV, 2 do
    table.insert(found, live(join(session, ARGV[i], ARGV[i + 1])))
  end
  return found
end

local address = join(session, ARGV[5], ARGV[6])
local current = live(address)

if operation == 'increment' then
  -- Lua's numbers lose digits, so the server adds, in a field that is no address.
  redis.call('HSET', values, '', current or '0')
  local added = type(redis.pcall('HINCRBY', values, '', ARGV[11])) == 'number'
  local sum = redis.call('HGET', values, '')
  redis.call('HDEL', values, '')
  if not added then
    return redis.error_reply('NOTACOUNTER the value is no counter')
  end
  local expires = new_expiry()
  if current then
    expires = redis.call('ZSCORE', expiries, address)
  end
  return put(address, sum, expires) and sum or FULL
end

-- A swap. A value follows '=', and the empty argument stands for none.
local expected, value = ARGV[11], ARGV[12]
if (current and '=' .. current or '') ~= expected then
  return 0
elseif value == '' then
  remove(address)
  return 1
end
return put(address, string.sub(value, 2), new_expiry()) and 1 or FULL
