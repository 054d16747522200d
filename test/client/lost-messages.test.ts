import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Timer } from '../../client/timing.ts';
import { HOME, ids, north, online } from '../e2e/places.ts';
import { useSharedRuntime } from '../support/index.ts';
import { network, setClockAhead } from './network.ts';
import { collect, sdkOf, shown, status, statuses, tap } from './sdk.ts';

const app = useSharedRuntime();
const { clientOf, connect } = sdkOf(app);

const seenBy = async (socket) => (await socket.ask({ type: 'get_nearby' })).friends;

async function pair(options = {}) {
  const [ana, ben] = await app.friends('Ana', 'Ben');
  const bens = await online(ben);
  const net = await network(app);
  const wire = tap();
  const session = connect(ana, { ...net.socketOnly, ...wire, ...options });
  await session.sendFix(HOME);
  return { ana, ben, bens, net, wire, session };
}

/** Lets a stalled socket's fix through, and waits until it has been handled. */
async function deliver(stall) {
  const probe = app.fault({ effect: { delayMs: 0 }, functionName: 'socket' });
  stall.release();
  await expect.poll(() => probe.hits).toBeGreaterThan(0);
  await app.idle();
}

describe('a stalled socket', () => {
  it.each(['a stop', 'a newer fix'])('shows nothing after its replacement has carried %s', async (what) => {
    const { bens, net, wire, session } = await pair({ timing: { timeoutSeconds: 600 } });
    const stall = net.stall();
    const timers = vi.spyOn(Timer.prototype, 'set');
    onTestFinished(() => timers.mockRestore());
    const held = session.sendFix(north(1)).catch((error) => error);
    await expect.poll(stall.holdsMessage).toBe(true);
    // The test runs this time-out itself, since a short one could also end a healthy request on a slow machine.
    setClockAhead(2);
    for (const [seconds, timeOut] of timers.mock.calls) if (seconds === 600) timeOut();
    expect(await held).toMatchObject({ code: 'timeout' });
    await status(session).toBe('open');
    await (what === 'a stop' ? session.stopLocation() : session.sendFix(north(2)));
    await deliver(stall);
    expect(await seenBy(bens)).toMatchObject(what === 'a stop' ? [] : [{ distance_miles: 2 }]);

    const [first, second] = wire.sockets.map(({ url }) => Object.fromEntries(new URL(url).searchParams));
    expect(first).toMatchObject({ instance: expect.stringMatching(/^\w{1,8}$/), generation: '1', age: '0' });
    expect(second).toMatchObject({ instance: first.instance, generation: '2' });
    expect(Number(second.age)).toBeGreaterThanOrEqual(2);
  });

  it('does not hold up a stop, shows nothing after it, and is not used again', async () => {
    const timing = { timeoutSeconds: 600, retrySeconds: 1e6, maxRetrySeconds: 1e6 };
    const { bens, net, session } = await pair({ timing });
    const stall = net.stall();
    const held = session.sendFix(north(1)).catch((error) => error);
    await expect.poll(stall.holdsMessage).toBe(true);
    await session.stopLocation();
    expect(await held).toMatchObject({ code: 'timeout' });
    await deliver(stall);
    expect(await seenBy(bens)).toEqual([]);

    session.checkConnection();
    await status(session).toBe('open');
    await session.sendFix(north(2));
    expect(await seenBy(bens)).toMatchObject([{ distance_miles: 2 }]);
  });

  it('is noticed off screen by the fix that renews the position', async () => {
    const { bens, net, session } = await pair({ onScreen: false, timing: { timeoutSeconds: 3 } });
    const seen = statuses(session);
    let here = north(1);
    session.report(() => here, { movingSeconds: 0.2, stillSeconds: 1 });
    await expect.poll(() => seenBy(bens)).toMatchObject([{ distance_miles: 1 }]);
    net.stall();
    here = north(2);
    await expect.poll(() => seenBy(bens)).toMatchObject([{ distance_miles: 2 }]);
    expect(seen).toEqual(['open', 'reconnecting', 'open']);
  });
});

