import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { readPresence } from '../../../../lambdas/core/presence/presence-store.ts';
import { userWithId } from '../../../../lambdas/core/users/profile.ts';
import { runTimers } from '../../../../lambdas/entries/dispatch/timers.ts';
import { changeContacts } from '../../../../lambdas/features/notifications/contacts.ts';
import { EVENT_TYPES } from '../../../../lambdas/platform/names.ts';
import { HOME, north } from '../../two-friends.ts';
import type { World, WorldSocket } from '../../world.ts';
import { ARRIVED, CAUSES, EDGE, FAR, NEAR, OUTSIDE, type TwoTrackers, twoTrackers } from './arrivals.ts';
import { told } from './backend.ts';

const MINUTE = 60_000;

beforeEach(() => void vi.spyOn(console, 'error').mockImplementation(() => {}));
afterEach(() => void vi.restoreAllMocks());

const failAt = (world: World, fails: (label: string) => boolean) => {
  world.gate = (_, run) => run(async (label, effect) => (fails(label) ? Promise.reject(new Error()) : effect()));
};

async function anaOutside() {
  const f = await twoTrackers();
  await f.place(OUTSIDE);
  await f.watch();
  return f;
}

describe("while the timers' queue is down", () => {
  async function comeUnqueued() {
    const f = await anaOutside();
    failAt(f.world, (label) => label === 'queue');
    expect((await f.anaTo(EDGE)).status).toBe(202);
    await f.anaTo(EDGE);
    f.world.gate = undefined;
    return f;
  }

  it('a fix is taken, and its arrival is told after the first fix that finds the queue back', async () => {
    const { world, anaTo } = await comeUnqueued();
    await world.wait(MINUTE);
    await anaTo(EDGE);
    await world.wait(MINUTE);
    expect(await told(world)).toEqual([ARRIVED]);
  });

  it.each(['a request is accepted', 'a friendship is imported', 'the viewer is marked as close'])(
    'nothing changes when %s, and the arrival is told once that is sent again',
    async (cause) => {
      const f = await twoTrackers();
      const act = await CAUSES[cause](f);
      await f.watch();
      failAt(f.world, (label) => label === 'queue');
      expect(JSON.stringify(await act())).toContain('unavailable');
      f.world.gate = undefined;
      expect(await f.isListed()).toBe(false);
      await act();
      await f.world.wait(MINUTE);
      expect(await told(f.world)).toEqual([ARRIVED]);
    },
  );

  it('a friendship is refused wherever the two are, so that the refusal tells nothing', async () => {
    const f = await twoTrackers();
    const accept = await CAUSES['a request is accepted'](f);
    await f.ben.set({ mode: 'off' });
    failAt(f.world, (label) => label === 'queue');
    expect(await accept()).toMatchObject({ status: 503 });
  });

  it.each([
    ['DELETE', '/v1/friends/ben', undefined],
    ['PUT', '/v1/blocks/ben', undefined],
    ['PUT', '/v1/friends/ben', { close: false }],
  ])('%s %s still hides a user', async (method, path, body) => {
    const f = await twoTrackers();
    await (await CAUSES['the viewer is marked as close'](f))();
    await f.watch();
    expect(await f.isListed()).toBe(true);
    failAt(f.world, (label) => label === 'queue');
    expect((await f.ana.request(method, path, body)).status).toBeLessThan(300);
    expect(await f.isListed()).toBe(false);
  });

  it('hiding forgets the arrival', async () => {
    const { world, ana } = await comeUnqueued();
    const stored = async () => JSON.stringify(await readPresence(world.ctx, userWithId('ana').key));
    expect(await stored()).toContain(userWithId('ben').key);
    await ana.request('DELETE', '/v1/user/location');
    expect(await stored()).not.toContain(userWithId('ben').key);
  });
});

