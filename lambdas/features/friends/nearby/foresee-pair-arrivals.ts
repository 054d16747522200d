import { AppError } from '../../../../protocol/errors.ts';
import type { Context } from '../../../core/context.ts';
import { wantsEvent } from '../../../core/emit-event.ts';
import { readPresences } from '../../../core/presence/presence-store.ts';
import { directionsOf, type PairDraft, relationshipOf, type Sides } from '../pair.ts';
import { isFriend } from '../relationship.ts';
import {
  arrivalsIn,
  type Comparison,
  mayHaveWatchedSince,
  queueConfirmations,
  queueRecheck,
} from './arrival-timers.ts';
import { awaitsArrivals, isListed } from './near-misses.ts';
import type { ViewerAndFriend } from './outbox.ts';

/** How much of a friend a viewer is allowed: nothing, what friends see, or what close friends see. */
function accessOf(sides: Sides): number {
  const relationship = relationshipOf(sides);
  if (!isFriend(relationship) || relationship.muted) return 0;
  return relationship.closeToThem ? 2 : 1;
}

/**
 * As `foreseeArrivals`, for changes of friendships. A change that lets someone see more throws if the queue is down, as
 * nothing would queue its arrival later. Any other makes no call here.
 */
export async function foreseePairArrivals(ctx: Context, changes: PairDraft[]): Promise<void> {
  if (!wantsEvent(ctx, 'friend.arrived')) return;
  const widened = directionsOf(changes).filter(({ before, after }) => accessOf(after) > accessOf(before));
  if (widened.length === 0) return;

  const at = ctx.now();
  const keys = new Set(widened.flatMap(({ viewerKey, ownerKey }) => [viewerKey, ownerKey]));
  const presences = await readPresences(ctx, [...keys], { consistent: true });
  const comparisons: Comparison[] = [];
  const unlisted: ViewerAndFriend[] = [];
  for (const { viewerKey, ownerKey, before, after, version } of widened) {
    const [viewer, owner] = [presences.get(viewerKey), presences.get(ownerKey)];
    // Only a repair's changes have a version. It puts them into effect late.
    if (!viewer || mayHaveWatchedSince(ctx, viewer, version)) continue;
    const pair: ViewerAndFriend = [viewerKey, ownerKey];
    const scene = owner && ((sides: Sides) => ({ viewer, owner, relationship: relationshipOf(sides) }));
    if (scene) comparisons.push({ pair, scenes: [scene(before), scene(after)] });
    if (awaitsArrivals(viewer, at) && !(scene && isListed(scene(before), at))) unlisted.push(pair);
  }

  // It is queued even with no pairs: an error that came only with some would tell of a friend who may be hiding.
  if (!(await queueRecheck(ctx, { at, pairs: unlisted }))) {
    throw new AppError('unavailable', 'This change could not be made. Try again in a moment.');
  }
  await queueConfirmations(ctx, [{ at, pairs: await arrivalsIn(ctx, comparisons, at) }]);
}
