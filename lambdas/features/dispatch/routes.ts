import * as z from 'zod';
import * as schemas from '../../../protocol/dispatch.ts';
import { asAdmin } from '../../core/http/guards.ts';
import { gzippedJson } from '../../core/http/gzip.ts';
import { type Guard, route } from '../../core/http/route.ts';
import { hashKey } from '../feeds/keys.ts';
import { readBoard } from './board.ts';
import { createLink, describeLink, type LinkItem, listLinks, openLink, revokeLink } from './links.ts';

const linkParam = z.object({ id: z.string().max(128).describe('The `link_id`.') });

const withDispatchKey: Guard<LinkItem> = {
  accepts: ['dispatch_key'],
  check: (ctx, request) => openLink(ctx, hashKey(request.header('dispatch-key')?.trim() ?? '')),
};

export const routes = [
  route({
    method: 'POST',
    path: '/v1/admin/dispatch-links',
    summary: "Make a link to a live map of every courier and the admins' open sessions",
    guard: asAdmin,
    body: schemas.dispatchLinkRequest,
    status: 201,
    response: schemas.createdDispatchLink,
    handle: ({ ctx, body }) => createLink(ctx, body),
  }),
  route({
    method: 'GET',
    path: '/v1/admin/dispatch-links',
    summary: 'The open dispatch links, without their keys',
    guard: asAdmin,
    response: schemas.dispatchLinkList,
    handle: async ({ ctx }) => ({ links: await listLinks(ctx) }),
  }),
  route({
    method: 'DELETE',
    path: '/v1/admin/dispatch-links/{id}',
    summary: 'Revoke a dispatch link',
    guard: asAdmin,
    params: linkParam,
    handle: ({ ctx, params }) => revokeLink(ctx, params.id),
  }),
  route({
    method: 'GET',
    path: '/v1/dispatch',
    summary: "Every courier and the admins' open sessions, for a dispatcher's map to poll",
    guard: withDispatchKey,
    weight: 'list',
    query: schemas.dispatchQuery,
    response: schemas.dispatchPage,
    async handle({ ctx, caller: link, query, request }) {
      const board = await readBoard(ctx, query.limit, query.cursor);
      // Permission is read after the positions, as everywhere.
      const { expires_at } = describeLink(await openLink(ctx, link.id));
      return gzippedJson(request, { ...board, expires_at });
    },
  }),
];
