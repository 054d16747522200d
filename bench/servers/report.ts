import { writeFile } from 'node:fs/promises';
import { UsageError } from '../../cli/output.ts';
import { fixed, table } from '../markdown.ts';
import { HISTORY_PER_MILLION } from '../paper/bills.ts';
import { MEASURED_FIX_FILE, type MeasuredFix } from '../paper/fleet.ts';
import type { Findings } from '../runs.ts';
import { atLeast, atMost, none, ratio } from '../targets.ts';
import { crowdOf, GROUP_SIZE, UPDATE_SECONDS } from '../workload/people.ts';
import { cpuMsOf, serverCostParts, total, valkeyBytesOf } from './cost.ts';
import { type Played, play, type Scene, type ServerDesign, type Used } from './play.ts';
import { Testbed } from './testbed.ts';

/** The rates are what two cores can do for the textbook design and its phones. */
const APART = { servers: 40, placement: 'apart', updatesPerSecond: 150, seconds: 16 } as const;
const SPREAD = { servers: 200, placement: 'random', updatesPerSecond: 50, seconds: 16 } as const;
const ALONE = { servers: GROUP_SIZE, placement: 'alone', updatesPerSecond: 40, seconds: 16 } as const;
/** Only ours can keep up with this rate. At a low one, a node wakes for each command, which overstates its CPU time. */
const ALONE_AND_BUSY = { ...ALONE, updatesPerSecond: APART.updatesPerSecond };
/** So many that most of an update's reads go to a shard of their own, as they do in a large deployment. */
const WIDE_SHARDS = 48;

/** `repeats` are all the plays of our design, from the least CPU to the most. `ours` is their median. */
type Repeated = { ours: Played; repeats: Played[] };
type Compared = Record<ServerDesign, Played> & Repeated;

function withMedian(plays: Played[]): Repeated {
  const repeats = plays.toSorted((a, b) => cpuMsOf(a.withVisit) - cpuMsOf(b.withVisit));
  return { ours: repeats[Math.floor(repeats.length / 2)] as Played, repeats };
}

/** CPU times on a shared host vary from minute to minute, so ours is played before, between and after the baselines. */
async function compare(testbed: Testbed, scene: Omit<Scene, 'design' | 'users'>): Promise<Compared> {
  const playing = (design: ServerDesign) => play(testbed, { ...scene, design, users: GROUP_SIZE });
  const repeats = [await playing('ours')];
  const textbook = await playing('textbook');
  repeats.push(await playing('ours'));
  const tuned = await playing('tuned');
  repeats.push(await playing('ours'));
  return { textbook, tuned, ...withMedian(repeats) };
}

/** Each is a heading, and what was played under it. */
type Sections = [string, Played[]][];

const rowsOf = (sections: Sections, cells: (used: Used) => string[]) =>
  sections.flatMap(([heading, plays]) =>
    plays.map((played, index) => [index === 0 ? heading : '', played.scene.design, ...cells(played.withVisit)]),
  );

const usageTable = (sections: Sections) =>
  table(
    [
      'For each update',
      'Design',
      'Server CPU, ms',
      'Valkey CPU, ms',
      'Commands',
      'Publishes',
      'kB to and from Valkey',
      'Messages to phones',
      'kB to phones',
    ],
    rowsOf(sections, (used) => [
      ...[used.serverCpuMs, used.valkeyCpuMs].map((ms) => fixed(ms, 2)),
      ...[used.commands, used.publishes, valkeyBytesOf(used) / 1000, used.messagesOut, used.bytesOut / 1000].map(
        (count) => fixed(count),
      ),
    ]),
  );

const costTable = (sections: Sections, sample: Played) =>
  table(
    ['Dollars for a million updates', 'Design', ...Object.keys(serverCostParts(sample.perUpdate)), 'In all', 'History'],
    rowsOf(sections, (used) => {
      const parts = serverCostParts(used);
      return [...Object.values(parts), total(parts), HISTORY_PER_MILLION].map((dollars) => fixed(dollars, 2));
    }),
  );

const residentKilobytes = ({ residentBytes: { empty, full }, scene }: Played) => (full - empty) / scene.users / 1000;

const loadTable = (loads: Played[]) =>
  table(
    [
      'Sockets',
      'Updates a second',
      'CPU for each, ms',
      'Move to phone: p50, ms',
      'p99, ms',
      "The phones' longest pause, ms",
      'Resident MB: empty',
      'Full',
      'Heap for a socket, kB',
      'Valkey for a user, kB',
      'Wrong lists',
    ],
    loads.map((load) => [
      ...[load.socketsHeld, load.updatesPerSecond].map((count) => fixed(count, 0)),
      fixed(cpuMsOf(load.perUpdate), 2),
      ...[load.p50Ms, load.p99Ms, load.longestOwnPauseMs].map((ms) => fixed(ms)),
      ...[load.residentBytes.empty, load.residentBytes.full].map((bytes) => fixed(bytes / 1e6, 0)),
      ...[load.heapBytesPerSocket, load.valkeyBytesPerUser].map((bytes) => fixed(bytes / 1000)),
      `${load.wrongLists} of ${fixed(load.lists, 0)}`,
    ]),
  );

