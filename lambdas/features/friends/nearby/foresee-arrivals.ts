/**
 * An arrival is a difference between two states, and the write that causes it replaces the first of them. So a stack that
 * sends `friend.arrived` also compares before the write, and queues what it finds. A later comparison can't stand in for
 * that, since friends move and leave the screen meanwhile. Nothing here throws: the change may be one that hides, and an
 * error that came only with an arrival would tell of a friend whom the user may not see.
 */
import type { Context } from '../../../core/context.ts';
import { wantsEvent } from '../../../core/emit-event.ts';
import type { PresenceDraft } from '../../../core/position-change.ts';
import {
  type Anchor,
  type ForeseenArrivals,
  isOnline,
  onScreenSockets,
  type Presence,
  shownUntil,
} from '../../../core/presence/presence.ts';
import { readPresences } from '../../../core/presence/presence-store.ts';
import { latestOnAnyClock } from '../../../platform/clock-skew.ts';
import { isSamePlace } from '../../../platform/geo/distance.ts';
import { logFault } from '../../../platform/log.ts';
import { allFinished, chunks, inParallel } from '../../../platform/parallel.ts';
import { scheduleIfPossible } from '../../../platform/timers.ts';
import { type PairChange, relationshipOf, reversed } from '../pair.ts';
import { isFriend, mirrored, type Relationship } from '../relationship.ts';
import { isWithinReach, reanchor } from './anchor.ts';
import { joinNearSets } from './near-set.ts';
import { findNeighbours, type Neighbour } from './neighbours.ts';
import { addNews, emptyOutbox, type Outbox } from './outbox.ts';

/** Announces the arrivals whose write was made, if its handler has not. */
export interface ConfirmArrivalsJob extends ForeseenArrivals {
  kind: 'confirm_arrivals';
}

/** By then a handler that lived has usually had its arrivals announced, and the job only reads that. */
const CONFIRM_AFTER_MS = 2000;
/** Keeps a job within the queue's 256 KB. */
const PAIRS_PER_JOB = 5000;
/** While the queue is down, arrivals must not grow presence without bound. */
const MAX_UNQUEUED = { changes: 10, pairs: 100 };

/** Queues the arrivals that a change of presence is about to cause. Returns the presence to write. */
export async function foreseeArrivals(ctx: Context, draft: PresenceDraft): Promise<Presence> {
  const { before, after, now, fixes } = draft;
  if (!wantsEvent(ctx, 'friend.arrived')) return after;

  const earlier = (after.published && after.unqueuedArrivals) || [];
  // Only a fix tries these again. Friends know when fixes come, and not when the user does anything else.
  const refused = fixes ? await queueAll(ctx, earlier) : earlier;
  const pairs = await arrivalsThrough(ctx, draft).catch(noneAfterFault);
  const unqueued = [...refused, ...(await queueAll(ctx, [{ at: now, pairs }]))]
    .slice(-MAX_UNQUEUED.changes)
    .map(({ at, pairs }) => ({ at, pairs: pairs.slice(0, MAX_UNQUEUED.pairs) }));

  const losesSocket = after.profile.arrivalAlerts && before.sockets.some(({ id }) => !hasSocket(after, id));
  return {
    ...after,
    unqueuedArrivals: unqueued.length > 0 ? unqueued : undefined,
    socketClosedAt: losesSocket ? now : after.socketClosedAt,
  };
}

const hasSocket = ({ sockets }: Presence, socketId: string) => sockets.some(({ id }) => id === socketId);

async function arrivalsThrough(ctx: Context, draft: PresenceDraft) {
  const { userKey, before, after, now, version } = draft;
  const { anchor, scans } = reanchor(after, now, version);
  if (!scans && !mayComeIntoView(draft) && !maySeeMore(draft)) return [];

  const neighbours = (await findNeighbours(ctx, userKey, scans ? undefined : anchor)).filter(
    ({ presence }) => presence.profile.arrivalAlerts || after.profile.arrivalAlerts,
  );
  const outbox = emptyOutbox();
  const clock = clockAt(now);
  for (const { key, presence, relationship } of neighbours) {
    const seenBy = (owner: Presence) => ({ viewer: presence, owner, relationship: mirrored(relationship) });
    const seenFrom = (viewer: Presence) => ({ viewer, owner: presence, relationship });
    addNews(outbox, [key, userKey], [seenBy(before), seenBy(after)], clock);
    addNews(outbox, [userKey, key], [seenFrom(before), seenFrom(after)], clock);
  }
  if (scans && anchor) await joinAhead(ctx, draft, anchor, neighbours).catch(noneAfterFault);
  return offScreenPairs(ctx, outbox);
}

function mayComeIntoView({ before, after, now }: PresenceDraft): boolean {
  const [a, b] = [before.published, after.published];
  if (!b || shownUntil(b) <= now) return false;
  const [from, to] = [before.profile.settings.mode, after.profile.settings.mode];
  return !a || shownUntil(a) <= now || !isSamePlace(a.shown, b.shown) || (from !== to && from !== 'friends');
}

