import * as schemas from '../../../protocol/devices.ts';
import { fixesQuery } from '../../../protocol/fix.ts';
import type { Context } from '../../core/context.ts';
import { readFixes } from '../../core/fixes/reading.ts';
import { asUser } from '../../core/http/guards.ts';
import { route } from '../../core/http/route.ts';
import { isOnline } from '../../core/presence/presence.ts';
import { readPresence } from '../../core/presence/presence-store.ts';
import { changeDevice, createDevice, listDevices, revokeDevice } from './devices.ts';
import { asDeviceOrUser } from './guards.ts';
import { recordPostedFixes } from './posted-fixes.ts';
import { trackerRoutes } from './trackers/tracker-routes.ts';

export const routes = [
  route({
    method: 'POST',
    path: '/v1/locations',
    summary: 'Report a fix, or a backlog of them in any order',
    guard: asDeviceOrUser,
    weight: 'fixes',
    query: fixesQuery,
    body: schemas.postedFixes,
    status: 202,
    response: schemas.locationsResult,
    async handle(call) {
      const { ctx, caller, body } = call;
      const { live, ...result } = await recordPostedFixes(call, () => readFixes(body));
      return { ...result, live: live ?? ('userKey' in caller && (await isUserOnline(ctx, caller.userKey))) };
    },
  }),
  ...trackerRoutes,
  route({
    method: 'POST',
    path: '/v1/devices',
    summary: 'Make a token with which a device or a tracker app can post my fixes',
    guard: asUser,
    body: schemas.newDevice,
    status: 201,
    response: schemas.createdDevice,
    handle: ({ ctx, caller, body }) => createDevice(ctx, caller.key, body),
  }),
  route({
    method: 'GET',
    path: '/v1/devices',
    summary: 'My devices, and what became of the last request of each',
    guard: asUser,
    response: schemas.deviceList,
    handle: async ({ ctx, caller }) => ({ devices: await listDevices(ctx, caller.key) }),
  }),
  route({
    method: 'PATCH',
    path: '/v1/devices/{id}',
    summary: "Change a device's name or role",
    guard: asUser,
    mayHide: true,
    params: schemas.deviceIdParam,
    body: schemas.deviceChange,
    response: schemas.device,
    handle: ({ ctx, caller, params, body }) => changeDevice(ctx, caller.key, params.id, body),
  }),
  route({
    method: 'DELETE',
    path: '/v1/devices/{id}',
    summary: "Revoke a device's token",
    guard: asUser,
    params: schemas.deviceIdParam,
    handle: ({ ctx, caller, params }) => revokeDevice(ctx, caller.key, params.id),
  }),
];

async function isUserOnline(ctx: Context, userKey: string): Promise<boolean> {
  const presence = await readPresence(ctx, userKey);
  return presence !== undefined && isOnline(presence, ctx.now());
}
