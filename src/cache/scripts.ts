// Both scripts are safe to run late and twice. `#!lua` makes a full or read-only Redis refuse them
// before they start, rather than half-way. KEYS[1] is the cursor, and the rest are snapshots.
import { HINT_CHANNEL } from './formats';

/**
 * The write rule. A value is replaced only by a higher version. A missing key is created only by
 * a writer who is up to date, or a slow one could land after the newer value was evicted, and
 * stay. A committed change that may not create its key leaves a marker, below which nothing is.
 */
const WRITE_RULE = `#!lua
-- MGET reads a key of another type as missing, where GET would fail.
local function get(key) return redis.call('MGET', key)[1] or '' end

local function store(generation, mayCreate, mayMark, firstArgument)
  local refused = 0
  for index = 2, #KEYS do
    local key = KEYS[index]
    local at = firstArgument + (index - 2) * 3
    local version, expiresAt, body = tonumber(ARGV[at]), ARGV[at + 1], ARGV[at + 2]
    local header = generation .. ' ' .. ARGV[at]

    local heldGeneration, heldVersion, separator = string.match(get(key), '^(%S+) (%d+)( ?)')
    local ours = heldGeneration == generation
    local held = ours and tonumber(heldVersion) or 0

    if ours and separator == ' ' then
      if version > held then redis.call('SET', key, header .. ' ' .. body, 'PXAT', expiresAt) end
    elseif mayCreate then
      if version >= held then redis.call('SET', key, header .. ' ' .. body, 'PXAT', expiresAt) end
    else
      refused = refused + 1
      if mayMark and version > held then redis.call('SET', key, header, 'PXAT', expiresAt) end
    end
  end
  return refused
end

local cursor = get(KEYS[1])
`;

/** ARGV: the cursor and epoch that the writer saw before its statement, whether it may mark. */
const WRITE = `${WRITE_RULE}
-- Listeners act only after this script has ended. Nobody waits for a payment's first version, and
-- a user who may not publish must still be able to write.
for index = 2, #KEYS do
  if ARGV[3] == 'commit' and ARGV[4 + (index - 2) * 3] ~= '1' then
    redis.pcall('PUBLISH', '${HINT_CHANNEL}', KEYS[index])
  end
end

local generation, epoch = string.match(cursor, '^(%S+) (%S+) ')
if epoch ~= ARGV[2] then return #KEYS - 1 end
return store(generation, cursor == ARGV[1], ARGV[3] == 'commit', 4)
`;

/**
 * ARGV: the cursor that the pass began with, the new one, and the keys of the scopes that changed.
 * Returns the cursor as it stands.
 */
const RELAY = `${WRITE_RULE}
if cursor ~= ARGV[1] then return cursor end
store(string.match(ARGV[2], '^%S+'), true, false, 4)
for scope in string.gmatch(ARGV[3], '%S+') do redis.call('DEL', scope) end
redis.call('SET', KEYS[1], ARGV[2])
return ARGV[2]
`;

export const SCRIPTS = { writeSnapshots: { lua: WRITE }, relaySnapshots: { lua: RELAY } };

type ScriptArguments = [keyCount: number, keys: string[], args: (string | number)[]];

export interface ScriptCommands {
  writeSnapshots(...args: ScriptArguments): Promise<number>;
  relaySnapshots(...args: ScriptArguments): Promise<string>;
}
