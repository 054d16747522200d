import type { BlockList, FriendList, ListQuery } from '../../../protocol/friends.ts';
import type { Context } from '../../core/context.ts';
import { badCursor } from '../../core/http/cursor.ts';
import { USER_KEY_LENGTH } from '../../core/users/profile.ts';
import { allFinished } from '../../platform/parallel.ts';
import { readBlockedNames } from './blocked-names.ts';
import { readIds, readListedProfiles } from './names.ts';
import { readOwnSides } from './pair.ts';
import { keysWith, readRecord, relationshipWith } from './record.ts';
import { type Status, statusOf } from './relationship.ts';

function pageOf(keys: string[], { limit, cursor }: ListQuery) {
  if (cursor && cursor.length !== USER_KEY_LENGTH) throw badCursor();
  const rest = keys.filter((key) => key > (cursor ?? '')).sort();
  return { keys: rest.slice(0, limit), next_cursor: rest.length > limit ? rest[limit - 1] : undefined };
}

/** `limit` counts friends and requests together. */
export async function listFriends(ctx: Context, userKey: string, paging: ListQuery): Promise<FriendList> {
  const record = await readRecord(ctx, userKey);
  const { keys, next_cursor } = pageOf(keysWith(record, 'friends', 'incoming', 'outgoing'), paging);
  const keysIn = (status: Status) => keys.filter((key) => statusOf(relationshipWith(record, key)) === status);
  // Asking someone must not reveal their name, or whether they exist.
  const [profiles, sides] = await allFinished([
    readListedProfiles(ctx, keysIn('friends'), keysIn('incoming')),
    readOwnSides(ctx, userKey, keysIn('outgoing')),
  ]);
  const withoutProfile = keysIn('friends').filter((key) => !profiles.get(key)?.id);
  const ids = await readIds(ctx, userKey, withoutProfile);

  const list: FriendList = { friends: [], incoming: [], outgoing: [], next_cursor };
  for (const key of keys) {
    const relationship = relationshipWith(record, key);
    const id = profiles.get(key)?.id ?? ids.get(key) ?? sides.get(key)?.otherId;
    if (!id) continue;
    list[statusOf(relationship) as 'friends' | 'incoming' | 'outgoing'].push({
      friend_id: id,
      friend_name: profiles.get(key)?.name ?? id,
      avatar_url: profiles.get(key)?.avatarUrl,
      close: relationship.close,
      subscribed: !relationship.muted,
      label: relationship.wanted ? undefined : sides.get(key)?.label,
    });
  }
  return list;
}

export async function listBlocks(ctx: Context, userKey: string, paging: ListQuery): Promise<BlockList> {
  const { keys, next_cursor } = pageOf(keysWith(await readRecord(ctx, userKey), 'blocked'), paging);
  const [ids, names] = await allFinished([readIds(ctx, userKey, keys), readBlockedNames(ctx, userKey, keys)]);
  const blocks = keys.flatMap((key) => {
    const id = ids.get(key);
    return id ? [{ user_id: id, name: names.get(key) }] : [];
  });
  return { blocks, next_cursor };
}