function maySeeMore({ before, after, now, fixes }: PresenceDraft): boolean {
  const [a, b] = [before.published, after.published];
  const senderId = fixes?.delivery.via === 'socket' ? fixes.delivery.socketId : undefined;
  const isWatching = onScreenSockets(after, now).some(({ id }) => id === senderId);
  if (!b || !after.profile.arrivalAlerts || !isOnline(after, now) || isWatching) return false;
  const isWider = after.profile.settings.radius_miles > before.profile.settings.radius_miles;
  return !a || !isOnline(before, now) || !isSamePlace(a, b) || isWider;
}

/**
 * A scan that dies leaves the user out of friends' near sets until their next write, and those friends could come into
 * range unnoticed. So the user joins first. Those who were within reach of a settled anchor have the user already.
 */
function joinAhead(ctx: Context, { userKey, before, now }: PresenceDraft, anchor: Anchor, neighbours: Neighbour[]) {
  const settled = before.anchor?.revision !== undefined && before.anchor.until > now ? before.anchor : undefined;
  const reaches = (from: Anchor | undefined, { presence }: Neighbour) =>
    from && isWithinReach(from, presence.anchor, now, ctx.config);
  const keys = neighbours.filter((each) => reaches(anchor, each) && !reaches(settled, each)).map(({ key }) => key);
  return joinNearSets(ctx, userKey, keys);
}

/** A change of a pair, which is dated only once it is stored. */
type PairDraft = Pick<PairChange, 'myKey' | 'theirKey' | 'before' | 'after'> & { version?: number };

/** Queues the arrivals that these changes cause by taking effect. */
export async function foreseePairArrivals(ctx: Context, changes: PairDraft[]): Promise<void> {
  if (!wantsEvent(ctx, 'friend.arrived')) return;
  const at = ctx.now();
  await queueAll(ctx, [{ at, pairs: await arrivalsAmong(ctx, changes, at).catch(noneAfterFault) }]);
}

/** Each change as each of its two users sees it. */
export const directionsOf = (changes: PairDraft[]) =>
  changes.flatMap(({ myKey, theirKey, before, after, version }) => [
    { viewerKey: myKey, ownerKey: theirKey, before, after, version },
    { viewerKey: theirKey, ownerKey: myKey, before: reversed(before), after: reversed(after), version },
  ]);

/** How much of a friend a viewer is allowed: nothing, what friends see, or what close friends see. */
const accessOf = (relationship: Relationship) =>
  !isFriend(relationship) || relationship.muted ? 0 : relationship.closeToThem ? 2 : 1;

async function arrivalsAmong(ctx: Context, changes: PairDraft[], now: number) {
  const widened = directionsOf(changes).filter(
    ({ before, after }) => accessOf(relationshipOf(after)) > accessOf(relationshipOf(before)),
  );
  if (widened.length === 0) return [];
  const keys = new Set(widened.flatMap(({ viewerKey, ownerKey }) => [viewerKey, ownerKey]));
  const presences = await readPresences(ctx, [...keys], { consistent: true });
  const outbox = emptyOutbox();
  for (const { viewerKey, ownerKey, before, after, version } of widened) {
    const [viewer, owner] = [presences.get(viewerKey), presences.get(ownerKey)];
    if (!viewer || !owner || mayHaveWatchedSince(ctx, viewer, version)) continue;
    const scene = (sides: PairChange['after']) => ({ viewer, owner, relationship: relationshipOf(sides) });
    addNews(outbox, [viewerKey, ownerKey], [scene(before), scene(after)], clockAt(now));
  }
  return offScreenPairs(ctx, outbox);
}

/**
 * Whether the viewer may have left the screen since a pair was changed. A repair puts that change into effect late, and
 * must not announce an arrival to someone who was watching when it was made.
 */
export function mayHaveWatchedSince(ctx: Context, viewer: Presence, changedAt = Number.POSITIVE_INFINITY): boolean {
  const leftAt = Math.max(viewer.socketClosedAt ?? 0, ...viewer.sockets.map(({ viewAt = 0 }) => viewAt));
  return latestOnAnyClock(ctx, leftAt) >= changedAt;
}

/** No message is sent from here, so no `seq` matters. */
const clockAt = (now: number) => ({ now, seq: now, removalSeq: now });

/** After the write, a push finds out which sockets are gone. Before it, they have to be asked. */
async function offScreenPairs(ctx: Context, { alerts }: Outbox): Promise<ForeseenArrivals['pairs']> {
  const ids = [...new Set(alerts.flatMap((alert) => alert.onScreenSockets.map(({ id }) => id)))];
  const outcomes = await inParallel(ids, (id) => ctx.gateway.probe(id));
  const gone = new Set(ids.filter((_, index) => outcomes[index] === 'gone'));
  return alerts.filter((alert) => alert.onScreenSockets.every(({ id }) => gone.has(id))).map(({ pair }) => pair);
}

/** Returns those that the queue refused. */
async function queueAll(ctx: Context, foreseen: ForeseenArrivals[]): Promise<ForeseenArrivals[]> {
  const parts = foreseen.flatMap(({ at, pairs }) => chunks(pairs, PAIRS_PER_JOB).map((pairs) => ({ at, pairs })));
  const queued = await allFinished(
    parts.map((part) =>
      scheduleIfPossible<ConfirmArrivalsJob>(ctx, { kind: 'confirm_arrivals', ...part }, part.at + CONFIRM_AFTER_MS),
    ),
  );
  return parts.filter((_, index) => !queued[index]);
}

function noneAfterFault(error: unknown): [] {
  logFault(error, 'foresee_arrivals');
  return [];
}
