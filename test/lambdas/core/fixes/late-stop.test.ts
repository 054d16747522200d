import { describe, expect, it } from 'vitest';
import { HOME, twoFriends } from '../../two-friends.ts';

// The server can't tell such a stop from one that the user still means, whose repeat over HTTP never came.
describe.each([{}, { this_device: true }])('a stop (%j) that comes late from a replaced socket', (scope) => {
  it.each(['no time', 'its own time', 'the time of the last one'])(
    'hides the user until their next fix, which states %s',
    async (time) => {
      const { world, ana, seen } = await twoFriends();
      const stalled = await ana.connect({ instance: 'app-of-ana', generation: '1' });
      await stalled.ask({ type: 'location_update', ...HOME });
      const query = new URLSearchParams({ instance: 'app-of-ana', generation: '1', ...(scope as object) });
      expect((await ana.request('DELETE', `/v1/user/location?${query}`)).status).toBe(204);
      const socket = await ana.connect({ instance: 'app-of-ana', generation: '2' });
      const resumedAt = world.now / 1000;
      const report = (timestamp: number) =>
        socket.ask({ type: 'location_update', ...HOME, ...(time !== 'no time' && { timestamp }) });
      await report(resumedAt);
      expect(await seen()).toBeDefined();

      await stalled.ask({ type: 'stop_location', ...scope });
      expect(await seen()).toBeUndefined();
      await world.wait(30_000);
      await report(time === 'its own time' ? world.now / 1000 : resumedAt);
      expect(await seen()).toBeDefined();
    },
  );
});
