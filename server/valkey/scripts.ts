/** The store's Lua scripts. They know nothing of what an item means, and use only the commands of Redis 7.0. */
import type { Result } from 'iovalkey';
import type { Valkey } from './connection.ts';
import { MAX_ITEM_BYTES, STAMP_LENGTH } from './item-text.ts';

/** An item's key, its partition's two indexes, and the key of its summary if it has one. All share a slot. */
export type Keys = [item: string, order: string, expiry: string, ...summary: string[]];

export const DONE = 1;
export const ANY_STAMP = '*';

/** An index entry outlasts its item by up to this, so that renewing the item seldom has to touch the indexes. */
const INDEX_SLACK_SECONDS = 600;

const REFUSE_IF_LATE = `
local time = redis.call('TIME')
local now = tonumber(time[1])
if now * 1000 + time[2] / 1000 > deadline then return redis.error_reply('LATE The write came after its deadline.') end`;

const SWAP = `
local stamp, text, summary, sortKey = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local seconds, deadline = tonumber(ARGV[5]), tonumber(ARGV[6])
local current = redis.call('GET', KEYS[1])
if stamp ~= '${ANY_STAMP}' and string.sub(current or '', 1, ${STAMP_LENGTH}) ~= stamp then return current end
${REFUSE_IF_LATE}

local function unlist(name)
  redis.call('ZREM', KEYS[2], name)
  redis.call('ZREM', KEYS[3], name)
end
if text == '' then
  redis.call('DEL', KEYS[1], unpack(KEYS, 4))
  unlist(sortKey)
  return ${DONE}
end

if seconds then
  redis.call('SET', KEYS[1], text, 'EX', seconds)
  if KEYS[4] then redis.call('SET', KEYS[4], summary, 'EX', seconds) end
  local listedUntil = current and tonumber(redis.call('ZSCORE', KEYS[3], sortKey))
  if listedUntil and listedUntil > now + seconds and listedUntil < math.huge then return ${DONE} end
else
  redis.call('SET', KEYS[1], text)
  if KEYS[4] then redis.call('SET', KEYS[4], summary) end
end

for _, expired in ipairs(redis.call('ZRANGE', KEYS[3], '-inf', now - 1, 'BYSCORE', 'LIMIT', 0, 20)) do unlist(expired) end
redis.call('ZADD', KEYS[2], 0, sortKey)
redis.call('ZADD', KEYS[3], seconds and now + seconds + ${INDEX_SLACK_SECONDS} or '+inf', sortKey)
local last = redis.call('ZRANGE', KEYS[3], -1, -1, 'WITHSCORES')[2]
for index = 2, 3 do
  if last == 'inf' then redis.call('PERSIST', KEYS[index]) else redis.call('EXPIREAT', KEYS[index], last) end
end
return ${DONE}`;

/**
 * The new stamp is a hash of the old one and the member. The caller can't choose it: a command that is sent again may find
 * other members, and would then give two different items one stamp.
 */
const APPEND_MEMBER = `
local setName, memberJson, deadline = ARGV[1], ARGV[2], tonumber(ARGV[3])
local current = redis.call('GET', KEYS[1])
if not current or #current + #memberJson >= ${MAX_ITEM_BYTES} then return current end
local isRead, written = pcall(cjson.decode, string.sub(current, ${STAMP_LENGTH + 1}) .. ']')
local sets = isRead and written[3]
if not sets or sets[#sets] ~= setName then return current end
for index = 4, #ARGV do
  if written[1][ARGV[index]] == nil then return current end
end

local member = cjson.decode(memberJson)
for index = 4, #written do
  if written[index] == member then return ${DONE} end
end
${REFUSE_IF_LATE}
local hash = redis.sha1hex(string.sub(current, 1, ${STAMP_LENGTH}) .. memberJson)
redis.call('SETRANGE', KEYS[1], 0, string.sub(hash, 1, ${STAMP_LENGTH}))
redis.call('APPEND', KEYS[1], ',' .. memberJson)
return ${DONE}`;

// The client makes a method with this ending for each script, which gives the reply as bytes.
declare module 'iovalkey' {
  interface RedisCommander<Context> {
    /**
     * Writes `text`, or deletes if it is empty, provided that the item has this stamp, which is empty for a missing one.
     * Otherwise it returns the item's text. A `summary` is written with it. With no `keepSeconds`, the item never expires.
     * It fails after `deadline`, in epoch milliseconds on Valkey's clock.
     */
    swapBuffer(
      ...args: [
        keyCount: number,
        ...Keys,
        stamp: string,
        text: Buffer | string,
        summary: Buffer | '',
        sortKey: string,
        keepSeconds: number | '',
        deadline: number,
      ]
    ): Result<typeof DONE | Buffer | null, Context>;

    /**
     * Adds a member to the item's last set, and gives the item a new stamp, provided that the set has this name and the
     * item has all the `required` attributes. Otherwise it returns the item's text.
     */
    appendMemberBuffer(
      ...args: [key: string, setName: string, memberJson: string, deadline: number, ...required: string[]]
    ): Result<typeof DONE | Buffer | null, Context>;
  }
}

export function defineScripts(valkey: Valkey): void {
  valkey.defineCommand('swap', { lua: SWAP });
  valkey.defineCommand('appendMember', { numberOfKeys: 1, lua: APPEND_MEMBER });
}
