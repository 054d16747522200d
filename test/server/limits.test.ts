import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { userWithId } from '../../lambdas/core/users/profile.ts';
import { SERVER_ENV } from '../../lambdas/platform/names.ts';
import type { Call } from '../../local/index.ts';
import { HOME } from '../e2e/places.ts';
import { succeeds } from '../support/index.ts';
import { LocalApp } from '../support/runtime.ts';
import { lacksValkey, ValkeyNode } from '../support/valkey.ts';

const LIMITS = { maxHandshakes: 2, maxRunning: 4, maxBufferedBytes: 10_000 };
const update = { type: 'location_update', ...HOME };

describe.skipIf(lacksValkey())('a server', () => {
  let valkey: ValkeyNode;
  const app = new LocalApp(() => ({ servers: { count: 1, valkeyUrl: valkey.url, limits: LIMITS } }));
  beforeAll(async () => {
    valkey = await ValkeyNode.start();
    await app.start();
  });
  afterAll(() => app.stop().then(() => valkey.stop()));

  const server = () => app.runtime.fleet!.servers[0];
  const status = (path: string) => fetch(`http://127.0.0.1:${server().ports.statusPort}${path}`);
  const metric = async (name: string) =>
    Number(new RegExp(`^nearby_${name} (\\d+)`, 'm').exec(await (await status('/metrics')).text())?.[1]);
  const connected = async () => {
    const user = await app.user();
    await user.optIn();
    return { user, socket: await user.connect() };
  };

  it('serves the page, and its health and metrics on another port only', async () => {
    const { socket } = await connected();
    await socket.ask(update);
    expect((await app.request('GET', '/')).body).toContain('<html');
    expect([(await status('/health')).status, (await status('/ready')).status]).toEqual([200, 200]);
    expect([await metric('sockets'), await metric('messages_total')]).toEqual([1, 1]);
    expect((await fetch(`${app.url}/metrics`)).status).toBe(404);
  });

  it("sends a route's own answer, such as that to a repeated creation, and takes a body in chunks", async () => {
    const user = await app.user();
    const order = { external_id: 'order-1' };
    const { session_id } = (await user.post('/v1/tracking/sessions', order)).body;
    expect(await user.post('/v1/tracking/sessions', order)).toMatchObject({ status: 200, body: { session_id } });
    const inChunks = await fetch(`${app.url}/v1/tracking/sessions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${user.token}`, 'content-type': 'application/json' },
      body: new Blob([JSON.stringify(order)]).stream(),
      duplex: 'half',
    });
    expect(await inChunks.json()).toMatchObject({ session_id });
  });

  it('tells handshakes past its cap to try again', async () => {
    const users = await Promise.all([1, 2, 3].map(() => app.user()));
    const fault = app.fault({ effect: 'hold', service: 'dynamodb', functionName: 'server' });
    const held = users.slice(1).map((user) => user.connect());
    await expect.poll(() => fault.hits).toBeGreaterThanOrEqual(2);
    await expect(users[0].connect()).rejects.toMatchObject({ status: 503 });
    fault.remove();
    await Promise.all(held);
    expect(await (await users[0].connect()).ask({ type: 'ping' })).toMatchObject({ type: 'pong' });
  });

  it('sheds fixes and handshakes under overload, but lets a user stop and hide', async () => {
    const { user, socket } = await connected();
    const others = await Promise.all([1, 2, 3, 4, 5].map(() => app.user()));
    const keys = others.map(({ id }) => userWithId(id).key);
    const heldKeys = new Set<string>();
    const isTheirs = ({ input }: Call) => {
      const key = keys.find((key) => JSON.stringify(input).includes(key));
      if (key) heldKeys.add(key);
      return key !== undefined;
    };
    const fault = app.fault({ effect: 'hold', service: 'dynamodb', when: isTheirs });
    // These requests hide their users. Of any other kind, the fifth would be shed, and four are no overload.
    const waiting = others.map((other) => other.put('/v1/user/location-sharing', { mode: 'off' }));
    await expect.poll(() => heldKeys.size).toBe(5);

    const [fix, stop, off, handshake] = await Promise.all([
      socket.ask(update),
      socket.ask({ type: 'stop_location' }),
      user.put('/v1/user/location-sharing', { mode: 'off' }),
      user.connect().catch((error) => error),
    ]);
    fault.remove();
    await Promise.all(waiting);
    expect(fix).toMatchObject({ code: 'unavailable', retry_after_seconds: 2 });
    expect([stop.type, off.status, handshake.status]).toEqual(['ack', 200, 503]);
    expect((await succeeds(user.get('/v1/user/privacy-settings'))).mode).toBe('off');
  });

  it('cuts off a client that does not read', async () => {
    const { socket } = await connected();
    socket.ws.pause();
    const ping = JSON.stringify({ type: 'ping', request_id: 'x'.repeat(256) });
    while ((await metric('slow_clients_cut_total')) === 0) for (let sent = 0; sent < 2000; sent++) socket.send(ping);
    socket.ws.removeAllListeners('message').resume();
    expect((await socket.closed).code).toBe(1006);
  });

  it('does not start without Valkey, and logs no password', async () => {
    const gone = await ValkeyNode.start();
    await gone.stop();
    const url = gone.url.replace('//', '//user:hunter2@');
    await expect(app.runtime.fleet!.add({ [SERVER_ENV.valkeyUrl]: url })).rejects.toThrow(/Check that Valkey/);
    expect(app.logs.map(({ text }) => text).join()).toMatch(/ECONNREFUSED/);
    expect(JSON.stringify(app.logs)).not.toContain('hunter2');
  });
});
