import type { HonoRequest } from 'hono';
import { auth as basicAuth } from 'hono/utils/basic-auth';
import type { DeviceKind } from '../../../protocol/devices.ts';
import type { Context } from '../../core/context.ts';
import { asReportingUser } from '../../core/http/guards.ts';
import type { Guard } from '../../core/http/route.ts';
import { userKeyOf } from '../../core/users/profile.ts';
import { bearerToken } from '../../platform/auth/tokens.ts';
import { unknownCourierKey } from '../tracking/courier-fixes.ts';
import { isCourierKey, sourceOf } from '../tracking/keys.ts';
import { readCourier } from '../trips/courier-item.ts';
import { deviceWithToken, type Sender } from './devices.ts';
import { isDeviceToken } from './token.ts';
import { deviceIdsIn } from './trackers/osmand.ts';

/** A courier's source ID serves as a device token. */
interface CourierSender {
  isCourier: true;
  id: string;
  device: { kind: DeviceKind };
}

export type Poster = Sender | CourierSender;
type TokenHolder = Required<Sender> | CourierSender;

const isToken = (token: string | undefined) => isDeviceToken(token) || isCourierKey(token);

async function courierWith(ctx: Context, token: string | undefined): Promise<CourierSender> {
  const courier = await readCourier(ctx, sourceOf(token).id);
  if (!courier) throw unknownCourierKey();
  await ctx.bill?.open(`source#${courier.id}`);
  return { isCourier: true, id: courier.id, device: { kind: courier.app } };
}

/** A device's budget goes with its slot, so a new token brings no new one. */
async function senderWith(ctx: Context, token: string | undefined): Promise<TokenHolder> {
  if (isCourierKey(token)) return courierWith(ctx, token);
  const device = await deviceWithToken(ctx, token);
  const userKey = userKeyOf(device);
  await ctx.bill?.open(`${device.sk}#${userKey}`);
  return { userKey, device };
}

export const asDeviceOrUser: Guard<Poster> = {
  accepts: ['device', 'user'],
  async check(ctx, request) {
    const token = bearerToken(request.header('authorization'));
    if (isToken(token)) return senderWith(ctx, token);
    return { userKey: (await asReportingUser.check(ctx, request)).key };
  },
};

const headerToken = (request: HonoRequest) =>
  bearerToken(request.header('authorization')) ?? basicAuth(request.raw)?.password.trim();

/** A device, whose token is the bearer token or the Basic password. */
export const asDevice: Guard<TokenHolder> = {
  accepts: ['device'],
  check: (ctx, request) => senderWith(ctx, headerToken(request)),
};

/** A device that may also give its token as its ID, in the body or the query. */
export const asDeviceById: Guard<TokenHolder> = {
  accepts: ['device'],
  async check(ctx, request) {
    const ids = deviceIdsIn(request.queries(), (await request.text()).trim());
    return senderWith(ctx, [headerToken(request), ...ids].find(isToken));
  },
};
