import * as z from 'zod';
import * as schemas from '../../../protocol/feeds.ts';
import { historyPage, historyQuery } from '../../../protocol/history.ts';
import type { Context } from '../../core/context.ts';
import { asUserOrAdmin, type UserCaller, unlessAdminOnly } from '../../core/http/guards.ts';
import { type Call, route } from '../../core/http/route.ts';
import type { AdminToken } from '../../platform/auth/tokens.ts';
import type { TrackingFeed } from '../feeds/feed.ts';
import { deleteHistory } from '../history/delete.ts';
import { historyResponse } from '../history/formats.ts';
import { trackingTrail } from '../history/keys.ts';
import { changeSession } from './change.ts';
import { createSession } from './create.ts';
import { endSession } from './end.ts';
import { keyRoutes } from './key-routes.ts';
import { listSessions } from './list.ts';
import { describeSessions, findOwnSession, isCustomer } from './sessions.ts';
import { readTrail } from './trail.ts';

type Manager = UserCaller | AdminToken;

const sessionParam = z.object({ session_id: z.string().describe('From the reply that started the session.') });

const asManager = unlessAdminOnly('tracking', asUserOrAdmin);
const keyOf = (caller: Manager) => (caller.kind === 'user' ? caller.key : undefined);

const sessionOf = ({ ctx, caller, params }: Call<Manager, z.output<typeof sessionParam>>) =>
  findOwnSession(ctx, keyOf(caller), params.session_id);

const describe = async (ctx: Context, caller: Manager, session: TrackingFeed) =>
  (await describeSessions(ctx, [session], keyOf(caller)))[0];

export const routes = [
  route({
    method: 'POST',
    path: '/v1/tracking/sessions',
    summary: 'Start a tracking session, with an ID that reads it and, unless it has a courier, one that writes',
    guard: asManager,
    weight: 'broadcast',
    body: schemas.sessionRequest,
    status: 201,
    response: schemas.trackingSession,
    async handle({ ctx, caller, body }) {
      const { created, isRepeat } = await createSession(ctx, keyOf(caller), body);
      return isRepeat ? Response.json(created) : created;
    },
  }),
  route({
    method: 'GET',
    path: '/v1/tracking/sessions',
    summary: "My sessions or, for an admin, the admins'",
    guard: asUserOrAdmin,
    weight: 'list',
    query: schemas.sessionQuery,
    response: schemas.sessionList,
    handle: ({ ctx, caller, query }) => listSessions(ctx, keyOf(caller), query),
  }),
  ...keyRoutes,
  route({
    method: 'GET',
    path: '/v1/tracking/sessions/{session_id}',
    summary: 'A session, for its creator or an admin, also after its end',
    guard: asUserOrAdmin,
    params: sessionParam,
    response: schemas.sessionInfo,
    handle: async (call) => describe(call.ctx, call.caller, await sessionOf(call)),
  }),
  route({
    method: 'GET',
    path: '/v1/tracking/sessions/{session_id}/history',
    summary: "A session's trail, for its creator or an admin, also after its end",
    guard: asUserOrAdmin,
    weight: 'list',
    params: sessionParam,
    query: historyQuery,
    response: historyPage,
    async handle(call) {
      const { ctx, caller, query } = call;
      const [askedAt, session] = [ctx.now(), await sessionOf(call)];
      const isViewer = isCustomer(keyOf(caller), session);
      return historyResponse(await readTrail(ctx, session, query, { isViewer, askedAt }), query.format);
    },
  }),
  route({
    method: 'DELETE',
    path: '/v1/tracking/sessions/{session_id}/history',
    summary: "Delete a session's trail so far",
    guard: asUserOrAdmin,
    params: sessionParam,
    handle: async (call) => deleteHistory(call.ctx, trackingTrail((await sessionOf(call)).id)),
  }),
  route({
    method: 'PATCH',
    path: '/v1/tracking/sessions/{session_id}',
    summary: "Change a session's expiry, courier, label, destination or arrival time",
    guard: asManager,
    weight: 'broadcast',
    params: sessionParam,
    body: schemas.sessionChange,
    response: schemas.sessionInfo,
    async handle(call) {
      const { ctx, caller, body } = call;
      return describe(ctx, caller, await changeSession(ctx, keyOf(caller), await sessionOf(call), body));
    },
  }),
  route({
    method: 'DELETE',
    path: '/v1/tracking/sessions/{session_id}',
    summary: 'End a session, and close its viewers',
    guard: asManager,
    params: sessionParam,
    query: schemas.sessionEnding,
    handle: async (call) => endSession(call.ctx, await sessionOf(call), call.query.outcome),
  }),
];
