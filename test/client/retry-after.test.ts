import { expect, it, vi } from 'vitest';
import { userAccount } from '../../lambdas/core/budget/bill.ts';
import { minuteOf } from '../../lambdas/core/budget/ledger.ts';
import { userWithId } from '../../lambdas/core/users/profile.ts';
import { DEFAULTS } from '../../lambdas/platform/names.ts';
import { HOME } from '../e2e/places.ts';
import { tablesOf } from '../privacy/crowd.ts';
import { useSharedRuntime } from '../support/index.ts';
import { collect, sdkOf, status, tap } from './sdk.ts';

const app = useSharedRuntime();
const { clientOf, connect } = sdkOf(app);

it('sends nothing again while the server has asked it to wait, and can still hide', async () => {
  const [ana] = await app.friends('Ana');
  const { WebSocket, count } = tap();
  let reads = 0;
  const counting: typeof fetch = (url, init) => {
    reads += Number(String(url).includes('/v1/friends'));
    return fetch(url, init);
  };
  const [client, session] = [clientOf(ana, { fetch: counting }), connect(ana, { WebSocket })];
  await status(session).toBe('open');
  const minutes = [0, 60_000].map((ms) => minuteOf(userAccount(userWithId(ana.id).key), Date.now() + ms).key);
  await tablesOf(app).live.putMany(minutes.map((key) => ({ ...key, spent: DEFAULTS.budgetPerMinute })));
  const refusal = { code: 'rate_limited', retryAfterSeconds: expect.any(Number) };

  for (const ask of [() => client.listFriends(), () => session.refresh()]) {
    await expect(ask()).rejects.toMatchObject(refusal);
    await expect(ask()).rejects.toMatchObject(refusal);
  }

  expect([reads, count('get_nearby')]).toEqual([1, 1]);
  await expect(client.updateSettings({ radius_miles: 9 })).rejects.toMatchObject(refusal);
  await session.stopLocation();
  expect(await client.updateSettings({ enabled: false })).toMatchObject({ mode: 'off' });
});

/** The global `expect.poll` throws once another of the concurrent tests has ended. */
const until = (isTrue: () => boolean) => vi.waitUntil(isTrue, 20_000);

/** Sockets whose first message of a type is refused for a second, as at the end of a minute. */
function refusingOnce(type: string, skip = 0) {
  const times: number[] = [];
  class Refusing extends tap().WebSocket {
    override send(text: string) {
      const { type: sent, request_id } = JSON.parse(text);
      if (sent !== type || times.push(performance.now()) !== skip + 1) return super.send(text);
      const refusal = { type: 'error', code: 'rate_limited', message: 'Wait.', retry_after_seconds: 1, request_id };
      queueMicrotask(() => this.emit('message', Buffer.from(JSON.stringify(refusal)), false));
    }
  }
  async function waitedMs() {
    await until(() => times.length > skip + 1);
    return times[skip + 1]! - times[skip]!;
  }
  return { WebSocket: Refusing, waitedMs };
}

it.concurrent('reports a refused fix again after the wait, though the device is still', async () => {
  const { WebSocket, waitedMs } = refusingOnce('location_update');
  const session = clientOf((await app.friends('Ana'))[0], { WebSocket }).connect();
  const errors = collect(session, 'error');

  session.report(() => HOME, { movingSeconds: 0.05 });

  expect(await waitedMs().finally(() => session.close())).toBeGreaterThan(990);
  expect(errors).toMatchObject([{ code: 'rate_limited', retryAfterSeconds: 1 }]);
});

it.concurrent('connects again after the wait if its greeting is refused', async () => {
  const { WebSocket, waitedMs } = refusingOnce('set_view');
  const session = clientOf(await app.user(), { WebSocket }).connect();

  expect(await waitedMs().finally(() => session.close())).toBeGreaterThan(990);
});

it.concurrent('tells the server again after the wait that the app has left the screen', async () => {
  const { WebSocket, waitedMs } = refusingOnce('set_view', 1);
  const session = clientOf(await app.user(), { WebSocket }).connect();
  await until(() => session.state.get().status === 'open');

  session.setOnScreen(false);

  expect(await waitedMs().finally(() => session.close())).toBeGreaterThan(990);
});
