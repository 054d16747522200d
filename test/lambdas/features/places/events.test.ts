import { beforeEach, describe, expect, it } from 'vitest';
import { HOME, north } from '../../two-friends.ts';
import { type Family, family, MINUTE, PARK, SCHOOL } from './family.ts';

let f: Family;
beforeEach(async () => {
  f = await family();
});

const pause = (until: number | null = Math.ceil(f.world.now / 1000) + 86_400) => f.ana.set({ paused_until: until });

describe('an arrival', () => {
  it('is told within 90 s of one fix, listed, and shown with the location', async () => {
    const arrivedAt = f.world.now / 1000;
    const own = await f.ana.connect();
    await f.goTo(SCHOOL);

    const { place_id } = f.school;
    const event = { type: 'place_event', event: 'enter', circle_id: f.id, place_id, place_name: 'School' };
    expect(f.alerts()).toEqual([
      { ...event, event_id: expect.any(String), user_id: 'ana', name: 'Ana', timestamp: expect.closeTo(arrivedAt, 0) },
    ]);
    expect(await f.eventsOf()).toEqual(f.alerts());
    expect(await f.eventsOf(f.ana)).toEqual(f.alerts());
    expect(own.messages.map(({ type }) => type)).not.toContain('place_event');
    const there = { place_id, place_since: f.alerts()[0].timestamp };
    expect(await f.seen()).toMatchObject(there);
    expect(f.socket.messages.findLast(({ type }) => type === 'member_location').location).toMatchObject(there);

    await f.goTo(PARK);
    expect(f.alerted()).toEqual(['enter School', 'leave School']);
    expect(await f.seen()).not.toHaveProperty('place_id');
  });

  it('is found in the fixes of a socket whose clock is wrong', async () => {
    const phone = await f.ana.connect();
    for (let step = 0; step < 9; step++) {
      await phone.ask({ type: 'location_update', ...f.ago(20, SCHOOL) });
      await f.world.wait(10_000);
    }
    expect(f.alerted()).toEqual(['enter School']);
  });

  it('is found when it states the same second as the fix before, and is not put off by repeats', async () => {
    const timestamp = Math.floor(f.world.now / 1000);
    await f.post({ ...PARK, timestamp });
    for (let repeat = 0; repeat < 3; repeat++) {
      await f.post({ ...SCHOOL, timestamp });
      await f.world.wait(30_000);
    }
    expect(f.alerted()).toEqual(['enter School']);
  });

  it('is no event if the next fix contradicts it', async () => {
    await f.post({ ...SCHOOL, accuracy_meters: 2 });
    await f.world.wait(MINUTE);
    await f.goTo(north(3200));
    expect(await f.listed()).toEqual([]);
  });

  it('is no event if a fix that shows no position comes before the one that contradicts it', async () => {
    await f.post(SCHOOL);
    await f.world.wait(MINUTE);
    await f.post({ ...north(3500), accuracy_meters: 2000 });
    await f.world.wait(MINUTE);
    await f.goTo(north(4800));
    expect(await f.listed()).toEqual([]);
  });

  it('is still told if silence follows a fix that shows no position', async () => {
    await f.post(SCHOOL);
    await f.world.wait(MINUTE);
    await f.goTo({ ...north(3500), accuracy_meters: 2000 });
    expect(f.alerted()).toEqual(['enter School']);
  });

  it('is no event for someone who has long stood just outside, when one fix strays over the edge', async () => {
    for (let minute = 0; minute < 6; minute++) await f.goTo(north(2840));
    await f.goTo(north(2853));
    expect(await f.listed()).toEqual([]);
  });

  it('names the smallest of the places that overlap', async () => {
    await f.addPlace('Town', { ...SCHOOL, radius_meters: 1000 });
    await f.goTo(PARK);
    await f.goTo(SCHOOL);
    expect(f.alerted().sort()).toEqual(['enter School', 'enter Town']);
    expect((await f.seen()).place_id).toBe(f.school.place_id);
  });

  it("follows each member's own choice of alerts, and is listed all the same", async () => {
    const { body } = await f.ben.request('PUT', `${f.path}/places/${f.school.place_id}/alerts`, { enter: false });
    const cys = await f.cy.connect();
    await f.goTo(SCHOOL);
    await f.goTo(PARK);
    expect(body).toEqual({ enter: false, leave: true });
    expect(f.alerted()).toEqual(['leave School']);
    expect(cys.messages.filter(({ type }) => type === 'place_event')).toHaveLength(2);
    expect(await f.listed()).toHaveLength(2);
  });
});

