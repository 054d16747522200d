import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { logFault } from '../../lambdas/platform/log.ts';
import { changed } from '../../lambdas/platform/store/evaluate.ts';
import { readAll } from '../../lambdas/platform/store/store.ts';
import { LEASE_TIMES } from '../../server/valkey/inbox.ts';
import { ValkeyStore } from '../../server/valkey/store.ts';
import { gatewayContract } from '../lambdas/platform/gateway-contract.ts';
import { storeContract } from '../lambdas/platform/store-contract.ts';
import { lacksValkey, ValkeyCluster, ValkeyNode } from '../support/valkey.ts';
import { startGateway } from './gateways.ts';

/** A sender waits only four beats for an answer, so these times are for the tests that must wait for beats. */
const QUICK = { beatMs: 100, silenceMs: 2000, leaseMs: 3000 };
const newKey = () => ({ pk: randomUUID(), sk: 'item' });

describe.skipIf(lacksValkey()).each([
  ['one node', () => ValkeyNode.start()],
  ['a cluster', () => ValkeyCluster.start()],
])('on %s', (_, start) => {
  let valkey: ValkeyNode | ValkeyCluster;
  let [here, there]: Awaited<ReturnType<typeof startGateway>>[] = [];
  beforeAll(async () => {
    valkey = await start();
    [here, there] = [await startGateway(valkey.url), await startGateway(valkey.url)];
  });
  afterAll(async () => {
    await Promise.all([here?.stop(), there?.stop()]);
    await valkey?.stop();
  });
  const onEachNode = (...command: [string, ...string[]]) =>
    Promise.all((valkey instanceof ValkeyCluster ? valkey.nodes : [valkey]).map((node) => node.call(...command)));
  const stores = (now = Date.now) => [here, there].map((server) => new ValkeyStore(server.valkey, 'test:', now));

  describe('the store', () => {
    storeContract(() => stores()[0]);

    it('never acts on its copy of an item that another server has changed', async () => {
      const [[mine, theirs], key] = [stores(), newKey()];
      await mine.put({ ...key, n: 1 });
      await theirs.put({ ...key, n: 2 });
      expect(await mine.put({ ...key, n: 9 }, { equals: ['n', 1] })).toBe(false);
      await theirs.put({ ...key, n: 3 });
      expect(await mine.updateAndGet(key, { add: { n: 1 } }, { equals: ['n', 3] })).toEqual({ ...key, n: 4 });
      await theirs.delete(key);
      expect([await mine.update(key, { add: { n: 1 } }, { exists: 'pk' }), await mine.get(key)]).toEqual([
        false,
        undefined,
      ]);
    });

    it("writes, expires and deletes an item's summary with the item", async () => {
      const summaries = { sortKey: 'item', pack: ({ n }) => Buffer.from(`n is ${n}`), unpack: String };
      const [store, key] = [new ValkeyStore(here.valkey, 'test:', Date.now, summaries as any), newKey()];
      const read = () => store.getMany([key], { summaries: true });
      await store.put({ ...key, n: 1 });
      expect(await store.put({ ...key, n: 9 }, { missing: 'pk' })).toBe(false);
      expect(await read()).toEqual([{ ...key, summary: 'n is 1' }]);
      await store.update(key, { add: { n: 1 } });
      expect([await read(), await store.getMany([key])]).toEqual([[{ ...key, summary: 'n is 2' }], [{ ...key, n: 2 }]]);
      await store.delete({ ...key, sk: 'another' });
      expect(await read()).toHaveLength(1);
      await store.delete(key);
      expect(await read()).toEqual([]);
      await store.put({ ...key, n: 3, ttl: 1 });
      await expect.poll(read).toEqual([]);
    });

    it('writes over what it last wrote with no read, but only while that is current', async () => {
      const summaries = { sortKey: 'item', pack: () => Buffer.from('summary'), unpack: String };
      const [mine, theirs] = [here, there].map(({ valkey }) => new ValkeyStore(valkey, 'test:', Date.now, summaries));
      const key = newKey();
      await mine.put({ ...key, n: 1 });
      await theirs.put({ ...key, n: 2 });
      expect([mine.lastWritten(key), mine.lastWritten(newKey())]).toEqual([{ ...key, n: 1 }, undefined]);
      expect(await mine.put({ ...key, n: 9 }, { equals: ['n', 1] })).toBe(false);
      expect(await mine.put({ ...key, n: 3 }, { equals: ['n', 2] })).toBe(true);
      await mine.delete(key);
      expect(mine.lastWritten(key)).toBeUndefined();
    });

    it('stores a long item compressed, and can still add a set to it', async () => {
      const [[mine, theirs], key] = [stores(), newKey()];
      const item = { ...key, text: 'é🙂'.repeat(1000) };
      await mine.put(item);
      expect(await here.valkey.strlen(`test:{${key.pk}}/item`)).toBeLessThan(200);
      await theirs.update(key, { add: { members: new Set(['ana']) } });
      expect(await mine.getMany([key])).toEqual([{ ...item, members: new Set(['ana']) }]);
    });

    it('loses no member when a crowd on two servers joins one set', async () => {
      const [both, key] = [stores(), newKey()];
      const names = Array.from({ length: 200 }, (_, index) => `user ${index}`);
      await Promise.all(names.map((name, index) => both[index % 2].update(key, { add: { members: new Set([name]) } })));
      expect((await both[0].get(key))?.members).toEqual(new Set(names));
    });

    describe('adding one member to a set', () => {
      const adding = (member: string, more = {}) => ({ add: { members: new Set([member]) }, ...more });
      const members = new Set(['ana']);

      it('writes only that member, once, and keeps the expiry', async () => {
        const [[mine, theirs], key] = [stores(), newKey()];
        const [name, ttl] = [`test:{${key.pk}}/item`, Math.ceil(Date.now() / 1000) + 60];
        await mine.put({ ...key, members, ttl });
        await onEachNode('CONFIG', 'RESETSTAT');
        const change = adding('b"é\\n', { setIfMissing: { ttl: ttl + 600 } });
        await Promise.all([theirs.update(key, change), theirs.update(key, change)]);
        expect((await onEachNode('INFO', 'commandstats')).join()).toContain('cmdstat_append:calls=1,');
        expect(await here.valkey.ttl(name)).toBeGreaterThan(0);
        // This server still has a copy from before, which must not replace the item.
        const item = await mine.updateAndGet(key, { set: { n: 1 } });
        expect(item).toEqual({ ...key, members: new Set(['ana', 'b"é\\n']), ttl, n: 1 });
      });

      it('lets no old copy pass for current when its command is sent again', async () => {
        const [[mine, theirs], key] = [stores(), newKey()];
        await theirs.put({ ...key, members });
        const sent = vi.spyOn(there.valkey, 'appendMemberBuffer');
        onTestFinished(() => sent.mockRestore());
        await theirs.update(key, adding('ben'));
        await mine.get(key);
        await theirs.put({ ...key, members: new Set(['cy']) });
        // A cluster's client does this when the first answer is lost.
        await there.valkey.appendMemberBuffer(...sent.mock.calls[0]);
        expect((await mine.updateAndGet(key, { set: { n: 1 } }))?.members).toEqual(new Set(['cy', 'ben']));
      });

      it.each([
        ['no set', { n: 1 }, {}],
        ['another set after it', { members, later: new Set(['x']) }, {}],
        ['another set and bytes before it', { earlier: new Set(['x']), bytes: new Uint8Array([1]), members }, {}],
        ['an attribute to fill in', { members }, { setIfMissing: { n: 1 } }],
        ['a null that is kept', { members, n: null }, { setIfMissing: { n: 1 } }],
        ['an attribute to replace', { members, n: 0 }, { set: { n: 1 } }],
        ["text that Valkey's JSON parser refuses", { members, text: '\ud800' }, {}],
      ])('does as any other write for an item with %s', async (_, attributes, more) => {
        const [[mine, theirs], key] = [stores(), newKey()];
        await mine.put({ ...key, ...attributes });
        await theirs.update(key, adding('ben', more));
        expect(await mine.get(key)).toEqual(changed({ ...key, ...attributes }, adding('ben', more)));
      });

      it("refuses to pass DynamoDB's size", async () => {
        const [[store], key] = [stores(), newKey()];
        await store.put({ ...key, members, text: 'x'.repeat(400 * 1024 - 100) });
        await expect(store.update(key, adding('y'.repeat(100)))).rejects.toMatchObject({ name: 'UnstorableItem' });
      });
    });

    it('removes an item at its TTL, pages past it, and leaves no key without an expiry', async () => {
      const [[store], { pk }] = [stores(), newKey()];
      const ttl = (seconds: number) => Math.ceil(Date.now() / 1000) + seconds;
      await store.putMany(['a', 'b', 'c', 'd'].map((sk) => ({ pk, sk, ttl: ttl(sk < 'c' ? -5 : 60) })));
      await expect.poll(() => store.getMany(['a', 'b'].map((sk) => ({ pk, sk })))).toEqual([]);
      expect(await store.page(pk, { limit: 1 })).toMatchObject({ items: [{ sk: 'c' }], last: 'c' });

      const keys = async () => (await onEachNode('KEYS', `*${pk}*`)).flat();
      const lifetimes = await Promise.all((await keys()).map((key) => here.valkey.ttl(key)));
      expect(lifetimes.map((seconds) => seconds > 0)).toEqual([true, true, true, true]);
      await store.deleteMany(['a', 'b', 'c', 'd'].map((sk) => ({ pk, sk })));
      expect(await keys()).toEqual([]);
    });

    it('keeps an item without a TTL listed, beside those that have one', async () => {
      const [[store], { pk }] = [stores(), newKey()];
      await store.put({ pk, sk: 'lasting', ttl: Date.now() / 1000 + 60 });
      await store.update({ pk, sk: 'lasting' }, { remove: ['ttl'] });
      await store.put({ pk, sk: 'passing', ttl: Date.now() / 1000 + 60 });
      expect(await here.valkey.ttl(`test:{${pk}}:order`)).toBe(-1);
      expect(await here.valkey.ttl(`test:{${pk}}/lasting`)).toBe(-1);
    });

    it('keeps apart keys that hold its own punctuation', async () => {
      const [[store], { pk }] = [stores(), newKey()];
      const items = [
        { pk: `${pk}}/a`, sk: 'b' },
        { pk, sk: 'a}/b' },
        { pk: `${pk}%7D/a`, sk: 'b' },
      ];
      await store.putMany(items);
      for (const item of items) expect(await readAll(store, item.pk)).toEqual([item]);
    });

    it('makes no write that reaches Valkey 6 s after it began', async () => {
      const [[store], key] = [stores(), newKey()];
      const members = new Set(['ana']);
      await store.put({ ...key, n: 1, members });
      const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 6000);
      const writes = [store.put({ ...key, n: 2 }), store.update(key, { add: { n: 1 } }), store.delete(key)];
      writes.push(store.update(key, { add: { members: new Set(['ben']) } }));
      clock.mockRestore();
      await Promise.all(writes.map((write) => expect(write).rejects.toThrow(/^LATE/)));
      expect(await store.get(key)).toEqual({ ...key, n: 1, members });
    });

    it('refuses what JSON would change, and an empty set, which DynamoDB would refuse at a switch', async () => {
      for (const value of [{ inner: new Set(['a']) }, [new Uint8Array(1)], Number.POSITIVE_INFINITY, new Set()]) {
        await expect(stores()[0].put({ ...newKey(), value })).rejects.toMatchObject({ name: 'UnstorableItem' });
      }
    });
  });

  it('logs the code of a refusal, and not its words', async () => {
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    await here.valkey.set('test:text', '51.5');
    await here.valkey.lpush('test:text', '0.12').catch((error) => logFault(error, 'test'));
    expect(logged).toHaveBeenCalledWith(expect.objectContaining({ refusal: 'WRONGTYPE' }));
    expect(JSON.stringify(logged.mock.calls)).not.toMatch(/wrong kind|51\.5/);
  });

  describe('the gateway, for its own socket', () =>
    gatewayContract(async () => ({ gateway: here.gateway, ...(await here.connect()) })));

  describe("the gateway, for another server's socket", () => {
    gatewayContract(async () => ({ gateway: here.gateway, ...(await there.connect()) }));

    it('delivers once what was sent while the subscriptions were lost', async () => {
      const times = { ...LEASE_TIMES, beatMs: QUICK.beatMs };
      const [sender, holder] = [await startGateway(valkey.url, times), await startGateway(valkey.url, times)];
      for (const { stop } of [sender, holder]) onTestFinished(stop);
      const { socket, socketId } = await holder.connect();
      await onEachNode('CLIENT', 'KILL', 'TYPE', 'pubsub');
      expect(await sender.gateway.post(socketId, '{"type":"pong"}')).not.toBe('gone');
      await socket.next('pong');
      await expect.poll(() => sender.gateway.probe(socketId)).toBe('ok');
      expect(socket.messages).toEqual([{ type: 'pong' }]);
    });

    it('says that it is gone only after that server has lost Valkey for long enough to have closed it', async () => {
      const cutOff = await startGateway(valkey.url, QUICK);
      onTestFinished(cutOff.stop);
      const { socket, socketId } = await cutOff.connect();
      cutOff.valkey.disconnect();
      await onEachNode('CLIENT', 'KILL', 'TYPE', 'pubsub');
      expect(await here.gateway.probe(socketId)).toBe('failed');
      await expect.poll(() => here.gateway.probe(socketId)).toBe('gone');
      // The server's own end is read, since the client hears of the close only some turns later.
      expect(cutOff.table.held.get(socketId)!.ws.readyState).toBeGreaterThanOrEqual(socket.ws.CLOSING);
      expect((await socket.closed).code).toBe(1012);
      expect(cutOff.gateway.holdsLease).toBe(false);
    });
  });
});
