import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from 'vitest';
import { userWithId } from '../../lambdas/core/users/profile.ts';
import { ENV } from '../../lambdas/platform/names.ts';
import type { Call, FaultRule } from '../../local/index.ts';
import { HOME, ids, north, online, update } from '../e2e/places.ts';
import { historyOf, nowSeconds, pointsOf, walk } from '../support/devices.ts';
import { type Reply, succeeds, type TestSocket, type User, useRuntime } from '../support/index.ts';
import { forbidLeaks } from './leaks.ts';
import { equippedUser } from './sample-calls.ts';

// One retry by the SDK, and by the stream's poller, shows as much as several and waits less. One user plays every flow
// dozens of times, which takes more than the usual budget.
const app = useRuntime({
  environment: { AWS_MAX_ATTEMPTS: '2', [ENV.budgetPerMinute]: '1000000' },
  editTemplate({ Resources }) {
    for (const { Properties } of Object.values<any>(Resources)) {
      if (Properties?.MaximumRetryAttempts) Properties.MaximumRetryAttempts = 1;
    }
  },
});
forbidLeaks(app);

const mentions = (text: string) => (call: Call) => JSON.stringify(call.input).includes(text);
const keyOf = (user: User) => userWithId(user.id).key;

async function onlineWithId(user: User) {
  const socket = await online(user);
  return { socket, id: app.runtime.sockets.ids().at(-1)! };
}

it('times out a call that hangs, in the client of every service, and makes it again', async () => {
  const email = 'ana@example.com';
  const { owner, zoneId, pushToken, subscription } = await equippedUser(app, { email, email_verified: true });
  const [ben, chloe, dev] = [await app.user('Ben'), ...(await app.friends('Chloe')), await app.user('Dev')];
  await succeeds(owner.put('/v1/user/notifications', { email: true }));
  const rules: Omit<FaultRule, 'effect'>[] = [
    { service: 'dynamodb', when: mentions(keyOf(ben)) },
    { service: 'kinesis' },
    { service: 'sqs', when: mentions(keyOf(dev)) },
    { service: 'sns', action: 'Publish' },
    { service: 'ses' },
  ];
  const faults = rules.map((rule) => app.fault({ ...rule, effect: 'hang', times: 1 }));

  await Promise.all([
    succeeds(ben.get('/v1/user')),
    succeeds(chloe.post('/v1/locations', HOME)),
    succeeds(dev.delete('/v1/history')),
    succeeds(owner.post('/v1/reservations', { zone_id: zoneId, ends_at: nowSeconds() + 600 })),
  ]);
  app.remindNow();

  await expect
    .poll(() => app.runtime.outbox.map(({ to }) => to).sort())
    .toEqual([email, pushToken, subscription.endpoint].sort());
  expect(faults.map(({ hits }) => hits)).toEqual([1, 1, 1, 1, 1]);
  await historyOf(chloe, 1);
});

