import { isDeepStrictEqual } from 'node:util';
import { AppError } from '../../../protocol/errors.ts';
import { isOverBudget } from '../../core/budget/bill.ts';
import type { Context } from '../../core/context.ts';
import { undoWhereErased } from '../../core/users/erased.ts';
import { type Profile, readProfiles } from '../../core/users/profile.ts';
import { logFault } from '../../platform/log.ts';
import { allFinished, inParallel } from '../../platform/parallel.ts';
import { scheduleFirstRepair, scheduleRepair } from '../../platform/timers.ts';
import { copyPairs, isChanged, withStaleCopies } from './copies.ts';
import { announcePairs } from './nearby/announce-pairs.ts';
import { foreseePairArrivals } from './nearby/foresee-pair-arrivals.ts';
import {
  type PairChange,
  queuePairEvents,
  readPair,
  relationshipOf,
  rewritePair,
  type Side,
  type Sides,
} from './pair.ts';
import {
  type FriendsRecord,
  pruneTombstones,
  type RecordOf,
  readRecord,
  readRecords,
  relationshipWith,
} from './record.ts';
import { isFriend, type Relationship, statusOf } from './relationship.ts';
import * as rules from './rules.ts';
import { tellListChanges } from './tell-lists.ts';

export const PARALLEL_PAIRS = 25;

interface FinishPairJob {
  kind: 'finish_pair';
  myKey: string;
  theirKey: string;
}

/** Changes one pair's own item. `record` is the first user's. `publishPairs` must follow. */
export function changePair(
  ctx: Context,
  [myKey, theirKey]: [string, string],
  record: FriendsRecord,
  change: (sides: Sides) => Sides,
): Promise<PairChange> {
  if (myKey === theirKey) throw new AppError('invalid_request', 'The two users are the same. Name another user.');
  return rewritePair(
    ctx,
    { myKey, theirKey, isCopied: statusOf(relationshipWith(record, theirKey)) !== 'none' },
    async (before) => {
      const after = change(before);
      await foreseePairArrivals(ctx, [{ myKey, theirKey, before, after }]);
      return after;
    },
  );
}

const wereFriends = ({ before }: PairChange) => isFriend(relationshipOf(before));

const usersOf = (pairs: PairChange[]) => [...new Set(pairs.flatMap(({ myKey, theirKey }) => [myKey, theirKey]))];

/**
 * Tells other features of each block or unblock that the blocker's record doesn't show yet. Call it before copying, so
 * that a repair finds what a request that died has left untold. It never throws, since the block must still be copied.
 */
async function tellBlocks(ctx: Context, pairs: PairChange[], recordOf: RecordOf): Promise<void> {
  const isUntold = (userKey: string, otherKey: string, { blocks = false }: Side) =>
    relationshipWith(recordOf(userKey), otherKey).blocks !== blocks;
  const untold = pairs.filter(
    ({ myKey, theirKey, before, after }) =>
      before.mine.blocks !== after.mine.blocks ||
      isUntold(myKey, theirKey, after.mine) ||
      isUntold(theirKey, myKey, after.theirs),
  );
  const tell = ({ myKey, theirKey }: PairChange) =>
    inParallel(ctx.features, async (feature) => feature.onBlockChanged?.(ctx, [myKey, theirKey]));
  await inParallel(untold, tell, PARALLEL_PAIRS).catch((error) => logFault(error, 'block'));
}

/** Puts pairs into effect and tells both users. Returns their profiles, as read after the change. */
export async function publishPairs(ctx: Context, changes: PairChange[], exceptSocketId?: string) {
  const recordOf = await readRecords(ctx, usersOf(changes));
  // An earlier change that crashed between its copies has told nobody to drop the position that they hold.
  const mayOweNews = changes.filter((change) => !isChanged(change) || !wereFriends(change));
  const owed = withStaleCopies(mayOweNews, recordOf).filter(wereFriends);
  await tellBlocks(ctx, changes, recordOf);
  await copyPairs(ctx, changes, recordOf);
  const profiles = await readProfiles(ctx, usersOf(changes));
  const news = [...owed, ...changes.filter((change) => isChanged(change) && !change.earlierCancels)];
  if (news.length > 0) await announcePairs(ctx, news, profiles, exceptSocketId);
  await tellListChanges(ctx, changes, recordOf);
  return profiles;
}

/** Ends what lies between a user who is being erased and each of the others. */
export async function erasePairs(ctx: Context, pairs: [erasedKey: string, otherKey: string][]): Promise<void> {
  const erase = ([myKey, theirKey]: [string, string]) =>
    rewritePair(ctx, { myKey, theirKey, isCopied: true, isErasure: true }, rules.erase);
  if (pairs.length > 0) await publishPairs(ctx, await inParallel(pairs, erase, PARALLEL_PAIRS));
}

