import type { FriendNews } from '../../../../protocol/server-messages.ts';
import type { Context } from '../../../core/context.ts';
import { wantsEvent } from '../../../core/emit-event.ts';
import { openSockets } from '../../../core/presence/presence.ts';
import { readPresences } from '../../../core/presence/presence-store.ts';
import type { Profile } from '../../../core/users/profile.ts';
import { timeAfterSkew } from '../../../platform/clock-skew.ts';
import { directionsOf, type PairChange, relationshipOf } from '../pair.ts';
import { readRecords, relationshipWith } from '../record.ts';
import { type Status, statusOf } from '../relationship.ts';
import { mayHaveWatchedSince } from './arrival-timers.ts';
import { diffVisibility, pushesOf, type Scenes } from './diff.ts';
import { addNews, emptyOutbox, sendOutbox } from './outbox.ts';

/**
 * A declined request is not announced, so that it looks the same as a block. Nor is what a later change has undone,
 * which is the `current` status: a slow handler's news would have the higher `seq`.
 */
function eventOf(before: Status, after: Status, current: Status) {
  if (before === after) return undefined;
  if (after === 'friends') return current === after ? 'friend_added' : undefined;
  if (after === 'incoming' && before === 'none') return current === after ? 'friend_request' : undefined;
  const isUndone = current === 'friends' || current === before;
  return (before === 'friends' || before === 'incoming') && !isUndone ? 'friend_removed' : undefined;
}

/** Tells both users of each changed pair what became of it, and whom they now see or no longer see. */
export async function announcePairs(
  ctx: Context,
  changes: PairChange[],
  profiles: Map<string, Profile>,
  exceptSocketId?: string,
): Promise<void> {
  // Both records are written, and nothing is read yet, so this one time serves for positions and for removals.
  const seq = await timeAfterSkew(ctx);
  const directions = directionsOf(changes);
  const presences = await readPresences(ctx, [...new Set(directions.map(({ viewerKey }) => viewerKey))], {
    consistent: true,
  });
  const listening = [...presences]
    .filter(([, viewer]) => viewer.published || viewer.sockets.length > 0)
    .map(([key]) => key);
  // As everywhere, permission is read after positions: the pair may have changed again meanwhile.
  const recordOf = await readRecords(ctx, listening);

  const now = ctx.now();
  const clock = { now, seq, removalSeq: seq };
  const outbox = emptyOutbox();
  for (const { viewerKey, ownerKey, before, after, version } of directions) {
    const viewer = presences.get(viewerKey);
    const owner = presences.get(ownerKey);
    if (!viewer) continue;
    const relationship = relationshipWith(recordOf(viewerKey), ownerKey);
    const type = eventOf(statusOf(relationshipOf(before)), statusOf(relationshipOf(after)), statusOf(relationship));
    const other = profiles.get(ownerKey);
    const id = other?.id ?? after.mine.otherId ?? before.mine.otherId;
    if (type && id) {
      const message: FriendNews = { type, friend_id: id, friend_name: other?.name ?? id, seq };
      outbox.pushes.push(...openSockets(viewer, now).map((socket) => ({ socket, message })));
    }
    if (!owner) continue;
    const scene = { viewer, owner, relationship };
    const scenes: Scenes = [{ ...scene, relationship: relationshipOf(before) }, scene];
    // An arrival that the viewer may have watched is pushed, but calls for no alert.
    if (wantsEvent(ctx, 'friend.arrived') && mayHaveWatchedSince(ctx, viewer, version)) {
      outbox.pushes.push(...pushesOf(diffVisibility(...scenes, clock), viewer, now));
    } else addNews(outbox, [viewerKey, ownerKey], scenes, clock);
  }
  await sendOutbox(ctx, { ...outbox, pushes: outbox.pushes.filter(({ socket }) => socket.id !== exceptSocketId) });
}
