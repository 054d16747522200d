import type { FriendNews } from '../../../../protocol/server-messages.ts';
import {
  type FriendPresence,
  type FriendSocket,
  isOnline,
  openSockets,
  shownUntil,
} from '../../../core/presence/presence.ts';
import { isSamePlace } from '../../../platform/geo/distance.ts';
import { mirrored, type Relationship } from '../relationship.ts';
import type { Neighbour } from './neighbours.ts';
import { asLeft, asNearby, seeFriend, type VisibleFriend, viewpointOf } from './visible-friend.ts';

/** One direction of a friendship at one moment. The relationship is the viewer's. */
export interface Scene {
  viewer: FriendPresence;
  owner: FriendPresence;
  relationship: Relationship;
}

/** One direction of a friendship, before and after a change. */
export type Scenes = [before: Scene, after: Scene];

/** A change of a user's presence, as one friend sees it (`theirs`) and as the user sees that friend (`mine`). */
export function scenesWith(
  { presence, relationship }: Neighbour,
  { before, after }: Record<'before' | 'after', FriendPresence>,
): Record<'theirs' | 'mine', Scenes> {
  const seenBy = (owner: FriendPresence) => ({ viewer: presence, owner, relationship: mirrored(relationship) });
  const seenFrom = (viewer: FriendPresence) => ({ viewer, owner: presence, relationship });
  return { theirs: [seenBy(before), seenBy(after)], mine: [seenFrom(before), seenFrom(after)] };
}

export interface Clock {
  now: number;
  seq: number;
  removalSeq: number;
}

export interface News {
  /** A `change` is more than a move, such as a new name. `same` is news only to a socket that has just begun. */
  kind: 'arrival' | 'rounding' | 'change' | 'move' | 'same' | 'removal';
  /** Most news goes to no socket, so its message is made only on demand. */
  message(): FriendNews;
}

export interface NewsPush {
  socket: FriendSocket;
  message: FriendNews;
  isMove?: boolean;
}

export const seenIn = ({ viewer, owner, relationship }: Scene, freshAt: number) =>
  viewer.published && seeFriend(viewpointOf(viewer.published, viewer), owner, relationship, freshAt);

/** What the viewer must be told, so that a client which reads only pushes has the right list. */
export function diffVisibility(before: Scene, after: Scene, { now, seq, removalSeq }: Clock): News | undefined {
  // No timer finds stale friends: the client still holds one who went stale after the viewer last looked.
  const earlier = seenIn(before, before.viewer.published?.friendsReadAt ?? now);
  const held = earlier?.isInRange ? earlier : undefined;
  const current = seenIn(after, now);

  const offline = (friend_id: string) => ({ type: 'friend_offline', friend_id, seq: removalSeq }) as const;

  if (current?.isInRange) {
    const isRounded = held && current.shown.precision !== 'exact' && current.shown.precision !== held.shown.precision;
    // A viewer who has gone stale is shown nobody, but may still hold the finer position.
    if (!isOnline(after.viewer, now))
      return isRounded ? { kind: 'removal', message: () => offline(held.id) } : undefined;
    const isKnown = held && shownUntil(before.owner.published) > now && isOnline(before.viewer, now);
    // A friend who comes back from being stale moves on screen, wherever they are.
    const isBack = !isOnline(before.owner, now) && !current.shown.isStale;
    const kind = !isKnown ? 'arrival' : isRounded ? 'rounding' : isBack ? 'change' : difference(held, current);
    return { kind, message: () => ({ type: 'friend_location', ...asNearby(current, seq) }) };
  }
  if (!held) return undefined;
  const message = current ? asLeft(current, removalSeq) : offline(held.id);
  return { kind: 'removal', message: () => message };
}

function difference(a: VisibleFriend, b: VisibleFriend): News['kind'] {
  const isAlike =
    a.shown.precision === b.shown.precision &&
    a.shown.isStale === b.shown.isStale &&
    a.name === b.name &&
    a.avatarUrl === b.avatarUrl;
  return !isAlike ? 'change' : isSamePlace(a.shown, b.shown) ? 'same' : 'move';
}

/** It depends only on what the socket asked for and on what its user is shown, so a push tells no more than a list. */
function wants({ onScreen, pollsMoves }: FriendSocket, kind: News['kind']): boolean {
  if (kind === 'arrival' || kind === 'rounding' || kind === 'removal') return true;
  return onScreen && (kind === 'change' || (kind === 'move' && !pollsMoves));
}

export function pushesOf(
  news: News | undefined,
  viewer: FriendPresence,
  now: number,
  newSocketId?: string,
): NewsPush[] {
  if (!news) return [];
  return openSockets(viewer, now)
    .filter((socket) => socket.id === newSocketId || wants(socket, news.kind))
    .map((socket) => ({ socket, message: news.message(), isMove: news.kind === 'move' }));
}
