import type { Context } from '../../core/context.ts';
import type { Jobs } from '../../core/feature.ts';
import { allFinished, chunks, inParallel } from '../../platform/parallel.ts';
import { type Job, schedule } from '../../platform/timers.ts';
import type { FriendArrivalsJob } from '../friends/nearby/outbox.ts';
import { queueArrival, sendArrival } from './alert.ts';
import { confirmArrivals } from './confirm.ts';
import { recheckArrivals } from './recheck.ts';

/** Few enough that a batch of ten such jobs finishes well within the function's time-out. */
const PAIRS_PER_JOB = 25;
const PARALLEL_SENDS = 20;

/** A job with too many pairs is queued again in parts. */
const inParts =
  <J extends Job & Pick<FriendArrivalsJob, 'pairs'>>(run: (ctx: Context, job: J) => Promise<unknown>) =>
  (ctx: Context, job: J) =>
    job.pairs.length > PAIRS_PER_JOB
      ? inParallel(chunks(job.pairs, PAIRS_PER_JOB), (pairs) => schedule(ctx, { ...job, pairs }), PARALLEL_SENDS)
      : run(ctx, job);

const notifyArrivals = (ctx: Context, { pairs }: FriendArrivalsJob) =>
  allFinished(pairs.map(([viewerKey, friendKey]) => queueArrival(ctx, viewerKey, friendKey)));

export const jobs: Jobs = {
  friend_arrivals: inParts(notifyArrivals),
  confirm_arrivals: inParts(confirmArrivals),
  recheck_arrivals: recheckArrivals,
  send_arrival: sendArrival,
};
