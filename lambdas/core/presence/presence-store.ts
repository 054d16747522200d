import { timeAfterSkew } from '../../platform/clock-skew.ts';
import type { Platform } from '../../platform/platform.ts';
import { compareAndSwap } from '../../platform/store/compare-and-swap.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type Item, ttlAt } from '../../platform/store/store.ts';
import { NEW_PROFILE, readProfile, userItem, userKeyOf } from '../users/profile.ts';
import { DAY_MS } from '../users/visibility.ts';
import {
  dropExpired,
  type FriendPresence,
  keptForCirclesUntil,
  mergeProfile,
  type Presence,
  SOCKET_LIFETIME_MS,
  shownUntil,
} from './presence.ts';
import { asItem, friendPresenceIn, type PresenceItem, presenceIn, withDeviceTracks } from './presence-item.ts';

/** One write of a user's presence. */
export interface PresenceWrite {
  userKey: string;
  before: Presence;
  after: Presence;
  /** The time at which the change was decided. */
  now: number;
  /** For positions and lists: taken before the first read. */
  seq: number;
  /** For removals: taken after the write. Only that of `asTakeBack` beats what a host with a faster clock read before it. */
  removalSeq: number;
}

const presences = new ItemKind<PresenceItem>('live', [withDeviceTracks]);
export const presenceKey = (userKey: string) => userItem(userKey, 'presence');

const NOBODY: Presence = {
  version: 0,
  profile: { version: 0, settings: NEW_PROFILE.settings },
  sockets: [],
  links: [],
  tracks: [],
};

export async function readPresence(ctx: Platform, userKey: string): Promise<Presence | undefined> {
  const stored = await presences.get(ctx, presenceKey(userKey));
  return stored && dropExpired(presenceIn(stored), ctx.now());
}

export async function readPresences(
  ctx: Platform,
  userKeys: string[],
  { consistent }: { consistent: boolean },
): Promise<Map<string, Presence>> {
  const stored = await presences.getMany(ctx, userKeys.map(presenceKey), { consistent });
  return new Map(stored.map((item) => [userKeyOf(item), presenceIn(item)]));
}

/** As `readPresences`, but it unpacks about half as much. An update reads one for each friend nearby. */
export async function readFriendPresences(ctx: Platform, userKeys: string[], { consistent }: { consistent: boolean }) {
  const stored = await presences.storeIn(ctx).getMany(userKeys.map(presenceKey), { consistent, summaries: true });
  return stored.map((item) => ({
    key: userKeyOf(item),
    presence: (item.summary as FriendPresence | undefined) ?? friendPresenceOf(item),
  }));
}

export const friendPresenceOf = (item: Item) => friendPresenceIn(presences.upgraded(item));

/** Presence with its copy of the profile, also for a user who has none stored or has come back after an erasure. */
export async function withProfile(ctx: Platform, userKey: string, presence: Presence | undefined): Promise<Presence> {
  if (presence?.profile.id) return presence;
  return mergeProfile(presence ?? NOBODY, await readProfile(ctx, userKey), ctx.now());
}

/**
 * Changes presence atomically. `decide` may run more than once, may throw, and may give no `presence` to write nothing.
 * The rest of its decision is handed back. Hiding and erasing strip the item instead of deleting it, because a fix that
 * read the old settings could create it again. A presence whose `profile` has no `id` is an erased user's. With `mayGuess`,
 * a server first tries the presence that it last wrote, in place of a read.
 */
export async function commitPresence<D extends { presence?: Presence; alongside?: Promise<unknown> }>(
  ctx: Platform,
  userKey: string,
  decide: (presence: Presence, now: number, version: number) => D | Promise<D>,
  { mayGuess = false } = {},
): Promise<PresenceWrite & { decision: D }> {
  const { before, after, now, seq, decision } = await compareAndSwap(
    ctx,
    presences,
    presenceKey(userKey),
    async (stored, seq) => {
      const current = await withProfile(ctx, userKey, stored && presenceIn(stored));
      const now = ctx.now();
      const before = dropExpired(current, now);
      const decision = await decide(before, now, seq);
      const after = decision.presence ? dropExpired(decision.presence, now) : before;
      const put = decision.presence && { ...asItem(after), ttl: ttlOf(after, now) };
      return { put, alongside: decision.alongside, before, after, now, seq, decision };
    },
    { guess: mayGuess ? guessPresence(ctx, userKey) : undefined },
  );
  return { userKey, before, after, now, seq, removalSeq: Math.max(ctx.now(), seq), decision };
}

function guessPresence(ctx: Platform, userKey: string): PresenceItem | undefined {
  const item = ctx.shortcuts?.lastWritten(presenceKey(userKey));
  return item && presences.upgraded(item);
}

/**
 * A write that may take a position back, with a `seq` that beats every position read before it, on any host. It has the
 * presence as read after that `seq` was taken. So the one `seq` serves for a removal and for a rounded position, and
 * neither undoes a later write.
 */
export async function asTakeBack<Write extends PresenceWrite>(ctx: Platform, write: Write): Promise<Write> {
  const takenAt = await timeAfterSkew(ctx);
  const after = (await readPresence(ctx, write.userKey)) ?? write.after;
  const seq = Math.max(takenAt, write.seq, after.version);
  return { ...write, after, now: ctx.now(), seq, removalSeq: seq };
}

/** For a change that no viewer needs to hear of. Any other goes through `changePresence`. */
export const updatePresence = (ctx: Platform, userKey: string, change: (presence: Presence) => Presence | undefined) =>
  commitPresence(ctx, userKey, (presence) => ({ presence: change(presence) }));

function ttlOf(presence: Presence, now: number): number {
  const { stoppedAt = 0, published, links } = presence;
  // A stop is remembered for as long as a fix from before it could still count as fresh.
  const neededUntil = Math.max(
    now,
    stoppedAt + DAY_MS,
    shownUntil(published),
    keptForCirclesUntil(presence),
    ...links.map(({ until }) => until),
  );
  return ttlAt(neededUntil + SOCKET_LIFETIME_MS);
}
