import type { Settings } from '../../../protocol/settings.ts';
import { cellCentre } from '../../platform/geo/cell.ts';
import type { Position } from '../../platform/geo/distance.ts';
import { isSamePlace } from '../../platform/geo/distance.ts';
import type { Versioned } from '../../platform/store/compare-and-swap.ts';
import { isSocketTrack, type SocketLineage, socketTrackId } from '../fixes/delivery.ts';
import type { DeviceTrack } from '../fixes/device-tracks.ts';
import { withEnded, withoutFix } from '../fixes/device-tracks.ts';
import type { FixRate } from '../fixes/fix-rate.ts';
import { activeShares, type CircleShare, LAST_KNOWN_MS } from '../users/circle-shares.ts';
import type { Profile } from '../users/profile.ts';
import { isPaused, visibleUntil } from '../users/visibility.ts';
import type { PlaceWatch } from './place-watch.ts';

/** API Gateway closes every socket at this age. */
export const SOCKET_LIFETIME_MS = 2 * 3_600_000;

/**
 * A user's current state. Positions and the rules for showing them are in one item, so no reader can pair a new position
 * with an old rule. It is written on every update, and usually costs one write unit. Times are epoch milliseconds.
 */
export interface Presence extends Versioned {
  profile: ProfileCopy;
  sockets: UserSocket[];
  /** The open share links. A link that is not here shows nothing. */
  links: OpenLink[];
  /** The devices that have reported lately. The first gives the position. */
  tracks: DeviceTrack[];
  published?: PublishedPosition;
  anchor?: Anchor;
  rate?: FixRate;
  /** A fix that reached the gateway no later than this was sent before the user stopped, and must not bring them back. */
  stoppedAt?: number;
  /** The sockets that their apps have given up on, whose fixes may still be on the way. */
  replaced?: ReplacedSockets[];
  /** When the timer that is already queued will look at this presence again. */
  reviewAt?: number;
  /** A copy of the profile's shares that are turned on. Missing if there are none. */
  circles?: CircleShare[];
  /** The circles that have yet to be told that a position was taken back. Once they have been, only the time stays. */
  takenBack?: { at: number; circleIds?: string[] };
  /** Where the user stands towards the places of the circles that they share with exactly. */
  places?: PlaceWatch;
  /** The arrivals that this user's changes caused while the queue was down. Their next fix queues them. */
  unqueuedArrivals?: ForeseenArrivals[];
  /** When a socket last left `sockets`. It is kept only for a user whose friends' arrivals are sent as events. */
  socketClosedAt?: number;
}

/** Who comes into whose range through one write, as worked out just before it. */
export interface ForeseenArrivals {
  at: number;
  pairs: [viewerKey: string, friendKey: string][];
}

/** All that the nearby list needs of a friend's presence. */
export interface FriendPresence {
  profile: Pick<ProfileCopy, 'id' | 'name' | 'avatarUrl' | 'arrivalAlerts'> & {
    settings: Pick<Settings, 'mode' | 'precision' | 'radius_miles' | 'paused_until'>;
  };
  sockets: FriendSocket[];
  published?: PublishedPosition;
  anchor?: Pick<Anchor, 'lat' | 'lng' | 'until' | 'radiusMiles' | 'precision'>;
}

export type FriendSocket = Pick<UserSocket, 'id' | 'openedAt' | 'until' | 'onScreen' | 'isLean' | 'pollsMoves'>;

/** Covers an app's sockets up to and including this generation. */
export interface ReplacedSockets extends Required<SocketLineage> {
  at: number;
}

export interface ProfileCopy
  extends Pick<Profile, 'version' | 'id' | 'name' | 'settings' | 'arrivalAlerts' | 'avatarUrl'> {
  /** A fix that was taken before this time is judged by the profile's earlier settings. */
  settingsSince?: number;
}

export interface UserSocket extends SocketLineage {
  id: string;
  openedAt: number;
  /** When its token expires. */
  until: number;
  /** Whether the app is on screen. */
  onScreen: boolean;
  /** When the message that set `onScreen` reached the gateway. Missing if the handshake set it. */
  viewAt?: number;
  hasReported?: boolean;
  /** Whether it connected with `lean`, and so understands `lean_location` and `batch`. */
  isLean?: boolean;
  /** Whether it reads plain moves from its lists, and wants no push of them. */
  pollsMoves?: boolean;
}

