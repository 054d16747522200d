import { describe, expect, it } from 'vitest';
import { route } from '../../../../lambdas/core/http/route.ts';
import { createApp } from '../../../../lambdas/entries/dispatch/http-app.ts';
import { chunks } from '../../../../lambdas/platform/parallel.ts';
import { drive } from '../../../support/drive.ts';
import { spendBudget, spentBy, startMinute, startViewersMinute } from '../../budget.ts';
import { costOf, NO_COST } from '../../cost.ts';
import { HOME, north, twoFriends } from '../../two-friends.ts';
import { World } from '../../world.ts';

const repeat = <T>(times: number, act: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: times }, (_, index) => act(index)));
const statusesOf = (answers: { status: number }[]) => [...new Set(answers.map(({ status }) => status))].sort();
const fix = (place: object) => ({ type: 'location_update', ...place });

describe("a user's budget", () => {
  it('is exact across instances and transports, is nobody else’s, and is back after Retry-After', async () => {
    const { world, ana, ben } = await twoFriends();
    const socket = await ana.connect();
    await spendBudget(world, 'ana', 100);
    let answers: any[] = [];

    await costOf(world, async () => {
      answers = await repeat(40, (index) =>
        index % 2 ? ana.request('GET', '/v1/friends') : socket.ask({ type: 'get_nearby', request_id: undefined }),
      );
    });

    const taken =
      answers.filter((each) => each?.status === 200).length + socket.messages.filter(({ friends }) => friends).length;
    expect(taken).toBe(20);
    expect((await ben.request('GET', '/v1/friends')).status).toBe(200);
    const { retryAfter }: any = await ana.request('GET', '/v1/user');
    await world.wait((retryAfter - 1) * 1000 - 10);
    expect((await ana.request('GET', '/v1/user')).status).toBe(429);
    await world.wait(1010);
    expect((await ana.request('GET', '/v1/user')).status).toBe(200);
  });

  it('costs an instance one write to refuse, and after that nothing', async () => {
    const { world, ana } = await twoFriends();
    await spendBudget(world, 'ana');

    const cost = await costOf(
      world,
      async () => {
        for (let request = 0; request < 50; request++) await ana.request('GET', '/v1/friends');
      },
      { onOneInstance: true },
    );

    expect(cost).toEqual({ ...NO_COST, write_units: 1, dynamodb_requests: 1 });
  });

  it('is not renewed by an erasure, and lets nobody come back for free', async () => {
    const { world, ana } = await twoFriends();
    await spendBudget(world, 'ana');

    expect((await ana.request('DELETE', '/v1/user')).status).toBe(204);

    expect((await ana.request('PUT', '/v1/blocks/ben')).status).toBe(429);
    expect(world.tables.scan().filter(({ id }) => id === 'ana')).toEqual([]);
  });
});

describe('fixes', () => {
  it('make no call for the budget at an ordinary pace, and pay beyond it', async () => {
    const world = await World.open();
    const ana = await world.user('ana');
    await ana.set({ enabled: true });
    const socket = await ana.connect({ live: 'false' });
    await socket.ask(fix(HOME));
    await world.wait(60_000);
    await startMinute(world, 'ana');
    await socket.ask(fix(HOME));
    const send = async (times: number) => {
      for (let each = 0; each < times; each++) await socket.ask(fix(HOME));
    };

    expect(await costOf(world, () => send(119))).toMatchObject({ dynamodb_requests: 2 * 119, write_units: 119 });
    expect(spentBy(world, 'ana')).toBe(0);
    await send(180);
    expect(spentBy(world, 'ana')).toBe(900);
    expect(await socket.ask(fix(HOME))).toMatchObject({
      code: 'rate_limited',
      retry_after_seconds: expect.any(Number),
    });
  });

  it('that are refused pay too, and in the end are not even read', async () => {
    const world = await World.open();
    const socket = await (await world.user('ana')).connect();
    await spendBudget(world, 'ana', 2);
    const codes: string[] = [];

    const { read_units } = await costOf(
      world,
      async () => {
        for (let each = 0; each < 6; each++) codes.push((await socket.ask(fix(HOME))).code);
      },
      { onOneInstance: true },
    );

    expect(codes).toEqual([...Array(3).fill('sharing_off'), ...Array(3).fill('rate_limited')]);
    expect(read_units).toBe(3);
  });

  it("count their points against one allowance for all of a user's devices and sessions", async () => {
    const { world, ana, tracker } = await twoFriends();
    const [first, second] = [await tracker(), await tracker()];
    const { source_id } = (await ana.request('POST', '/v1/tracking/sessions')).body;
    const batch = drive(1000, world.now, 1);
    let taken = 0;
    // A minute may end during the first thirty.
    while (taken < 70 && (await (taken % 2 ? first : second).post(batch)).accepted) taken++;

    expect(taken).toBeGreaterThanOrEqual(30);
    expect(taken).toBeLessThanOrEqual(60);
    expect((await world.request('PUT', '/v1/tracking', batch, { 'source-id': source_id })).status).toBe(429);
    expect((await first.post(HOME)).accepted).toBe(1);
    expect((await ana.request('GET', '/v1/user')).status).toBe(200);
  });
});

