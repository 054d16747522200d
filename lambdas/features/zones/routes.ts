import * as schemas from '../../../protocol/zones.ts';
import { asAdmin, asUserOrAdmin } from '../../core/http/guards.ts';
import { route } from '../../core/http/route.ts';
import { hasZones } from './cell-index.ts';
import { deleteZone } from './change.ts';
import { importZones } from './import.ts';
import { findNearbyZones } from './search.ts';
import { readFeature } from './store.ts';

export const routes = [
  route({
    method: 'POST',
    path: '/v1/admin/zones',
    summary: 'Import zones from GeoJSON, replacing any with the same ID',
    guard: asAdmin,
    query: schemas.zoneUploadQuery,
    body: schemas.zoneUpload,
    maxBodyBytes: schemas.MAX_UPLOAD_BYTES,
    response: schemas.zoneImport,
    handle: ({ ctx, query, body, arrivedAt }) => importZones(ctx, body.features, query, arrivedAt),
  }),
  route({
    method: 'DELETE',
    path: '/v1/admin/zones/{id}',
    summary: 'Delete a zone, if it exists',
    guard: asAdmin,
    params: schemas.zoneIdParam,
    handle: ({ ctx, params }) => deleteZone(ctx, params.id),
  }),
  route({
    method: 'GET',
    path: '/v1/zones',
    summary: 'Whether there are any zones',
    guard: asUserOrAdmin,
    response: schemas.zoneSummary,
    handle: async ({ ctx }) => ({ has_zones: await hasZones(ctx) }),
  }),
  // Before `{id}`, which would match this path too.
  route({
    method: 'GET',
    path: '/v1/zones/nearby',
    summary: 'The zones nearest to a position, by the distance to their edges, lines or points',
    guard: asUserOrAdmin,
    weight: 'list',
    query: schemas.nearbyZonesQuery,
    response: schemas.nearbyZones,
    handle: ({ ctx, query }) => findNearbyZones(ctx, query),
  }),
  route({
    method: 'GET',
    path: '/v1/zones/{id}',
    summary: 'A zone, as a GeoJSON Feature',
    guard: asUserOrAdmin,
    params: schemas.zoneIdParam,
    response: schemas.zoneFeature,
    handle: ({ ctx, params }) => readFeature(ctx, params.id),
  }),
];
