/**
 * An arrival is a difference between two states, and the write that causes it replaces the first of them. So a stack that
 * sends `friend.arrived` also compares before the write, and queues what it finds. A later comparison can't stand in for
 * that, since friends move and leave the screen meanwhile. Nothing here throws: the change may be one that hides, and an
 * error that came only with an arrival would tell of a friend whom the user may not see.
 */
import type { Context } from '../../../core/context.ts';
import { wantsEvent } from '../../../core/emit-event.ts';
import type { PresenceDraft } from '../../../core/position-change.ts';
import { type Anchor, isOnline, onScreenSockets, type Presence, shownUntil } from '../../../core/presence/presence.ts';
import { isSamePlace } from '../../../platform/geo/distance.ts';
import { logFault } from '../../../platform/log.ts';
import { allFinished } from '../../../platform/parallel.ts';
import { isWithinReach, reanchor } from './anchor.ts';
import { arrivalsIn, type Comparison, queueConfirmations, queueRecheck } from './arrival-timers.ts';
import { scenesWith } from './diff.ts';
import { nearMissesOf } from './near-misses.ts';
import { joinNearSets } from './near-set.ts';
import { findNeighbours, type Neighbour } from './neighbours.ts';
import type { ViewerAndFriend } from './outbox.ts';

/** While the queue is down, arrivals must not grow presence without bound. */
const MAX_UNQUEUED = { changes: 10, pairs: 100 };

/** Queues the arrivals that a change of presence is about to cause. Returns the presence to write. */
export async function foreseeArrivals(ctx: Context, draft: PresenceDraft): Promise<Presence> {
  const { before, after, now, fixes } = draft;
  if (!wantsEvent(ctx, 'friend.arrived')) return after;

  const earlier = (after.published && after.unqueuedArrivals) || [];
  // Only a fix tries these again. Friends know when fixes come, and not when the user does anything else.
  const refused = fixes ? await queueConfirmations(ctx, earlier) : earlier;
  const pairs = await lookAhead(ctx, draft).catch(noneAfterFault);
  const unqueued = [...refused, ...(await queueConfirmations(ctx, [{ at: now, pairs }]))]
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

/** Returns the arrivals that the change causes, and queues a timer for its near misses. */
async function lookAhead(ctx: Context, draft: PresenceDraft): Promise<ViewerAndFriend[]> {
  const { userKey, after, now, version, fixes } = draft;
  const { anchor, scans } = reanchor(after, now, version);
  // A scan can fall due at any write. One that only hides must not wait for it.
  if (!(scans && fixes) && !mayComeIntoView(draft) && !maySeeMore(draft)) return [];

  const neighbours = (await findNeighbours(ctx, userKey, scans ? undefined : anchor)).filter(
    ({ presence }) => presence.profile.arrivalAlerts || after.profile.arrivalAlerts,
  );
  const comparisons = neighbours.flatMap((neighbour): Comparison[] => {
    const { theirs, mine } = scenesWith(neighbour, draft);
    return [
      { pair: [neighbour.key, userKey], scenes: theirs },
      { pair: [userKey, neighbour.key], scenes: mine },
    ];
  });
  const nearMisses = nearMissesOf(ctx, draft, { anchor, scans }, neighbours);
  const [arrivals] = await allFinished([
    arrivalsIn(ctx, comparisons, now),
    nearMisses && queueRecheck(ctx, nearMisses),
    scans && anchor && joinAhead(ctx, draft, anchor, neighbours).catch(noneAfterFault),
  ]);
  return arrivals;
}

/** Whether a friend may see the user in range who didn't before. */
function mayComeIntoView({ before, after, now }: PresenceDraft): boolean {
  const [a, b] = [before.published, after.published];
  if (!b || shownUntil(b) <= now) return false;
  const [from, to] = [before.profile.settings.mode, after.profile.settings.mode];
  return !a || shownUntil(a) <= now || !isSamePlace(a.shown, b.shown) || (from !== to && from !== 'friends');
}

/** Whether the user wants arrivals, and may see a friend in range whom they didn't before. */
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

function noneAfterFault(error: unknown): [] {
  logFault(error, 'foresee_arrivals');
  return [];
}
