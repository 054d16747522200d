import type { Context, Erasure } from '../../core/context.ts';
import { allFinished, chunks } from '../../platform/parallel.ts';
import { eraseOwnBlockedName, forgetBlockedNames } from './blocked-names.ts';
import { erasePairs } from './change.ts';
import { leaveNearSets, nearSetKey } from './nearby/near-set.ts';
import { keysWith, readRecord, retireRecord } from './record.ts';

const PAIRS_PER_ROUND = 100;

/** Pairs need no second pass: each change of a pair has a repair job of its own. */
export async function erase(ctx: Context, { userKey, deadline, finishedAt }: Erasure) {
  await eraseOwnBlockedName(ctx, userKey);
  if (finishedAt) return undefined;
  const record = await readRecord(ctx, userKey);
  await forgetBlockedNames(ctx, userKey, keysWith(record, 'blocked'));
  const others = keysWith(record, 'friends', 'incoming', 'outgoing', 'blocked');
  for (const [index, round] of chunks(others, PAIRS_PER_ROUND).entries()) {
    if (index > 0 && ctx.now() > deadline) return 'unfinished';
    await leaveNearSets(ctx, userKey, round);
    const pairs = round.map((otherKey): [string, string] => [userKey, otherKey]);
    await erasePairs(ctx, pairs);
  }
  await allFinished([retireRecord(ctx, userKey), ctx.live.delete(nearSetKey(userKey))]);
  return undefined;
}