describe('a first fix', () => {
  const HIDINGS = {
    'a pause': async () => [await pause(), await pause(null)],
    'a stop': () => f.ana.request('DELETE', '/v1/user/location'),
    'sharing approximately': async () => [await f.share('approximate'), await f.share('exact')],
    'sharing nothing': async () => [await f.share('off'), await f.share('exact')],
    'mode off': async () => [await f.ana.set({ mode: 'off' }), await f.share('exact')],
    'a move of the place': () => f.ben.request('PATCH', `${f.path}/places/${f.school.place_id}`, north(3010)),
    'eight days of silence': () => f.world.wait(8 * 24 * 60 * MINUTE),
  };

  it.each(Object.entries(HIDINGS))('after %s sets the state silently', async (_, hide) => {
    await hide();
    await f.world.wait(5000);
    await f.goTo(SCHOOL);
    expect(await f.listed(f.ana)).toEqual([]);
    expect((await f.seen()).place_id).toBe(f.school.place_id);
    await f.goTo(PARK);
    expect(await f.listed()).toEqual(['leave School']);
  });

  it('after a place is made sets the state for that place alone', async () => {
    await f.addPlace('Gym', SCHOOL);
    await f.goTo(SCHOOL);
    await f.goTo(PARK);
    expect((await f.listed()).sort()).toEqual(['enter School', 'leave Gym', 'leave School']);
  });

  it('is not needed again after a rename', async () => {
    await f.ben.request('PATCH', `${f.path}/places/${f.school.place_id}`, { name: 'College' });
    await f.goTo(SCHOOL);
    expect(f.alerted()).toEqual(['enter College']);
  });
});

describe('a backlog', () => {
  const day = () => [
    f.ago(60, PARK),
    f.ago(50, SCHOOL),
    f.ago(40, PARK),
    f.ago(14, SCHOOL),
    f.ago(5, PARK),
    f.ago(0, PARK),
  ];
  const SENDINGS = {
    'in one request': (fixes) => f.post(fixes.toReversed()),
    'one fix at a time': async (fixes) => {
      for (const fix of fixes) await f.post(fix).then(() => f.world.wait(1000));
    },
    twice: async (fixes) => [await f.post(fixes), await f.post(fixes)],
  };

  it.each(Object.entries(SENDINGS))(
    'sent %s causes its events with their own times, and no late alert',
    async (_, send) => {
      await f.world.wait(70 * MINUTE);
      const fixes = day();
      await send(fixes);
      await f.world.wait(90_000);
      const events = await f.eventsOf();
      expect(events.map(({ timestamp }) => timestamp)).toEqual(fixes.slice(1, 5).map(({ timestamp }) => timestamp));
      expect(f.alerts()).toEqual(events.slice(2));
    },
  );

  it('waits for the rest before it believes an old stray fix', async () => {
    const [stray, next] = [f.ago(5, SCHOOL), f.ago(4.5, PARK)];
    await f.post(stray);
    await f.world.wait(20_000);
    await f.goTo(next);
    expect(await f.listed()).toEqual([]);
  });

  it.each([
    ['a pause', pause, () => pause(null)],
    ['approximate sharing', () => f.share('approximate'), () => f.share('exact')],
  ])('tells nothing of the time of %s, nor of where it ended', async (_, hide, show) => {
    const before = f.ago(1, PARK);
    await hide();
    await f.world.wait(30 * MINUTE);
    await show();
    await f.world.wait(10 * MINUTE);
    await f.goTo([before, f.ago(30, SCHOOL), f.ago(20, PARK), f.ago(5, SCHOOL), f.ago(0, SCHOOL)]);
    expect(await f.listed(f.ana)).toEqual([]);
    expect((await f.seen()).place_id).toBe(f.school.place_id);
  });
});

