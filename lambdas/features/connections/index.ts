import { userHandshake, userMessages } from '../../../protocol/client-messages.ts';
import { AppError } from '../../../protocol/errors.ts';
import { parse } from '../../../protocol/parse.ts';
import { userAccount } from '../../core/budget/bill.ts';
import type { Context } from '../../core/context.ts';
import type { Feature } from '../../core/feature.ts';
import { isPresenceChange } from '../../core/position-change.ts';
import type { Incoming } from '../../core/socket-messages.ts';
import { userWithId } from '../../core/users/profile.ts';
import { bearerToken, type UserToken, verifyToken } from '../../platform/auth/tokens.ts';
import type { UserConnection } from '../../platform/sockets/connections.ts';
import { connectUser, endIfUnlisted, renewSocket } from './connect.ts';
import { disconnectUser } from './disconnect.ts';

async function userToken(ctx: Context, text: string | undefined): Promise<UserToken> {
  const token = await verifyToken(ctx, text);
  if (token.kind === 'user') return token;
  throw new AppError('unauthorized', "An admin token is not a user. Use the user's own token.");
}

async function auth({ ctx, socketId, connection, fields }: Incoming<UserConnection>): Promise<void> {
  const token = await userToken(ctx, parse(userMessages.auth, fields).token);
  if (userWithId(token.userId).key !== connection.userKey) {
    throw new AppError('unauthorized', "token is another user's. Open a new socket for them.");
  }
  await renewSocket(ctx, socketId, connection, token);
}

/** A user's sockets, from handshake to close. */
export const connections: Feature = {
  jobs: () => import('./jobs.ts'),
  handshakes: {
    async token({ ctx, socketId, query, headers }) {
      const token = await userToken(ctx, bearerToken(headers.authorization) ?? query.token);
      await ctx.bill?.open(userAccount(userWithId(token.userId).key));
      await connectUser(ctx, socketId, token, parse(userHandshake, query));
    },
  },
  messages: { user: { auth } },
  accounts: { user: ({ userKey }: UserConnection) => userAccount(userKey) },
  disconnects: { user: (ctx, { userKey }: UserConnection, socketId) => disconnectUser(ctx, userKey, socketId) },
  async onPositionChanged(ctx, change) {
    const delivery = change.fixes?.delivery;
    if (isPresenceChange(change) && delivery?.via === 'socket')
      await endIfUnlisted(ctx, change.after, delivery.socketId);
  },
};
