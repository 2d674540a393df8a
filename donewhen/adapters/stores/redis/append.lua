#!lua
-- Appends to several streams, or to none. Lua cannot roll back, so everything is checked before any write.
--
-- KEYS: the log, the tracking table, then each event's stream.
-- ARGV: this append's id; the position and append of the newest event that the caller has seen; the name
--   and number to track, or two empty strings; then for each event its version, its topic and state, and
--   its entry for the log, which is empty if it has none.
-- A stream is a sorted set of "version position append topic state", scored by version.
-- Returns the position of the first event, or why nothing was stored.

local log, tracking = KEYS[1], KEYS[2]
local append, seen_position, seen_append, tracked_name, tracked_number = unpack(ARGV, 1, 5)

if seen_position ~= '0' then
  local entry = redis.call('XRANGE', log, seen_position, seen_position)[1]
  if not entry or entry[2][2] ~= seen_append then return 'rewound' end
end

-- Finding this append's own id means that it was stored before, and the reply was lost.
for index = 3, #KEYS do
  local version = ARGV[3 * index - 3]
  local taken = redis.call('ZRANGE', KEYS[index], version, version, 'BYSCORE')[1]
  if taken then
    local position, by = string.match(taken, '^%S+ (%d+) (%S+)')
    return by == append and tonumber(position) or 'conflict'
  end
end

if tracked_name ~= '' then
  local number, by = string.match(redis.call('HGET', tracking, tracked_name) or '', '^(%d+) (%S+)')
  if by == append then return 0 end
  if number and tonumber(number) >= tonumber(tracked_number) then return 'conflict' end
end

local first = redis.call('XLEN', log) + 1
for index = 3, #KEYS do
  local version, body, entry = unpack(ARGV, 3 * index - 3, 3 * index - 1)
  local position = '0'
  if entry ~= '' then
    position = string.format('%d', first + index - 3)
    redis.call('XADD', log, position, 'append', append, 'event', entry)
  end
  redis.call('ZADD', KEYS[index], version, version .. ' ' .. position .. ' ' .. append .. ' ' .. body)
end
if tracked_name ~= '' then redis.call('HSET', tracking, tracked_name, tracked_number .. ' ' .. append) end
return first
