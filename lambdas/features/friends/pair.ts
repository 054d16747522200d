import { isDeepStrictEqual } from 'node:util';
import type { Context } from '../../core/context.ts';
import { LAST_KNOWN_MS } from '../../core/users/circle-shares.ts';
import type { Profile } from '../../core/users/profile.ts';
import { DAY_MS } from '../../core/users/visibility.ts';
import { compareAndSwap, type Versioned } from '../../platform/store/compare-and-swap.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type ReadOptions, ttlAt } from '../../platform/store/store.ts';
import { type Cancels, countCancels } from './cancels.ts';
import { emitPairEvent, eventTypeOf, type PairEvent, withEvent } from './pair-events.ts';
import { type Relationship, statusOf } from './relationship.ts';

/** What one user has chosen about the other. Only what is true is stored. */
export interface Side {
  /** The other user's ID, kept while this side wants or blocks them, as they may never have called. */
  otherId?: string;
  wants?: boolean;
  /** This user's own name for someone they have asked. */
  label?: string;
  close?: boolean;
  muted?: boolean;
  blocks?: boolean;
}

/** A pair, as the user who changes it sees it. */
export interface Sides {
  mine: Side;
  theirs: Side;
}

/** The truth about a friendship. Both friends records hold a copy. */
interface PairItem extends Versioned {
  sides: Record<string, Side>;
  /** When a block was last lifted. */
  unblockedAt?: number;
  cancels?: Cancels;
  /** Events for the app's backend that have yet to be queued, oldest first. */
  unqueued?: PairEvent[];
  ttl?: number;
}

export interface PairChange {
  myKey: string;
  theirKey: string;
  before: Sides;
  after: Sides;
  /** If the change makes or cancels a request: how many the same user has cancelled lately. */
  earlierCancels?: number;
  /** Zero for two users who have never had anything to do with each other. */
  version: number;
  unqueued?: PairEvent[];
}

const EMPTY_PAIR_KEPT_MS = 24 * 3_600_000;

/** An unblock is remembered for as long as a trail or a circle's events can reach back to the block. */
const unblockKeptMs = ({ config }: Context) => Math.max(LAST_KNOWN_MS, config.historyHours * 3_600_000);

const pairItems = new ItemKind<PairItem>('durable');
export const pairKey = (a: string, b: string) => ({ pk: `P#${[a, b].sort().join('#')}`, sk: 'pair' });

export const reversed = ({ mine, theirs }: Sides): Sides => ({ mine: theirs, theirs: mine });

/** A change of a pair, which has a version only once it is stored. */
export type PairDraft = Pick<PairChange, 'myKey' | 'theirKey' | 'before' | 'after'> & { version?: number };

/** Each change as each of its two users sees it. */
export const directionsOf = (changes: PairDraft[]) =>
  changes.flatMap(({ myKey, theirKey, before, after, version }) => [
    { viewerKey: myKey, ownerKey: theirKey, before, after, version },
    { viewerKey: theirKey, ownerKey: myKey, before: reversed(before), after: reversed(after), version },
  ]);

export const relationshipOf = ({ mine, theirs }: Sides): Relationship => ({
  wants: Boolean(mine.wants),
  wanted: Boolean(theirs.wants && !mine.blocks),
  close: Boolean(mine.close),
  closeToThem: Boolean(theirs.close && !mine.blocks),
  muted: Boolean(mine.muted),
  mutedByThem: Boolean(theirs.muted),
  blocks: Boolean(mine.blocks),
});

const compact = (side: Side): Side => Object.fromEntries(Object.entries(side).filter(([, value]) => value));

interface PairToChange {
  myKey: string;
  theirKey: string;
  /** A record lists the pair, so there is something to correct. */
  isCopied: boolean;
  /** An erased user leaves their circles, so no unblock need be remembered. */
  isErasure?: boolean;
}

const sidesIn = (item: PairItem | undefined, myKey: string, theirKey: string): Sides => ({
  mine: item?.sides[myKey] ?? {},
  theirs: item?.sides[theirKey] ?? {},
});

/** The pair's own item, as a change that changes nothing. */
export async function readPair(ctx: Context, myKey: string, theirKey: string): Promise<PairChange> {
  const item = await pairItems.get(ctx, pairKey(myKey, theirKey));
  const sides = sidesIn(item, myKey, theirKey);
  return { myKey, theirKey, before: sides, after: sides, version: item?.version ?? 0, unqueued: item?.unqueued };
}