describe('real use', () => {
  it('of five devices that load the page, poll and report in a crowd, and add thirty friends, takes under half', async () => {
    const { world, ana } = await twoFriends();
    await startMinute(world, 'ana');
    const reads = [
      'user',
      'user/privacy-settings',
      'user/location',
      'user/notifications',
      'friends',
      'blocks',
      'share',
      'devices',
      'circles',
      'reservations',
      'zones',
      'history',
    ];
    for (let device = 0; device < 5; device++) {
      for (const path of reads) await ana.request('GET', `/v1/${path}`);
      const socket = await ana.connect({ instance: `device-${device}`, generation: '1' });
      await socket.ask({ type: 'set_view', live: true });
      for (let turn = 0; turn < 12; turn++)
        for (const message of [fix(HOME), { type: 'get_nearby' }]) await socket.ask(message);
    }
    for (let friend = 0; friend < 30; friend++) {
      await ana.request('PUT', `/v1/friends/friend-${friend}`);
      await repeat(3, () => ana.request('GET', '/v1/friends'));
    }

    expect(spentBy(world, 'ana')).toBeGreaterThan(1000);
    expect(spentBy(world, 'ana')).toBeLessThan(1500);
  });

  it('of a tracker that sends a week of fixes, one every 30 s, is taken at once', async () => {
    const { world, tracker } = await twoFriends();
    await world.wait(8 * 86_400_000);
    const { post } = await tracker();

    for (const batch of chunks(drive(20_160, world.now, 30), 1000))
      expect(await post(batch)).toHaveProperty('accepted');
  });

  it('of a link by 400 viewers who all come at once is taken', async () => {
    const { world, ana } = await twoFriends();
    const { share_code } = (await ana.request('POST', '/v1/share', { max_viewers: 400 })).body;
    const { now } = world;

    for (let viewer = 0; viewer < 400; viewer++) {
      expect((await world.request('GET', `/v1/share/${share_code}`)).status).toBe(200);
      expect((await (await world.connect({ share: share_code })).ask({ type: 'get_location' })).type).toBe('ack');
      world.now = now;
    }
  });

  it('of a last-known link by more viewers than max_viewers suggests is taken', async () => {
    const { world, ana } = await twoFriends();
    const { share_code } = (await ana.request('POST', '/v1/share', { permission: 'last-known' })).body;
    // With a hundredth of the budget, 30 viewers stand for 3,000.
    world.ctx.config.budgetPerMinute = 30;
    const read = (path: string) => world.request('GET', `/v1/share/${share_code}${path}`);

    expect(
      statusesOf([...(await repeat(30, () => read(''))), ...(await repeat(120, () => read('/location')))]),
    ).toEqual([200, 204]);
  });

  it("of a dispatcher's map on twenty screens is taken", async () => {
    const world = await World.open();
    const { key } = (await (await world.admin()).request('POST', '/v1/admin/dispatch-links')).body;

    expect(
      statusesOf(await repeat(20 * 12, () => world.request('GET', '/v1/dispatch', undefined, { 'dispatch-key': key }))),
    ).toEqual([200]);
  });
});

it("lets a link's viewer use up only the viewers' budget, and not stop a fix", async () => {
  const { world, ana } = await twoFriends();
  const { share_code } = (await ana.request('POST', '/v1/share')).body;
  await startViewersMinute(world, share_code);
  const [rude, polite] = [await world.connect({ share: share_code }), await world.connect({ share: share_code })];
  const { now } = world;
  let asked = 0;
  while ((await rude.ask({ type: 'get_location' })).type !== 'error' && asked++ < 4000) {
    rude.messages.length = 0;
    world.now = now;
  }
  expect(asked).toBe(2980);

  expect((await ana.request('POST', '/v1/locations', drive(50, world.now + 1000, 1))).body.accepted).toBe(50);
  expect(polite.messages.at(-1)).toMatchObject({ type: 'location' });
  expect((await ana.request('GET', '/v1/share')).status).toBe(200);
});

