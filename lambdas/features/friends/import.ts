import { AppError } from '../../../protocol/errors.ts';
import { type ImportResult, userPair } from '../../../protocol/friends.ts';
import { parse } from '../../../protocol/parse.ts';
import type { Context } from '../../core/context.ts';
import { type Profile, type User, userWithId } from '../../core/users/profile.ts';
import { logFault } from '../../platform/log.ts';
import { chunks, inParallel } from '../../platform/parallel.ts';
import { scheduleRepair } from '../../platform/timers.ts';
import { changePair, erasePairsOfErased, PARALLEL_PAIRS, publishPairs, repairPairs } from './change.ts';
import { type PairChange, queuePairEvents } from './pair.ts';
import { keysWith, pruneTombstones, readRecords } from './record.ts';
import * as rules from './rules.ts';

const PAIRS_PER_ROUND = 100;
/** Leaves time for the last round within API Gateway's 29 s. */
const DEADLINE_MS = 20_000;

interface FinishImportJob {
  kind: 'finish_import';
  pairs: [string, string][];
}

interface Row {
  index: number;
  users: [User, User];
}

type Reject = (index: number, error: unknown) => void;

const unfinished = () => new AppError('unavailable', 'This pair was not finished. Send it again.');

/** Adds, then removes. Each pair succeeds or is rejected on its own, and sending one again is harmless. */
export async function importFriendships(
  ctx: Context,
  { add, remove }: { add: unknown[]; remove: unknown[] },
): Promise<ImportResult> {
  const deadline = ctx.now() + DEADLINE_MS;
  const failures = new Map<number, AppError>();
  const reject: Reject = (index, error) => {
    if (!failures.has(index)) failures.set(index, error instanceof AppError ? error : unfinished());
  };

  const rows = [...add, ...remove].flatMap((pair, index): Row[] => {
    try {
      const [a, b] = parse(userPair, pair);
      return [{ index, users: [userWithId(a), userWithId(b)] }];
    } catch (error) {
      reject(index, error);
      return [];
    }
  });

  for (const adds of [true, false]) {
    const phase = rows.filter(({ index }) => index < add.length === adds);
    for (const round of chunks(phase, PAIRS_PER_ROUND)) {
      try {
        if (ctx.now() > deadline) throw unfinished();
        await importRound(ctx, round, adds, reject);
      } catch (error) {
        if (!(error instanceof AppError)) logFault(error, 'import_friendships');
        for (const { index } of round) reject(index, error);
      }
    }
  }

  const rejected = [...failures].map(([index, { code, message }]) => ({ index, code, message }));
  const rejectedAdds = rejected.filter(({ index }) => index < add.length).length;
  return {
    added: add.length - rejectedAdds,
    removed: remove.length - (rejected.length - rejectedAdds),
    rejected: rejected.sort((a, b) => a.index - b.index),
  };
}

async function importRound(ctx: Context, rows: Row[], adds: boolean, reject: Reject): Promise<void> {
  const pairs = rows.map(({ users: [a, b] }): [string, string] => [a.key, b.key]);
  await scheduleRepair<FinishImportJob>(ctx, { kind: 'finish_import', pairs });

  const keys = [...new Set(pairs.flat())];
  const recordOf = await readRecords(ctx, keys);
  await inParallel(keys, (key) => pruneTombstones(ctx, key, recordOf(key)), PARALLEL_PAIRS);

  const friends = new Map(keys.map((key) => [key, new Set(keysWith(recordOf(key), 'friends'))]));
  const takeRoom = (a: User, b: User) => {
    if (friends.get(a.key)?.has(b.key)) return;
    for (const { key } of [a, b]) rules.checkRoomForFriend(friends.get(key)?.size ?? 0, ctx.config.maxFriends);
    friends.get(a.key)?.add(b.key);
    friends.get(b.key)?.add(a.key);
  };

  const changes: PairChange[] = [];
  const changeRow = async ({ index, users: [a, b] }: Row) => {
    try {
      if (adds) takeRoom(a, b);
      const rule = adds ? rules.join(a.id, b.id) : rules.remove;
      changes.push(await changePair(ctx, [a.key, b.key], recordOf(a.key), rule));
    } catch (error) {
      if (!(error instanceof AppError)) logFault(error, 'import_friendships');
      reject(index, error);
    }
  };
  await inParallel(rows, changeRow, PARALLEL_PAIRS);

  await endRound(ctx, changes, await publishPairs(ctx, changes));
}

/** Finishes a round whose request died. */
export async function finishImport(ctx: Context, job: FinishImportJob): Promise<void> {
  const { pairs, profiles } = await repairPairs(ctx, job.pairs);
  await endRound(ctx, pairs, profiles);
}

async function endRound(ctx: Context, pairs: PairChange[], profiles: Map<string, Profile>): Promise<void> {
  await erasePairsOfErased(ctx, pairs, profiles, sinceImport);
  await inParallel(pairs, (pair) => queuePairEvents(ctx, pair, profiles), PARALLEL_PAIRS);
}

/** An import may name a user who has never called, or who was erased before it. */
const sinceImport = (_: string, { version }: PairChange) => version;