it('loses no fix to a planned replacement', async () => {
  const [ana, ben] = await app.friends('Ana', 'Ben');
  const bens = await online(ben);
  const wire = tap();
  let sending = Promise.resolve();
  // A replacement starts only between two fixes, so that no fix meets two. Real ones are over an hour apart.
  const token = () => sending.then(() => ana.token);
  const session = connect(ana, { ...wire, token, timing: { replaceSeconds: 0.1 } });
  await status(session).toBe('open');
  let miles = 0;
  while (wire.sockets.length < 6) {
    miles += 0.02;
    sending = session.sendFix(north(miles));
    await sending;
  }
  expect((await seenBy(bens))[0].lat).toBeCloseTo(north(miles).lat, 5);
});

it.each([true, false])('sends a fix again that the stream refused, with onScreen %s', async (onScreen) => {
  const { ana, session } = await pair({ onScreen });
  const errors = collect(session, 'error');
  const trail = () => expect.poll(async () => (await clientOf(ana).getHistory()).map(({ lat }) => lat));
  let here = north(1);
  session.report(() => here, { movingSeconds: 0.2, stillSeconds: 600 });
  await trail().toContain(here.lat);
  const outage = app.fault({ effect: 'server_error', service: 'kinesis', functionName: 'socket' });
  here = north(2);
  await expect.poll(() => errors[0]?.code).toBe('unavailable');
  outage.remove();
  await trail().toContain(here.lat);
});

describe('the list', () => {
  it('is emptied when the connection stays down, and comes back with it', async () => {
    const { ben, net, session } = await pair({ keepListSeconds: 1 });
    session.report(() => HOME);
    await shown(session).toEqual([ben.id]);
    net.goDown();
    await expect.poll(() => session.nearby.get()).toEqual({ friends: [], loaded: false });
    net.comeBack();
    await shown(session).toEqual([ben.id]);
  });

  it('outlasts a short outage, but not a sleep', async () => {
    const { ben, net, session } = await pair({ keepListSeconds: 600 });
    net.goDown();
    await status(session).toBe('reconnecting');
    expect(ids(session.nearby.get())).toEqual([ben.id]);
    setClockAhead(3600);
    await shown(session).toEqual([]);
  });

  it('is not shown again after a sleep that the socket has yet to notice', async () => {
    const { ben, net, session } = await pair({ onScreen: false });
    await shown(session).toEqual([ben.id]);
    net.stall();
    setClockAhead(3600);
    session.setOnScreen(true);
    expect(session.nearby.get()).toEqual({ friends: [], loaded: false });
  });

  it('loses a friend who left while a session that is off screen was down', async () => {
    const { ben, bens, net, session } = await pair({ onScreen: false });
    session.report(() => HOME);
    await shown(session).toEqual([ben.id]);
    net.goDown();
    await status(session).toBe('reconnecting');
    await bens.close();
    await app.idle();
    net.comeBack();
    await expect.poll(() => session.nearby.get()).toEqual({ friends: [], loaded: true });
  });
});

describe('a list that was read while a friend was arriving', () => {
  async function outranked(order, aheadMs) {
    const { ben, wire, session } = await pair();
    await shown(session).toEqual([ben.id]);
    const [friend] = session.nearby.get().friends;
    const seq = Math.max(Date.now(), friend.seq + 1);
    const push = { type: 'friend_location', ...friend, seq };
    const list = { type: 'nearby_friends', friends: [], seq: seq + aheadMs };
    // The server's next list has the time as its `seq`, and must be newer than one that is a millisecond ahead.
    await expect.poll(Date.now, { interval: 1 }).toBeGreaterThan(seq + 1);
    const asked = wire.count('get_nearby');
    // Off screen, an empty list is no reason of its own to ask again.
    session.setOnScreen(false);
    for (const message of order === 'before' ? [list, push] : [push, list]) {
      wire.sockets[0].emit('message', Buffer.from(JSON.stringify(message)), false);
    }
    expect(session.nearby.get().friends).toEqual([]);
    await app.idle();
    return { ben, session, askedAgain: () => wire.count('get_nearby') - asked };
  }

  it.each(['before', 'after'])('is asked for again if it comes %s the push that it outranks', async (order) => {
    const { ben, session, askedAgain } = await outranked(order, 1);
    await shown(session).toEqual([ben.id]);
    expect(askedAgain()).toBe(1);
  });

  it('is believed if the push is old enough to have gone stale', async () => {
    expect((await outranked('after', 60_000)).askedAgain()).toBe(0);
  });
});