describe('several devices', () => {
  it('are judged as one position, so a still tablet causes nothing, even when the phone goes quiet', async () => {
    await f.addPlace('Home', HOME);
    const [tablet, phone] = [await f.tracker(), await f.tracker({ presence_ttl_seconds: 300 })];
    await tablet(HOME);
    await phone(HOME);
    await f.world.wait(MINUTE);
    await phone(SCHOOL);
    for (let step = 0; step < 40; step++) await tablet(HOME).then(() => f.world.wait(5 * MINUTE));
    expect(await f.listed()).toEqual(['leave Home', 'enter School']);
    expect(await f.seen()).toMatchObject(HOME);
    expect(await f.seen()).not.toHaveProperty('place_id');
  });

  it('know a still tablet again, when it has been quiet for so long that it seems new', async () => {
    await f.addPlace('Home', HOME);
    const [tablet, phone] = [await f.tracker(), await f.tracker()];
    await tablet(HOME);
    await f.world.wait(MINUTE);
    await phone(SCHOOL);
    for (const minutes of [48 * 60, 10, 10]) await f.world.wait(minutes * MINUTE).then(() => tablet(HOME));
    expect(await f.listed()).toEqual(['leave Home', 'enter School']);
  });

  it('let a phone that was offline tell its day, though a tablet reported meanwhile', async () => {
    const [phone, tablet] = [await f.tracker(), await f.tracker()];
    await phone(PARK);
    for (let step = 0; step < 6; step++) await f.world.wait(10 * MINUTE).then(() => tablet(HOME));
    await phone([f.ago(40, SCHOOL), f.ago(20, PARK), f.ago(0, north(900))]);
    await f.world.wait(1000);
    expect(await f.listed()).toEqual(['enter School', 'leave School']);
  });

  it('leave out a device that is only for history', async () => {
    await (await f.tracker({ role: 'history' }))(SCHOOL);
    await f.world.wait(5 * MINUTE);
    expect(await f.listed(f.ana)).toEqual([]);
  });

  it("take OwnTracks' transition as a fix at its time, and never as the event", async () => {
    const phone = await f.tracker({ kind: 'owntracks' });
    const transition = async (event: string, { lat, lng }, tst: number) => {
      await phone(
        { _type: 'transition', event, desc: 'School', lat, lon: lng, acc: 20, tst, wtst: 1, t: 'c' },
        '/v1/trackers/owntracks',
      );
      await f.world.wait(90_000);
    };
    const now = Math.floor(f.world.now / 1000);
    await transition('enter', PARK, now - 120);
    expect(await f.listed()).toEqual([]);
    await transition('leave', SCHOOL, now - 60);
    expect(f.alerts()).toMatchObject([{ event: 'enter', timestamp: now - 60 }]);
  });
});

