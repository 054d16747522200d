import { readFileSync } from 'node:fs';
import { storeRecords } from '../../lambdas/features/history/store.ts';
import { decodeBinary, mapValues, openDeployment } from './deployment.ts';

export const TABLES = ['durable', 'live', 'history'] as const;

export const fixture = mapValues(
  JSON.parse(readFileSync(new URL('accdac2.json', import.meta.url), 'utf8')),
  (value) => decodeBinary(value) || (value.$set && new Set(value.$set)),
);

/** Today's code, just deployed over the fixture: its items stored, its timers queued and its sockets still open. */
export async function openFixture() {
  const deployment = await openDeployment();
  const { world, holdSocket } = deployment;
  for (const table of TABLES) await world.tables.stores[table].putMany(fixture[table]);
  world.now = fixture.now;
  world.queued.push(...structuredClone(fixture.queued));
  world.streamRecords.push(...fixture.streamRecords);

  return {
    ...deployment,
    sockets: Object.fromEntries(fixture.openSockets.map((id: string) => [id, holdSocket(id)])),
    /** Does the history function's work. */
    drainStream: () => storeRecords(world.ctx, world.streamRecords.splice(0)),
    /** What is now stored under the fixture's keys, as text. No route can show that something hidden is also gone. */
    async stillStored() {
      const reads = TABLES.flatMap((table) => fixture[table].map(({ pk, sk }) => world.ctx[table]!.get({ pk, sk })));
      return JSON.stringify(await Promise.all(reads));
    },
  };
}
