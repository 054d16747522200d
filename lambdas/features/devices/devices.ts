import { randomUUID } from 'node:crypto';
import {
  type CreatedDevice,
  DEFAULT_TTL_SECONDS,
  type Device,
  type DeviceChange,
  type DeviceKind,
  type DeviceResult,
  type DeviceRole,
  MAX_DEVICES,
  type NewDevice,
} from '../../../protocol/devices.ts';
import { AppError } from '../../../protocol/errors.ts';
import type { Battery, NotShown } from '../../../protocol/fix.ts';
import { isOverBudget, refuseIfOverBudget } from '../../core/budget/bill.ts';
import type { Context } from '../../core/context.ts';
import { tokenTrackId, UPGRADED_TRACK_ID } from '../../core/fixes/delivery.ts';
import { retractPosition, withoutDevice } from '../../core/presence/retract.ts';
import { tellStateChanged } from '../../core/state-changed.ts';
import { undoIfErased } from '../../core/users/erased.ts';
import { userItem, userKeyOf } from '../../core/users/profile.ts';
import { latestOnAnyClock } from '../../platform/clock-skew.ts';
import { logFault } from '../../platform/log.ts';
import { inParallel } from '../../platform/parallel.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type Condition, IS_NEW, type Key, startingWith } from '../../platform/store/store.ts';
import { listedCircleIds } from '../circles/own-circles.ts';
import { APP_NAMES, setupFor } from './setup.ts';
import { addressOf, hashDeviceToken, newDeviceToken } from './token.ts';

/** What became of a device's request. */
export interface DeviceOutcome {
  result: DeviceResult;
  message?: string;
  notShown?: NotShown;
  battery?: Battery;
}

export interface StoredDevice extends Key {
  id: string;
  name: string;
  kind: DeviceKind;
  role?: DeviceRole;
  ttlSeconds: number;
  tokenHash: string;
  createdAt: number;
  /** Set on an OwnTracks device while its user is in a circle, so that nobody else's replies cost a look for one. */
  hasCircles?: boolean;
  seen?: DeviceOutcome & { at: number };
}

/** Whose fixes a request holds, and the device that sent them if it has a token of its own. */
export interface Sender {
  userKey: string;
  device?: StoredDevice;
}

/** Each device fills one of a fixed number of slots, so the limit is exact with no counter to keep in step. */
const SLOTS = Array.from({ length: MAX_DEVICES }, (_, slot) => String(slot).padStart(2, '0'));
const SLOT_PREFIX = 'device#';
const deviceItems = new ItemKind<StoredDevice>('durable');
const slotKey = (userKey: string, slot: string) => userItem(userKey, SLOT_PREFIX + slot);

/** A device that keeps getting the same result is written no more often than this. */
const SEEN_PRECISION_MS = 10_000;

const holds = (id: string): Condition<'id'> => ({ equals: ['id', id] });

export const readDevices = (ctx: Context, userKey: string) =>
  deviceItems.all(ctx, slotKey(userKey, '').pk, startingWith(SLOT_PREFIX));

const describe = ({ id, name, kind, role = 'position', ttlSeconds, createdAt, seen }: StoredDevice): Device => ({
  device_id: id,
  name,
  kind,
  role,
  ...seen?.battery,
  presence_ttl_seconds: ttlSeconds,
  created_at: Math.floor(createdAt / 1000),
  last_seen_at: seen ? Math.floor(seen.at / 1000) : null,
  last_result: seen?.result ?? null,
  last_message: seen?.message ?? null,
  last_not_shown: seen?.notShown ?? null,
});

export async function createDevice(ctx: Context, userKey: string, wanted: NewDevice): Promise<CreatedDevice> {
  const { role, kind = 'api', name = APP_NAMES[kind] } = wanted;
  const ttlSeconds = wanted.presence_ttl_seconds ?? DEFAULT_TTL_SECONDS[kind === 'api' ? 'api' : 'app'];
  const id = randomUUID();
  const terms = { id, name, kind, role, ttlSeconds };
  // The SDK sends a write again when its answer is lost, and must not take a second slot for it.
  const freeOrOurs = { any: [IS_NEW, holds(id)] };

  const taken = new Set((await readDevices(ctx, userKey)).map(({ sk }) => sk));
  for (const slot of SLOTS) {
    const key = slotKey(userKey, slot);
    if (taken.has(key.sk)) continue;
    const token = newDeviceToken(userKey, slot);
    const device = { ...key, ...terms, tokenHash: hashDeviceToken(token), createdAt: ctx.now() };
    if (!(await deviceItems.put(ctx, device, freeOrOurs))) continue;
    await undoIfErased(ctx, { userKey }, () => ctx.durable.delete(device, holds(id)));
    if (kind === 'owntracks') await noteCircles(ctx, userKey);
    await tellStateChanged(ctx, userKey, 'devices');
    return { ...describe(device), device_token: token, setup: setupFor(kind, ctx.config.publicUrl, token) };
  }
  throw new AppError('limit_reached', `A user can have ${MAX_DEVICES} devices. Revoke one first.`);
}

