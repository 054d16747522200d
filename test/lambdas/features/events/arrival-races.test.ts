import { describe, expect, it, vi } from 'vitest';
import { userWithId } from '../../../../lambdas/core/users/profile.ts';
import { findFriend } from '../../../../lambdas/features/friends/nearby/list.ts';
import { interleave } from '../../../privacy/interleaving/scheduler.ts';
import { Random } from '../../../support/random.ts';
import { HOME, north } from '../../two-friends.ts';
import { ARRIVED, CAUSES, EDGE, FAR, NEAR, OUTSIDE, type TwoTrackers, twoTrackers } from './arrivals.ts';
import { told } from './backend.ts';

// A handler that backs off goes straight to its next call, where the scheduler holds it.
vi.mock('node:timers/promises', async (original) => ({ ...(await original<object>()), setTimeout: async () => {} }));

const SCHEDULES = Number(process.env.SCHEDULES ?? 40);
type Act = () => Promise<unknown>;

/** Each sets its scene, and returns two acts that put Ana in Ben's list only together. */
const OVERLAPS: Record<string, (f: TwoTrackers) => Promise<Act[]>> = {
  'both come online': async (f) => [() => f.anaTo(NEAR), () => f.benTo(HOME)],
  async 'both move, the friend further'(f) {
    await f.place(OUTSIDE);
    return [() => f.anaTo(north(8300)), () => f.benTo(north(400))];
  },
  async 'both move, the viewer further'(f) {
    await f.place(OUTSIDE);
    return [() => f.anaTo(north(9600)), () => f.benTo(north(1700))];
  },
  async 'both come from afar'(f) {
    await f.place(FAR, north(-100_000));
    return [() => f.anaTo(NEAR), () => f.benTo(HOME)];
  },
  async 'the friend comes online as the viewer moves'(f) {
    await f.benTo(HOME);
    return [() => f.anaTo(OUTSIDE), () => f.benTo(north(3000))];
  },
  async 'the friend shares with all as the viewer moves'(f) {
    await f.ana.set({ mode: 'close_friends' });
    await f.place(OUTSIDE);
    return [() => f.ana.set({ mode: 'friends' }), () => f.benTo(north(3000))];
  },
  async 'the viewer widens their radius as the friend moves'(f) {
    await f.place(north(18_000));
    return [() => f.anaTo(north(15_000)), () => f.ben.set({ radius_miles: 10 })];
  },
  async 'a request is accepted as the friend moves'(f) {
    const accept = await CAUSES['a request is accepted'](f);
    await f.anaTo(OUTSIDE);
    return [accept, () => f.anaTo(EDGE)];
  },
  async 'a friendship is imported as the viewer comes online'(f) {
    await f.ana.request('DELETE', '/v1/friends/ben');
    await f.anaTo(NEAR);
    return [() => f.admin.request('POST', '/v1/admin/friendships', { add: [['ana', 'ben']] }), () => f.benTo(HOME)];
  },
};

/** Handlers stall, read stale items, and die after their writes. Nothing is sent again. */
async function race(f: TwoTrackers, clients: Act[], check: (steps: string) => Promise<void>) {
  const restore = f.world.snapshot();
  const spots = { weakSpot: /put (presence|pair)/, fatalSpot: /(put (presence|pair)|update friends)/ };
  for (let seed = 0; seed < SCHEDULES; seed++) {
    await restore();
    const trace: string[] = [];
    await interleave(f.world, new Random(seed), { kills: true, lags: seed % 2 === 1 }, { clients, ...spots }, trace);
    await f.world.wait(120_000);
    await check(`seed ${seed}\n${trace.join('\n')}`);
  }
}

describe('when two changes overlap, an arrival', { timeout: 60_000 + SCHEDULES * 100 }, () => {
  it.each(Object.keys(OVERLAPS))('is told if both were stored, and only then, when %s', async (name) => {
    const f = await twoTrackers();
    const acts = await OVERLAPS[name](f);
    await f.watch();
    let dueCount = 0;
    await race(f, acts, async (steps) => {
      const expected = (await f.isListed()) ? [ARRIVED] : [];
      dueCount += expected.length;
      expect(await told(f.world), steps).toEqual(expected);
    });
    expect(dueCount).toBeGreaterThan(SCHEDULES / 4);
  });

  it('is told when both came online out of range, and the viewer moves into range later', async () => {
    const f = await twoTrackers();
    await f.watch();
    await race(f, [() => f.anaTo(OUTSIDE), () => f.benTo(HOME)], async (steps) => {
      await f.benTo(north(3000));
      await f.world.wait(60_000);
      const isNear = await findFriend(f.world.ctx, userWithId('ben').key, userWithId('ana').key);
      expect(await told(f.world), steps).toEqual(isNear ? [ARRIVED] : []);
    });
  });

  it('is not told for friends who stay in range, though one of them scans', async () => {
    const f = await twoTrackers();
    await f.place(north(7500));
    await f.watch();
    await race(f, [() => f.anaTo(north(7000)), () => f.benTo(north(9000))], async (steps) => {
      expect(await told(f.world), steps).toEqual([]);
    });
  });
});
