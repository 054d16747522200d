// Each fault strikes two servers while friends walk. Where one must run out, a lease is shortened from 15 s to 4 s.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { SERVER_ENV } from '../../lambdas/platform/names.ts';
import { LocalApp } from '../support/runtime.ts';
import { lacksValkey, ValkeyCluster, ValkeyNode } from '../support/valkey.ts';
import { walkingCrowd } from './crowd.ts';

const LIMITS = { beatMs: 250, silenceMs: 3000, leaseMs: 4000, moveMs: 5000 };

async function startOn(valkey: ValkeyNode | ValkeyCluster, count = 2, limits: Record<string, number> = LIMITS) {
  const app = new LocalApp({ servers: { count, valkeyUrl: valkey.url, limits } });
  onTestFinished(() => app.stop().then(() => valkey.stop()));
  await app.start();
  return { app, fleet: app.runtime.fleet! };
}

/** A way to Valkey that can pass nothing for a while, as in a network partition. */
async function linkTo({ port }: ValkeyNode) {
  const ends: Socket[] = [];
  let isCut = false;
  const proxy = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (bytes) => to.write(bytes)).on('close', () => to.end());
      ends.push(from.on('error', () => {}));
      if (isCut) from.pause();
    }
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return {
    url: `valkey://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    cut(isNowCut: boolean) {
      isCut = isNowCut;
      for (const end of ends) end[isCut ? 'pause' : 'resume']();
    },
  };
}

const socketsOn = async (server) => (await server.health()).sockets;

describe.skipIf(lacksValkey())(
  'no forbidden fix is shown, nothing acknowledged is lost and every list comes right',
  () => {
    it('when a server is killed', async () => {
      const { app, fleet } = await startOn(await ValkeyNode.start());
      const crowd = await walkingCrowd(app);
      expect(await socketsOn(fleet.servers[0])).toBeGreaterThan(0);
      await fleet.servers[0].stop('SIGKILL');
      await sleep(LIMITS.leaseMs);
      await crowd.settle();
    });

    it('when a server is drained, of which friends see nothing', async () => {
      // A stall could use up the short lease, and friends would see that.
      const { app, fleet } = await startOn(await ValkeyNode.start(), 2, { moveMs: LIMITS.moveMs });
      const crowd = await walkingCrowd(app);
      const gaps = crowd.recordGaps();
      expect(await socketsOn(fleet.servers[0])).toBeGreaterThan(0);
      await fleet.servers[0].stop('SIGTERM');
      await sleep(2000);
      await crowd.settle();
      expect([fleet.servers[0].child.exitCode, gaps]).toEqual([0, []]);
      expect(await socketsOn(fleet.servers[1])).toBe(crowd.walkers.length);
    });

    it.each([
      ['at once', 0],
      ['after the leases have run out', LIMITS.leaseMs],
    ])('when Valkey is killed, and restarted from its log %s', async (_, downMs) => {
      const valkey = await ValkeyNode.start({ isDurable: true });
      const crowd = await walkingCrowd((await startOn(valkey)).app);
      await valkey.kill();
      await sleep(downMs);
      await valkey.restart();
      await sleep(2000);
      await crowd.settle();
    });

    it('when a server is cut off from Valkey, and then comes back', async () => {
      const valkey = await ValkeyNode.start();
      const { app, fleet } = await startOn(valkey, 1);
      const link = await linkTo(valkey);
      const server = await fleet.add({ [SERVER_ENV.valkeyUrl]: link.url });
      const crowd = await walkingCrowd(app);
      expect(await socketsOn(server)).toBeGreaterThan(0);
      link.cut(true);
      await expect.poll(() => server.health()).toMatchObject({ ready: false, sockets: 0 });
      await sleep(LIMITS.leaseMs);
      link.cut(false);
      await expect.poll(() => server.health()).toMatchObject({ ready: true });
      await crowd.settle();
    });

    it('when a shard is added', async () => {
      const cluster = await ValkeyCluster.start();
      const crowd = await walkingCrowd((await startOn(cluster)).app);
      await cluster.addShard();
      expect(await cluster.nodes.at(-1)!.call('DBSIZE')).toBeGreaterThan(0);
      await crowd.settle();
    }, 240_000);
  },
);