interface Options {
  /** Throws to refuse the change. It runs before the write, so simultaneous changes can pass a limit a little. */
  check?: (mine: FriendsRecord) => void | Promise<void>;
  /** The socket that asked, which gets an answer instead of the news. */
  exceptSocketId?: string;
  /** Set for a block, which must reach a circle's viewers at once even if the request dies. */
  isUrgent?: boolean;
}

/** A user's own change to a pair. It is in effect for both when this returns, with the relationship as the user now has it. */
export async function changeFriendship(
  ctx: Context,
  [myKey, theirKey]: [string, string],
  change: (sides: Sides) => Sides,
  { check, exceptSocketId, isUrgent }: Options = {},
): Promise<Relationship> {
  const unchanged = isOverBudget(ctx) && (await relationshipIfAlreadySo(ctx, [myKey, theirKey], change));
  if (unchanged) return unchanged;
  const record = await readRecord(ctx, myKey);
  await pruneTombstones(ctx, myKey, record);
  await check?.(record);
  const job: FinishPairJob = { kind: 'finish_pair', myKey, theirKey };
  const [hasRepair] = await allFinished([scheduleRepair(ctx, job), isUrgent && scheduleFirstRepair(ctx, job)]);
  const changed = await changePair(ctx, [myKey, theirKey], record, change);
  const profiles = await publishPairs(ctx, [changed], exceptSocketId);
  await erasePairsOfErased(ctx, [changed], profiles, sinceOwnChange);
  await queuePairEvents(ctx, changed, profiles).catch((error) => {
    // The change is in effect. Only if no repair will queue its event must the caller send it again.
    if (!hasRepair) throw error;
    logFault(error, 'queue_event');
  });
  return relationshipOf(changed.after);
}

/** The relationship, if this change would leave it as it is and both records have it. It only reads. */
async function relationshipIfAlreadySo(ctx: Context, keys: [string, string], change: (sides: Sides) => Sides) {
  const pair = await changePair(ctx, keys, {}, (sides) => sides);
  const relationship = relationshipOf(pair.after);
  if (!isDeepStrictEqual(relationshipOf(change(pair.after)), relationship)) return undefined;
  const recordOf = await readRecords(ctx, keys);
  const isCopied = isDeepStrictEqual(relationshipWith(recordOf(keys[0]), keys[1]), relationship);
  return isCopied && withStaleCopies([pair], recordOf).length === 0 ? relationship : undefined;
}

/** Ends the pairs that were changed while one of their users was being erased. `since` is as for `undoWhereErased`. */
export function erasePairsOfErased(
  ctx: Context,
  pairs: PairChange[],
  profiles: Map<string, Profile>,
  since: (userKey: string, pair: PairChange) => number,
) {
  const writes = pairs.flatMap((pair) => [
    { userKey: pair.myKey, otherKey: pair.theirKey, since: since(pair.myKey, pair) },
    { userKey: pair.theirKey, otherKey: pair.myKey, since: since(pair.theirKey, pair) },
  ]);
  return undoWhereErased(profiles, writes, (erased) =>
    erasePairs(
      ctx,
      erased.map(({ userKey, otherKey }) => [userKey, otherKey]),
    ),
  );
}

/** A user who asked or blocked existed then, so any erasure counts. The other may have been erased long before. */
const sinceOwnChange = (userKey: string, { myKey, after }: PairChange) =>
  userKey === myKey && 'otherId' in after.mine ? 0 : Number.POSITIVE_INFINITY;

/**
 * Finishes changes that crashed and were never sent again. Left alone, one user would go on seeing another who no longer
 * has them as a friend. After the usual change, which did finish, it only reads.
 */
export async function repairPairs(ctx: Context, keys: [string, string][]) {
  const pairs = await inParallel(keys, (pair) => readPair(ctx, ...pair), PARALLEL_PAIRS);
  const recordOf = await readRecords(ctx, usersOf(pairs));
  const stale = withStaleCopies(pairs, recordOf);
  await tellBlocks(ctx, pairs, recordOf);
  // A repair may also hide someone, so it goes on regardless.
  await foreseePairArrivals(ctx, stale).catch((error) => logFault(error, 'foresee_arrivals'));
  await copyPairs(ctx, stale, recordOf);
  const profiles = await readProfiles(ctx, usersOf(pairs));
  if (stale.length > 0) await announcePairs(ctx, stale, profiles);
  await tellListChanges(ctx, pairs, recordOf);
  return { pairs, profiles };
}

export async function finishPair(ctx: Context, { myKey, theirKey }: FinishPairJob): Promise<void> {
  const { pairs, profiles } = await repairPairs(ctx, [[myKey, theirKey]]);
  await erasePairsOfErased(ctx, pairs, profiles, sinceOwnChange);
  await inParallel(pairs, (pair) => queuePairEvents(ctx, pair, profiles));
}
