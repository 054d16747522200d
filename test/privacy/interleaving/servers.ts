import type { Context } from '../../../lambdas/core/context.ts';
import { presenceKey } from '../../../lambdas/core/presence/presence-store.ts';
import { userWithId } from '../../../lambdas/core/users/profile.ts';
import { isRecordKey, readRecord } from '../../../lambdas/features/friends/record.ts';
import type { Item, Store } from '../../../lambdas/platform/store/store.ts';
import { cachedStore, newCache } from '../../../server/cached-store.ts';
import { PRESENCE_SUMMARIES } from '../../../server/friend-summary.ts';
import type { Server, Servers, World } from '../../lambdas/world.ts';
import { Random } from '../../support/random.ts';

export const SKEW_MS = 20;

/**
 * The live table as Valkey's store gives it. That writes an item and its summary in one step, so a summary is always that of
 * the item which a read would find. It also remembers the presences that its own server wrote.
 */
function asOnValkey(live: Store, written: Map<string, Item>, onSummary: () => void): Store {
  const getMany: Store['getMany'] = async (keys, options) => {
    const items = await live.getMany(keys, options);
    if (!options?.summaries || !keys.every(({ sk }) => sk === PRESENCE_SUMMARIES.sortKey)) return items;
    return items.map((item) => {
      onSummary();
      return { pk: item.pk, sk: item.sk, summary: PRESENCE_SUMMARIES.unpack(PRESENCE_SUMMARIES.pack(item)) };
    });
  };
  const put: Store['put'] = async (item, condition) => {
    const isWritten = await live.put(item, condition);
    if (isWritten && item.sk === PRESENCE_SUMMARIES.sortKey) written.set(item.pk, item);
    return isWritten;
  };
  return Object.assign(Object.create(live), { getMany, put });
}

/**
 * Puts a world on one server for each user, with a clock and a cache of its own. A user's sockets are on their server,
 * and requests and timers go to any. The stamps are in the world's live table, so their reads and writes are steps.
 */
export class SkewedServers implements Servers {
  /** With 0, the handlers make no allowance for the clocks, which still differ. */
  maxSkewMs = Number(process.env.ALLOWED_SKEW_MS ?? SKEW_MS);
  readonly all: (Server & { cache: ReturnType<typeof newCache>; written: Map<string, Item> })[];
  summariesRead = 0;
  #random = new Random(0);

  constructor(
    private readonly world: World,
    private readonly userIds: readonly string[],
  ) {
    this.all = userIds.map(() => {
      const [cache, written] = [newCache(), new Map<string, Item>()];
      const contextFrom = (base: Context) => {
        // The wait for the skew is as long as the real wait for a lease, and is a step at which a handler can stall or die.
        const lease = { ms: this.maxSkewMs, now: () => world.now, waitOut: async () => base.clockSkew?.waitOut() };
        const durable = cachedStore({ ...base, cache, lease, isCached: isRecordKey });
        return {
          ...base,
          live: asOnValkey(base.live, written, () => this.summariesRead++),
          durable,
          shortcuts: { lastWritten: ({ pk }) => written.get(pk), expectRead: durable.expectRead },
        };
      };
      return { aheadMs: 0, cache, written, contextFrom, settle: async () => this.letClocksPass() };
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
      server.written.clear();
    }
  }

  async warmCaches() {
    const { now } = this.world;
    for (const [index, server] of this.all.entries()) {
      const ctx = server.contextFrom(this.world.contextOn(server));
      const presence = await ctx.live.get(presenceKey(userWithId(this.userIds[index]).key));
      if (presence) server.written.set(presence.pk, presence);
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
