import type { ServerMessage, StateKind } from '../../protocol/server-messages.ts';
import { logFault } from '../platform/log.ts';
import type { Platform } from '../platform/platform.ts';
import { pushAll } from '../platform/sockets/push.ts';
import { openSockets } from './presence/presence.ts';
import { readPresences } from './presence/presence-store.ts';

/**
 * Tells all the sockets of a user, or of several, to read something again. Call it after the write, and only if what
 * that user can list has changed: the message alone would otherwise give away another user's secret choice. It never
 * throws, since the change has been made.
 */
export async function tellStateChanged(ctx: Platform, userKey: string | string[], what: StateKind): Promise<void> {
  const message: ServerMessage = { type: 'state_changed', what };
  try {
    const presences = await readPresences(ctx, [...new Set([userKey].flat())], { consistent: true });
    // A user who is being erased gets `session_ended` instead.
    const sockets = [...presences.values()].flatMap((each) => (each.profile.id ? openSockets(each, ctx.now()) : []));
    const pushes = sockets.map(({ id }) => ({ socketId: id, message }));
    await pushAll(ctx, pushes);
  } catch (error) {
    logFault(error, 'state_changed');
  }
}
