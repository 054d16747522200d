import type { Context } from '../../../core/context.ts';
import { userItem } from '../../../core/users/profile.ts';
import { inParallel } from '../../../platform/parallel.ts';
import { ItemKind } from '../../../platform/store/item-kind.ts';
import { EXISTS, ttlAt } from '../../../platform/store/store.ts';

/** The friends who could come into range before either of the two scans again. A hint, never a permission. */
export interface NearSet {
  epoch?: number;
  members?: Set<string>;
}

/** Outlasts any anchor: an hour between scans, a fix that is fresh for a day, and a day as last seen. */
const KEPT_MS = 50 * 3_600_000;
const PARALLEL_WRITES = 50;

const nearSets = new ItemKind<NearSet>('live');
export const nearSetKey = (userKey: string) => userItem(userKey, 'near');

export async function readNearSet(ctx: Context, userKey: string): Promise<NearSet> {
  return (await nearSets.get(ctx, nearSetKey(userKey))) ?? {};
}

/** Empties the set for a new scan. If its epoch is not lower, this scan or a newer one has already filled some of it. */
export async function claimNearSet(ctx: Context, userKey: string, epoch: number): Promise<void> {
  await nearSets.put(
    ctx,
    { ...nearSetKey(userKey), epoch, ttl: ttlAt(ctx.now() + KEPT_MS) },
    { any: [{ missing: 'epoch' }, { below: ['epoch', epoch] }] },
  );
}

/** Adds the user and each friend to one another's sets. It never replaces a set, as their scans are adding too. */
export async function joinNearSets(ctx: Context, userKey: string, friendKeys: string[]): Promise<void> {
  if (friendKeys.length === 0) return;
  // A set that is there already got its TTL at its owner's last scan, or will at the one that is under way.
  const setIfMissing = { ttl: ttlAt(ctx.now() + KEPT_MS) };
  const add = (owner: string) =>
    nearSets.update(ctx, nearSetKey(owner), {
      setIfMissing,
      add: { members: new Set(owner === userKey ? friendKeys : [userKey]) },
    });
  await inParallel([userKey, ...friendKeys], add, PARALLEL_WRITES);
}

export async function leaveNearSets(ctx: Context, userKey: string, friendKeys: string[]): Promise<void> {
  const take = (owner: string) =>
    nearSets.update(ctx, nearSetKey(owner), { take: { members: new Set([userKey]) } }, EXISTS);
  await inParallel(friendKeys, take, PARALLEL_WRITES);
}