/** Brings `hasCircles` up to date. It looks again after writing, in case the user joined or left a circle meanwhile. */
export async function noteCircles(ctx: Context, userKey: string): Promise<void> {
  const apps = (await readDevices(ctx, userKey)).filter(({ kind }) => kind === 'owntracks');
  if (apps.length === 0) return;
  const hasCircles = (await listedCircleIds(ctx, userKey)).length > 0;
  const outdated = apps.filter((device) => Boolean(device.hasCircles) !== hasCircles);
  if (outdated.length === 0) return;
  await inParallel(outdated, ({ pk, sk, id }) =>
    deviceItems.update(ctx, { pk, sk }, { set: { hasCircles } }, holds(id)),
  );
  await noteCircles(ctx, userKey);
}

export async function listDevices(ctx: Context, userKey: string): Promise<Device[]> {
  return (await readDevices(ctx, userKey)).sort((a, b) => a.createdAt - b.createdAt).map(describe);
}

async function findDevice(ctx: Context, userKey: string, id: string): Promise<StoredDevice> {
  const device = (await readDevices(ctx, userKey)).find((each) => each.id === id);
  if (!device) throw new AppError('not_found', 'You have no device with this id. GET /v1/devices lists yours.');
  return device;
}

export async function changeDevice(ctx: Context, userKey: string, id: string, change: DeviceChange): Promise<Device> {
  const { pk, sk, ...device } = await findDevice(ctx, userKey, id);
  // Only taking a device out of the position hides its user.
  if (change.role !== 'history') refuseIfOverBudget(ctx);
  const isRepeat = isOverBudget(ctx) && device.role === 'history';
  if (isRepeat && (change.name ?? device.name) !== device.name) refuseIfOverBudget(ctx);
  if (!isRepeat) await deviceItems.update(ctx, { pk, sk }, { set: change }, holds(id));
  if (change.role === 'history') {
    await retractPosition(ctx, userKey, (presence, now) =>
      withoutDevice(presence, [tokenTrackId(id), UPGRADED_TRACK_ID], latestOnAnyClock(ctx, now), now, ctx.config),
    );
  }
  if (!isRepeat) await tellStateChanged(ctx, userKey, 'devices');
  return describe({ pk, sk, ...device, name: change.name ?? device.name, role: change.role ?? device.role });
}

export async function revokeDevice(ctx: Context, userKey: string, id: string): Promise<void> {
  const device = await findDevice(ctx, userKey, id);
  await ctx.durable.delete(device, holds(id));
  await tellStateChanged(ctx, userKey, 'devices');
}

/** The device that a token belongs to. The read is consistent and never cached, so revoking takes effect at once. */
export async function deviceWithToken(ctx: Context, token = ''): Promise<StoredDevice> {
  const address = addressOf(token);
  const device = address && (await deviceItems.get(ctx, slotKey(address.userKey, address.slot)));
  if (device?.tokenHash === hashDeviceToken(token)) return device;
  throw new AppError(
    'unauthorized',
    'The device token is missing, wrong or revoked. POST /v1/devices makes a new one.',
  );
}

/** Keeps a request's outcome for the device list. Never throws: the request has been dealt with either way. */
export async function noteOutcome(
  ctx: Context,
  { pk, sk, id, seen }: StoredDevice,
  outcome: DeviceOutcome,
): Promise<void> {
  const at = ctx.now();
  // A heartbeat must not hide why the fixes before it were refused.
  const latest = outcome.result === 'no_position' && seen ? seen : outcome;
  const { result, message, notShown, battery = seen?.battery } = latest;
  const isSame = seen?.result === result && seen.message === message && seen.notShown === notShown;
  if (isSame && at - seen.at < SEEN_PRECISION_MS) return;
  try {
    await deviceItems.update(ctx, { pk, sk }, { set: { seen: { at, result, message, notShown, battery } } }, holds(id));
    if (!isSame) await tellStateChanged(ctx, userKeyOf({ pk, sk }), 'devices');
  } catch (error) {
    logFault(error, 'device status');
  }
}
