import { describe, expect, it } from 'vitest';
import { EVENT_TYPES } from '../../../../lambdas/platform/names.ts';
import { backendEvent } from '../../../../protocol/events.ts';
import { killAtEveryStep } from '../../kills.ts';
import { HOME, north, twoFriends } from '../../two-friends.ts';
import { NO_ANSWER } from '../../world.ts';
import { family, MINUTE, PARK, SCHOOL } from '../places/family.ts';
import { away, DOOR, openFirm } from '../trips/firm.ts';
import { brief, delivered, LOT, told, withEvents } from './backend.ts';

const friends = async (types?: string[]) => {
  const f = withEvents(await twoFriends(), types);
  return { ...f, cy: await f.world.user('cy'), admin: await f.world.admin() };
};

/** Ben wants to know of arrivals, and is at home with no app on screen. */
async function benAtHome(wantsAlerts = true) {
  const f = await friends();
  await f.ben.request('PUT', '/v1/user/notifications', { friend_arrivals: wantsAlerts });
  const come = async () => {
    await f.ben.request('POST', '/v1/locations', HOME);
    await f.ana.request('POST', '/v1/locations', north(100));
  };
  return { ...f, come };
}

it('has a schema for each type that the stack accepts', () => {
  expect(backendEvent.options.map(({ shape }) => shape.type.value)).toEqual(EVENT_TYPES);
});

describe('friendships', () => {
  it('are told once for each change, however often it is sent', async () => {
    const { world, ana, cy } = await friends();
    const twice = (act: () => Promise<unknown>) => Promise.all([act(), act()]).then(act);
    for (let round = 0; round < 2; round++) {
      await twice(() => cy.request('PUT', '/v1/friends/ana'));
      await twice(() => ana.request('PUT', '/v1/friends/cy'));
      await ana.request('PUT', '/v1/friends/cy', { close: true });
      await twice(() => cy.request('DELETE', '/v1/friends/ana'));
    }
    await world.wait(MINUTE);
    const round = ['friend.requested cy ana', 'friend.added ana cy', 'friend.removed cy ana'];
    expect(await told(world)).toEqual([...round, ...round]);
    expect(JSON.stringify(world.tables.scan())).not.toContain('unqueued');
  });

  it('are told for an import, also of users who have never called, but not for pairs that it leaves as they are', async () => {
    const { world, admin } = await friends();
    const pairs = (...names: string[]) => names.map((pair) => pair.split('+'));
    await admin.request('POST', '/v1/admin/friendships', {
      add: pairs('x+y', 'ana+ben'),
      remove: pairs('ben+ana', 'x+z'),
    });
    expect(await told(world)).toEqual(['friend.added x y', 'friend.removed ben ana']);
  });

  it("end with a block, and a blocked user's request is never told", async () => {
    const { world, ana, ben } = await friends();
    await ana.request('PUT', '/v1/blocks/ben');
    expect((await ben.request('PUT', '/v1/friends/ana')).body.status).toBe('requested');
    await ana.request('DELETE', '/v1/blocks/ben');
    await world.wait(MINUTE);
    expect(await told(world)).toEqual(['friend.removed ana ben']);
  });

  it('are not told to have ended when only a request is declined', async () => {
    const { world, ana, cy } = await friends();
    await cy.request('PUT', '/v1/friends/ana');
    await ana.request('DELETE', '/v1/friends/cy');
    expect(await told(world)).toEqual(['friend.requested cy ana']);
  });

  it("change while the events' queue is down, and are told once it is back", async () => {
    const { world, ana, ben } = await friends();
    world.gate = (_, run) => run(async (label, effect) => (label === 'emit' ? Promise.reject(new Error()) : effect()));
    expect((await ana.request('DELETE', '/v1/friends/ben')).status).toBe(204);
    expect((await ben.request('PUT', '/v1/friends/ana')).status).toBe(200);
    world.gate = undefined;
    await world.wait(MINUTE);
    expect(await told(world)).toEqual(['friend.removed ana ben', 'friend.requested ben ana']);
  });
});

describe("a friend's arrival", () => {
  it('is told at most once in six hours, even for a user with no phone registered', async () => {
    const { world, come } = await benAtHome();
    for (const [hours, expected] of [
      [3, ['friend.arrived ben ana']],
      [3.1, []],
      [0.1, ['friend.arrived ben ana']],
    ] as const) {
      await come();
      await world.wait(hours * 60 * MINUTE);
      expect(await told(world)).toEqual(expected);
    }
  });

  it('is not told for a user who has not asked for it, nor once the friend has hidden', async () => {
    const [unasked, hidden] = [await benAtHome(false), await benAtHome()];
    for (const { come } of [unasked, hidden]) await come();
    await hidden.ana.set({ mode: 'off' });
    for (const { world } of [unasked, hidden]) {
      await world.wait(MINUTE);
      expect(await told(world)).toEqual([]);
    }
  });
});

