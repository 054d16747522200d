import type { Cluster } from 'iovalkey';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { recordKey } from '../../lambdas/features/friends/record.ts';
import { onValkey } from '../../server/engine.ts';
import { connectValkey } from '../../server/valkey/connection.ts';
import { ValkeyStore } from '../../server/valkey/store.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { lacksValkey, ValkeyCluster, ValkeyNode } from '../support/valkey.ts';
import { startGateway } from './gateways.ts';

const KEY = { pk: 'ana', sk: 'item' };
const PATIENT = { timeout: 20_000 };

async function startNode(options?: { isInCluster: boolean }) {
  const node = await ValkeyNode.start(options);
  onTestFinished(() => node.stop());
  return node;
}

async function connect(url: string) {
  const valkey = await connectValkey(url);
  onTestFinished(() => valkey.disconnect());
  return valkey;
}

/** One shard, as a stack has by default. */
async function primaryAndReplica() {
  const [cluster, replica] = await Promise.all([ValkeyCluster.start(1), startNode({ isInCluster: true })]);
  onTestFinished(() => cluster.stop());
  const [primary] = cluster.nodes;
  await primary.call('CONFIG', 'SET', 'repl-diskless-sync-delay', 0, 'repl-ping-replica-period', 1);
  await replica.call('CLUSTER', 'MEET', '127.0.0.1', primary.port, primary.busPort);
  const primaryId = await primary.call('CLUSTER', 'MYID');
  await vi.waitFor(() => replica.call('CLUSTER', 'REPLICATE', primaryId), PATIENT);
  await expect.poll(async () => (await primary.call('CLUSTER', 'SLOTS'))[0].length, PATIENT).toBe(4);
  return { primary, replica };
}

describe.skipIf(lacksValkey())('with a replica', () => {
  it('reads nothing from it, and reads, writes and pushes again once it has taken over', async () => {
    const { primary, replica } = await primaryAndReplica();
    const times = { beatMs: 100, silenceMs: 30_000, leaseMs: 40_000 };
    const [here, there] = [await startGateway(primary.url, times), await startGateway(primary.url, times)];
    onTestFinished(() => Promise.all([here.stop(), there.stop()]).then(() => {}));
    const { socket, socketId } = await there.connect();
    const store = new ValkeyStore(here.valkey, 'test:');
    await store.put({ ...KEY, n: 1 });
    await expect.poll(() => replica.call('KEYS', '*/item'), PATIENT).toHaveLength(1);

    const [toReplica] = (here.valkey as Cluster).nodes('slave');
    await expect(toReplica.get('test:{ana}/item')).rejects.toThrow(/^MOVED/);

    await primary.kill();
    await expect(store.get(KEY)).rejects.toThrow();
    expect(await here.gateway.post(socketId, '{"type":"pong"}')).toBe('failed');
    await replica.call('CLUSTER', 'FAILOVER', 'TAKEOVER');
    await socket.next('pong');
    expect(await store.updateAndGet(KEY, { add: { n: 1 } })).toEqual({ ...KEY, n: 2 });
  });

  it('hangs up on a single node that has become one', async () => {
    const [former, promoted] = await Promise.all([startNode(), startNode()]);
    const valkey = await connect(former.url);
    const firstConnection = await valkey.client('ID');
    await former.call('REPLICAOF', '127.0.0.1', promoted.port);
    await expect(new ValkeyStore(valkey, 'test:').put(KEY)).rejects.toThrow(/^READONLY/);
    expect(await vi.waitFor(() => valkey.client('ID'), PATIENT)).not.toBe(firstConnection);
  });
});

describe.skipIf(lacksValkey())('on one node', () => {
  it("uses the URL's database", async () => {
    const node = await startNode();
    await (await connect(`${node.url}/2`)).set('key', 1);
    expect(await node.call('INFO', 'keyspace')).toMatch(/Keyspace\s+db2:keys=1/);
  });

  it('closes its sockets and forgets its friends records when Valkey comes back empty', async () => {
    const node = await startNode();
    const [durable, abandon] = [new MemoryStore(), vi.fn()];
    const { ctx, gateway } = onValkey({ durable, now: Date.now } as any, {
      valkey: await connect(node.url),
      prefix: 'test:',
      sockets: { abandon } as any,
      leaseTimes: { beatMs: 50, silenceMs: 30_000, leaseMs: 40_000 },
    });
    await gateway.start();
    onTestFinished(() => gateway.stop());
    const key = recordKey('ana');
    await durable.put({ ...key, ben: 1 });
    await ctx.durable.get(key);
    await ctx.durable.update(key, { remove: ['ben'] });
    expect(abandon).not.toHaveBeenCalled();

    await node.kill();
    await node.restart();
    await vi.waitFor(() => expect(abandon).toHaveBeenCalledOnce(), PATIENT);
    expect((await ctx.durable.get(key))?.ben).toBeUndefined();
  });

  it('logs why a lease was lost', async () => {
    const node = await startNode();
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const times = { beatMs: 50, silenceMs: 30_000, leaseMs: 40_000 };
    const server = await startGateway(node.url, times);
    onTestFinished(server.stop);
    await node.call('CONFIG', 'SET', 'maxmemory', 1);
    // The lease runs out only after a few beats were refused. Before that, a stall could end it with no reason to log.
    const refusals = async () => Number(/errorstat_OOM:count=(\d+)/.exec(await node.call('INFO', 'errorstats'))?.[1]);
    await expect.poll(refusals).toBeGreaterThan(3);
    times.silenceMs = 0;
    const line = expect.objectContaining({ during: 'lease', refusal: 'OOM' });
    await vi.waitFor(() => expect(logged).toHaveBeenCalledWith(line), PATIENT);
  });
});