/** Changes the pair's own item. */
export async function rewritePair(
  ctx: Context,
  { myKey, theirKey, isCopied, isErasure }: PairToChange,
  change: (sides: Sides) => Sides | Promise<Sides>,
): Promise<PairChange> {
  const decide = async (stored: PairItem | undefined, version: number) => {
    const before = sidesIn(stored, myKey, theirKey);
    const next = await change(before);
    const [mine, theirs] = [compact(next.mine), compact(next.theirs)];
    if (isDeepStrictEqual({ mine, theirs }, before) && (stored || !isCopied)) return { before };
    const { cancels, earlierCancels } = countCancels(stored?.cancels, myKey, before, { mine, theirs }, ctx.now());
    const lastUnblockAt = before.mine.blocks && !mine.blocks ? ctx.now() : stored?.unblockedAt;
    const unblockedAt = isErasure ? undefined : lastUnblockAt;
    const keptUntil = Math.max(ctx.now() + EMPTY_PAIR_KEPT_MS, (unblockedAt ?? 0) + unblockKeptMs(ctx) + DAY_MS);
    const ttl = mine.otherId || theirs.otherId ? undefined : ttlAt(keptUntil);
    const event = earlierCancels > 0 ? undefined : eventOf(myKey, before, { mine, theirs }, version);
    const unqueued = isErasure ? undefined : withEvent(ctx, stored?.unqueued, event);
    const sides = { [myKey]: mine, [theirKey]: theirs };
    const put = { cancels: isErasure ? undefined : cancels, sides, unblockedAt, unqueued, ttl };
    return { before, earlierCancels, put };
  };
  const { before, earlierCancels, item } = await compareAndSwap(ctx, pairItems, pairKey(myKey, theirKey), decide);
  const { version = 0, unqueued } = item ?? {};
  return { myKey, theirKey, before, after: sidesIn(item, myKey, theirKey), earlierCancels, version, unqueued };
}

function eventOf(userKey: string, before: Sides, after: Sides, version: number): PairEvent | undefined {
  const type = eventTypeOf(statusOf(relationshipOf(before)), statusOf(relationshipOf(after)), !!after.theirs.blocks);
  const { mine, theirs } = type === 'friend.removed' ? before : after;
  return type && { type, version, userKey, userId: theirs.otherId, friendId: mine.otherId };
}

/** Queues the events that a pair holds, and then clears them. If it has changed since, that change does both again. */
export async function queuePairEvents(ctx: Context, pair: PairChange, profiles: Map<string, Profile>): Promise<void> {
  const { myKey, theirKey, version, unqueued } = pair;
  if (!unqueued) return;
  for (const event of unqueued) await emitPairEvent(ctx, event, profiles);
  // The version stays as it is, or the copies in the friends records would look out of date.
  await pairItems.update(ctx, pairKey(myKey, theirKey), { remove: ['unqueued'] }, { equals: ['version', version] });
}

/** A user's own sides of their pairs, by the others' keys. */
export async function readOwnSides(
  ctx: Context,
  myKey: string,
  otherKeys: string[],
  options?: ReadOptions,
): Promise<Map<string, Side>> {
  const keys = otherKeys.map((key) => pairKey(myKey, key));
  const pairs = await pairItems.getMany(ctx, keys, options);
  return new Map(
    pairs.flatMap(({ sides }) => {
      const mine = sides[myKey];
      const otherKey = Object.keys(sides).find((key) => key !== myKey);
      return otherKey && mine ? [[otherKey, mine]] : [];
    }),
  );
}

/** Whether either of two users blocks the other. Times are epoch milliseconds. */
export interface BlockState {
  isBlocked: boolean;
  /** Neither has blocked the other since this time. */
  clearSince: number;
  /** No later than the pair's last change. */
  changedAt: number;
}

/** The blocks between a user and each of the others, for one read each. */
export async function readBlockStates(ctx: Context, myKey: string, otherKeys: string[]) {
  const keys = otherKeys.filter((key) => key !== myKey).map((key) => pairKey(myKey, key));
  const pairs = keys.length > 0 ? await pairItems.getMany(ctx, keys) : [];
  // It moves once a day, so that two reads in a row agree.
  const forgottenUntil = Math.floor((ctx.now() - unblockKeptMs(ctx)) / DAY_MS) * DAY_MS;
  return (otherKey: string): BlockState => {
    const {
      sides = {},
      unblockedAt = 0,
      version = 0,
    } = pairs.find(({ pk }) => pk === pairKey(myKey, otherKey).pk) ?? {};
    const isBlocked = Object.values<Side>(sides).some(({ blocks }) => blocks);
    return { isBlocked, clearSince: Math.max(unblockedAt, forgottenUntil), changedAt: version };
  };
}
