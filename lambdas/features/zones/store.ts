import { AppError } from '../../../protocol/errors.ts';
import type { ZoneFeature, ZoneGeometry } from '../../../protocol/zones.ts';
import type { Context } from '../../core/context.ts';
import type { GridCell } from '../../platform/geo/grid.ts';
import { inParallel } from '../../platform/parallel.ts';
import type { Stamped } from '../../platform/store/compare-and-swap.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import type { Key } from '../../platform/store/store.ts';
import { GEOMETRY_PART, type Outline, type Packed, unpack } from './outline.ts';

/** Identifies the items that one import of a zone writes outside its record. No other import uses the same keys. */
export interface Footprint {
  revision: string;
  cells: GridCell[];
  partCount: number;
}

export interface StoredZone {
  name: string;
  /** As JSON, since DynamoDB refuses some values that JSON allows. */
  properties: string;
  outline: Packed<Outline>;
  /** A hash of the feature, by which an upload that changes nothing is skipped. */
  digest: string;
  footprint: Footprint;
}

/**
 * The items of a revision that is not the current one. A `draft` may still become current. An `overtaken` one can't,
 * but its import may still be writing items. No import is writing those of a `retired` one.
 */
export interface Leftover extends Footprint {
  state: 'draft' | 'overtaken' | 'retired';
  /** When it entered that state, in epoch milliseconds. */
  since: number;
}

/** A zone's own item, which decides what the zone is. Index entries only say where to look, and may be out of date. */
export interface ZoneRecord extends Stamped {
  id: string;
  zone?: StoredZone;
  leftovers: Leftover[];
  ttl?: number;
}

export const zoneRecords = new ItemKind<ZoneRecord>('durable');
export const zoneParts = new ItemKind<{ packed: Packed<unknown> }>('durable');

export const zoneKey = (zoneId: string): Key => ({ pk: `zone#${zoneId}`, sk: 'zone' });
export const partKey = (zoneId: string, revision: string, part: number): Key => ({
  pk: zoneKey(zoneId).pk,
  sk: `part#${revision}#${part}`,
});

const findZone = async (ctx: Context, zoneId: string) => (await zoneRecords.get(ctx, zoneKey(zoneId)))?.zone;

/** The records that exist, by zone ID. */
export async function readZoneRecords(ctx: Context, zoneIds: string[]): Promise<Map<string, ZoneRecord>> {
  const records = await zoneRecords.getMany(ctx, zoneIds.map(zoneKey));
  return new Map(records.map((record) => [record.id, record]));
}

/** Nothing if there is no such zone. */
export async function zoneName(ctx: Context, zoneId: string): Promise<string | undefined> {
  return (await findZone(ctx, zoneId))?.name;
}

/** Runs `read` again if it returns nothing, which it does when a zone was replaced between its record and its parts. */
export async function retryIfReplaced<T>(read: (isRetry: boolean) => Promise<T | undefined>): Promise<T> {
  for (let attempt = 0; attempt < 3; attempt++) {
    const result = await read(attempt > 0);
    if (result) return result;
  }
  throw new AppError('unavailable', 'A zone kept changing while it was read. Try again in a moment.');
}

export function readFeature(ctx: Context, id: string): Promise<ZoneFeature> {
  return retryIfReplaced<ZoneFeature>(async () => {
    const zone = await findZone(ctx, id);
    if (!zone) throw new AppError('not_found', 'No zone has this ID. Find IDs with GET /v1/zones/nearby.');
    const geometry = await storedGeometry(ctx, id, zone);
    return geometry && { type: 'Feature', id, name: zone.name, properties: JSON.parse(zone.properties), geometry };
  });
}

/** Nothing if the zone has been replaced or deleted since its record was read. */
export async function storedGeometry(
  ctx: Context,
  zoneId: string,
  zone: StoredZone,
): Promise<ZoneGeometry | undefined> {
  const outline = unpack(zone.outline);
  if ('geometry' in outline) return outline.geometry;
  const part = await zoneParts.get(ctx, partKey(zoneId, zone.footprint.revision, GEOMETRY_PART));
  return part && unpack(part.packed as Packed<ZoneGeometry>);
}

/** Bounds how many items one request reads or changes at once. */
export const aFewAtATime = <Item, Result>(items: Iterable<Item>, act: (item: Item) => Promise<Result>) =>
  inParallel(items, act, 25);