describe.each<[string, (f: TwoTrackers) => Promise<unknown>]>([
  [
    'a fix in range that was not stored',
    async ({ world, anaTo }) => {
      failAt(world, (label) => label === 'put presence');
      expect((await anaTo(EDGE)).status).toBeGreaterThanOrEqual(500);
      world.gate = undefined;
    },
  ],
  ['a near miss', ({ anaTo }) => anaTo(north(8300))],
])('the timer for %s', (_, act) => {
  async function withTimerWaiting() {
    const f = await anaOutside();
    await act(f);
    await f.world.wait(5000);
    expect(f.world.queued.map(({ body }) => JSON.parse(body).job.kind)).toEqual(['recheck_arrivals']);
    return f;
  }

  async function expectNotTold({ world }: TwoTrackers) {
    await world.wait(MINUTE);
    expect(await told(world)).toEqual([]);
  }

  it('tells nothing by itself', async () => expectNotTold(await withTimerWaiting()));

  it.each<[string, (socket: WorldSocket) => unknown]>([
    ['stays', () => {}],
    ['closes the app', (socket) => socket.close()],
    ['leaves the screen', (socket) => socket.ask({ type: 'set_view', live: false })],
    ['vanishes', (socket) => socket.vanish()],
  ])('does not tell a later arrival to a viewer who watches it, and %s', async (_, then) => {
    const f = await withTimerWaiting();
    const socket = await f.ben.connect();
    await f.anaTo(EDGE);
    await then(socket);
    await expectNotTold(f);
  });

  it.each<[string, (f: TwoTrackers) => Promise<unknown>]>([
    ['blocks the viewer', ({ ana }) => ana.request('PUT', '/v1/blocks/ben')],
    ['shares only with close friends', ({ ana }) => ana.set({ mode: 'close_friends' })],
    ['pauses', ({ ana, world }) => ana.set({ paused_until: Math.floor(world.now / 1000) + 3600 })],
  ])('tells nothing of a friend who %s and then comes near', async (_, hide) => {
    const f = await withTimerWaiting();
    await hide(f);
    await f.anaTo(EDGE);
    await expectNotTold(f);
  });
});

it('keeps the ID of an event, and sends its alert once, when the queue refuses that alert at first', async () => {
  const { world, anaTo } = await anaOutside();
  await changeContacts(world.ctx, userWithId('ben').key, (kept) => ({ ...kept, phoneIds: ['phone'] }));
  await anaTo(EDGE);
  const records = world.queued.splice(0).map(({ body }) => ({ messageId: 'timer', body }));
  const notify = records.filter(({ body }) => body.includes('friend_arrivals'));
  // A second copy of the job queues the event while the first is waiting for the queue's refusal.
  const send = async () => {
    await runTimers(world.ctx, notify);
    throw new Error();
  };
  expect((await runTimers({ ...world.ctx, queue: { send } }, notify)).batchItemFailures).toHaveLength(1);
  world.now += MINUTE;
  for (let round = 0; round < 2; round++) await runTimers(world.ctx, [...records, ...records]);
  expect(await told(world)).toEqual([ARRIVED]);
  expect(world.queued.map(({ body }) => JSON.parse(body).job.kind)).toEqual(['send_arrival']);
});

it('queues nothing but two keys and a time ahead of the write', async () => {
  const { world, anaTo } = await anaOutside();
  await anaTo(EDGE);
  const pairs = [[userWithId('ben').key, userWithId('ana').key]];
  expect(world.queued.map(({ body }) => JSON.parse(body).job)).toEqual([
    { kind: 'confirm_arrivals', at: expect.closeTo(world.now, -3), pairs },
    { kind: 'friend_arrivals', pairs },
  ]);
});

it("lets a rounding through when the friends can't be read ahead of it", async () => {
  const { world, ana, seen } = await anaOutside();
  const calls: string[] = [];
  failAt(world, (label) => calls.push(label) > 0 && label === 'get friends' && !calls.includes('put presence'));
  expect((await ana.set({ precision: 'approximate' })).status).toBe(200);
  expect(console.error).toHaveBeenCalledWith(expect.objectContaining({ during: 'foresee_arrivals' }));
  expect((await seen()).approximate).toBe(true);
});

