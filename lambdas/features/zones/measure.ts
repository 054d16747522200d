import type { Context } from '../../core/context.ts';
import { distanceToBoxMeters } from '../../platform/geo/box.ts';
import type { Position } from '../../platform/geo/distance.ts';
import {
  crossings,
  distanceToLinesMeters,
  EDGE_TOLERANCE_METERS,
  type Line,
  type Pole,
} from '../../platform/geo/edges.ts';
import { areaSquareMeters } from '../../platform/geo/shape.ts';
import { shapeOfGeometry } from './geometry.ts';
import { type Packed, type PieceSummary, partOfPiece, unpack } from './outline.ts';
import { aFewAtATime, partKey, type StoredZone, storedGeometry, zoneKey, zoneParts, zoneRecords } from './store.ts';

export interface Measured {
  id: string;
  zone: StoredZone;
  /** To the centimetre. It is 0 inside the zone, and on its edges, lines and points. */
  meters: number;
  inside: boolean;
  /** Missing if the record stores no area: see `measureTiedAreas`. */
  squareMeters?: number;
}

/** What is known so far of a zone whose pieces are read only as they are needed. */
interface Measurement extends Pick<Measured, 'id' | 'zone' | 'squareMeters'> {
  farPole: Pole;
  /** The lines of each kind that have been read so far. */
  rings: Line[];
  paths: Line[];
  /** Nearest first. */
  unread: (PieceSummary & { part: number; boxMeters: number })[];
}

function startMeasurement(id: string, zone: StoredZone, from: Position): Measurement {
  const outline = unpack(zone.outline);
  if ('geometry' in outline) {
    const shape = shapeOfGeometry(outline.geometry);
    return { id, zone, ...shape, squareMeters: areaSquareMeters(shape), unread: [] };
  }
  const { farPole, sketches, squareMeters } = outline;
  const unread = sketches
    .map((it, piece) => ({ ...it, part: partOfPiece(piece), boxMeters: distanceToBoxMeters(from, it.box) }))
    .sort((a, b) => a.boxMeters - b.boxMeters);
  return { id, zone, farPole, squareMeters, rings: [], paths: [], unread };
}

/** The distance to the pieces read so far. `inside` is right once every piece whose box holds `from` has been read. */
function distanceSoFar({ farPole, rings, paths, unread }: Measurement, from: Position) {
  const metersTo = (lines: Line[]) => {
    const meters = distanceToLinesMeters(from, lines);
    return meters < 2 * EDGE_TOLERANCE_METERS ? 0 : meters;
  };
  const isEnclosed = crossings(from, farPole, [...rings, ...unread.flatMap(({ chords }) => chords)]) !== 0;
  const toArea = isEnclosed ? 0 : metersTo(rings);
  return { meters: Math.min(toArea, metersTo(paths)), inside: toArea === 0 };
}

/** Never rounds down to 0, which would mean inside the zone or on it. */
const toCentimeter = (meters: number) => meters && Math.max(0.01, Math.round(meters * 100) / 100);

/**
 * The distance to each of these zones that exists and is within `maxMeters`. Returns nothing if one of them was
 * replaced or deleted while it was read.
 */
export async function measureZones(
  ctx: Context,
  zoneIds: string[],
  { from, maxMeters, consistent }: { from: Position; maxMeters: number; consistent: boolean },
): Promise<Measured[] | undefined> {
  const records = await zoneRecords.getMany(ctx, zoneIds.map(zoneKey), { consistent });
  const measurements = records.flatMap(({ id, zone }) => (zone ? [startMeasurement(id, zone, from)] : []));

  /** Reads each zone's pieces that are within its reach, and says whether all were still there. */
  async function readPieces(reachMeters: (measurement: Measurement) => number): Promise<boolean> {
    const wanted = measurements.flatMap((measurement) => {
      const { id, zone, unread, paths, rings } = measurement;
      if (unread.length === 0) return [];
      const reach = Math.min(maxMeters, reachMeters(measurement));
      const pieces = unread.splice(0, unread.filter(({ boxMeters }) => boxMeters <= reach).length);
      return pieces.map(({ part, isPath }) => ({
        key: partKey(id, zone.footprint.revision, part),
        lines: isPath ? paths : rings,
      }));
    });
    const keys = wanted.map(({ key }) => key);
    const parts = await zoneParts.getMany(ctx, keys, { consistent });
    for (const { pk, sk, packed } of parts) {
      wanted.find(({ key }) => key.pk === pk && key.sk === sk)?.lines.push(...unpack(packed as Packed<Line[]>));
    }
    return parts.length === keys.length;
  }

  // The nearest piece gives a distance, and then only pieces that could beat it are needed.
  const allPiecesFound =
    (await readPieces(({ unread }) => unread[0]?.boxMeters ?? 0)) &&
    (await readPieces((measurement) => distanceSoFar(measurement, from).meters));
  if (!allPiecesFound) return undefined;
  return measurements.flatMap((measurement) => {
    const { id, zone, squareMeters } = measurement;
    const { meters, inside } = distanceSoFar(measurement, from);
    return meters <= maxMeters ? [{ id, zone, meters: toCentimeter(meters), inside, squareMeters }] : [];
  });
}

/**
 * Fills in the areas that the first release didn't store. That takes a read of the whole geometry, so it is done only
 * for a zone that is as near as another. Returns false if one of them was replaced or deleted meanwhile.
 */
export async function measureTiedAreas(ctx: Context, zones: Measured[]): Promise<boolean> {
  const isTied = (zone: Measured) => zones.some((other) => other !== zone && other.meters === zone.meters);
  const wanted = zones.filter((zone) => zone.squareMeters === undefined && isTied(zone));
  await aFewAtATime(wanted, async (measured) => {
    const geometry = await storedGeometry(ctx, measured.id, measured.zone);
    measured.squareMeters = geometry && areaSquareMeters(shapeOfGeometry(geometry));
  });
  return wanted.every(({ squareMeters }) => squareMeters !== undefined);
}
