/** The routes that take a source ID or a client ID. */
import { locationsResult, postedFixes } from '../../../protocol/devices.ts';
import { AppError, ERROR_STATUS } from '../../../protocol/errors.ts';
import { feedStatus, formatTrackingFix, parseTrackingBody, trackedLocation } from '../../../protocol/feeds.ts';
import { fixesQuery } from '../../../protocol/fix.ts';
import { historyPage, historyQuery } from '../../../protocol/history.ts';
import { parse } from '../../../protocol/parse.ts';
import { readFixes } from '../../core/fixes/reading.ts';
import { type Guard, route } from '../../core/http/route.ts';
import { payAsViewer } from '../feeds/accounts.ts';
import { feedEnded, type TrackingFeed } from '../feeds/feed.ts';
import { openView, statusOfFeed, termsOf } from '../feeds/view.ts';
import { historyResponse } from '../history/formats.ts';
import { type Source, sourceOf } from './keys.ts';
import { recordSourceFixes } from './posted-fixes.ts';
import { sessionOfClient, stillOpen } from './sessions.ts';
import { readTrail } from './trail.ts';

/** Only names the source. The read that a fix needs anyway shows whether it exists, which saves a round trip. */
const withSourceId: Guard<Source> = {
  accepts: ['source_id'],
  check: async (_ctx, request) => sourceOf(request.header('source-id')),
};

/** The session may have ended. */
const withClientId: Guard<TrackingFeed> = {
  accepts: ['client_id'],
  check: async (ctx, request) => payAsViewer(ctx, await sessionOfClient(ctx, request.header('client-id'))),
};

export const keyRoutes = [
  route({
    method: 'PUT',
    path: '/v1/tracking',
    summary: "Report a courier's or a session's position, as `lat:lng` text, a JSON fix or an array of fixes",
    guard: withSourceId,
    weight: 'fixes',
    query: fixesQuery,
    response: locationsResult,
    async handle({ ctx, caller: source, query, request, arrivedAt }) {
      const text = await request.text();
      const delivery = { via: 'http', arrivedAt, sentAt: query.sent_at, instance: query.instance } as const;
      const read = () => readFixes(parse(postedFixes, parseTrackingBody(text)));
      const result = await recordSourceFixes(ctx, source, delivery, read);
      if (result.rejected.length > 0 && text.trimStart().startsWith('[')) return result;
      return result.not_shown && new Response(null, { status: 204, headers: { 'not-shown': result.not_shown } });
    },
  }),
  route({
    method: 'GET',
    path: '/v1/tracking',
    summary: "A session's fresh position as `lat:lng` text, or with `Accept: application/json` its last; else 204",
    guard: withClientId,
    weight: 'poll',
    response: trackedLocation,
    async handle({ ctx, caller: session, request }) {
      const { fix, trip, isStale: stale = false } = await openView(ctx, session);
      if (!fix) return undefined;
      const wantsJson = /application\/json/i.test(request.header('accept') ?? '');
      if (wantsJson) return { ...fix, ...trip, ...termsOf(session), stale };
      return stale ? undefined : new Response(formatTrackingFix(fix), { headers: { 'content-type': 'text/plain' } });
    },
  }),
  route({
    method: 'GET',
    path: '/v1/tracking/status',
    summary: 'When a session ends, how long its fixes are fresh, whether it is full, and how its trip stands',
    guard: withClientId,
    response: feedStatus,
    async handle({ ctx, caller: session }) {
      const { ended, outcome } = session;
      if (!ended || !outcome) return statusOfFeed(ctx, session);
      // A customer who opens the link afterwards is still told that the order was delivered.
      const { code, message } = feedEnded(session, ended);
      return Response.json({ error: { code, message, outcome } }, { status: ERROR_STATUS[code] });
    },
  }),
  route({
    method: 'GET',
    path: '/v1/tracking/history',
    summary: "A session's trail, if it was made with `share_history`",
    guard: withClientId,
    weight: 'list',
    query: historyQuery,
    response: historyPage,
    async handle({ ctx, caller: session, query, arrivedAt: askedAt }) {
      if (stillOpen(session, ctx.now()).shareHistory) {
        return historyResponse(await readTrail(ctx, session, query, { isViewer: true, askedAt }), query.format);
      }
      throw new AppError(
        'forbidden',
        'This session was made without share_history, so only its creator has the trail.',
      );
    },
  }),
];
