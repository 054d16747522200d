import type { Context } from '../../core/context.ts';
import { USER_KEY_LENGTH, userItem, userKeyOf } from '../../core/users/profile.ts';
import { groupBy } from '../../platform/collections.ts';
import { chunks, inParallel } from '../../platform/parallel.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { EXISTS, type GetOptions, type Key, ttlAt } from '../../platform/store/store.ts';
import { isFriend, type Relationship, relationshipIn, type Status, statusOf, versionIn } from './relationship.ts';

/**
 * A copy of all a user's pairs in one item, about 20 bytes each, so that one read decides both directions for every
 * friend. Each attribute named by a user key holds an entry. An ended pair leaves a tombstone, which keeps a late copy
 * of an older version out.
 */
export interface FriendsRecord {
  /** Rises whenever a friend may have been added, which tells the near set that it is incomplete. */
  revision?: number;
  [userKey: string]: number | undefined;
}

export interface Copy {
  userKey: string;
  otherKey: string;
  entry: number;
}

/** Keeps an expression well within DynamoDB's 4 KB. */
const ENTRIES_PER_WRITE = 50;
const PARALLEL_WRITES = 25;
/** Far longer than a handler that holds an older copy can run. */
const TOMBSTONE_MS = 3_600_000;

export const friendsRecords = new ItemKind<FriendsRecord>('durable');
export const recordKey = (userKey: string) => userItem(userKey, 'friends');
export const isRecordKey = ({ sk }: Key) => sk === 'friends';

export async function readRecord(ctx: Context, userKey: string, options?: GetOptions): Promise<FriendsRecord> {
  return (await friendsRecords.get(ctx, recordKey(userKey), options)) ?? {};
}

export type RecordOf = (userKey: string) => FriendsRecord;

export async function readRecords(ctx: Context, userKeys: string[]): Promise<RecordOf> {
  const records = await friendsRecords.getMany(ctx, [...new Set(userKeys)].map(recordKey));
  const byUser = new Map(records.map((record) => [userKeyOf(record), record]));
  return (userKey) => byUser.get(userKey) ?? {};
}

export const relationshipWith = (record: FriendsRecord, otherKey: string): Relationship =>
  relationshipIn(record[otherKey]);

export const entryKeys = (record: FriendsRecord) =>
  Object.keys(record).filter((name) => name.length === USER_KEY_LENGTH);

export const keysWith = (record: FriendsRecord, ...statuses: Status[]) =>
  entryKeys(record).filter((key) => statuses.includes(statusOf(relationshipWith(record, key))));

/** Writes each entry only over a lower version. Entries for one user go together, since each write bills the whole item. */
export async function writeCopies(ctx: Context, copies: Copy[]): Promise<void> {
  const writeAll = async ([userKey, own]: [string, Copy[]]) => {
    const entries: Record<string, number> = {};
    for (const { otherKey, entry } of own) entries[otherKey] = Math.max(entry, entries[otherKey] ?? 0);
    for (const batch of chunks(Object.entries(entries), ENTRIES_PER_WRITE)) {
      // A write fails if any of its entries has been overtaken, so each round leaves fewer.
      for (let left = batch; left.length > 0 && !(await writeEntries(ctx, userKey, left)) && left.length > 1; ) {
        const record = await readRecord(ctx, userKey);
        left = left.filter(([otherKey, entry]) => entry > (record[otherKey] ?? 0));
      }
    }
  };
  const byUser = groupBy(copies, ({ userKey }) => userKey);
  await inParallel(byUser, writeAll, PARALLEL_WRITES);
}

function writeEntries(ctx: Context, userKey: string, entries: [string, number][]): Promise<boolean> {
  const revision = entries.some(([, entry]) => isFriend(relationshipIn(entry))) ? 1 : undefined;
  return friendsRecords.update(
    ctx,
    recordKey(userKey),
    { set: Object.fromEntries(entries), add: { revision }, remove: ['ttl'] },
    { all: entries.map((entry) => ({ any: [{ missing: entry[0] }, { below: entry }] })) },
  );
}

export async function pruneTombstones(ctx: Context, userKey: string, record: FriendsRecord): Promise<void> {
  const old = keysWith(record, 'none')
    .map((key): [string, number] => [key, record[key] ?? 0])
    .filter(([, entry]) => versionIn(entry) < ctx.now() - TOMBSTONE_MS)
    .slice(0, ENTRIES_PER_WRITE);
  if (old.length === 0) return;
  const unchanged = { all: old.map((entry) => ({ equals: entry })) };
  await friendsRecords.update(ctx, recordKey(userKey), { remove: old.map(([key]) => key) }, unchanged);
}

/** Leaves a record that holds only tombstones to TTL. The next copy takes that back. */
export async function retireRecord(ctx: Context, userKey: string): Promise<void> {
  await friendsRecords.update(ctx, recordKey(userKey), { set: { ttl: ttlAt(ctx.now() + TOMBSTONE_MS) } }, EXISTS);
}
