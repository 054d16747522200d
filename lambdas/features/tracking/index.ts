import { fix } from '../../../protocol/fix.ts';
import { parse } from '../../../protocol/parse.ts';
import type { Feature } from '../../core/feature.ts';
import { recordFixes } from '../../core/fixes/record-fixes.ts';
import { type MessageHandlers, refuse } from '../../core/socket-messages.ts';
import { saveConnection } from '../../platform/sockets/connections.ts';
import type { FeedHooks } from '../feeds/hooks.ts';
import { joinFeed } from '../feeds/join.ts';
import { checkSource, publishToSessions, toSource } from './courier-fixes.ts';
import { retireSession } from './end.ts';
import { sourceOf } from './keys.ts';
import { sessionOfClient, stillOpen } from './sessions.ts';

interface SourceConnection {
  kind: 'source';
  /** The session's ID, or the courier's. */
  feedId: string;
  isCourier?: boolean;
}

const sourceHandlers: MessageHandlers<SourceConnection> = {
  async location_update({ ctx, socketId, connection, fields, arrivedAt, acknowledge }) {
    const source = { id: connection.feedId, isCourier: connection.isCourier };
    const delivery = { via: 'socket', socketId, arrivedAt } as const;
    const { fixes } = await recordFixes(ctx, toSource(source), [parse(fix, fields)], delivery);
    acknowledge({ not_shown: fixes?.notShown });
  },
  get_location: refuse("A source can't read positions. Connect with the client_id."),
};

/** Tracking sessions: a courier with no account reports, and customers watch. */
export const tracking: Feature & FeedHooks = {
  routes: () => import('./routes.ts'),
  jobs: () => import('./jobs.ts'),
  erasure: () => import('./erase.ts'),
  handshakes: {
    client_id: async ({ ctx, socketId, query }) =>
      joinFeed(ctx, stillOpen(await sessionOfClient(ctx, query.client_id), ctx.now()), socketId),
    async source_id({ ctx, socketId, query }) {
      const { id, isCourier } = await checkSource(ctx, sourceOf(query.source_id));
      await saveConnection<SourceConnection>(ctx, socketId, { kind: 'source', feedId: id, isCourier });
    },
  },
  messages: { source: sourceHandlers },
  onPositionChanged: publishToSessions,
  onSessionEnded: retireSession,
};
