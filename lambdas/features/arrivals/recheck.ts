import type { Context } from '../../core/context.ts';
import type { Presence } from '../../core/presence/presence.ts';
import { readPresences } from '../../core/presence/presence-store.ts';
import { distanceMeters, METERS_PER_MILE } from '../../platform/geo/distance.ts';
import { inParallel } from '../../platform/parallel.ts';
import { isWithinReach } from '../friends/nearby/anchor.ts';
import { mayHaveWatchedSince, type RecheckArrivalsJob } from '../friends/nearby/arrival-timers.ts';
import { joinNearSets } from '../friends/nearby/near-set.ts';
import type { ViewerAndFriend } from '../friends/nearby/outbox.ts';
import { keysWith, readRecord } from '../friends/record.ts';
import { queueArrival } from './alert.ts';

const PARALLEL_PAIRS = 25;

/** A friend who was out of the list and is in it now has arrived, unless the viewer was on screen at some time between. */
export async function recheckArrivals(ctx: Context, job: RecheckArrivalsJob): Promise<void> {
  const pairs = [...job.pairs, ...(job.viewer ? await unlistedPairs(ctx, job.viewer) : [])];
  if (pairs.length === 0) return;
  const presences = await readPresences(ctx, [...new Set(pairs.flat())], { consistent: true });
  if (job.viewer) await joinUnfinishedScans(ctx, job.viewer.key, presences);
  const due = pairs.filter(([viewerKey, friendKey]) => {
    const [viewer, friend] = [presences.get(viewerKey), presences.get(friendKey)];
    if (!viewer || !friend || !isWithinRadius(viewer, friend)) return false;
    return !viewer.sockets.some(({ onScreen }) => onScreen) && !mayHaveWatchedSince(ctx, viewer, job.at);
  });
  await inParallel(due, (pair) => queueArrival(ctx, ...pair), PARALLEL_PAIRS);
}

async function unlistedPairs(ctx: Context, { key, listedKeys }: NonNullable<RecheckArrivalsJob['viewer']>) {
  const listed = new Set(listedKeys);
  const unlisted = keysWith(await readRecord(ctx, key), 'friends').filter((friendKey) => !listed.has(friendKey));
  return unlisted.map((friendKey): ViewerAndFriend => [key, friendKey]);
}

/** A friend whose scan overlapped the viewer's, and died, is missing from the near set, where a later move would look. */
async function joinUnfinishedScans(ctx: Context, viewerKey: string, presences: Map<string, Presence>): Promise<void> {
  const own = presences.get(viewerKey)?.anchor;
  const isMissing = ([key, { anchor }]: [string, Presence]) =>
    own && key !== viewerKey && anchor?.revision === undefined && isWithinReach(own, anchor, ctx.now(), ctx.config);
  const friendKeys = [...presences].filter(isMissing).map(([key]) => key);
  await joinNearSets(ctx, viewerKey, friendKeys);
}

/** It only saves reads. `queueArrival` decides whether the viewer may see the friend. */
const isWithinRadius = ({ published: from, profile }: Presence, { published: to }: Presence) =>
  from && to && distanceMeters(from, to.shown) / METERS_PER_MILE <= profile.settings.radius_miles;
