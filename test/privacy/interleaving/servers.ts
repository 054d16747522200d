import type { Context } from '../../../lambdas/core/context.ts';
import { userWithId } from '../../../lambdas/core/users/profile.ts';
import { isRecordKey, readRecord } from '../../../lambdas/features/friends/record.ts';
import type { Store } from '../../../lambdas/platform/store/store.ts';
import { cachedStore, newCache } from '../../../server/cached-store.ts';
import { PRESENCE_SUMMARIES } from '../../../server/friend-summary.ts';
import type { Server, Servers, World } from '../../lambdas/world.ts';
import { Random } from '../../support/random.ts';

export const SKEW_MS = 20;

/** Valkey writes an item and its summary in one step, so a summary is always that of the item which a read would find. */
function withSummaries(live: Store, onRead: () => void): Store {
  const getMany: Store['getMany'] = async (keys, options) => {
    const items = await live.getMany(keys, options);
    if (!options?.summaries || !keys.every(({ sk }) => sk === PRESENCE_SUMMARIES.sortKey)) return items;
    return items.map((item) => {
      onRead();
      return { pk: item.pk, sk: item.sk, summary: PRESENCE_SUMMARIES.unpack(PRESENCE_SUMMARIES.pack(item)) };
    });
  };
  return Object.assign(Object.create(live), { getMany });
}

/**
 * Puts a world on one server for each user, with a clock and a cache of its own. A user's sockets are on their server,
 * and requests and timers go to any. The stamps are in the world's live table, so their reads and writes are steps.
 */
export class SkewedServers implements Servers {
  /** With 0, the handlers make no allowance for the clocks, which still differ. */
  maxSkewMs = Number(process.env.ALLOWED_SKEW_MS ?? SKEW_MS);
  readonly all: (Server & { cache: ReturnType<typeof newCache> })[];
  summariesRead = 0;
  #random = new Random(0);

  constructor(
    private readonly world: World,
    private readonly userIds: readonly string[],
  ) {
    this.all = userIds.map(() => {
      const cache = newCache();
      const contextFrom = (base: Context) => ({
        ...base,
        live: withSummaries(base.live, () => this.summariesRead++),
        durable: cachedStore({ ...base, cache, isCached: isRecordKey }),
      });
      return { aheadMs: 0, cache, contextFrom, settle: async () => this.letClocksPass() };
    });
    world.servers = this;
  }

  choose(kind: 'socket' | 'request', userId = '') {
    return (kind === 'socket' && this.all[this.userIds.indexOf(userId)]) || this.#random.pick(this.all);
  }

  /** Sets the clocks for a schedule. With the shorter steps, the skew is longer than most handlers take. */
  start(random: Random) {
    this.#random = random;
    this.world.stepMs = random.pick([0.125, 0.25, 1]);
    const [odd, isAhead] = [random.pick(this.all), random.chance(0.5)];
    for (const server of this.all) {
      server.aheadMs = (server === odd) === isAhead ? SKEW_MS : 0;
      server.cache.clear();
    }
  }

  async warmCaches() {
    const { now } = this.world;
    for (const server of this.all) {
      const ctx = server.contextFrom(this.world.contextOn(server));
      for (const id of this.userIds) await readRecord(ctx, userWithId(id).key);
    }
    // Some races begin just before a deadline.
    this.world.now = now;
  }

  /** Follows the race, and each request outside it. Of two moves that are closer together, either may count as the later. */
  letClocksPass() {
    this.world.now += SKEW_MS;
  }
}
