/**
 * Replaces and deletes zones without transactions. An import first lists the items that it will write (its footprint)
 * in the zone's record, then writes them, and only then switches the record to them, in one write. So readers get the
 * old zone or the new one, and if a change stops half-way, the record tells the next one which items to remove.
 */

import { createHash } from 'node:crypto';
import type { Context } from '../../core/context.ts';
import { cellsCovering } from '../../platform/geo/grid.ts';
import { compareAndSwap, type Decision, newStamp } from '../../platform/store/compare-and-swap.ts';
import { ttlAt } from '../../platform/store/store.ts';
import { entryItems, entryKey, listCells, unlistEmptyCells } from './cell-index.ts';
import type { Zone } from './geojson.ts';
import { packOutline } from './outline.ts';
import {
  aFewAtATime,
  type Footprint,
  type Leftover,
  partKey,
  type StoredZone,
  type ZoneRecord,
  zoneKey,
  zoneParts,
  zoneRecords,
} from './store.ts';

/** No import outlives its function's time-out of 29 s. */
const IMPORT_LIFETIME_MS = 60_000;
/** How long a deleted zone's record waits for the retry of an import that the delete overtook. */
const RETRY_WINDOW_MS = 86_400_000;

type Contents = Pick<ZoneRecord, 'zone' | 'leftovers' | 'ttl'>;

/** Starts from the record as last seen, and reads only if that proves out of date, which halves an import's requests. */
async function changeRecord(
  ctx: Context,
  id: string,
  known: ZoneRecord | undefined,
  change: (old: Contents) => Contents,
) {
  const read = async (attempt: number) => (attempt === 0 ? known : zoneRecords.get(ctx, zoneKey(id)));
  const decide = (stored: ZoneRecord | undefined): Decision<ZoneRecord> => {
    const next = change({ zone: stored?.zone, leftovers: stored?.leftovers ?? [] });
    return next.zone || next.leftovers.length > 0 ? { put: { id, ...next } } : { delete: stored !== undefined };
  };
  return (await compareAndSwap(ctx, zoneRecords, zoneKey(id), decide, { read, guard: 'stamp' })).item;
}

const without = (leftovers: Leftover[], { revision }: Footprint) => leftovers.filter((it) => it.revision !== revision);

/** Puts `next` in the old zone's place. An import still under way counts as earlier, so it will not take effect. */
function replaceZone({ zone, leftovers }: Contents, next: StoredZone | undefined, since: number): Contents {
  const overtaken = leftovers.map((it): Leftover => (it.state === 'draft' ? { ...it, state: 'overtaken', since } : it));
  return { zone: next, leftovers: zone ? [...overtaken, { ...zone.footprint, state: 'retired', since }] : overtaken };
}

function commit(old: Contents, zone: StoredZone, now: number): Contents {
  const { footprint } = zone;
  if (old.zone?.footprint.revision === footprint.revision) return old;
  const leftovers = without(old.leftovers, footprint);
  return old.leftovers.some(({ revision, state }) => revision === footprint.revision && state === 'draft')
    ? replaceZone({ ...old, leftovers }, zone, now)
    : { ...old, leftovers: [...leftovers, { ...footprint, state: 'retired', since: now }] };
}

function draft({ id, name, properties, geometry, shape }: Zone) {
  const { outline, parts } = packOutline(geometry, shape);
  const footprint = { revision: newStamp(), cells: cellsCovering(shape.box), partCount: parts.length };
  const { revision, cells } = footprint;
  const content = JSON.stringify([name, properties, geometry]);
  const digest = createHash('sha256').update(content).digest('base64url');
  const items = [
    ...cells.map((cell) => entryItems.withFormat({ ...entryKey(cell, revision, id), box: shape.box })),
    ...parts.map((packed, part) => zoneParts.withFormat({ ...partKey(id, revision, part), packed })),
  ];
  return { id, zone: { name, properties, outline, digest, footprint }, items };
}

/**
 * IDs must be distinct, and `stored` is their records as last read. Each step is taken for all the zones together, so
 * that neighbours share their writes.
 */
export async function putZones(ctx: Context, zones: Zone[], stored: Map<string, ZoneRecord>): Promise<void> {
  const records = new Map<string, ZoneRecord | undefined>(stored);
  const drafts = zones.map(draft).filter(({ id, zone }) => {
    const record = records.get(id);
    return record?.zone?.digest !== zone.digest || record.leftovers.length > 0;
  });
  const changeEach = (change: (old: Contents, zone: StoredZone) => Contents) =>
    aFewAtATime(drafts, async ({ id, zone }) => {
      const record = await changeRecord(ctx, id, records.get(id), (old) => change(old, zone));
      records.set(id, record);
      return record;
    });

  await changeEach((old, { footprint }) => ({
    ...old,
    leftovers: [...without(old.leftovers, footprint), { ...footprint, state: 'draft', since: ctx.now() }],
  }));
  await ctx.durable.putMany(drafts.flatMap(({ items }) => items));
  const cells = drafts.flatMap(({ zone }) => zone.footprint.cells);
  await listCells(ctx, cells);
  await removeLeftovers(ctx, await changeEach((old, zone) => commit(old, zone, ctx.now())));
}

export async function deleteZone(ctx: Context, id: string): Promise<void> {
  const stored = await zoneRecords.get(ctx, zoneKey(id));
  await removeLeftovers(ctx, [await changeRecord(ctx, id, stored, (old) => replaceZone(old, undefined, ctx.now()))]);
}

/** Removes the items of revisions that can never be the zone, then forgets those that nobody can still be writing. */
async function removeLeftovers(ctx: Context, records: (ZoneRecord | undefined)[]): Promise<void> {
  const startedAt = ctx.now();
  const jobs = records.flatMap((record) => {
    const dead = record?.leftovers.filter(({ state }) => state !== 'draft') ?? [];
    return record && dead.length > 0 ? [{ record, dead }] : [];
  });
  const keysOf = (id: string, { revision, cells, partCount }: Footprint) => [
    ...cells.map((cell) => entryKey(cell, revision, id)),
    ...Array.from({ length: partCount }, (_, part) => partKey(id, revision, part)),
  ];
  await ctx.durable.deleteMany(jobs.flatMap(({ record, dead }) => dead.flatMap((it) => keysOf(record.id, it))));
  const cells = jobs.flatMap(({ dead }) => dead.flatMap((it) => it.cells));
  await unlistEmptyCells(ctx, cells);

  await aFewAtATime(jobs, ({ record, dead }) => {
    const finished = dead.filter(({ state, since }) => state === 'retired' || startedAt - since > IMPORT_LIFETIME_MS);
    return changeRecord(ctx, record.id, record, (old) => {
      const leftovers = finished.reduce(without, old.leftovers);
      const isRemoved = ({ revision }: Leftover) => dead.some((it) => it.revision === revision);
      const mayExpire = !old.zone && leftovers.every(isRemoved);
      return { ...old, leftovers, ttl: mayExpire ? ttlAt(startedAt + RETRY_WINDOW_MS) : undefined };
    });
  });
}