describe('the bill', () => {
  type Scene = (f: TwoTrackers) => Promise<() => Promise<unknown>>;

  /** The calls to AWS of an act and its timers, in order. */
  async function callsOf(scene: Scene, types: string[]) {
    const f = await twoTrackers({ types });
    const act = await scene(f);
    await f.watch();
    const calls: string[] = [];
    f.world.gate = (_, run) =>
      run(async (label, effect) => {
        calls.push(label.replace(/[#\d].*/, '').trim());
        return effect();
      });
    await act();
    await f.world.wait(MINUTE);
    return calls;
  }

  const anaMoves =
    (from: object | undefined, to: object): Scene =>
    async (f) => {
      await (from ? f.place(from) : f.benTo(FAR));
      return () => f.anaTo(to);
    };

  const SCENES: Record<string, Scene> = {
    still: anaMoves(NEAR, NEAR),
    move: anaMoves(NEAR, north(1000)),
    scan: anaMoves(undefined, NEAR),
    meeting: anaMoves(FAR, OUTSIDE),
    arrival: anaMoves(OUTSIDE, EDGE),
    wideMiss: anaMoves(OUTSIDE, north(9500)),
    nearMiss: anaMoves(OUTSIDE, north(8300)),
    async stillViewer(f) {
      await f.place(north(8100));
      return () => f.benTo(HOME);
    },
    async viewerOnline(f) {
      await f.anaTo(FAR);
      return () => f.benTo(HOME);
    },
    async hidingWhenScanIsDue(f) {
      await f.place(NEAR);
      await f.world.wait(61 * MINUTE);
      return () => f.ana.set({ mode: 'close_friends' });
    },
    async hiding(f) {
      await f.place(NEAR);
      return () => f.ana.set({ mode: 'off' });
    },
    async friendship(f) {
      const accept = await CAUSES['a request is accepted'](f);
      await f.anaTo(FAR);
      return accept;
    },
  };

  it('is what the docs say for a stack that sends friend.arrived', async () => {
    const added = {};
    for (const [name, scene] of Object.entries(SCENES)) {
      const counts: Record<string, number> = {};
      for (const call of await callsOf(scene, ['friend.arrived'])) counts[call] = (counts[call] ?? 0) + 1;
      for (const call of await callsOf(scene, [])) counts[call] = (counts[call] ?? 0) - 1;
      added[name] = Object.fromEntries(Object.entries(counts).filter(([, count]) => count));
    }
    const lookAhead = { 'get near': 1, getMany: 1, 'get friends': 1 };
    expect(added).toEqual({
      still: {},
      hiding: {},
      move: lookAhead,
      scan: { 'get friends': 2, getMany: 1 },
      stillViewer: {},
      hidingWhenScanIsDue: {},
      wideMiss: lookAhead,
      // Each of these four has a recheck, which makes one batch read.
      nearMiss: { ...lookAhead, queue: 1, getMany: 2 },
      meeting: { 'get friends': 2, 'update near': 2, queue: 1, getMany: 2 },
      viewerOnline: { 'get friends': 3, queue: 1, getMany: 2 },
      friendship: { queue: 1, getMany: 2 },
      arrival: {
        ...lookAhead,
        // The timer, and its read.
        queue: 1,
        'get arrival': 1,
        // Ben has no phone, so only the event has the arrival checked and its cooldown stored.
        'get presence': 2,
        getMany: 2,
        'get friends': 2,
        'put arrival': 2,
        emit: 1,
        'update arrival': 1,
      },
    });
  });

  it('has no call for it in a stack that sends other events, or none', async () => {
    const others = EVENT_TYPES.filter((type) => !type.startsWith('friend.'));
    const counts: number[] = [];
    for (const scene of Object.values(CAUSES)) {
      const calls = await callsOf(scene, []);
      expect(await callsOf(scene, others)).toEqual(calls);
      counts.push(calls.length);
    }
    // As counted before arrivals were looked for ahead of the write, in the order of the causes.
    expect(counts).toEqual([17, 11, 16, 17, 11, 19, 16, 14, 25, 15, 17, 19, 18, 20, 20, 17, 20, 25]);
  });
});
