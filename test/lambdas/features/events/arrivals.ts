import { expect } from 'vitest';
import { SkewedServers } from '../../../privacy/interleaving/servers.ts';
import { HOME, north, twoFriends } from '../../two-friends.ts';
import type { WorldUser } from '../../world.ts';
import { withEvents } from './backend.ts';

export const NEAR = north(100);
/** Out of range of home, but so close that a move from here to `EDGE` needs no scan. */
export const OUTSIDE = north(10_000);
export const EDGE = north(7000);
export const FAR = north(100_000);
export const ARRIVED = 'friend.arrived ben ana';

/** Ana and Ben, with trackers whose fixes stay fresh for a day. Ben has yet to ask for arrivals. */
export async function twoTrackers({ types = ['friend.arrived'], onServers = false } = {}) {
  const f = withEvents(await twoFriends(), types);
  const { world, ben } = f;
  if (onServers) new SkewedServers(world, ['ana', 'ben']).all[0].aheadMs = 20;
  async function trackerOf(user: WorldUser) {
    const { body } = await user.request('POST', '/v1/devices', { presence_ttl_seconds: 86_400 });
    return (fix: object) =>
      world.request('POST', '/v1/locations', fix, { authorization: `Bearer ${body.device_token}` });
  }
  const [anaTo, benTo] = [await trackerOf(f.ana), await trackerOf(ben)];
  return {
    ...f,
    admin: await world.admin(),
    anaTo,
    benTo,
    async place(hers: object, his: object = HOME) {
      await benTo(his);
      await anaTo(hers);
    },
    /** Ben asks for arrivals, once all that came before has settled. */
    async watch() {
      await world.wait(40_000);
      expect((await ben.request('PUT', '/v1/user/notifications', { friend_arrivals: true })).status).toBe(200);
    },
    isListed: async () => (await ben.request('GET', '/v1/friends/nearby')).body.friends.length > 0,
  };
}

export type TwoTrackers = Awaited<ReturnType<typeof twoTrackers>>;
type Act = () => Promise<unknown>;

async function strangersNearby({ ana, place }: TwoTrackers) {
  await ana.request('DELETE', '/v1/friends/ben');
  await place(NEAR);
}

/** Ana's tracker is near Ben, but her position is that of her phone, which is not. */
async function withPhoneOutside({ ana, place }: TwoTrackers) {
  await place(NEAR);
  const phone = await ana.connect();
  await phone.ask({ type: 'location_update', ...OUTSIDE });
  return phone;
}

/** Each sets its scene, and returns the act that puts Ana in Ben's list. */
export const CAUSES: Record<string, (f: TwoTrackers) => Promise<Act>> = {
  async 'the friend comes online'(f) {
    await f.benTo(HOME);
    return () => f.anaTo(NEAR);
  },
  async 'the friend moves into range'(f) {
    await f.place(OUTSIDE);
    return () => f.anaTo(EDGE);
  },
  async 'the friend comes from afar, on a socket'(f) {
    await f.benTo(HOME);
    const phone = await f.ana.connect();
    await phone.ask({ type: 'location_update', ...FAR });
    // This keeps her in the list when the socket's fix has gone stale.
    await f.ana.set({ last_seen_seconds: 3600 });
    return () => phone.ask({ type: 'location_update', ...NEAR });
  },
  async 'the viewer comes online'(f) {
    await f.anaTo(NEAR);
    return () => f.benTo(HOME);
  },
  async 'the viewer moves into range'(f) {
    await f.place(OUTSIDE);
    return () => f.benTo(north(3000));
  },
  async 'the viewer widens their radius'(f) {
    await f.place(OUTSIDE);
    return () => f.ben.set({ radius_miles: 10 });
  },
  async "the friend's pause has ended"(f) {
    await f.place(NEAR);
    await f.ana.set({ paused_until: Math.floor(f.world.now / 1000) + 20 });
    return () => f.anaTo(NEAR);
  },
  async 'the friend shares with all friends'(f) {
    await f.ana.set({ mode: 'close_friends' });
    await f.place(NEAR);
    return () => f.ana.set({ mode: 'friends' });
  },
  async "the friend's position is rounded into range"(f) {
    await f.place({ ...HOME, lat: 59.949 }, { ...HOME, lat: 59.85 });
    return () => f.ana.set({ precision: 'approximate' });
  },
  async "the friend's phone goes stale and their tracker takes over"(f) {
    await withPhoneOutside(f);
    return async () => {};
  },
  async "the friend's phone disconnects and their tracker takes over"(f) {
    const phone = await withPhoneOutside(f);
    return () => phone.close();
  },
  async "the friend's phone stops and their tracker takes over"(f) {
    const phone = await withPhoneOutside(f);
    return () => phone.ask({ type: 'stop_location', this_device: true });
  },
  async "the friend moves into range, and the viewer's socket has vanished"(f) {
    await f.place(OUTSIDE);
    (await f.ben.connect()).vanish();
    return () => f.anaTo(EDGE);
  },
  async 'a request is accepted'(f) {
    await strangersNearby(f);
    await f.ben.request('PUT', '/v1/friends/ana');
    return () => f.ana.request('PUT', '/v1/friends/ben');
  },
  async 'a request is accepted after an unblock'(f) {
    await f.place(NEAR);
    for (const method of ['PUT', 'DELETE']) await f.ana.request(method, '/v1/blocks/ben');
    await f.ana.request('PUT', '/v1/friends/ben');
    return () => f.ben.request('PUT', '/v1/friends/ana');
  },
  async 'a friendship is imported'(f) {
    await strangersNearby(f);
    return () => f.admin.request('POST', '/v1/admin/friendships', { add: [['ana', 'ben']] });
  },
  async 'the viewer is marked as close'(f) {
    await f.ana.set({ mode: 'close_friends' });
    await f.place(NEAR);
    return () => f.ana.request('PUT', '/v1/friends/ben', { close: true });
  },
  async 'the viewer subscribes again, off screen'(f) {
    await f.place(NEAR);
    const socket = await f.ben.connect({ live: 'false' });
    await socket.ask({ type: 'unsubscribe', friend_id: 'ana' });
    return () => socket.ask({ type: 'subscribe', friend_id: 'ana' });
  },
};
