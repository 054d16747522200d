/** The timers that are queued ahead of a write, so that `friend.arrived` survives a crash. `features/arrivals/` runs them. */
import type { Context } from '../../../core/context.ts';
import type { ForeseenArrivals, Presence } from '../../../core/presence/presence.ts';
import { latestOnAnyClock } from '../../../platform/clock-skew.ts';
import { allFinished, chunks, inParallel } from '../../../platform/parallel.ts';
import { scheduleIfPossible, scheduleRepair } from '../../../platform/timers.ts';
import type { Scenes } from './diff.ts';
import { addNews, emptyOutbox, pairsOffScreen, type ViewerAndFriend } from './outbox.ts';

/** Announces the arrivals whose write was made, if its handler has not. */
export interface ConfirmArrivalsJob extends ForeseenArrivals {
  kind: 'confirm_arrivals';
}

/** Announces the friends who were not in a viewer's list at `at`, and are once the requests of that time have ended. */
export interface RecheckArrivalsJob {
  kind: 'recheck_arrivals';
  at: number;
  pairs: ViewerAndFriend[];
  /** Stands for a pair with each of this viewer's friends, except those who were in their list. */
  viewer?: { key: string; listedKeys: string[] };
}

/** What a change does to one viewer's sight of one friend. */
export interface Comparison {
  pair: ViewerAndFriend;
  scenes: Scenes;
}

/** By then a handler that lived has usually had its arrivals announced, and the job only reads that. */
const CONFIRM_AFTER_MS = 2000;
/** Keeps a job within the queue's 256 KB. */
const PAIRS_PER_JOB = 5000;

/** The pairs that make an arrival. After the write, a push finds out which sockets are gone. Before it, they are asked. */
export async function arrivalsIn(ctx: Context, comparisons: Comparison[], now: number): Promise<ViewerAndFriend[]> {
  const outbox = emptyOutbox();
  // No message is sent from here, so no `seq` matters.
  for (const { pair, scenes } of comparisons) addNews(outbox, pair, scenes, { now, seq: now, removalSeq: now });
  const ids = [...new Set(outbox.alerts.flatMap((alert) => alert.onScreenSockets.map(({ id }) => id)))];
  const outcomes = await inParallel(ids, (id) => ctx.gateway.probe(id));
  return pairsOffScreen(outbox.alerts, new Set(ids.filter((_, index) => outcomes[index] === 'gone')));
}

/** Returns those that the queue refused. */
export async function queueConfirmations(ctx: Context, foreseen: ForeseenArrivals[]): Promise<ForeseenArrivals[]> {
  const parts = foreseen.flatMap(({ at, pairs }) => chunks(pairs, PAIRS_PER_JOB).map((pairs) => ({ at, pairs })));
  const queued = await allFinished(
    parts.map((part) =>
      scheduleIfPossible<ConfirmArrivalsJob>(ctx, { kind: 'confirm_arrivals', ...part }, part.at + CONFIRM_AFTER_MS),
    ),
  );
  return parts.filter((_, index) => !queued[index]);
}

/** True if it was queued. */
export const queueRecheck = (ctx: Context, recheck: Omit<RecheckArrivalsJob, 'kind'>) =>
  scheduleRepair<RecheckArrivalsJob>(ctx, { kind: 'recheck_arrivals', ...recheck });

/** Whether the viewer may have left the screen since then. An arrival that is found late may be one that they watched. */
export function mayHaveWatchedSince(ctx: Context, viewer: Presence, since = Number.POSITIVE_INFINITY): boolean {
  const leftAt = Math.max(viewer.socketClosedAt ?? 0, ...viewer.sockets.map(({ viewAt = 0 }) => viewAt));
  return latestOnAnyClock(ctx, leftAt) >= since;
}
