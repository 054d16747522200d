import type { Context } from '../../core/context.ts';
import { isOnline } from '../../core/presence/presence.ts';
import { readPresences } from '../../core/presence/presence-store.ts';
import { allFinished } from '../../platform/parallel.ts';
import { REQUEST_LIFETIME_MS, schedule } from '../../platform/timers.ts';
import type { ConfirmArrivalsJob, RecheckArrivalsJob } from '../friends/nearby/arrival-timers.ts';
import { seeFriend, viewpointOf } from '../friends/nearby/visible-friend.ts';
import { readPair, relationshipOf } from '../friends/pair.ts';
import { KEEP_SECONDS, queueArrival } from './alert.ts';
import { type Arrival, readCooldown, startCooldown } from './cooldown.ts';

/**
 * Announces arrivals that were queued before their write. If that write may still be to come, the stricter recheck takes
 * over: what it finds may be due to a later change, which the viewer may have watched.
 */
export async function confirmArrivals(ctx: Context, { at, pairs }: ConfirmArrivalsJob): Promise<void> {
  const recheckAt = at + REQUEST_LIFETIME_MS;
  const mayBeRunning = ctx.now() < recheckAt;
  const confirmed = await allFinished(pairs.map((pair) => confirm(ctx, pair, at)));
  const left = pairs.filter((_, index) => !confirmed[index]);
  if (left.length === 0 || !mayBeRunning) return;
  await schedule<RecheckArrivalsJob>(ctx, { kind: 'recheck_arrivals', at, pairs: left }, recheckAt);
}

/** True if the arrival has been announced, or fell within the cooldown of an earlier one. */
async function confirm(ctx: Context, [viewerKey, friendKey]: [string, string], at: number): Promise<boolean> {
  const cooldown = await readCooldown(ctx, viewerKey, friendKey, at);
  if (cooldown && !cooldown.unqueued && !cooldown.alertOwedUntil) return true;
  if (!cooldown) {
    const unqueued = await arrivalAt(ctx, viewerKey, friendKey, at);
    if (!unqueued) return false;
    await startCooldown(ctx, viewerKey, friendKey, { unqueued, alertOwedUntil: ctx.now() + KEEP_SECONDS * 1000 });
  }
  await queueArrival(ctx, viewerKey, friendKey);
  return true;
}

/**
 * The arrival, if the viewer may see the friend in range, as they could not before the write. Freshness is judged as of
 * `at`, so that a late job loses nothing. All else is judged as it is now, so hiding since then stops the event.
 */
async function arrivalAt(ctx: Context, viewerKey: string, friendKey: string, at: number): Promise<Arrival | undefined> {
  const presences = await readPresences(ctx, [viewerKey, friendKey], { consistent: true });
  const [viewer, friend] = [presences.get(viewerKey), presences.get(friendKey)];
  const viewerId = viewer?.profile.id;
  if (!viewerId || !viewer.profile.arrivalAlerts || !viewer.published || !isOnline(viewer, at) || !friend) return;
  // The pair's own item is read, since a request that died may not have copied it to the friends records.
  const pair = await readPair(ctx, viewerKey, friendKey);
  const seen = seeFriend(viewpointOf(viewer.published, viewer), friend, relationshipOf(pair.after), at);
  const isNews = seen?.isInRange && seen.shown.updatedAt > at - KEEP_SECONDS * 1000;
  return isNews ? { at, viewerId, friendId: seen.id } : undefined;
}