describe('who may know', () => {
  it('is nobody, for a member who shares approximately', async () => {
    await f.share('approximate');
    for (const at of [PARK, SCHOOL, PARK, SCHOOL]) await f.goTo(at);
    expect(await f.listed(f.ana)).toEqual([]);
    expect(await f.seen()).not.toHaveProperty('place_id');
  });

  it('is only the member, while they hide', async () => {
    await f.goTo(SCHOOL);
    await pause();
    expect([await f.listed(), await f.listed(f.ana)]).toEqual([[], ['enter School']]);
  });

  it.each(
    Object.entries({
      joining: async () => {
        await f.cy.request('DELETE', `${f.path}/members/cy`);
        await f.admin.request('PUT', `/v1/admin/circles/${f.id}/members/cy`);
      },
      'an unblock': async () => [
        await f.ana.request('PUT', '/v1/blocks/cy'),
        await f.ana.request('DELETE', '/v1/blocks/cy'),
      ],
    }),
  )('leaves out what was before %s', async (_, reopen) => {
    await f.goTo(SCHOOL);
    await reopen();
    expect(await f.seen(f.cy)).toHaveProperty('place_id');
    expect(await f.seen(f.cy)).not.toHaveProperty('place_since');
    await f.goTo(PARK);
    expect(await f.listed(f.cy)).toEqual(['leave School']);
  });

  it.each(
    Object.entries({
      'a block': () => f.ana.request('PUT', '/v1/blocks/ben'),
      'a pause': () => pause(),
      rounding: () => f.share('approximate'),
      'the viewer leaving': () => f.ben.request('DELETE', `${f.path}/members/ben`),
      'turning it off': () => f.ben.request('PUT', `${f.path}/places/${f.school.place_id}/alerts`, { enter: false }),
      'a quarter of an hour': async () => (f.world.now += 15 * MINUTE),
    }),
  )('is asked again when an alert is sent, after %s', async (_, change) => {
    await f.post([f.ago(3, SCHOOL), f.ago(0, SCHOOL)]);
    const held: typeof f.world.queued = [];
    f.world.gate = async (_label, run) => {
      const result = await run(async (_call, effect) => effect());
      held.push(...f.world.queued.filter(({ body }) => body.includes('send_place_alerts')));
      f.world.queued = f.world.queued.filter((timer) => !held.includes(timer));
      return result;
    };
    await f.world.wait(1000);
    f.world.gate = undefined;
    await change();
    f.world.queued.push(...held);
    await f.world.wait(1000);
    expect([held.length, f.alerted()]).toEqual([1, []]);
  });
});

describe('the list of events', () => {
  it('comes in pages, from a given time, for 7 days', async () => {
    for (const at of [SCHOOL, PARK, SCHOOL]) await f.goTo(at);
    const all = await f.eventsOf();
    const page = async (query: string) => (await f.ben.request('GET', `${f.path}/events?${query}`)).body;
    const first = await page('limit=2');
    expect([first.events, await page(`limit=2&cursor=${first.next_cursor}`)]).toEqual([
      all.slice(0, 2),
      { events: all.slice(2) },
    ]);
    expect(await page(`from=${all[1].timestamp}`)).toEqual({ events: all.slice(1) });
    expect((await page('cursor=x')).error.code).toBe('invalid_request');

    await f.world.wait(7 * 24 * 60 * MINUTE - 2 * MINUTE);
    expect(await f.eventsOf(f.ana)).toEqual(all.slice(2));
  });
});

describe('the cost', () => {
  async function callsOf(work: () => Promise<unknown>) {
    const calls: string[] = [];
    f.world.gate = (_, run) =>
      run(async (label, effect) => {
        calls.push(label);
        return effect();
      });
    await work();
    f.world.gate = undefined;
    return calls;
  }

  it('of a fix is the same far from every place, or staying at one, as with approximate sharing', async () => {
    const far = await callsOf(() => f.post(north(1000)));
    await f.goTo(SCHOOL);
    const staying = await callsOf(() => f.post(north(3030)));
    await f.share('approximate');
    const unwatched = await callsOf(() => f.post(north(30_000)));
    expect([far, staying]).toEqual([unwatched, unwatched]);
  });

  it('of a long journey is a few reads, and a place that is made on the way is still found', async () => {
    const calls = await callsOf(async () => {
      for (let km = 4; km <= 100; km++) await f.post(north(km * 1000)).then(() => f.world.wait(30_000));
    });
    const usual = await callsOf(() => f.post(north(101_000)));
    expect(calls.length - 97 * usual.length).toBeLessThan(10);

    await f.addPlace('Cabin', north(103_000));
    await f.goTo(north(102_000));
    await f.goTo(north(103_000));
    expect(f.alerted()).toEqual(['enter Cabin']);
  });
});
