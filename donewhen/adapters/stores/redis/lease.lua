#!lua flags=allow-oom
-- A goal's lease, timed by this server's clock alone. A full server still renews it, so a turn can finish.
--
-- KEYS: the lease, a hash of its holder, its last sign of life, and when it ends.
-- ARGV: look, acquire, renew or release; the caller's token; and the milliseconds to hold it for or, on a
--   release, since the last sign of life.
-- Returns the holder, or an empty string if there is none, and the milliseconds since the last sign of
-- life, or -1 if it was never held.

local lease, action, token, span = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local holder, alive, ends = unpack(redis.call('HMGET', lease, 'holder', 'alive', 'ends'))
if not holder or tonumber(ends) <= now then holder = '' end

local function write(new_holder, new_alive, new_ends)
  holder, alive = new_holder, new_alive
  redis.call('HSET', lease, 'holder', holder,
    'alive', string.format('%d', alive), 'ends', string.format('%d', new_ends))
end

if action == 'release' then
  if holder == token then write('', math.max(tonumber(alive), now - span), now) end
elseif action ~= 'look' and (holder == token or (action == 'acquire' and holder == '')) then
  write(token, now, now + span)
end
return {holder, alive and math.max(0, now - alive) or -1}
