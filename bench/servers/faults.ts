/** Strikes a loaded fleet with one fault after another, with the real leases, time-outs and SDK. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { note } from '../../cli/output.ts';
import { SERVER_ENV } from '../../lambdas/platform/names.ts';
import type { ServerProcess } from '../../local/servers/server-process.ts';
import { fixed, table } from '../markdown.ts';
import type { Findings } from '../runs.ts';
import { atMost, none } from '../targets.ts';
import { crowdOf, STANDARD } from '../workload/people.ts';
import { checkCrowdSize } from './report.ts';
import { SdkCrowd } from './sdk-crowd.ts';
import { Testbed } from './testbed.ts';

const CHECK_MS = 500;
/** The lists count as right again once they have all been right for this long, in which a frozen one would fall behind. */
const STEADY_MS = 30_000;
const GIVE_UP_MS = 120_000;
/** Longer than a lease. */
const LONG_OUTAGE_MS = 20_000;
const DRAIN = 'A server is drained';

const onEveryNode = ({ cluster }: Testbed, command: string) =>
  Promise.all(cluster.nodes.map((node) => node.call(...(command.split(' ') as [string]))));

/** Each resolves when its fault is over. Each of the first three strikes another server. */
function faultsFor(
  testbed: Testbed,
  [cutOff, drained, killed]: ServerProcess[],
): Record<string, () => Promise<unknown>> {
  const { cluster, fleet } = testbed;
  async function restart(nodes: typeof cluster.nodes, downMs: number) {
    await Promise.all(nodes.map((node) => node.kill()));
    await sleep(downMs);
    await Promise.all(nodes.map((node) => node.restart()));
    // Its log has the data, but not the users.
    await allowCutOff(testbed);
  }
  return {
    async 'A server is cut off from Valkey for 20 s'() {
      await onEveryNode(testbed, 'ACL DELUSER cut');
      await sleep(LONG_OUTAGE_MS);
      await allowCutOff(testbed);
      if (cutOff?.child.exitCode !== null) throw new Error('The server did not outlast being cut off.');
    },
    [DRAIN]: () => drained?.stop('SIGTERM') as Promise<void>,
    'A server is killed': () => fleet.add().then(() => killed?.stop('SIGKILL')),
    'A shard is killed, and restarts from its log after 2 s': () => restart(cluster.nodes.slice(1, 2), 2000),
    'Every shard is killed, and restarts after 20 s': () => restart(cluster.nodes, LONG_OUTAGE_MS),
    'A shard is added': () => cluster.addShard({ isDurable: true }),
  };
}

const allowCutOff = (testbed: Testbed) => onEveryNode(testbed, 'ACL SETUSER cut on >cut ~* &* +@all');

/** Watches the lists from the fault's start until they are right again. */
async function watch(crowd: SdkCrowd, fault: () => Promise<unknown>) {
  const seen = { mostWithGap: 0, mostWrong: 0, lastWrongAt: 0, endedAt: Number.POSITIVE_INFINITY };
  const struck = fault().finally(() => {
    seen.endedAt = performance.now();
  });
  struck.catch(() => {});
  const isOver = (now: number) =>
    now > Math.max(seen.endedAt, seen.lastWrongAt) + STEADY_MS || now > seen.endedAt + GIVE_UP_MS;
  for (; !isOver(performance.now()); await sleep(CHECK_MS)) {
    const { withGap, wrong } = crowd.checkLists();
    seen.mostWithGap = Math.max(seen.mostWithGap, withGap);
    seen.mostWrong = Math.max(seen.mostWrong, wrong);
    if (wrong > 0) seen.lastWrongAt = performance.now();
  }
  await struck;
  return { ...seen, rightAfterSeconds: Math.max(0, seen.lastWrongAt - seen.endedAt) / 1000 };
}

async function strike(testbed: Testbed, sockets: number) {
  const people = crowdOf(sockets);
  await testbed.enrol(people);
  await allowCutOff(testbed);
  const { fleet, cluster } = testbed;
  const ownUser = { [SERVER_ENV.valkeyUrl]: cluster.url.replace('//', '//cut:cut@') };
  const servers = [await fleet.add(ownUser), await fleet.add(), await fleet.add()];
  const crowd = new SdkCrowd(testbed);
  try {
    note('Joining');
    await crowd.start(people, sockets / STANDARD.usersPerTown);
    await watch(crowd, async () => {});
    const results = [];
    for (const [name, fault] of Object.entries(faultsFor(testbed, servers))) {
      note(name);
      const before = { ...crowd.counts };
      const lists = await watch(crowd, fault);
      const since = (count: keyof typeof before) => crowd.counts[count] - before[count];
      results.push({
        name,
        ...lists,
        ...(await crowd.countLost()),
        forbiddenSent: since('forbiddenSent'),
        allowedShown: since('allowedShown'),
        forbiddenShown: since('forbiddenShown'),
      });
    }
    return results;
  } finally {
    await crowd.stop();
  }
}

export async function faults({ sockets }: { sockets: number }): Promise<Findings> {
  checkCrowdSize(sockets);
  const results = await Testbed.during((testbed) => strike(testbed, sockets), { isDurable: true });
  assert(
    results.every(({ allowedShown, forbiddenSent }) => allowedShown > 0 && forbiddenSent > 0),
    'Those who hide were never seen, or sent nothing while hidden, so the run shows nothing.',
  );
  const sum = (count: (result: (typeof results)[number]) => number) =>
    results.reduce((total, result) => total + count(result), 0);
  const slowest = Math.max(...results.map(({ rightAfterSeconds }) => rightAfterSeconds));
  const rows = results.map((result) => [
    result.name,
    `${result.forbiddenShown} of ${result.forbiddenSent}`,
    `${result.fixes.lost} of ${fixed(result.fixes.acknowledged, 0)}`,
    `${result.links.lost} of ${fixed(result.links.acknowledged, 0)}`,
    fixed(result.mostWrong, 0),
    fixed(result.rightAfterSeconds, 0),
  ]);
  return {
    blocks: [
      table(
        [
          'Fault',
          'Forbidden fixes shown',
          'Acknowledged fixes lost',
          'Links and revocations lost',
          'Most lists wrong at once',
          'All right again after, s',
        ],
        rows,
      ),
    ],
    targets: [
      none(
        'Under faults: forbidden fixes shown',
        sum(({ forbiddenShown }) => forbiddenShown),
      ),
      none(
        'The same: acknowledged changes lost',
        sum(({ fixes, links }) => fixes.lost + links.lost),
      ),
      atMost('The same: seconds until every list is right', slowest, 30, fixed(slowest, 0)),
      none(
        'During a drain: lists that lack a friend',
        results.find(({ name }) => name === DRAIN)?.mostWithGap ?? Number.NaN,
      ),
    ],
  };
}
