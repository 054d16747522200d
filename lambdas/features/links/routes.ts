import * as z from 'zod';
import { feedStatus, share, sharedLocation, shareList, shareRequest } from '../../../protocol/feeds.ts';
import { asUser } from '../../core/http/guards.ts';
import { type Guard, route } from '../../core/http/route.ts';
import { payAsViewer } from '../feeds/accounts.ts';
import type { Link } from '../feeds/feed.ts';
import { openView, statusOfFeed, termsOf } from '../feeds/view.ts';
import { createLink, findLink, listLinks, revokeLink } from './links.ts';

const codeParam = z.object({ code: z.string().describe('The share code.') });

const withShareCode: Guard<Link> = {
  accepts: ['share_code'],
  check: async (ctx, request) => payAsViewer(ctx, await findLink(ctx, request.param('code') ?? '')),
};

export const routes = [
  route({
    method: 'POST',
    path: '/v1/share',
    summary: 'Make a link that shows my position to anyone who holds it',
    guard: asUser,
    weight: 'broadcast',
    body: shareRequest,
    status: 201,
    response: share,
    handle: ({ ctx, caller, body }) => createLink(ctx, caller.key, caller.profile.settings, body),
  }),
  route({
    method: 'GET',
    path: '/v1/share',
    summary: 'My open links',
    guard: asUser,
    weight: 'list',
    response: shareList,
    handle: async ({ ctx, caller }) => ({ shares: await listLinks(ctx, caller.key) }),
  }),
  route({
    method: 'GET',
    path: '/v1/share/{code}',
    summary: 'What a link allows, when it ends, and whether it is full',
    guard: withShareCode,
    params: codeParam,
    response: feedStatus,
    handle: ({ ctx, caller: link }) => statusOfFeed(ctx, link),
  }),
  route({
    method: 'GET',
    path: '/v1/share/{code}/location',
    summary: "A link's last-known position, or 204 if it has none",
    guard: withShareCode,
    weight: 'poll',
    params: codeParam,
    response: sharedLocation,
    async handle({ ctx, caller: link }) {
      const { fix } = await openView(ctx, link);
      return fix && { ...fix, ...termsOf(link) };
    },
  }),
  route({
    method: 'DELETE',
    path: '/v1/share/{code}',
    summary: 'Revoke a link, and close its viewers',
    guard: asUser,
    params: codeParam,
    handle: ({ ctx, caller, params }) => revokeLink(ctx, caller.key, params.code),
  }),
];