describe("one friend's socket", () => {
  async function circle() {
    const [ana, ben, chloe] = await app.friends('Ana', 'Ben', 'Chloe');
    const [troubled, well, mover] = [await onlineWithId(ben), await online(chloe), await online(ana)];
    // A fix is answered without waiting for its pushes to friends, which the fault must not strike.
    await app.idle();
    const strike = (rule: FaultRule) => app.fault({ ...rule, action: 'PostToConnection', when: mentions(troubled.id) });
    return { ana, troubled: troubled.socket, well, mover, strike };
  }
  const moved = ({ lat }) => lat === north(1).lat;

  it.each(['gone', 'throttle', 'server_error'] as const)('fails nobody else with %s, and recovers', async (effect) => {
    const { troubled, well, mover, strike } = await circle();
    const fault = strike({ effect });

    expect((await mover.ask(update(north(1)))).friends).toHaveLength(2);
    await well.next(moved);
    await app.idle();

    expect(fault.hits).toBe(effect === 'gone' ? 1 : 3);
    expect(mover.messages.filter(({ type }) => type === 'error')).toEqual([]);
    fault.remove();
    expect((await troubled.ask({ type: 'get_nearby' })).friends.filter(moved)).toHaveLength(1);
  });

  it('gets its push, once, after a passing 429', async () => {
    const { ana, troubled, strike } = await circle();
    strike({ effect: 'throttle', times: 2 });

    await succeeds(ana.post('/v1/locations', north(1)));

    await troubled.ask({ type: 'ping' });
    expect(troubled.messages.filter(moved)).toHaveLength(1);
  });

  it('delays nobody else while it hangs, and is given up on', async () => {
    const { well, mover, strike } = await circle();
    const fault = strike({ effect: 'hang' });
    const logged = app.logs.length;
    const timeOuts = () => app.logs.slice(logged).filter(({ text }) => /push_failed.*TimeoutError/s.test(text));

    await Promise.all([mover.ask(update(north(1))), well.next(moved)]);
    expect(timeOuts()).toEqual([]);

    await app.idle();
    expect(timeOuts()).toHaveLength(1);
    expect(fault.hits).toBe(2);
  });
});

