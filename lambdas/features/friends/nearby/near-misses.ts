/**
 * Two changes can overlap so that neither sees the other, and make an arrival only together. So a change also names its
 * near misses, the pairs that one more change could bring into range, and a timer looks at those again. It is enough
 * that one of the two changes names the pair:
 *
 * - Of two moves, the longer does. It ends no further from the edge of the range than its own length.
 * - A friend who appears names every viewer within reach. One who is further away would have to scan.
 * - A viewer who comes online, scans or widens their radius names all their friends, who may have no presence yet.
 * - A change of a friendship names that pair.
 */
import type { Context } from '../../../core/context.ts';
import type { PresenceDraft } from '../../../core/position-change.ts';
import {
  type Anchor,
  type FriendPresence,
  isOnline,
  onScreenSockets,
  shownUntil,
} from '../../../core/presence/presence.ts';
import { distanceMeters, METERS_PER_MILE, type Position } from '../../../platform/geo/distance.ts';
import { isWithinReach } from './anchor.ts';
import type { RecheckArrivalsJob } from './arrival-timers.ts';
import { type Scene, type Scenes, scenesWith, seenIn } from './diff.ts';
import type { Neighbour } from './neighbours.ts';
import type { ViewerAndFriend } from './outbox.ts';

export const awaitsArrivals = (viewer: FriendPresence, now: number) =>
  Boolean(viewer.profile.arrivalAlerts) && isOnline(viewer, now) && onScreenSockets(viewer, now).length === 0;

export const isListed = (scene: Scene, now: number) =>
  isOnline(scene.viewer, now) && Boolean(seenIn(scene, now)?.isInRange);

function isNearMiss([before, after]: Scenes, marginMeters: number, now: number): boolean {
  const seen = awaitsArrivals(after.viewer, now) && !isListed(before, now) && seenIn(after, now);
  if (!seen || seen.isInRange) return false;
  return (seen.miles - after.viewer.profile.settings.radius_miles) * METERS_PER_MILE <= marginMeters;
}

const stepMeters = (from?: Position, to?: Position) => (from && to ? distanceMeters(from, to) : 0);

/** What a timer must look at again after this change of presence, if anything. */
export function nearMissesOf(
  ctx: Context,
  draft: PresenceDraft,
  { anchor, scans }: { anchor?: Anchor; scans: boolean },
  neighbours: Neighbour[],
): Omit<RecheckArrivalsJob, 'kind'> | undefined {
  const { userKey, before, after, now } = draft;
  const [from, to] = [before.profile.settings, after.profile.settings];
  // Friends go by where the user is shown, and the user by where they are.
  const shownStep = stepMeters(before.published?.shown, after.published?.shown);
  const ownStep = stepMeters(before.published, after.published);
  const appears = shownUntil(before.published) <= now || from.mode !== to.mode || (scans && shownStep > 0);
  const looksAfresh =
    awaitsArrivals(after, now) && (!isOnline(before, now) || to.radius_miles > from.radius_miles || scans);

  const pairs: ViewerAndFriend[] = [];
  const listedKeys: string[] = [];
  for (const neighbour of neighbours) {
    const { theirs, mine } = scenesWith(neighbour, draft);
    const isReachable = anchor && isWithinReach(anchor, neighbour.presence.anchor, now, ctx.config);
    const shownMargin = appears && isReachable ? Number.POSITIVE_INFINITY : shownStep;
    if (isNearMiss(theirs, shownMargin, now)) pairs.push([neighbour.key, userKey]);
    if (!looksAfresh && isNearMiss(mine, ownStep, now)) pairs.push([userKey, neighbour.key]);
    if (looksAfresh && mine.some((scene) => isListed(scene, now))) listedKeys.push(neighbour.key);
  }
  if (looksAfresh) return { at: now, pairs, viewer: { key: userKey, listedKeys } };
  return pairs.length > 0 ? { at: now, pairs } : undefined;
}