it("charges a link's polls twenty at a time, and refuses them once its budget is spent", async () => {
  const { world, ana } = await twoFriends();
  const { share_code } = (await ana.request('POST', '/v1/share')).body;
  world.ctx.config.budgetPerMinute = 100;
  const { now } = world;
  const statuses: number[] = [];
  const poll = async () => {
    for (let each = 0; each < 150; each++, world.now = now)
      statuses.push((await world.request('GET', `/v1/share/${share_code}/location`)).status);
  };

  expect(await costOf(world, poll, { onOneInstance: true })).toMatchObject({ write_units: 6 });

  expect(statuses).toEqual([...Array(119).fill(204), ...Array(31).fill(429)]);
});

it('covers a new route with a new credential, for each caller, though neither mentions it', async () => {
  const { ctx } = await World.open();
  const guard: any = { accepts: ['new_key'], check: async (_, request) => ({ id: request.header('key') }) };
  const routes = [route({ method: 'POST', path: '/new', summary: '', guard, handle: async () => {} })];
  const config = { ...ctx.config, budgetPerMinute: 10 };
  const app = createApp(routes, () => ({ ctx: { ...ctx, now: () => 0, config }, arrivedAt: 0 }));
  const post = async (key: string) => (await app.request('/new', { method: 'POST', headers: { key } })).status;

  expect([await post('a'), await post('a'), await post('a'), await post('b')]).toEqual([204, 204, 429, 204]);
});

