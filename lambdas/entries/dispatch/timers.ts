import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import * as z from 'zod';
import type { Context } from '../../core/context.ts';
import type { HopChecks, Jobs } from '../../core/feature.ts';
import { latestOnAnyClock } from '../../platform/clock-skew.ts';
import { logProblem } from '../../platform/log.ts';
import { LOG_EVENTS } from '../../platform/names.ts';
import { inParallel } from '../../platform/parallel.ts';
import { schedule, TIMER_FORMAT } from '../../platform/timers.ts';
import { FEATURES } from '../features.ts';

const MODULES = await inParallel(FEATURES, async (feature) => feature.jobs?.());
const JOBS: Jobs = Object.assign({}, ...MODULES.map((module) => module?.jobs));
const HOP_CHECKS: HopChecks = Object.assign({}, ...MODULES.map((module) => module?.beforeHop));

const knownTimer = z.object({
  v: z.int().max(TIMER_FORMAT),
  job: z.looseObject({ kind: z.enum(Object.keys(JOBS)) }),
  dueAt: z.number(),
});

/**
 * Runs a batch of timers side by side, and names those that failed. SQS retries them alone and then moves them to the
 * dead-letter queue. That is also where an unreadable one belongs: after a rollback, it may be a newer release's.
 */
export async function runTimers(
  ctx: Context,
  records: Pick<SQSRecord, 'messageId' | 'body'>[],
): Promise<SQSBatchResponse> {
  const batchItemFailures: SQSBatchResponse['batchItemFailures'] = [];
  await inParallel(records, async ({ messageId, body }) => {
    let during = 'unreadable timer';
    try {
      const { job, dueAt } = knownTimer.parse(JSON.parse(body));
      during = job.kind;
      // It is on time by the clock that queued it, and another hop would take a whole second.
      if (dueAt > ctx.now() && dueAt <= latestOnAnyClock(ctx, ctx.now())) await ctx.clockSkew?.waitOut();
      const next = dueAt > ctx.now() ? ((await HOP_CHECKS[job.kind]?.(ctx, job as never, dueAt)) ?? 'hop') : 'run';
      if (next === 'hop') await schedule(ctx, job, dueAt);
      if (next === 'run') await JOBS[job.kind]?.(ctx, job as never);
    } catch (error) {
      logProblem(LOG_EVENTS.fault, error, { during, messageId });
      batchItemFailures.push({ itemIdentifier: messageId });
    }
  });
  return { batchItemFailures };
}
