#!lua
-- Appends to several streams, or to none. Lua cannot roll back, so everything is checked before any write.
--
-- The log is a Redis stream with an entry for each append, whose id is the position of its last event.
-- An event stream is a sorted set of "version position append topic state", scored by version, where
-- position and append name that entry.
--
-- KEYS: the log, the tracking table, then each event's stream.
-- ARGV: this append's id; its entry, or an empty string if it has none; the position and id of the newest
--   append that the caller has seen; for each event, its version and its "topic state"; and last, if there
--   is tracking, its name and number.
-- Returns the position of the last event, or why nothing was stored.

local log, tracking, count = KEYS[1], KEYS[2], #KEYS - 2
local append, entry, seen_position, seen_append = unpack(ARGV, 1, 4)
local tracked_name, tracked_number = unpack(ARGV, 2 * count + 5, 2 * count + 6)

local newest = redis.call('XREVRANGE', log, '+', '-', 'COUNT', '1')[1]
if seen_position ~= '0' and not (newest and newest[2][2] == seen_append) then
  local seen = redis.call('XRANGE', log, seen_position, seen_position, 'COUNT', '1')[1]
  if not (seen and seen[2][2] == seen_append) then return 'rewound' end
end

-- Finding this append's own id means that it was stored before, and the reply was lost.
for number = 1, count do
  local version = ARGV[2 * number + 3]
  local taken = redis.call('ZRANGE', KEYS[number + 2], version, version, 'BYSCORE')[1]
  if taken then
    local position, by = string.match(taken, '^%S+ (%d+) (%S+)')
    return by == append and tonumber(position) or 'conflict'
  end
end

if tracked_name then
  local number, by = string.match(redis.call('HGET', tracking, tracked_name) or '', '^(%d+) (%S+)')
  if by == append then return 0 end
  if number and tonumber(number) >= tonumber(tracked_number) then return 'conflict' end
end

local position = '0'
if entry ~= '' then
  position = string.format('%d', (newest and string.match(newest[1], '^%d+') or 0) + count)
  redis.call('XADD', log, position, 'append', append, 'events', entry)
end
for number = 1, count do
  local version, body = ARGV[2 * number + 3], ARGV[2 * number + 4]
  redis.call('ZADD', KEYS[number + 2], version, version .. ' ' .. position .. ' ' .. append .. ' ' .. body)
end
if tracked_name then redis.call('HSET', tracking, tracked_name, tracked_number .. ' ' .. append) end
return tonumber(position)