export interface OpenLink {
  id: string;
  until: number;
  since?: number;
}

/** Where the user stands among friends. Only a fix that came while the user was visible makes one. */
export interface PublishedPosition extends Position {
  /** The position that friends last got. Nothing that they receive may depend on any other. */
  shown: Position;
  updatedAt: number;
  freshUntil: number;
  /** Until when friends keep it as last seen, if that is later. */
  keptUntil?: number;
  accuracyMeters?: number;
  /** When the user was last told who has gone stale. */
  friendsReadAt: number;
}

/** The shown position at the user's last scan, with what decided who was within reach of it. */
export interface Anchor extends Position {
  epoch: number;
  until: number;
  radiusMiles: number;
  precision: Settings['precision'];
  /** When a scan was last started. */
  triedAt: number;
  /** The revision of the friends record that the scan covered. Missing until the scan has settled. */
  revision?: number;
}

export const shownUntil = (published: PublishedPosition | undefined) =>
  published?.keptUntil ?? published?.freshUntil ?? 0;

export const isOnline = (presence: FriendPresence, now: number) => (presence.published?.freshUntil ?? 0) > now;

/** Whether a link or a circle is shown the user's position, which it also is once that is stale. */
export const showsLastKnown = ({ links, circles }: Presence) => links.length > 0 || circles !== undefined;

/** Until when the position must be kept for the user's circles. */
export const keptForCirclesUntil = ({ circles, tracks: [first] }: Presence) =>
  circles && first?.fix ? first.takenAt + LAST_KNOWN_MS : 0;

/** The sockets that may get pushes. */
export const openSockets = <Socket extends FriendSocket>({ sockets }: { sockets: Socket[] }, now: number) =>
  sockets.filter((socket) => socket.until > now && socket.openedAt + SOCKET_LIFETIME_MS > now);

export const onScreenSockets = <Socket extends FriendSocket>(presence: { sockets: Socket[] }, now: number) =>
  openSockets(presence, now).filter(({ onScreen }) => onScreen);

export const hasOnScreenSocket = (presence: Presence, now: number) => onScreenSockets(presence, now).length > 0;

/** A new socket answers as if it were gone until its handshake ends, which takes no longer than this. */
export const HANDSHAKE_MS = 30_000;

export const mayBeConnecting = ({ openedAt, viewAt, hasReported }: UserSocket, now: number) =>
  viewAt === undefined && !hasReported && now < openedAt + HANDSHAKE_MS;

export const isReplaced = ({ replaced = [] }: Presence, { instance, generation = 0 }: SocketLineage) =>
  replaced.some((each) => each.instance === instance && generation <= each.generation);

/** The tracks, with those of sockets that have closed no longer fresh. */
export function withoutClosedSockets(presence: Presence, now: number): DeviceTrack[] {
  const open = openSockets(presence, now).filter((socket) => !isReplaced(presence, socket));
  const isOrphaned = (track: DeviceTrack) =>
    isSocketTrack(track) && !open.some(({ id, instance }) => socketTrackId(id, instance) === track.id);
  return withEnded(presence.tracks, isOrphaned, now);
}

const MAX_REPLACED = 8;

/** Shuts out the fixes of this socket, and of the same app's earlier ones. */
export function withReplaced(presence: Presence, socket: SocketLineage, now: number): Presence {
  const { instance, generation } = socket;
  if (!instance || !generation || isReplaced(presence, socket)) return presence;
  const others = presence.replaced?.filter((each) => each.instance !== instance) ?? [];
  return { ...presence, replaced: [...others, { instance, generation, at: now }].slice(-MAX_REPLACED) };
}

export const shownAt = ({ lat, lng }: Position, precision: Settings['precision']): Position =>
  precision === 'exact' ? { lat, lng } : cellCentre({ lat, lng }, precision);

