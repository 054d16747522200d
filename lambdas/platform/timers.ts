import { logFault } from './log.ts';
import type { Platform } from './platform.ts';

/** Work for the timers function. It runs at least once, so it checks its own record when due; nothing cancels it. */
export interface Job {
  kind: string;
}

export const TIMER_FORMAT = 1;
const MAX_DELAY_SECONDS = 900;

/** Runs `job` at `dueAt` (epoch ms). SQS can delay a message for 15 minutes, so a later timer is queued repeatedly. */
export function schedule<J extends Job>(ctx: Platform, job: J, dueAt = ctx.now()): Promise<void> {
  const timer = { v: TIMER_FORMAT, job, dueAt };
  const delaySeconds = Math.ceil((dueAt - ctx.now()) / 1000);
  return ctx.queue.send(JSON.stringify(timer), Math.min(MAX_DELAY_SECONDS, Math.max(0, delaySeconds)));
}

/** For a job that is only a safety net: a queue that is down must not stop anyone hiding. True if it was queued. */
export async function scheduleIfPossible<J extends Job>(ctx: Platform, job: J, dueAt?: number): Promise<boolean> {
  try {
    await schedule(ctx, job, dueAt);
    return true;
  } catch (error) {
    logFault(error, job.kind);
    return false;
  }
}

/** By this long after it began, a request has either finished or died. */
export const REQUEST_LIFETIME_MS = 35_000;

/** Call it before the first write of a change. The job finishes that change if its request dies half-way. */
export const scheduleRepair = <J extends Job>(ctx: Platform, job: J) =>
  scheduleIfPossible(ctx, job, ctx.now() + REQUEST_LIFETIME_MS);

/** For a change that must reach viewers within 2 s even if its request dies. The job may overlap a slow request. */
export const scheduleFirstRepair = <J extends Job>(ctx: Platform, job: J) =>
  scheduleIfPossible(ctx, job, ctx.now() + 1000);