const headingOf = ({ scene }: Played) => `${scene.servers} servers, ${scene.updatesPerSecond} updates a second`;

function costTarget({ ours, repeats }: Repeated) {
  const dollarsOf = ({ withVisit }: Played) => total(serverCostParts(withVisit));
  const [least, most] = [Math.min, Math.max].map((pick) => fixed(pick(...repeats.map(dollarsOf)), 2));
  return atMost(
    `Dollars for a million updates on ${headingOf(ours)} (the aim is 0.40)`,
    dollarsOf(ours),
    0.75,
    `${fixed(dollarsOf(ours), 2)} (${least} to ${most})`,
  );
}

function cpuTargets({ textbook, tuned, ours }: Compared) {
  const [mine, on] = [cpuMsOf(ours.withVisit), `${ours.scene.servers} servers`];
  const against = (name: string, other: Played, bound: number) => {
    const theirs = cpuMsOf(other.withVisit);
    return atMost(`CPU for an update on ${on}: ours / ${name}`, mine / theirs, bound, ratio(mine, theirs, ' ms', 2));
  };
  return [against('textbook', textbook, 0.5), against('tuned (an aim)', tuned, 1)];
}

function loadTargets(few: Played, many: Played) {
  const [less, more] = [cpuMsOf(few.perUpdate), cpuMsOf(many.perUpdate)];
  const kilobytes = residentKilobytes(many);
  return [
    atLeast('Sockets held (the aim is 18,000)', many.socketsHeld, 10_000, fixed(many.socketsHeld, 0)),
    none('Wrong lists at that load', many.wrongLists),
    atMost("Move to a friend's phone at that load, p99, ms (the aim is 30)", many.p99Ms, 100, fixed(many.p99Ms, 0)),
    atMost('Resident memory for each socket, kB (the aim is 15)', kilobytes, 30, fixed(kilobytes, 0)),
    atMost(
      `CPU for an update: ${fixed(many.scene.users, 0)} users / ${fixed(few.scene.users, 0)}`,
      more / less,
      1.2,
      ratio(more, less, ' ms', 2),
    ),
  ];
}

export function checkCrowdSize(sockets: number): void {
  if (sockets % GROUP_SIZE !== 0) throw new UsageError(`--sockets must be a multiple of ${GROUP_SIZE}.`);
}

/** Compares the three designs with friends on separate servers, and then loads two of ours. */
export async function servers({ sockets, rounds }: { sockets: number; rounds: number }): Promise<Findings> {
  checkCrowdSize(sockets);
  const wide = await Testbed.during(
    async (testbed) => {
      await testbed.enrol(crowdOf(GROUP_SIZE));
      return play(testbed, { ...APART, design: 'ours', users: GROUP_SIZE });
    },
    { shards: WIDE_SHARDS },
  );

  const [comparisons, busy, few, many] = await Testbed.during(async (testbed) => {
    await testbed.enrol(crowdOf(GROUP_SIZE));
    const comparisons = [await compare(testbed, APART), await compare(testbed, SPREAD), await compare(testbed, ALONE)];
    const playBusy = () => play(testbed, { ...ALONE_AND_BUSY, design: 'ours', users: GROUP_SIZE });
    const busy = withMedian([await playBusy(), await playBusy(), await playBusy()]);
    // Both loads have the same rate, so that only the number of users differs.
    const load = {
      design: 'ours',
      servers: 2,
      placement: 'processes',
      updatesPerSecond: sockets / UPDATE_SECONDS,
    } as const;
    const tenth = GROUP_SIZE * Math.max(1, Math.floor(sockets / 10 / GROUP_SIZE));
    // Who is whose friend depends on the crowd's size.
    await testbed.enrol(crowdOf(tenth));
    const few = await play(testbed, { ...load, users: tenth, seconds: UPDATE_SECONDS });
    await testbed.enrol(crowdOf(sockets));
    const many = await play(testbed, { ...load, users: sockets, seconds: rounds * UPDATE_SECONDS });
    return [comparisons, busy, few, many] as const;
  });

  const [{ ours }] = comparisons as [Compared];
  const measured: MeasuredFix = { narrow: ours.withVisit, wide: wide.withVisit };
  const round = (_: string, value: unknown) => (typeof value === 'number' ? Number(value.toPrecision(3)) : value);
  await writeFile(MEASURED_FIX_FILE, `${JSON.stringify(measured, round, 2)}\n`);
  const sections: Sections = [
    ...comparisons.map(({ textbook, tuned, ours }): Sections[number] => [headingOf(ours), [textbook, tuned, ours]]),
    [headingOf(busy.ours), [busy.ours]],
    [`${headingOf(wide)}, ${WIDE_SHARDS} shards`, [wide]],
  ];
  const all = [
    ...comparisons.flatMap(({ textbook, tuned, repeats }) => [textbook, tuned, ...repeats]),
    ...busy.repeats,
    wide,
    few,
    many,
  ];
  return {
    blocks: [usageTable(sections), costTable(sections, ours), loadTable([few, many])],
    targets: [...comparisons.flatMap(cpuTargets), ...[...comparisons, busy].map(costTarget), ...loadTargets(few, many)],
    wrongLists: all.reduce((sum, { wrongLists }) => sum + wrongLists, 0),
  };
}