/**
 * The first track and, at a rounded precision, the others in its cell. Their times are shown together, so that which of
 * them moved last, and so anything about the place within the cell, makes no difference to a viewer.
 */
export function alikeAt(precision: Settings['precision'], tracks: DeviceTrack[]): DeviceTrack[] {
  const cell = precision !== 'exact' && tracks[0]?.fix && shownAt(tracks[0].fix, precision);
  return cell ? tracks.filter(({ fix }) => fix && isSamePlace(shownAt(fix, precision), cell)) : tracks.slice(0, 1);
}

export const withoutPositions = (presence: Presence): Presence => ({
  ...presence,
  tracks: presence.tracks.map(withoutFix),
  published: undefined,
  anchor: undefined,
});

/** Drops what has run out. Every read and write passes through here, as TTL removes nothing on time. */
export function dropExpired(presence: Presence, now: number): Presence {
  const links = presence.links.filter((link) => link.until > now);
  // A stale position shows nowhere, but tells who is still owed a `friend_offline`, for as long as their socket can last.
  const published = shownUntil(presence.published) + SOCKET_LIFETIME_MS > now ? presence.published : undefined;
  // Links and circles show the first track when it is stale.
  const isLastKnownShown = links.length > 0 || Math.max(shownUntil(published), keptForCirclesUntil(presence)) > now;
  const isInUse = isLastKnownShown || published || presence.circles;
  const tracks = presence.tracks.flatMap((track, index) => {
    const quietMs = now - Math.max(track.freshUntil, track.arrivedAt);
    if ((index === 0 && isLastKnownShown) || quietMs < SOCKET_LIFETIME_MS) return track;
    // A tablet at home may report only every few days. If it seemed new then, it would take the position.
    const isRemembered = isInUse && !isSocketTrack(track) && quietMs < LAST_KNOWN_MS;
    return isRemembered ? { ...withoutFix(track), restsAt: track.restsAt } : [];
  });
  return {
    ...presence,
    links,
    published,
    // A position is kept only while somebody may be shown it.
    tracks: isLastKnownShown || published ? tracks : tracks.map(withoutFix),
    sockets: presence.sockets.filter((socket) => socket.openedAt + SOCKET_LIFETIME_MS > now),
    replaced: presence.replaced?.filter(({ at }) => at + SOCKET_LIFETIME_MS > now),
  };
}

/** Takes over a profile if it is newer than the copy, and applies its settings to the positions held. */
export function mergeProfile(presence: Presence, profile: Profile, now: number): Presence {
  if (profile.version <= presence.profile.version) return presence;
  const { version, id, name, settings, arrivalAlerts, avatarUrl } = profile;
  const settingsSince = profile.past?.at(-1)?.until;
  const copy = { version, id, name, settings, arrivalAlerts, settingsSince, avatarUrl };
  const merged = { ...presence, profile: copy, circles: activeShares(profile) };
  if (profile.offVersion > presence.profile.version) return { ...withoutPositions(merged), links: [] };
  if (isPaused(settings, now)) return withoutPositions(merged);

  const until = visibleUntil(settings, now);
  const limited = (track: DeviceTrack) =>
    until < (track.friendsUntil ?? Number.POSITIVE_INFINITY) ? { ...track, friendsUntil: until } : track;
  const next = { ...merged, tracks: presence.tracks.map(limited) };
  const { published } = presence;
  if (!published || until <= now) return { ...next, published: undefined };

  const shown =
    settings.precision === presence.profile.settings.precision
      ? published.shown
      : shownAt(published, settings.precision);
  const freshUntil = Math.min(published.freshUntil, until);
  // A longer `last_seen_seconds` applies only while the user is online: it must not bring an old position back.
  const limit = isOnline(presence, now) ? until : Math.min(until, shownUntil(published));
  const keptUntil = Math.min(limit, freshUntil + (settings.last_seen_seconds ?? 0) * 1000);
  if (keptUntil <= now && shownUntil(published) > now) return { ...next, published: undefined };
  return {
    ...next,
    published: { ...published, shown, freshUntil, keptUntil: keptUntil > freshUntil ? keptUntil : undefined },
  };
}
