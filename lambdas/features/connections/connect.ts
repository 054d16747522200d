import type { UserHandshake } from '../../../protocol/client-messages.ts';
import type { Context } from '../../core/context.ts';
import { changePresence } from '../../core/presence/change-presence.ts';
import {
  isReplaced,
  mergeProfile,
  type Presence,
  type UserSocket,
  withReplaced,
} from '../../core/presence/presence.ts';
import { updatePresence } from '../../core/presence/presence-store.ts';
import { ensureProfile } from '../../core/users/change-profile.ts';
import { beingErased, userWithId } from '../../core/users/profile.ts';
import type { UserToken } from '../../platform/auth/tokens.ts';
import { inParallel } from '../../platform/parallel.ts';
import { amendConnection, saveConnection, type UserConnection } from '../../platform/sockets/connections.ts';
import { endUserSocket } from '../../platform/sockets/push.ts';
import { findGone } from './disconnect.ts';

const MAX_SOCKETS = 5;

/** Adds a socket to its user's presence. Past the limit, the oldest is told why and closed. */
export async function connectUser(ctx: Context, socketId: string, token: UserToken, handshake: UserHandshake) {
  const { instance, generation, age, lean } = handshake;
  const onScreen = !['false', '0'].includes(handshake.live?.toLowerCase() ?? '');
  const user = userWithId(token.userId);
  const profile = await ensureProfile(ctx, user, token);
  const until = token.expiresAt;
  const connection: UserConnection = { kind: 'user', userKey: user.key, until, instance, generation };
  // `age` may be rounded up, which must not end the session of a user who has just come back.
  const erasedAt = profile.id ? (profile.erasedAt ?? 0) - 2000 : profile.offVersion;
  if (age !== undefined && ctx.now() - age * 1000 < erasedAt) {
    // Nothing can be sent during a handshake, so the socket's first message is answered with the reason.
    return saveConnection<UserConnection>(ctx, socketId, { ...connection, missedErasure: true });
  }
  await saveConnection(ctx, socketId, connection);

  const { before, after, now } = await changePresence(ctx, user.key, async (presence, now) => {
    const previousSocket = { instance, generation: generation && generation - 1 };
    const current = withReplaced(mergeProfile(presence, profile, now), previousSocket, now);
    if (profile.id && !current.profile.id) throw beingErased();
    const others = await socketsToKeep(ctx, current, socketId);
    const socket = { id: socketId, openedAt: now, until, onScreen, instance, generation, isLean: lean || undefined };
    return { ...current, sockets: [...others, socket] };
  });
  const dropped = before.sockets.filter((socket) => !after.sockets.some(({ id }) => id === socket.id));
  await inParallel(dropped, (socket) =>
    socket.until > now && !isReplaced(after, socket)
      ? endUserSocket(ctx, socket.id, 'evicted')
      : ctx.gateway.close(socket.id),
  );
}

/** Leaves room for a new socket. Those that are expired, replaced or gone give way before one that is in use. */
async function socketsToKeep(ctx: Context, presence: Presence, newSocketId: string): Promise<UserSocket[]> {
  // A write whose answer was lost is made again, and must not list the socket twice.
  const others = presence.sockets.filter(({ id }) => id !== newSocketId);
  if (others.length < MAX_SOCKETS) return others;
  const inUse = others.filter((socket) => socket.until > ctx.now() && !isReplaced(presence, socket));
  const gone = await findGone(ctx, inUse);
  return inUse.filter(({ id }) => !gone.includes(id)).slice(1 - MAX_SOCKETS);
}

async function changeSocket(
  ctx: Context,
  userKey: string,
  socketId: string,
  change: (socket: UserSocket) => UserSocket,
) {
  const { after } = await updatePresence(ctx, userKey, (presence) => ({
    ...presence,
    sockets: presence.sockets.map((socket) => (socket.id === socketId ? change(socket) : socket)),
  }));
  await endIfUnlisted(ctx, after, socketId);
}

/** A socket that was dropped during its handshake could be neither told nor closed then. */
export async function endIfUnlisted(ctx: Context, presence: Presence, socketId: string): Promise<void> {
  if (presence.sockets.some(({ id }) => id === socketId)) return;
  await endUserSocket(ctx, socketId, presence.profile.id ? 'evicted' : 'erased');
}

/** One socket's messages are handled side by side, so the order of their arrival decides. */
export const setView = (
  ctx: Context,
  userKey: string,
  socketId: string,
  view: Pick<UserSocket, 'onScreen' | 'pollsMoves'> & { viewAt: number },
) =>
  changeSocket(ctx, userKey, socketId, (socket) =>
    view.viewAt < (socket.viewAt ?? 0) ? socket : { ...socket, ...view },
  );

/** Expiry only moves forward, as other instances of the function remember the old one. */
export async function renewSocket(ctx: Context, socketId: string, connection: UserConnection, token: UserToken) {
  const until = Math.max(connection.until, token.expiresAt);
  await changeSocket(ctx, connection.userKey, socketId, (socket) => ({
    ...socket,
    until: Math.max(socket.until, until),
  }));
  await amendConnection(ctx, socketId, { until });
}
