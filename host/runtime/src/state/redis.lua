-- Every operation of the Redis back end. A script runs atomically.
--
-- An entry's address is its session, owner and key, joined by the byte 255.
local values = KEYS[1] -- hash: address to value
local expiries = KEYS[2] -- sorted set: addresses, by the millisecond at which they expire
local addresses = KEYS[3] -- sorted set: every address, so that a prefix can be listed
local usage = KEYS[4] -- hash: owner to bytes used
local operation, address = ARGV[1], ARGV[2]

-- The server's clock, so that hosts need not agree on the time.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function live(at)
  local expires = redis.call('ZSCORE', expiries, at)
  return not (expires and tonumber(expires) <= now) and redis.call('HGET', values, at)
end

local function owner_of(at)
  return string.match(at, '\255([^\255]*)\255')
end

-- As `Space::cost`.
local function cost(at, length)
  return 128 + #at - #owner_of(at) - 2 + length
end

local function stored_cost(at)
  return redis.call('HEXISTS', values, at) == 1 and cost(at, redis.call('HSTRLEN', values, at)) or 0
end

local function remove(at)
  redis.call('HINCRBY', usage, owner_of(at), 0 - stored_cost(at))
  redis.call('HDEL', values, at)
  redis.call('ZREM', expiries, at)
  redis.call('ZREM', addresses, at)
end

-- Removes some expired entries, and says whether there were any.
local function sweep()
  local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, 64)
  for _, at in ipairs(expired) do
    remove(at)
  end
  return #expired > 0
end

-- Says whether there was room. `expires` is false for an entry that stays.
local function put(value, expires)
  local owner, quota = owner_of(address), tonumber(ARGV[3])
  local growth
  repeat
    growth = cost(address, #value) - stored_cost(address)
    local fits = growth <= 0 or (redis.call('HGET', usage, owner) or 0) + growth <= quota
    if not fits and not sweep() then
      return false
    end
  until fits
  redis.call('HSET', values, address, value)
  redis.call('HINCRBY', usage, owner, growth)
  redis.call('ZADD', addresses, 0, address)
  if expires then
    redis.call('ZADD', expiries, expires, address)
  else
    redis.call('ZREM', expiries, address)
  end
  return true
end

local function new_expiry()
  return ARGV[4] ~= '' and now + ARGV[4]
end

local function below_prefix()
  return redis.call('ZRANGEBYLEX', addresses, '[' .. address, '(' .. address .. '\255')
end

local FULL = redis.error_reply('FULL the quota is used up')

-- Reads sweep too, so that an abandoned question's payload does not wait for a write.
sweep()

if operation == 'get' then
  return live(address)
elseif operation == 'increment' then
  -- Lua's numbers lose digits, so the server adds, in a field that is no address.
  local current = live(address)
  redis.call('HSET', values, '', current or '0')
  local added = type(redis.pcall('HINCRBY', values, '', ARGV[5])) == 'number'
  local sum = redis.call('HGET', values, '')
  redis.call('HDEL', values, '')
  if not added then
    return redis.error_reply('NOTACOUNTER the value is no counter')
  end
  local expires = new_expiry()
  if current then
    expires = redis.call('ZSCORE', expiries, address)
  end
  return put(sum, expires) and sum or FULL
elseif operation == 'swap' then
  -- A value follows '='. The empty argument stands for none.
  local current, expected, value = live(address), ARGV[5], ARGV[6]
  if (current and '=' .. current or '') ~= expected then
    return 0
  elseif value == '' then
    remove(address)
    return 1
  end
  return put(string.sub(value, 2), new_expiry()) and 1 or FULL
elseif operation == 'keys' then
  local keys = {}
  for _, at in ipairs(below_prefix()) do
    if live(at) then
      table.insert(keys, string.sub(at, #address + 1))
    end
  end
  return keys
else
  for _, at in ipairs(below_prefix()) do
    remove(at)
  end
  return false
end
