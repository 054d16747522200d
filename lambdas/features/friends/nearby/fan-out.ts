import type { Context } from '../../../core/context.ts';
import type { PresenceChange, PresenceDraft } from '../../../core/position-change.ts';
import { hasOnScreenSocket, isOnline, type Presence, shownUntil } from '../../../core/presence/presence.ts';
import { asTakeBack } from '../../../core/presence/presence-store.ts';
import { isSamePlace } from '../../../platform/geo/distance.ts';
import { allFinished } from '../../../platform/parallel.ts';
import { recordKey } from '../record.ts';
import { reanchor } from './anchor.ts';
import { type NewsPush, scenesWith } from './diff.ts';
import { listAmong, listMessages } from './list.ts';
import { type NearSet, readNearSet } from './near-set.ts';
import { findNeighbours, scan } from './neighbours.ts';
import { addNews, emptyOutbox, sendOutbox } from './outbox.ts';
/** The work that a change of presence calls for. */
export interface FanOutPlan {
  /** False for a still user who is off screen: they need no more than the write. */
  needsFriendRead: boolean;
  scans: boolean;
  /** A socket that has just sent its first fix, and so is told of everyone in range. */
  newSocketId?: string;
  nearSet?: NearSet;
}

/** Moves the anchor with the user, and decides whether their friends must be read. */
export function planFanOut(ctx: Context, { userKey, before, after, now, version, fixes }: PresenceDraft) {
  const { anchor, scans } = reanchor(after, now, version);
  const newSocketId = before.sockets.find(
    ({ id, hasReported }) => !hasReported && after.sockets.some((socket) => socket.id === id && socket.hasReported),
  )?.id;
  const wantsNews =
    fixes !== undefined && isOnline(after, now) && (hasOnScreenSocket(after, now) || newSocketId !== undefined);
  const needsFriendRead = scans || wantsNews || showsDifferently(before, after, now);
  const nearSet = needsFriendRead && anchor?.revision !== undefined ? readAhead(ctx, userKey) : undefined;
  return {
    presence: {
      ...after,
      anchor,
      published: after.published && needsFriendRead ? { ...after.published, friendsReadAt: now } : after.published,
    },
    plan: Promise.resolve(nearSet).then((nearSet): FanOutPlan => ({ needsFriendRead, scans, newSocketId, nearSet })),
  };
}

/** Reading the near set beside the write saves a round trip. If that read fails, it is made again afterwards. */
async function readAhead(ctx: Context, userKey: string): Promise<NearSet | undefined> {
  const reads = [
    readNearSet(ctx, userKey).catch(() => undefined),
    ctx.shortcuts?.expectRead(recordKey(userKey)),
  ] as const;
  return (await allFinished(reads))[0];
}

function showsDifferently(before: Presence, after: Presence, now: number): boolean {
  const [a, b] = [before.published, after.published];
  if (!a || !b) return a !== b;
  return (
    (isOnline(after, now) && !isSamePlace(a, b)) ||
    !isSamePlace(a.shown, b.shown) ||
    shownUntil(a) > now !== shownUntil(b) > now ||
    isOnline(before, now) !== isOnline(after, now) ||
    (before.profile.version !== after.profile.version && choicesShown(before) !== choicesShown(after))
  );
}

/** What decides a list, of a user's profile. A pause, a schedule and `last_seen_seconds` act through `published`. */
const choicesShown = ({ profile: { name, avatarUrl, settings } }: Presence) =>
  JSON.stringify([name, avatarUrl, settings.mode, settings.precision, settings.radius_miles]);

async function neighboursFor(ctx: Context, { userKey, before, after, now }: PresenceChange, plan: FanOutPlan) {
  if (!plan.needsFriendRead) return [];
  if (plan.scans && after.anchor) return scan(ctx, userKey, after.anchor);
  return findNeighbours(ctx, userKey, after.anchor ?? before.anchor, {
    nearSet: plan.nearSet,
    mayScan: isOnline(after, now),
  });
}

/** Tells friends what changed for them, and the user what changed among their friends. */
export async function fanOut(
  ctx: Context,
  write: PresenceChange,
  plan: FanOutPlan,
  otherFeatures: () => Promise<unknown>,
): Promise<void> {
  const change = write.fixes || !plan.needsFriendRead ? write : await asTakeBack(ctx, write);
  const { userKey, after, fixes } = change;
  const neighbours = await neighboursFor(ctx, write, plan);

  const [theirs, mine] = [emptyOutbox(), emptyOutbox()];
  for (const neighbour of neighbours) {
    const scenes = scenesWith(neighbour, change);
    addNews(theirs, [neighbour.key, userKey], scenes.theirs, change);
    addNews(mine, [userKey, neighbour.key], scenes.mine, change, plan.newSocketId);
  }

  const delivery = fixes?.delivery.via === 'socket' ? fixes.delivery : undefined;
  const asker = after.sockets.find(({ id, onScreen }) => id === delivery?.socketId && onScreen);
  // A lean socket gets each friend once. Removals are still pushed, as their `seq` is higher than the list's.
  const isInList = ({ socket, message }: NewsPush) =>
    socket === asker && socket.isLean && message.type === 'friend_location' && message.is_nearby;

  async function answerWithList() {
    if (!asker) return;
    // The list is the sender's one answer, so it waits until nothing can fail that would call for sending the fix again.
    try {
      await otherFeatures();
    } catch (error) {
      await sendOutbox(ctx, { pushes: mine.pushes.filter(isInList), alerts: [] });
      throw error;
    }
    for (const part of listMessages(listAmong(neighbours, after, change), delivery?.held)) {
      const answer = { ...part, not_shown: fixes?.notShown };
      await delivery?.reply?.(answer);
    }
  }
  const ownNews = { ...mine, pushes: mine.pushes.filter((push) => !isInList(push)) };
  // The answer follows the user's own news, and doesn't wait for any friend's socket.
  await allFinished([sendOutbox(ctx, theirs), sendOutbox(ctx, ownNews).then(answerWithList)]);
}