describe('a place', () => {
  it("is told once for the whole circle, with the crossing's own time, also from a backlog", async () => {
    const f = withEvents(await family());
    await f.world.wait(60 * MINUTE);
    await f.post([f.ago(50, SCHOOL), f.ago(40, PARK), f.ago(0, PARK)]);
    await f.world.wait(MINUTE);
    const data = { circle_id: f.id, place_id: f.school.place_id, place_name: 'School', user_id: 'ana' };
    const [enter, leave] = await f.eventsOf();
    expect(await delivered(f.world)).toMatchObject([
      { type: 'place.entered', time: enter.timestamp, data },
      { type: 'place.left', time: leave.timestamp, data },
    ]);
  });

  it('is not told in a circle of one, even if someone joins before the fix arrives', async () => {
    const f = withEvents(await family());
    for (const id of ['ben', 'cy']) await f.admin.request('DELETE', `/v1/admin/circles/${f.id}/members/${id}`);
    await f.addPlace('Clinic', north(6000), f.ana);
    await f.goTo(PARK);
    await f.goTo(north(6000));
    await f.world.wait(10 * MINUTE);
    await f.admin.request('PUT', `/v1/admin/circles/${f.id}/members/ben`);
    await f.goTo(f.ago(5, PARK));
    await f.goTo(PARK);
    expect(await f.listed(f.ana)).toEqual(['enter Clinic', 'leave Clinic']);
    expect(await told(f.world)).toEqual([]);
  });

  it('is not told for a member who shares approximately', async () => {
    const f = withEvents(await family());
    await f.share('approximate');
    await f.goTo(SCHOOL);
    expect(await told(f.world)).toEqual([]);
  });
});

async function reserve({ world, admin }, userId: string) {
  await admin.request('POST', '/v1/admin/zones', LOT);
  const booking = { zone_id: 'lot', ends_at: world.now + 16 * MINUTE, reservation_id: 'r' };
  return (await admin.request('POST', `/v1/admin/users/${userId}/reservations`, booking)).body;
}

describe("a user's own trip", () => {
  async function anaOnHerWay() {
    const firm = await openFirm();
    const ana = await firm.world.user('ana');
    const terms = { destination: DOOR, external_id: 'order-1' };
    const trip = firm.handleOf((await ana.request('POST', '/v1/tracking/sessions', terms)).body);
    await trip.put(away(500));
    return { ...firm, ana, trip };
  }

  it("names them, so that it can't pass for the backend's order with the same external_id", async () => {
    const { world, ana, trip, order } = await anaOnHerWay();
    await world.wait(1000);
    await ana.request('DELETE', `${trip.path}?outcome=completed`);
    await world.wait(1000);
    await (await order(undefined, { external_id: 'order-1' })).end('cancelled');
    const events = await delivered(world);
    expect(events.map(brief)).toEqual(['trip.approaching ana', 'trip.ended ana', 'trip.ended']);
    expect(events[2].data).not.toHaveProperty('user_id');
  });

  it('is not told after their erasure, even if they are back before the delivery', async () => {
    const { world, ana } = await anaOnHerWay();
    await ana.request('DELETE', '/v1/user');
    await ana.request('PUT', '/v1/user', { name: 'Ana' });
    await world.wait(MINUTE);
    expect(await told(world)).toEqual([]);
  });
});

it("tells a reminder as the socket's message, also for a user who has never called", async () => {
  const f = await friends();
  const socket = await f.ana.connect();
  await reserve(f, 'ana');
  await f.world.wait(1000);
  await reserve(f, 'new');
  await f.world.wait(2 * MINUTE);
  const message = socket.messages.find(({ type }) => type === 'reservation_reminder');
  expect((await delivered(f.world)).map(({ data }) => data)).toMatchObject([
    { ...message, user_id: 'ana' },
    { user_id: 'new', zone_name: 'Lot', minutes_left: 15 },
  ]);
  await f.admin.request('DELETE', '/v1/admin/users/new/reservations/r');
  await f.world.wait(20 * MINUTE);
  expect(await told(f.world)).toEqual(['reservation.reminder ana 3']);
});

describe('after an erasure', () => {
  it('only that is delivered for the user: nothing that was waiting, and nothing that names them later', async () => {
    const f = await benAtHome();
    const { world, ana, cy, admin } = f;
    await f.come();
    await reserve(f, 'ana');
    await cy.request('PUT', '/v1/friends/ana');
    await world.wait(2 * MINUTE);
    expect(world.emitted).toHaveLength(3);

    await ana.request('DELETE', '/v1/user');
    await cy.request('PUT', '/v1/friends/ana');
    await admin.request('POST', '/v1/admin/friendships', { add: [['ana', 'ben']] });
    await cy.request('PUT', '/v1/friends/ben');
    await world.wait(20 * MINUTE);
    expect(await told(world)).toEqual(['user.erased ana', 'friend.requested cy ben']);
  });

  it('a user who comes back has new events, and none of their old ones', async () => {
    const { world, ana } = await friends();
    await ana.request('PUT', '/v1/friends/old');
    await ana.request('DELETE', '/v1/user');
    await ana.request('PUT', '/v1/friends/new');
    expect(await told(world)).toEqual(['user.erased ana', 'friend.requested ana new']);
    await ana.request('DELETE', '/v1/user');
    expect(await told(world)).toEqual(['user.erased ana']);
  });

  it('erasing the user again is no event', async () => {
    const { world, ana, admin } = await friends();
    await ana.request('DELETE', '/v1/user');
    await admin.request('DELETE', '/v1/admin/users/ana');
    await world.wait(MINUTE);
    expect(await told(world)).toEqual(['user.erased ana']);
  });
});