describe('over budget', () => {
  async function overBudget(settings = {}) {
    const both = await twoFriends();
    const { world, ana } = both;
    await ana.set(settings);
    await ana.request('PUT', '/v1/friends/ben', { close: true });
    const { share_code } = (await ana.request('POST', '/v1/share')).body;
    const viewer = await world.connect({ share: share_code });
    await spendBudget(world, 'ana');
    await ana.request('POST', '/v1/locations', north(100));
    expect(await both.seen()).toMatchObject({ approximate: 'precision' in settings });
    return { ...both, viewer };
  }
  const NEVER = { time_zone: 'UTC', windows: [] };

  it.each([
    [{ enabled: false }, undefined],
    [{ mode: 'off', radius_miles: 9 }, undefined],
    [{ paused_until: '2026-06-02T00:00:00Z', units: 'km' }, undefined],
    [{ schedule: NEVER }, undefined],
    [{ precision: 'approximate', radius_miles: 5, enabled: true }, true],
    [{ precision: 'distance_only' }, true],
    [{ mode: 'close_friends', history: false }, false],
  ])('%j takes effect, and its repeat only reads', async (settings, approximate) => {
    const { world, ana, seen } = await overBudget();

    expect(await ana.set(settings)).toMatchObject({ status: 200 });

    expect((await seen())?.approximate).toBe(approximate);
    let repeated: unknown;
    const cost = await costOf(world, async () => (repeated = await ana.set(settings)));
    expect(repeated).toMatchObject({ status: 200 });
    // The one write is the budget's refusal.
    expect(cost).toEqual({ ...NO_COST, read_units: 3, write_units: 1, dynamodb_requests: 4 });
  });

  it.each([
    { precision: 'exact' },
    { mode: 'friends' },
    { radius_miles: 6 },
    { last_seen_seconds: 60 },
    { history: true },
  ])('%j is refused, and changes nothing', async (settings) => {
    const { world, ana } = await overBudget({ precision: 'approximate', mode: 'close_friends', history: false });
    const before = world.tables.scan('durable');

    expect(await ana.set(settings)).toMatchObject({ status: 429, retryAfter: expect.any(Number) });
    expect(world.tables.scan('durable')).toEqual(before);
  });

  it('a change that both hides and shows does the hiding, and is refused', async () => {
    const { ana, seen } = await overBudget({ mode: 'close_friends' });

    expect((await ana.set({ mode: 'friends', precision: 'approximate' })).status).toBe(429);

    expect(await seen()).toMatchObject({ approximate: true });
    expect((await ana.set({ history: false })).body.mode).toBe('close_friends');
  });

  it('the two roundings can be swapped, but not for ever', async () => {
    const { ana } = await overBudget({ precision: 'approximate' });
    const statuses = [];
    for (let swap = 0; swap < 22; swap++) {
      statuses.push((await ana.set({ precision: 'distance_only' })).status);
      expect((await ana.set({ precision: 'approximate' })).status).toBe(200);
    }

    expect(statuses.slice(0, 10)).toEqual(Array(10).fill(200));
    expect(statuses).toContain(429);
  });

  it('off ends a link that was made while the user was already off', async () => {
    const world = await World.open();
    const ana = await world.user('ana');
    const viewer = await world.connect({ share: (await ana.request('POST', '/v1/share')).body.share_code });
    await spendBudget(world, 'ana');

    expect((await ana.set({ enabled: false })).status).toBe(200);

    expect(viewer.isOpen).toBe(false);
  });

  it('off ends sharing with a circle whose request died before it took effect', async () => {
    const world = await World.open();
    const ana = await world.user('ana');
    const { circle_id } = (await ana.request('POST', '/v1/circles', { name: 'Family' })).body;
    world.gate = (_, handler) =>
      handler(async (label, effect) => (label === 'put presence' ? Promise.reject(new Error('Down.')) : effect()));
    await startMinute(world, 'ana');
    world.ctx.config.budgetPerMinute = 40;
    expect((await ana.request('PUT', `/v1/circles/${circle_id}/sharing`, { sharing: 'exact' })).status).toBe(503);
    world.gate = undefined;

    expect((await ana.set({ enabled: false })).status).toBe(200);

    expect((await ana.request('GET', '/v1/circles')).body.circles).toMatchObject([{ sharing: 'off' }]);
  });

  it("a longer pause or a repeated stop tells a link's viewers nothing more", async () => {
    const { world, ana, viewer } = await overBudget();
    await ana.request('DELETE', '/v1/user/location');
    expect(viewer.messages.splice(0).at(-1)).toMatchObject({ type: 'location_cleared' });

    for (let hours = 1; hours < 5; hours++) {
      expect((await ana.request('DELETE', '/v1/user/location')).status).toBe(204);
      expect((await ana.set({ paused_until: world.now / 1000 + hours * 3600 })).status).toBe(200);
    }

    expect(viewer.messages).toEqual([]);
  });

  it('a retry finishes a change that died before it took effect', async () => {
    const { world, ana, seen } = await overBudget();
    world.gate = (_, handler) =>
      handler(async (label, effect) => (label === 'put presence' ? Promise.reject(new Error('Down.')) : effect()));
    expect((await ana.set({ precision: 'approximate' })).status).toBe(503);
    world.gate = undefined;

    expect((await ana.set({ precision: 'approximate' })).status).toBe(200);

    expect(await seen()).toMatchObject({ approximate: true });
  });

  it('a close mark can be taken away, but not given, and nobody can be asked', async () => {
    const { ana, seen } = await overBudget({ mode: 'close_friends' });
    const put = async (id: string, close: boolean) => (await ana.request('PUT', `/v1/friends/${id}`, { close })).status;

    expect([await put('ben', false), await put('ben', false), await put('ben', true), await put('cy', false)]).toEqual([
      200, 200, 429, 429,
    ]);
    expect(await seen()).toBeUndefined();
  });

  it('a circle can be shown less, but not more', async () => {
    const { world, ana } = await twoFriends();
    const path = `/v1/circles/${(await ana.request('POST', '/v1/circles', { name: 'Family' })).body.circle_id}/sharing`;
    await ana.request('PUT', path, { sharing: 'exact', share_trail: true });
    await spendBudget(world, 'ana');
    const answers = [];

    for (const change of [
      { share_trail: false },
      { share_trail: true },
      { sharing: 'approximate' },
      { sharing: 'exact' },
      { sharing: 'off' },
    ]) {
      const { status, body } = await ana.request('PUT', path, change);
      answers.push(status === 200 ? [body.sharing, body.share_trail] : status);
    }

    expect(answers).toEqual([['exact', false], 429, ['approximate', false], 429, ['off', false]]);
  });

  it('a device can be taken out of the position, but not put back', async () => {
    const { world, ana, tracker, seen } = await twoFriends();
    const { id, post } = await tracker();
    await spendBudget(world, 'ana');
    await post(HOME);
    const patch = async (role: string) => (await ana.request('PATCH', `/v1/devices/${id}`, { role })).status;

    expect([await patch('history'), await patch('history'), await patch('position')]).toEqual([200, 200, 429]);
    expect(await seen()).toBeUndefined();
  });

  it('repeated deletions of history share a sweep, which removes what came between them', async () => {
    const { world, ana, trail, tracker } = await twoFriends();
    const { post } = await tracker();
    await spendBudget(world, 'ana');
    await ana.request('DELETE', '/v1/history');
    await world.wait(30_000);
    await post(HOME);
    await trail();
    expect(world.tables.scan('history')).toHaveLength(2);

    expect(await costOf(world, () => ana.request('DELETE', '/v1/history'))).toMatchObject({ timers: 0 });

    await world.wait(125_000);
    expect(world.tables.scan('history')).toMatchObject([{ sk: 'cut-off' }]);
  });
});

it("lets a user hide while their budget's item can't be written, and refuses the rest", async () => {
  const { world, ana } = await twoFriends();
  world.gate = (_, handler) =>
    handler(async (label, effect) => (label.includes('budget#') ? Promise.reject(new Error('Throttled.')) : effect()));

  expect([(await ana.set({ enabled: false })).status, (await ana.request('GET', '/v1/friends')).status]).toEqual([
    200, 503,
  ]);
});