describe('DynamoDB', () => {
  it('loses no friend from a list through unprocessed keys or a passing throttle', async () => {
    const [ana, ...others] = await app.friends('Ana', 'Ben', 'Chloe', 'Dev');
    await Promise.all(others.map((user) => succeeds(user.post('/v1/locations', HOME))));
    const throttle = app.fault({ effect: 'throttle', action: 'BatchGetItem', functionName: 'socket', times: 1 });
    const partial = app.fault({ effect: 'partial', action: 'BatchGetItem' });

    const list = await (await ana.connect()).ask(update(HOME));

    expect(ids(list)).toEqual(others.map(({ id }) => id));
    expect((await succeeds(ana.get('/v1/friends'))).friends).toHaveLength(3);
    expect(throttle.hits).toBe(1);
    expect(partial.hits).toBeGreaterThan(3);
  });

  it('costs a stream batch only the record that it refuses', async () => {
    const [[ana], [refused]] = [await app.friends('Ana'), await app.friends('Ben')];
    const fixes = walk(4);
    await app.idle();
    app.runtime.stream.pause();
    for (const [index, fix] of fixes.entries()) {
      if (index === 1) await succeeds(refused.post('/v1/locations', HOME));
      await succeeds(ana.post('/v1/locations', fix));
    }
    app.fault({ effect: 'server_error', action: 'BatchWriteItem', when: mentions(keyOf(refused)) });

    app.runtime.stream.resume();
    await app.idle();

    expect(await pointsOf(ana)).toMatchObject(fixes);
    expect(app.runtime.queues.deadLetters().map(({ body }) => JSON.parse(body))).toMatchObject([
      { KinesisBatchInfo: { batchSize: 1 } },
    ]);
  });

  interface Step {
    /** Resolves to whether it was acknowledged. The only other answer allowed is `unavailable`. */
    act(): Promise<boolean>;
    /** The latitude at which the friend sees the user afterwards, if they do. */
    seenAt?: number;
    /** What the friend is pushed, if the first try is acknowledged. */
    push?: string;
  }

  /** A user's day, which ends as it began. `fixes` gathers those that history must hold. */
  function mainFlows(ana: User, ben: User, fixes: object[]): Record<string, Step> {
    let socket: TestSocket;
    let code: string;
    const taken = async (request: Promise<Reply>) => {
      const { status, body } = await request;
      if (status >= 300) expect(body.error.code).toBe('unavailable');
      code = body?.share_code ?? code;
      return status < 300;
    };
    const asked = async (message: object) => {
      const answer = await socket.ask(message);
      if (answer.type === 'error') expect(answer.code).toBe('unavailable');
      return answer.type !== 'error';
    };
    const arrives = (miles: number, send: (fix: object) => Promise<boolean>): Step => {
      const fix = north(miles + fixes.length / 1000);
      fixes.push(fix);
      // The time is set at the first try, and kept for the second.
      const act = () => send(Object.assign(fix, { timestamp: Date.now() / 1000, ...fix }));
      return { act, seenAt: fix.lat, push: 'friend_location' };
    };
    const [first, moved] = [1, 2].map((miles) => arrives(miles, (fix) => asked(update(fix))));
    // Posts count as another device than the socket, and take the position over by moving.
    const start = north(2.5 + fixes.length / 1000);
    fixes.push(start);
    const posted = arrives(3, (fix: { timestamp: number }) =>
      taken(
        ana.post('/v1/locations', [
          Object.assign(start, { timestamp: Math.round(fix.timestamp * 1000 - 1) / 1000 }),
          fix,
        ]),
      ),
    );
    const { seenAt } = posted;
    const share = (enabled: boolean) => () => taken(ana.put('/v1/user/location-sharing', { enabled }));
    const connect = async () => {
      const opened = await ana.connect().catch(({ status }) => void expect(status).toBe(503));
      socket = opened ?? socket;
      return Boolean(opened);
    };
    return {
      connect: { act: connect },
      'first fix': first,
      move: moved,
      'post a fix': posted,
      'make a link': { act: () => taken(ben.post('/v1/share')), seenAt },
      'revoke it': { act: () => taken(ben.delete(`/v1/share/${code}`)), seenAt },
      unfriend: { act: () => taken(ana.delete(`/v1/friends/${ben.id}`)), push: 'friend_offline' },
      request: { act: () => taken(ana.put(`/v1/friends/${ben.id}`)), push: 'friend_request' },
      accept: { act: () => taken(ben.put(`/v1/friends/${ana.id}`)), seenAt, push: 'friend_location' },
      'switch off': { act: share(false), push: 'friend_offline' },
      'switch on': { act: () => socket.close().then(share(true)) },
    };
  }

  /** Strikes the call with this index. A server error strikes the SDK's retry of it too. */
  function strikeCall(effect: 'server_error' | 'lost_reply', index: number) {
    const calls: Call[] = [];
    const when = (call: Call) => {
      if (!['socket', 'http'].includes(call.functionName)) return false;
      if (effect === 'lost_reply' && !/Put|Update|Delete|Write/.test(call.action)) return false;
      return calls.push(call) > index && isDeepStrictEqual(call.input, calls[index].input);
    };
    return app.fault({ effect, service: 'dynamodb', when, times: effect === 'lost_reply' ? 1 : 2 });
  }

  it.each(['server_error', 'lost_reply'] as const)(
    'lets every main flow finish, or say so and finish when sent again, after a %s on any one call',
    async (effect) => {
      const [ana, ben] = await app.friends('Ana', 'Ben');
      const watcher = await online(ben);
      const fixes: object[] = [];
      const struck = new Set<string>();
      for (let index = 0, hits = 1; hits > 0; index++) {
        hits = 0;
        for (const [name, { act, seenAt, push }] of Object.entries(mainFlows(ana, ben, fixes))) {
          const what = `${name}, call ${index}`;
          watcher.clear();
          const fault = strikeCall(effect, index);
          const wasTaken = await act();
          await app.idle();
          fault.remove();
          hits += fault.hits;
          if (fault.hits > 0) struck.add(name);

          if (effect === 'lost_reply') expect.soft(wasTaken, what).toBe(true);
          if (!wasTaken) expect(await act(), what).toBe(true);
          const { friends } = await watcher.ask(update(HOME));
          expect.soft(friends[0]?.lat, what).toBe(seenAt);
          if (wasTaken && push)
            expect
              .soft(
                watcher.messages.map(({ type }) => type),
                what,
              )
              .toContain(push);
        }
      }

      expect([...struck]).toEqual(Object.keys(mainFlows(ana, ben, [])));
      expect(await historyOf(ana, fixes.length)).toMatchObject(fixes);
    },
    300_000,
  );
});
