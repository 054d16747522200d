import * as z from 'zod';
import { blankable, integerBetween, line, numberBetween, orDefault, rejection } from './values.ts';

const MAX_FEATURES_PER_UPLOAD = 500;
export const MAX_UPLOAD_BYTES = 4 * 1024 * 1024;
/** A zone that lands further than this from the one it replaces is more likely another place than a correction. */
export const FAR_MOVE_METERS = 1000;

export const zoneId = z
  .union([z.string(), z.number().refine((id) => Math.abs(id) < 2 ** 53, 'is too long for a number: send it as text')], {
    error: ({ input }) => (input == null ? 'is required' : 'must be text or a number'),
  })
  .transform((id) => String(id).trim())
  .pipe(line(128))
  .describe("A zone's ID: 1 to 128 characters.");

export const zoneIdParam = z.object({ id: zoneId });

const properties = z.record(z.string(), z.unknown()).describe("The feature's properties, as uploaded.");

const position = z.array(z.number()).describe('Longitude, latitude and perhaps altitude.');
const positions = z.array(position);
const rings = z.array(positions);

const plainGeometry = z.discriminatedUnion('type', [
  z.object({ type: z.literal('Polygon'), coordinates: rings }),
  z.object({ type: z.literal('MultiPolygon'), coordinates: z.array(rings) }),
  z.object({ type: z.literal('LineString'), coordinates: positions }),
  z.object({ type: z.literal('MultiLineString'), coordinates: z.array(positions) }),
  z.object({ type: z.literal('Point'), coordinates: position }),
  z.object({ type: z.literal('MultiPoint'), coordinates: positions }),
]);
export type PlainGeometry = z.output<typeof plainGeometry>;

const zoneGeometry = z.discriminatedUnion('type', [
  ...plainGeometry.options,
  z
    .object({ type: z.literal('GeometryCollection'), geometries: z.array(plainGeometry) })
    .describe('Only for a zone that mixes polygons, lines and points.'),
]);
export type ZoneGeometry = z.output<typeof zoneGeometry>;

export const zoneFeature = z.object({
  type: z.literal('Feature'),
  id: z.string(),
  name: z.string(),
  properties,
  geometry: zoneGeometry,
});
export type ZoneFeature = z.output<typeof zoneFeature>;

export const zoneUpload = z.object({
  type: z.literal('FeatureCollection', 'must be "FeatureCollection": send the zones as a GeoJSON FeatureCollection'),
  features: z
    .array(z.unknown())
    .max(MAX_FEATURES_PER_UPLOAD, `must hold at most ${MAX_FEATURES_PER_UPLOAD} features: split the upload`)
    .describe('GeoJSON Features of any geometry, in WGS 84 degrees. One that is unfit is rejected by index.'),
});

export const zoneUploadQuery = z.object({
  id_property: blankable(line(128)).describe("The property that holds a zone's ID, in place of the feature's `id`."),
  name_property: blankable(line(128)).describe("The property that holds a zone's name, in place of `name`."),
  id_prefix: blankable(line(64)).describe('Put before each ID, to keep apart files that use the same IDs.'),
  dry_run: blankable(z.stringbool('must be true or false')).describe(
    'If true, nothing is stored, and the answer tells what would happen.',
  ),
});
export type ZoneUploadQuery = z.output<typeof zoneUploadQuery>;

export const zoneImport = z.object({
  imported: z.int().describe('The sum of `created` and `replaced`.'),
  created: z.int().describe('How many had a new ID.'),
  replaced: z.int().describe('How many had the ID of a stored zone, whether or not they differ from it.'),
  moved: z
    .array(z.object({ zone_id: z.string(), distance_meters: z.int() }))
    .optional()
    .describe(`Only in a dry run: the zones that would land over ${FAR_MOVE_METERS} m from where they are.`),
  rejected: z.array(rejection).describe('Those with the code `unavailable` ran out of time: send them again.'),
});
export type ZoneImport = z.output<typeof zoneImport>;

export const nearbyZonesQuery = z.object({
  lat: numberBetween(-90, 90),
  lng: numberBetween(-180, 180),
  limit: orDefault(integerBetween(1, 50), 10).describe('From 1 to 50; 10 unless given.'),
  max_distance_meters: orDefault(numberBetween(0, 500_000), 50_000).describe('Up to 500,000; 50,000 unless given.'),
});
export type NearbyZonesQuery = z.output<typeof nearbyZonesQuery>;

export const nearbyZone = z.object({
  zone_id: z.string(),
  name: z.string(),
  distance_meters: z.number().describe('To the nearest point of the zone, so 0 inside it.'),
  inside: z.boolean().describe("Also true on a polygon's edge. Never true of a point or a line."),
  properties,
});
export type NearbyZone = z.output<typeof nearbyZone>;

export const nearbyZones = z.object({
  zones: z.array(nearbyZone).describe('Nearest first and, at the same distance, smallest first.'),
});
export type NearbyZones = z.output<typeof nearbyZones>;

export const zoneSummary = z.object({ has_zones: z.boolean() });
export type ZoneSummary = z.output<typeof zoneSummary>;
