import { expect, it, onTestFinished, vi } from 'vitest';
import { userWithId } from '../../../../lambdas/core/users/profile.ts';
import { deliverEvents } from '../../../../lambdas/features/events/deliver.ts';
import { webhookSender } from '../../../../lambdas/features/events/webhook.ts';
import { findFriend } from '../../../../lambdas/features/friends/nearby/list.ts';
import { Random, seeded } from '../../../support/random.ts';
import { HOME, north } from '../../two-friends.ts';
import { type Gate, NO_ANSWER, type WorldUser } from '../../world.ts';
import { type Family, family, MINUTE, PARK, SCHOOL } from '../places/family.ts';
import { away, DOOR } from '../trips/firm.ts';
import { brief, distinct, LOT, recordOf, SECRET, startReceiver, withEvents } from './backend.ts';

/** Kills handlers at random calls, before or after the call takes effect. */
const killing =
  (random: Random, deaths: string[]): Gate =>
  (name, run) =>
    new Promise((resolve, reject) => {
      let isDead = false;
      const call = async (label, effect) => {
        if (!isDead && !random.chance(label === 'emit' || name === 'events' ? 0.25 : 0.02)) return effect();
        if (!isDead) {
          isDead = true;
          deaths.push(name);
          if (random.chance(0.5)) await effect();
          resolve(undefined);
        }
        return new Promise(() => {});
      };
      run(call).then(resolve, reject);
    });

/** Ben waits at home with no app on screen. Returns what sends one fix from near him, and says whether he sees it. */
async function visitsToBen({ world, ben, socket }: Family) {
  await socket.close();
  await ben.set({ mode: 'friends' });
  await ben.request('PUT', '/v1/user/notifications', { friend_arrivals: true });
  const { body } = await ben.request('POST', '/v1/devices', { presence_ttl_seconds: 86_400 });
  await world.request('POST', '/v1/locations', HOME, { authorization: `Bearer ${body.device_token}` });
  return async (user: WorldUser) => {
    await user.request('POST', '/v1/locations', north(100));
    return findFriend(world.ctx, userWithId('ben').key, userWithId(user.id).key);
  };
}

it.each([1, 2])('gets every event of a busy run to a backend that is down for a while (seed %i)', async (seed) => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  // The jitter of the retries decides the order of the calls, and so which of them are killed.
  vi.spyOn(Math, 'random').mockImplementation(seeded(seed));
  const receiver = await startReceiver();
  onTestFinished(() => void [receiver.close(), vi.restoreAllMocks()]);
  const f = withEvents(await family());
  const { world, admin, ana } = f;
  const { body: courier } = await admin.request('POST', '/v1/admin/couriers', { name: 'Cy' });
  const couriersPhone = {
    request: (method, path, fix) => world.request(method, path, fix, { 'source-id': courier.source_id }),
  };
  const visit = await visitsToBen(f);
  const deaths: string[] = [];
  world.gate = killing(new Random(seed), deaths);

  const post = webhookSender(receiver.url, async () => SECRET);
  async function deliverDue() {
    for (const queued of world.emitted.filter(({ dueAt = 0 }) => dueAt <= world.now)) {
      queued.attempt = (queued.attempt ?? 0) + 1;
      queued.dueAt = world.now + 90_000;
      const retryLater = async (_, seconds: number) =>
        void Object.assign(queued, { dueAt: world.now + seconds * 1000 });
      // The gate sees the post as one more call, so a handler can also die just after the backend has the event.
      const result = await world.gate!('events', (call) => {
        const outlets: any = { webhook: (event) => call('post', () => post(event)), retryLater };
        return deliverEvents(world.ctx, outlets, [recordOf(queued, queued.attempt)]);
      });
      if (result?.batchItemFailures.length === 0) world.emitted.splice(world.emitted.indexOf(queued), 1);
    }
  }
  async function pass(minutes: number) {
    for (let minute = 0; minute < minutes; minute++) await world.wait(MINUTE).then(deliverDue);
  }
  async function send(user, ...request: [string, string, unknown?]) {
    for (;;) {
      const { status, body } = await user.request(...request);
      if (status !== NO_ANSWER) return body;
    }
  }

  const expected: string[] = [];
  await send(admin, 'POST', '/v1/admin/zones', LOT);
  for (let round = 0; round < 8; round++) {
    receiver.answer = round >= 2 && round < 6 ? (response) => response.writeHead(503).end() : undefined;
    const [id, gone] = [`user${round}`, `gone${round}`];
    const user = await world.user(id);
    await send(user, 'PUT', '/v1/friends/ana');
    await send(ana, 'PUT', `/v1/friends/${id}`);
    await send(admin, 'POST', '/v1/admin/friendships', { add: [[id, 'ben']] });
    await send(ana, 'DELETE', `/v1/friends/${id}`);
    await send(user, 'PUT', '/v1/user/location-sharing', { mode: 'friends' });
    // A fix is sent again only if it was not stored.
    while (!(await visit(user))) await pass(1);
    expected.push(`friend.arrived ben ${id}`);
    await send(user, 'POST', '/v1/reservations', {
      zone_id: 'lot',
      ends_at: world.now + 5 * MINUTE,
      reservation_id: 'r',
    });
    await send(ana, 'POST', '/v1/locations', f.ago(0, round % 2 ? PARK : SCHOOL));
    await send(admin, 'DELETE', `/v1/admin/users/${gone}`);
    const order = { courier_id: courier.courier_id, destination: DOOR, external_id: `order${round}` };
    const { session_id } = await send(admin, 'POST', '/v1/tracking/sessions', order);
    for (const meters of [500, 0]) {
      await pass(1);
      await send(couriersPhone, 'PUT', '/v1/tracking', away(meters));
    }
    await pass(4);
    await send(admin, 'DELETE', `/v1/tracking/sessions/${session_id}?outcome=completed`);
    expected.push('trip.approaching', 'trip.arrived', 'trip.ended');
    expected.push(`friend.requested ${id} ana`, `friend.added ana ${id}`, `friend.added ${id} ben`);
    expected.push(`friend.removed ana ${id}`, `reservation.reminder ${id} 3`, `user.erased ${gone}`);
    expected.push(`place.${round % 2 ? 'left' : 'entered'} ana School`);
  }
  await pass(6 * 60);

  expect(distinct(receiver.events).map(brief).sort()).toEqual(expected.sort());
  expect(receiver.events.length).toBeGreaterThan(expected.length);
  expect(deaths).toEqual(expect.arrayContaining(['timer', 'events', expect.stringMatching(/^PUT/)]));
});