it('sends only the types that the stack names', async () => {
  const { world, ana, cy } = await friends(['friend.added']);
  await cy.request('PUT', '/v1/friends/ana');
  await ana.request('PUT', '/v1/friends/cy');
  await ana.request('DELETE', '/v1/friends/cy');
  await (await world.user('dee')).request('DELETE', '/v1/user');
  expect(await told(world)).toEqual(['friend.added ana cy']);
});

describe('a handler that is killed at any step', () => {
  /** Nothing is sent again, so the event is due exactly if the change took effect. */
  async function expectToldIf(f, story, tookEffect: () => Promise<unknown>, event: string) {
    const check = async (death: string) => {
      const expected = (await tookEffect()) ? [event] : [];
      expect(await told(f.world), death).toEqual(expected);
    };
    f.world.emitted = [];
    expect(await killAtEveryStep(f, story, check)).toBeGreaterThan(8);
  }
  const lists = (user, list: string, id: string) => async () =>
    (await user.request('GET', '/v1/friends')).body[list].some(({ friend_id }) => friend_id === id);

  it('loses no request, acceptance, block or import', async () => {
    let f = await friends();
    const ask = () => f.cy.request('PUT', '/v1/friends/ana');
    await expectToldIf(f, ask, lists(f.ana, 'incoming', 'cy'), 'friend.requested cy ana');
    const accept = () => f.ana.request('PUT', '/v1/friends/cy');
    await expectToldIf(f, accept, lists(f.ana, 'friends', 'cy'), 'friend.added ana cy');
    const block = () => f.ana.request('PUT', '/v1/blocks/cy');
    await expectToldIf(f, block, async () => !(await lists(f.ana, 'friends', 'cy')()), 'friend.removed ana cy');
    f = await friends();
    const add = () => f.admin.request('POST', '/v1/admin/friendships', { add: [['ana', 'x']] });
    await expectToldIf(f, add, lists(f.ana, 'friends', 'x'), 'friend.added ana x');
  });

  it('loses no erasure, and gives it one ID when the request is sent again', async () => {
    const f = await friends();
    const erase = () => f.ana.request('DELETE', '/v1/user');
    const story = async () => (await erase()).status === NO_ANSWER && erase();
    await expectToldIf(f, story, async () => true, 'user.erased ana');
  });

  it('loses no crossing', async () => {
    const f = withEvents(await family());
    await expectToldIf(
      f,
      () => f.post(SCHOOL),
      async () => (await f.listed()).length,
      'place.entered ana School',
    );
  });

  it('loses no reminder', async () => {
    const f = await friends();
    await f.ana.connect();
    await reserve(f, 'ana');
    await f.ana.request('PUT', '/v1/friends/ben');
    await expectToldIf(
      f,
      async () => {},
      async () => true,
      'reservation.reminder ana 15',
    );
  });

  it('loses no arrival that has been noticed', async () => {
    const f = await benAtHome();
    await f.come();
    await expectToldIf(
      f,
      async () => {},
      async () => true,
      'friend.arrived ben ana',
    );
  });
});

describe('the bill', () => {
  /** Every call to AWS, and all that is left stored or queued, for one occurrence of each kind. */
  async function traceWith(types: readonly string[]) {
    const f = withEvents(await family(), types);
    const calls: Record<string, number> = {};
    let written = '';
    f.world.gate = (_, run) =>
      run(async (label, effect) => {
        const kind = label.replace(/[#\d].*/, '').trim();
        calls[kind] = (calls[kind] ?? 0) + 1;
        if (label.startsWith('put')) written += JSON.stringify([f.world.tables.scan('durable'), f.world.queued]);
        return effect();
      });
    await f.admin.request('POST', '/v1/admin/friendships', { add: [['ana', 'cy']] });
    await reserve(f, 'ana');
    await f.goTo(SCHOOL);
    await f.cy.request('DELETE', '/v1/user');
    await f.world.wait(MINUTE);
    return { calls, written };
  }

  it('has a call for each event and a write, a read and a timer for each friendship, and nothing for the types that are not sent', async () => {
    const [none, others, all] = [await traceWith([]), await traceWith(['trip.ended']), await traceWith(EVENT_TYPES)];
    const added = Object.entries(all.calls).map(([kind, count]) => [kind, count - (none.calls[kind] ?? 0)]);
    expect(Object.fromEntries(added.filter(([, count]) => count))).toEqual({
      queue: 1,
      emit: 4,
      'update pair': 1,
      getMany: 1,
    });
    expect(none.calls).not.toHaveProperty('emit');
    expect(none.calls).not.toHaveProperty('update pair');
    expect(others.calls).toEqual(none.calls);
    expect(all.written).toMatch(/unqueued|userId/);
    expect(none.written).not.toMatch(/unqueued|userId/);
  });
});
