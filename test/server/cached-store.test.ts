import { describe, expect, it } from 'vitest';
import { cachedStore, newCache } from '../../server/cached-store.ts';
import { storeContract } from '../lambdas/platform/store-contract.ts';
import { MemoryStore } from '../support/memory-store.ts';

const KEY = { pk: 'ana', sk: 'friends' };
const isCached = ({ sk }) => sk === 'friends';

function twoServers() {
  const clock = { now: 1e12 };
  const meter = { dynamodb_requests: 0, read_units: 0, write_units: 0 };
  const [durable, live] = [new MemoryStore({ meter }), new MemoryStore()];
  const server = (step?: any) =>
    cachedStore({
      durable: step ? durable.with({ step }) : durable,
      live: step ? live.with({ step }) : live,
      now: () => clock.now,
      cache: newCache(),
      lease: { ms: 20, now: () => clock.now, waitOut: async () => (clock.now += 21) },
      isCached,
    });
  return { clock, meter, durable, live, server };
}

describe('the cached store', () => {
  storeContract(() => twoServers().server());

  it('reads a record once, until it is written', async () => {
    const { clock, meter, server } = twoServers();
    const [reader, writer] = [server(), server()];
    await writer.put({ ...KEY, ben: 1 });
    clock.now += 60_000;
    meter.dynamodb_requests = 0;
    for (let read = 0; read < 5; read++) expect(await reader.get(KEY)).toEqual({ ...KEY, ben: 1 });
    expect(meter.dynamodb_requests).toBe(1);
    await writer.update(KEY, { set: { ben: 2 } });
    expect((await reader.get(KEY))?.ben).toBe(2);
  });

  it('gives the friends that are asked for, or all, from its copy', async () => {
    const { durable, server } = twoServers();
    // The third key is also where the first two would meet, if nothing kept them apart.
    const friends = { aaaaaabbbbb: 2 ** 50, bbbbbbccccc: 3, bbbbbbbbbbb: 5 };
    await durable.put({ ...KEY, ...friends, revision: 7 });
    const reader = server();
    await reader.get(KEY);
    expect(await reader.get(KEY)).toEqual({ ...KEY, ...friends, revision: 7 });
    const only = ['revision', 'bbbbbbbbbbb', 'aaaaaabbbbb', 'strangerxyz', 'bbbbb'];
    expect(await reader.get(KEY, { only })).toEqual({ ...KEY, aaaaaabbbbb: 2 ** 50, bbbbbbbbbbb: 5, revision: 7 });
  });

  describe('after `expectRead`', () => {
    async function expecting() {
      const parts = twoServers();
      await parts.durable.put({ ...KEY, ben: 1 });
      const calls: string[] = [];
      const reader = parts.server(async ({ action }, effect) => calls.push(action) && effect());
      await reader.get(KEY);
      await reader.expectRead(KEY);
      calls.length = 0;
      return { ...parts, reader, calls };
    }

    it('makes no call for 20 ms, and then reads the stamp again', async () => {
      const { clock, reader, calls } = await expecting();
      clock.now += 19;
      expect([await reader.get(KEY), calls]).toEqual([{ ...KEY, ben: 1 }, []]);
      clock.now += 1;
      expect([await reader.get(KEY), calls]).toEqual([{ ...KEY, ben: 1 }, ['get']]);
    });

    it('gives a write from the moment that it is made', async () => {
      const { reader, server } = await expecting();
      const writer = server(async ({ action }, effect) => {
        await reader.expectRead(KEY);
        const result = effect();
        expect((await reader.get(KEY))?.ben).toBe(action === 'update' ? 2 : 1);
        return result;
      });
      expect(await writer.update(KEY, { set: { ben: 2 } })).toBe(true);
    });

    it('counts the 20 ms from before a slow answer', async () => {
      const { clock, durable, server } = twoServers();
      await durable.put({ ...KEY, ben: 1 });
      let meanwhile: (() => Promise<unknown>) | undefined;
      const reader = server(async (_, effect) => {
        const result = effect();
        await meanwhile?.();
        return result;
      });
      await reader.get(KEY);
      clock.now += 1000;
      meanwhile = () => server().update(KEY, { set: { ben: 2 } });
      await reader.expectRead(KEY);
      meanwhile = undefined;
      expect((await reader.get(KEY))?.ben).toBe(2);
    });
  });

  it('finds no friend in bytes that only look like their key', async () => {
    const { durable, server } = twoServers();
    const reader = server();
    // The copy holds nine bytes for each key, and then the numbers.
    const [across, amongNumbers] = ['bbbAccccccc', 'AAAAAAAAAAA'];
    const friends = { aaaaaaaabbb: 0, cccccccAddd: 0, 'no user key': 1 };
    await durable.put({ ...KEY, ...friends });
    await reader.get(KEY);
    expect(await reader.get(KEY, { only: [across, amongNumbers] })).toEqual({ ...KEY, 'no user key': 1 });
    await durable.put({ ...KEY, ...friends, [across]: 2 });
    const fresh = server();
    await fresh.get(KEY);
    expect((await fresh.get(KEY, { only: [across] }))?.[across]).toBe(2);
  });

  it.each([1, 2])('gives what the table holds, then and later, if the writer dies after step %i', async (steps) => {
    const { clock, durable, server } = twoServers();
    await durable.put({ ...KEY, ben: 1 });
    const reader = server();
    await reader.get(KEY);
    let taken = 0;
    const dying = server(async (_, effect) => {
      // A read before each of the writer's steps would fill the cache, if it could.
      await reader.get(KEY);
      const result = effect();
      if (++taken === steps) throw new Error('Killed.');
      return result;
    });
    await expect(dying.update(KEY, { set: { ben: 2 } })).rejects.toThrow('Killed.');
    for (const waitMs of [0, 60_000, 60_000]) {
      clock.now += waitMs;
      expect((await reader.get(KEY))?.ben).toBe(steps);
    }
  });

  it('drops a copy that was made while a suspended writer was between its steps', async () => {
    const { clock, durable, server } = twoServers();
    await durable.put({ ...KEY, ben: 1 });
    const reader = server();
    const suspended = server(async ({ action }, effect) => {
      if (action === 'update') {
        clock.now += 60_000;
        await reader.get(KEY);
      }
      return effect();
    });
    await suspended.update(KEY, { set: { ben: 2 } });
    expect((await reader.get(KEY))?.ben).toBe(2);
  });

  it("drops a copy that was made while Valkey's answer to the writer was held up", async () => {
    const { clock, durable, server } = twoServers();
    await durable.put({ ...KEY, ben: 1 });
    const reader = server();
    let steps = 0;
    const heldUp = server(async (_, effect) => {
      const result = effect();
      if (++steps === 1) {
        clock.now += 40_000;
        await reader.get(KEY);
      }
      return result;
    });
    await heldUp.update(KEY, { set: { ben: 2 } });
    expect((await reader.get(KEY))?.ben).toBe(2);
  });

  it('takes no copy from before a write for current once that stamp has expired', async () => {
    const { clock, durable, live, server } = twoServers();
    await durable.put({ ...KEY, ben: 1 });
    const reader = server();
    await reader.get(KEY);
    await server().update(KEY, { set: { ben: 2 } });
    const [stamp] = live.items;
    clock.now = Number(stamp.ttl) * 1000;
    await live.delete(stamp);
    expect((await reader.get(KEY))?.ben).toBe(2);
  });
});
