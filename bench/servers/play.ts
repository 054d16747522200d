import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { note } from '../../cli/output.ts';
import { seeded } from '../../test/support/random.ts';
import { bundleOf, inRepo } from '../bundles.ts';
import { collectGarbage } from '../garbage.ts';
import { crowdOf, STANDARD, UPDATE_SECONDS } from '../workload/people.ts';
import type { Load } from './load.ts';
import { startPhones } from './phones-process.ts';
import type { Testbed, Totals } from './testbed.ts';

export type ServerDesign = 'textbook' | 'tuned' | 'ours';

export interface Scene {
  design: ServerDesign;
  users: number;
  servers: number;
  /**
   * `apart` gives each user in a town another server, `alone` gives every user their own, and `random` any. These have
   * all the servers in one process. `processes` runs the product as it is built.
   */
  placement: 'apart' | 'alone' | 'random' | 'processes';
  updatesPerSecond: number;
  seconds: number;
}

export type Used = Totals & ReturnType<Load['totals']>;

const IDLE_MS = 3000;
const SETTLE_MS = 2000;
/** Long enough for V8 to have compiled the hot path. */
const WARM_UP_UPDATES = 4000;
/** Joining and leaving are measured on the last users, since they find nearly all their friends online. */
const LATE_USERS = 40;
const MIN_SHARE_ANSWERED = 0.98;
/** About a fifth of the users move, and each has 39 friends nearby. */
const MIN_PUSHES_PER_UPDATE = 6;

const combine = (value: (name: keyof Used) => number, names: Used) =>
  Object.fromEntries(Object.keys(names).map((name) => [name, value(name as keyof Used)])) as Used;

async function startServers(testbed: Testbed, { design, servers, placement, users }: Scene) {
  if (placement === 'processes') {
    while (testbed.servers.length < servers) await testbed.startServer(inRepo('dist/server/index.mjs'));
  } else await testbed.startServer(await bundleOf('many-servers'), { DESIGN: design, SERVERS: String(servers) });
  const random = seeded(3);
  const seatOf = (index: number) =>
    placement === 'alone' ? index : Math.floor(index / (users / STANDARD.usersPerTown));
  return (index: number) => {
    const server = placement === 'random' ? Math.floor(random() * servers) : seatOf(index) % servers;
    return `ws://127.0.0.1:${testbed.servers[server % testbed.servers.length]?.ports.port}/?server=${server}`;
  };
}

/** Plays the standard workload on these servers, and says what one update used. Its users must be enrolled. */
export async function play(testbed: Testbed, scene: Scene) {
  const { design, users, updatesPerSecond } = scene;
  const say = (step: string) => note(`${design}, ${users} sockets on ${scene.servers} servers: ${step}`);
  const urlOf = await startServers(testbed, scene);
  const isLean = design !== 'textbook';
  const urls = crowdOf(users).map((person, index) => `${urlOf(index)}&lean=${isLean}&token=${testbed.tokenOf(person)}`);
  const phones = await startPhones({ urls, isLean });
  const firstLate = users - LATE_USERS;
  const used = async (): Promise<Used> => ({ ...(await testbed.totals()), ...(await phones.call('totals')) });

  const empty = await testbed.usage('collect');
  await sleep(IDLE_MS / 3);
  const idleFrom = await used();
  const idleTo = await sleep(IDLE_MS).then(used);
  /** What processes use while they have nothing to do is left out, as it doesn't grow with the updates. */
  const between = (from: Used, to: Used) => {
    const idleShare = (to.ms - from.ms) / (idleTo.ms - idleFrom.ms);
    const idle = (name: keyof Used) => (name.endsWith('CpuMs') ? idleShare * (idleTo[name] - idleFrom[name]) : 0);
    return combine((name) => to[name] - from[name] - idle(name), to);
  };

  try {
    say('joining');
    await phones.call('pace', users / UPDATE_SECONDS);
    await phones.call('join', 0, firstLate);
    // A large crowd has warmed the servers up by joining.
    const { updates } = await phones.call('totals');
    if (updates < WARM_UP_UPDATES) await phones.call('flatOut', WARM_UP_UPDATES - updates);
    const joinFrom = await used();
    await phones.call('join', firstLate, users);
    const joining = between(joinFrom, await used());
    // The emulated services are in this process. Collecting their garbage later would take the servers' cores.
    collectGarbage();
    await phones.call('collectGarbage');
    await phones.call('pace', updatesPerSecond);
    await sleep(SETTLE_MS);

    say(`${Math.round(updatesPerSecond)} updates a second`);
    const steadyFrom = await used();
    const { moves, ...checks } = await phones.call('check', scene.seconds);
    const steadyTo = await used();
    const steady = between(steadyFrom, steadyTo);
    const perUpdate = combine((name) => steady[name] / steady.updates, steady);
    const socketsHeld = await phones.call('openSockets');
    const full = await testbed.usage('collect');

    const leaveFrom = await used();
    await phones.call('leave', firstLate, users).then(() => testbed.quiet());
    const leaving = between(leaveFrom, await used());
    const extra = (name: keyof Used) =>
      joining[name] + leaving[name] - (joining.updates + leaving.updates) * perUpdate[name];
    const withVisit = combine((name) => perUpdate[name] + extra(name) / LATE_USERS / STANDARD.rounds, steady);
    assert.deepEqual(testbed.problems, [], 'Calls failed, so the figures mean nothing. Is the machine busy?');
    // A list is checked when its update is answered, so it would be right even if no move were pushed.
    assert(checks.lists > MIN_SHARE_ANSWERED * steady.updates, 'The updates were not answered. Is the machine busy?');
    assert(moves > MIN_PUSHES_PER_UPDATE * steady.updates, 'Moves were not pushed.');
    return {
      scene,
      perUpdate,
      /** An update, with its share of what connecting, the first scan or subscriptions, and leaving add to a visit. */
      withVisit,
      updatesPerSecond: steady.answers / (steady.ms / 1000),
      socketsHeld,
      ...checks,
      residentBytes: { empty: empty.residentBytes, full: full.residentBytes },
      heapBytesPerSocket: (full.heapBytes - empty.heapBytes) / users,
      valkeyBytesPerUser: (steadyTo.valkeyMemoryBytes - idleTo.valkeyMemoryBytes) / users,
    };
  } finally {
    await testbed.stopServers();
    phones.stop();
  }
}

export type Played = Awaited<ReturnType<typeof play>>;
