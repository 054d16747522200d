/** A server starts a socket's fix from the presence that it last wrote. Requests go to another server, which may change it. */
import { beforeEach, expect, it } from 'vitest';
import { HOME } from '../lambdas/two-friends.ts';
import { World, type WorldSocket, type WorldUser } from '../lambdas/world.ts';
import { seedCrowd } from '../privacy/crowd.ts';
import { SkewedServers } from '../privacy/interleaving/servers.ts';

let world: World;
let ana: WorldUser;
let socket: WorldSocket;

beforeEach(async () => {
  world = await World.open();
  const servers = new SkewedServers(world, ['ana', 'other']);
  servers.choose = (kind) => servers.all[kind === 'socket' ? 0 : 1];
  ana = await world.user('ana');
  await ana.set({ enabled: true });
  socket = await ana.connect();
  await report();
});

/** The answer's error code, or else its type. */
async function report(place = HOME) {
  const answer = await socket.ask({ type: 'location_update', ...place });
  return answer.code ?? answer.type;
}

it('writes a fix with no read of presence', async () => {
  const calls: string[] = [];
  world.gate = (_, handler) => handler(async (label, effect) => calls.push(label) && effect());
  expect(await report()).toBe('nearby_friends');
  expect(calls.filter((label) => label.endsWith(' presence'))).toEqual(['put presence']);
});

it('refuses a fix once the user has turned sharing off', async () => {
  await ana.set({ enabled: false });
  expect(await report()).toBe('sharing_off');
  expect((await ana.request('GET', '/v1/user/location')).status).toBe(204);
});

it('takes a fix once they have turned it on again', async () => {
  await ana.set({ enabled: false });
  await socket.ask({ type: 'set_view', live: true });
  await ana.set({ enabled: true });
  expect(await report()).toBe('nearby_friends');
});

it('still refuses a fix whose scan is over the budget', async () => {
  const members = Array.from({ length: 1000 }, (_, index) => ({ id: `friend-${index}` }));
  await world.invoke('seed', (ctx) => seedCrowd(ctx, ana, members));
  const answers: string[] = [];
  for (let jump = 1; jump <= 130 && answers.at(-1) !== 'rate_limited'; jump++) {
    const { now } = world;
    answers.push(await report({ lat: 20 + jump / 5, lng: 100 }));
    world.now = now + 20;
  }
  expect(answers.at(-1)).toBe('rate_limited');
  expect(answers.length).toBeLessThan(120);
});
