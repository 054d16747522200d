import { describe, expect, it } from 'vitest';
import { userWithId } from '../../../../lambdas/core/users/profile.ts';
import { findFriend } from '../../../../lambdas/features/friends/nearby/list.ts';
import { killAtEveryStep } from '../../kills.ts';
import { HOME, north } from '../../two-friends.ts';
import { ARRIVED, CAUSES, EDGE, FAR, NEAR, OUTSIDE, type TwoTrackers, twoTrackers } from './arrivals.ts';
import { told } from './backend.ts';

const MINUTE = 60_000;

/** Nothing is sent again. `told` lists an event once for each ID that it came with. */
async function expectToldIf(f: TwoTrackers, story: () => Promise<unknown>, isDue: () => Promise<unknown>) {
  let dueCount = 0;
  await killAtEveryStep(f, story, async (death) => {
    const expected = (await isDue()) ? [ARRIVED] : [];
    dueCount += expected.length;
    expect(await told(f.world), death).toEqual(expected);
  });
  expect(dueCount, 'deaths after which the event was due').toBeGreaterThan(8);
}

async function expectNeverTold(f: TwoTrackers, story: () => Promise<unknown>) {
  const check = async (death: string) => expect(await told(f.world), death).toEqual([]);
  expect(await killAtEveryStep(f, story, check)).toBeGreaterThan(8);
  expect(await f.isListed(), 'listed after the run with no death').toBe(true);
}

describe.each(['Lambda', 'servers'])('with a handler killed at any step on %s, an arrival', (hosts) => {
  const open = () => twoTrackers({ onServers: hosts === 'servers' });

  it.each(Object.keys(CAUSES))('is told, with one ID, when %s', async (cause) => {
    const f = await open();
    const act = await CAUSES[cause](f);
    await f.watch();
    expect(await f.isListed()).toBe(false);
    await expectToldIf(f, act, f.isListed);
  });

  it('is told although both positions are stale before any timer runs', async () => {
    const f = await open();
    await f.watch();
    await f.ben.request('POST', '/v1/locations', HOME);
    let wasListed: unknown;
    const story = async () => {
      await f.ana.request('POST', '/v1/locations', NEAR);
      wasListed = await findFriend(f.world.ctx, userWithId('ben').key, userWithId('ana').key);
      f.world.now += 20 * MINUTE;
    };
    await expectToldIf(f, story, async () => wasListed);
  });

  it('is told although the viewer opens the app just after it', async () => {
    const f = await open();
    await f.place(OUTSIDE);
    const socket = await f.ben.connect({ live: 'false' });
    await f.watch();
    const story = () => f.anaTo(EDGE).then(() => socket.ask({ type: 'set_view', live: true }));
    await expectToldIf(f, story, f.isListed);
  });

  it("is told when the viewer's last scan died, and the friend then moves into range", async () => {
    const f = await open();
    await f.place(OUTSIDE, FAR);
    await f.watch();
    await expectToldIf(f, () => f.benTo(HOME).then(() => f.anaTo(EDGE)), f.isListed);
  });

  it('is told when the friend comes while a new friendship is half copied', async () => {
    const f = await open();
    const accept = await CAUSES['a request is accepted'](f);
    await f.anaTo(OUTSIDE);
    await f.watch();
    await expectToldIf(f, () => accept().then(() => f.anaTo(EDGE)), f.isListed);
  });

  it('is not told for friends who travel together', async () => {
    const f = await open();
    await f.place(NEAR);
    await f.watch();
    await expectNeverTold(f, async () => {
      await f.anaTo(north(5000));
      await f.benTo(north(4000));
      await f.benTo(north(4100));
    });
    await f.benTo(north(9000));
    await f.anaTo(north(9100));
    await f.world.wait(MINUTE);
    expect(await told(f.world)).toEqual([]);
  });

  describe.each(['closes the app', 'leaves the screen'])(
    'is not told to a viewer who watched it and then %s',
    (how) => {
      it.each(['the friend moves into range', 'a request is accepted', 'a friendship is imported'])(
        'when %s',
        async (cause) => {
          const f = await open();
          const act = await CAUSES[cause](f);
          const socket = await f.ben.connect();
          await f.watch();
          await expectNeverTold(f, async () => {
            await act();
            // Only the arrival's handlers are killed: a viewer whose leaving is lost seems to have been gone all along.
            const { gate } = f.world;
            f.world.gate = undefined;
            await (how === 'closes the app' ? socket.close() : socket.ask({ type: 'set_view', live: false }));
            f.world.gate = gate;
          });
        },
      );
    },
  );
});
