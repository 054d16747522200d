/** Reads a feature's GeoJSON geometry, as files really give it, into a valid one with no empty parts. */

import { AppError } from '../../../protocol/errors.ts';
import { numberBetween } from '../../../protocol/values.ts';
import type { PlainGeometry, ZoneGeometry } from '../../../protocol/zones.ts';
import { lngNear } from '../../platform/geo/box.ts';
import { isCollapsed, type Shape, shapeOf } from '../../platform/geo/shape.ts';

const MAX_VERTICES = 10_000;
const MAX_COLLECTION_DEPTH = 32;
/** A web map that was panned round the world a few times gives such longitudes. Anything greater is no angle. */
const MAX_PANNED_LNG = 1260;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const invalid = (message: string) => new AppError('invalid_request', message);

const toPositions = (line: number[][]) => line.map(([lng = 0, lat = 0]) => ({ lat, lng }));

/** The coordinates of the geometries, by kind. */
function partsOf(members: PlainGeometry[]) {
  return {
    polygons: members.flatMap(({ type, coordinates }) =>
      type === 'Polygon' ? [coordinates] : type === 'MultiPolygon' ? coordinates : [],
    ),
    lines: members.flatMap(({ type, coordinates }) =>
      type === 'LineString' ? [coordinates] : type === 'MultiLineString' ? coordinates : [],
    ),
    points: members.flatMap(({ type, coordinates }) =>
      type === 'Point' ? [coordinates] : type === 'MultiPoint' ? coordinates : [],
    ),
  };
}

export function shapeOfGeometry(geometry: ZoneGeometry): Shape {
  const members = geometry.type === 'GeometryCollection' ? geometry.geometries : [geometry];
  const { polygons, lines, points } = partsOf(members);
  return shapeOf(
    polygons.map((rings) => rings.map(toPositions)),
    [...lines, ...points.map((point) => [point, point])].map(toPositions),
  );
}

/** Throws the cause if the geometry can't be a zone's. */
export function readGeometry(geometry: unknown): ZoneGeometry {
  if (!isObject(geometry)) throw invalid('geometry is missing. A zone needs a polygon, a line or a point.');
  const members = readMembers(geometry, 0);
  const { polygons, lines, points } = partsOf(members);

  // A ring's last position repeats its first.
  const rings = polygons.flat();
  const vertices = rings.flat().length - rings.length + lines.flat().length + points.length;
  if (vertices > MAX_VERTICES) {
    throw invalid(`geometry has ${vertices} vertices, and the limit is ${MAX_VERTICES}. Simplify or split it.`);
  }

  const byKind: PlainGeometry[] = [
    { type: 'MultiPolygon', coordinates: polygons },
    { type: 'MultiLineString', coordinates: lines },
    { type: 'MultiPoint', coordinates: points },
  ];
  const geometries = (geometry.type === 'GeometryCollection' ? byKind : members).filter(hasCoordinates);
  if (geometries[0]) return geometries.length === 1 ? geometries[0] : { type: 'GeometryCollection', geometries };
  throw invalid(
    'geometry is empty or wrongly nested, or encloses nothing: a ring of fewer than 3 corners has no area. Redraw it.',
  );
}

const hasCoordinates = ({ coordinates }: PlainGeometry) => coordinates.length > 0;
const isFilled = (list: unknown[]) => list.length > 0;

/** The geometry itself or, of a collection, all that it holds at any depth. */
function readMembers(geometry: unknown, depth: number): PlainGeometry[] {
  if (geometry === null) return [];
  const { type, coordinates, geometries } = isObject(geometry) ? geometry : ({} as Record<string, unknown>);
  switch (type) {
    case 'Point':
      return isFilled(listOf(coordinates)) ? [{ type, coordinates: readPosition(coordinates) }] : [];
    case 'MultiPoint':
      return [{ type, coordinates: listOf(coordinates).map(listOf).filter(isFilled).map(readPosition) }];
    case 'LineString':
      return [{ type, coordinates: readLine(coordinates) }].filter(hasCoordinates);
    case 'MultiLineString':
      return [{ type, coordinates: listOf(coordinates).map(readLine).filter(isFilled) }];
    case 'Polygon':
      return [{ type, coordinates: readPolygon(coordinates) }].filter(hasCoordinates);
    case 'MultiPolygon':
      return [{ type, coordinates: listOf(coordinates).map(readPolygon).filter(isFilled) }];
    case 'GeometryCollection':
      if (!Array.isArray(geometries)) throw invalid('geometry.geometries must be a list of geometries.');
      if (depth === MAX_COLLECTION_DEPTH) throw invalid(`geometry has collections over ${depth} deep. Flatten them.`);
      return geometries.flatMap((member) => readMembers(member, depth + 1));
    default: {
      const found = typeof type === 'string' && /^[a-z]{1,20}$/i.test(type) ? `, not ${type}` : '';
      throw invalid(
        `geometry.type must be Polygon, LineString or Point, one of those after Multi, or GeometryCollection${found}.`,
      );
    }
  }
}

function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw invalid(
    'geometry.coordinates is empty or wrongly nested. A line is a list of [lng, lat] pairs, and a polygon a list of lines.',
  );
}

/** A line of one position still marks a place, but GeoJSON asks for two. */
function readLine(value: unknown): number[][] {
  const line = listOf(value).map(readPosition);
  return line.length === 1 ? [...line, ...line] : line;
}

/** Closed rings, without those that enclose nothing. If the outer one is such, its holes go with it. */
function readPolygon(value: unknown): number[][][] {
  const rings = listOf(value).map(readRing);
  return rings[0]?.length ? rings.filter(isFilled) : [];
}

function readRing(value: unknown): number[][] {
  const ring = listOf(value).map(readPosition);
  const [first = [], last = []] = [ring[0], ring.at(-1)];
  const closed = first[0] === last[0] && first[1] === last[1] ? ring : [...ring, first];
  return isCollapsed(toPositions(closed)) ? [] : closed;
}

/** Exports from spreadsheets and databases often quote their numbers. */
const quotedNumber = numberBetween(-Number.MAX_VALUE, Number.MAX_VALUE);

function readPosition(value: unknown): number[] {
  const [lng, lat, altitude] = listOf(value)
    .slice(0, 3)
    .map((item) => (typeof item === 'string' ? quotedNumber.safeParse(item).data : item));
  if (typeof lng !== 'number' || typeof lat !== 'number') {
    throw invalid('geometry.coordinates has a position that is not two numbers, [lng, lat]. Check the nesting too.');
  }
  if (Math.abs(lat) > 90 && Math.abs(lat) <= 180 && Math.abs(lng) <= 90) {
    throw invalid('geometry has a latitude beyond ±90. Positions must be WGS 84 degrees, with longitude first.');
  }
  if (Math.abs(lat) > 90 || Math.abs(lng) > MAX_PANNED_LNG) {
    throw invalid(
      'geometry looks projected, in metres or feet, but WGS 84 degrees are needed. Reproject it to EPSG:4326.',
    );
  }
  const position = [Math.abs(lng) > 180 ? lngNear(lng, 0) : lng, lat];
  return typeof altitude === 'number' && Number.isFinite(altitude) ? [...position, altitude] : position;
}
