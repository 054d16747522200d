import { osmAndQuery, ownTracksReply, trackerReply } from '../../../../protocol/devices.ts';
import { AppError } from '../../../../protocol/errors.ts';
import { WEIGHTS } from '../../../core/budget/weights.ts';
import type { Reading } from '../../../core/fixes/reading.ts';
import { type Call, MAX_BODY_BYTES, route } from '../../../core/http/route.ts';
import { asDevice, asDeviceById, type Poster } from '../guards.ts';
import { recordPostedFixes } from '../posted-fixes.ts';
import { readOsmAnd } from './osmand.ts';
import { readOverland } from './overland.ts';
import { readOwnTracks } from './owntracks.ts';
import { ownTracksPins } from './owntracks-reply.ts';

const FOR_APPS = {
  // All that Lambda can be sent: an app that got a 413 would send the same body for ever.
  maxBodyBytes: 6 * MAX_BODY_BYTES,
  weight: 'fixes',
  limitsAsUnavailable: true,
} as const;

export const trackerRoutes = [
  route({
    method: 'POST',
    path: '/v1/trackers/owntracks',
    summary: 'Take a message from OwnTracks, and answer with circle members and nearby friends',
    guard: asDevice,
    ...FOR_APPS,
    response: ownTracksReply,
    async handle(call) {
      await recordFromApp(call, readOwnTracks);
      // Other kinds of token travel in URLs, and so are kept to writing.
      if ('isCourier' in call.caller || call.caller.device.kind !== 'owntracks') return [];
      // The pins cost as much as a list, so all of a user's devices share one budget for them.
      await call.ctx.bill?.addUnlessFixesStored(WEIGHTS.list, `pins#${call.caller.userKey}`);
      return ownTracksPins(call.ctx, call.caller.userKey, call.caller.device);
    },
  }),
  ...(['GET', 'POST'] as const).map((method) =>
    route({
      method,
      path: '/v1/trackers/osmand',
      summary: 'Take a fix from Traccar Client, OsmAnd or GPSLogger, whose `id` is the device token',
      guard: asDeviceById,
      query: osmAndQuery,
      ...FOR_APPS,
      response: trackerReply,
      handle: (call) => recordFromApp(call, (body) => readOsmAnd(call.query, body, call.caller.device.kind)),
    }),
  ),
  route({
    method: 'POST',
    path: '/v1/trackers/overland',
    summary: 'Take a batch from Overland',
    guard: asDevice,
    ...FOR_APPS,
    response: trackerReply,
    handle: (call) => recordFromApp(call, readOverland),
  }),
];

/**
 * Several apps send a refused message again for ever, and hold their queue behind it. So only a failure that will pass
 * is an error, and it is always a 503, since OwnTracks on iOS drops a message on any 4xx. The device list tells
 * the rest.
 */
async function recordFromApp(call: Call<Poster>, read: (body: string) => Reading): Promise<{ result: 'ok' }> {
  const body = (await call.request.text()).trim();
  try {
    await recordPostedFixes(call, () => read(body));
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    if (error.code === 'unavailable' || error.code === 'rate_limited') throw error;
  }
  return { result: 'ok' };
}
