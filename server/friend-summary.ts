/**
 * What friends read of a presence, as MessagePack, in about a seventh of its bytes. It is stored beside the item, in the same
 * write, because reading one for each friend nearby is most of an update's traffic with Valkey. Times are stored as their
 * distance from one time.
 */
import { Decoder, Encoder } from '@msgpack/msgpack';
import type { FriendPresence, FriendSocket, PublishedPosition } from '../lambdas/core/presence/presence.ts';
import { friendPresenceOf, presenceKey } from '../lambdas/core/presence/presence-store.ts';
import type { Position } from '../lambdas/platform/geo/distance.ts';
import { newerFormat } from '../lambdas/platform/store/item-kind.ts';
import type { Summaries } from './valkey/store.ts';

type Settings = FriendPresence['profile']['settings'];

const FORMAT = 1;
/** The order of these is part of the format. */
const MODES: Settings['mode'][] = ['off', 'friends', 'close_friends'];
const PRECISIONS: Settings['precision'][] = ['exact', 'approximate', 'distance_only'];
const [ON_SCREEN, IS_LEAN, POLLS_MOVES] = [1, 2, 4];
const UNITS_PER_DEGREE = 1e7;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const [encoder, decoder] = [new Encoder(), new Decoder()];

type Maybe<T> = T | null | undefined;
type Socket = [id: string, openedAt: number, until: number, flags: number];
/** Here and in an anchor, a missing `lat` and `lng` are the same as the shown ones. */
type Published = [
  shownLat: number,
  shownLng: number,
  freshUntil: number,
  friendsReadAt: number,
  accuracyMeters: Maybe<number>,
  lat?: Maybe<number>,
  lng?: Maybe<number>,
  keptUntil?: Maybe<number>,
];
type Anchor = [until: number, radiusMiles: number, precision: number, lat?: Maybe<number>, lng?: Maybe<number>];
type Summary = [
  format: number,
  time: number,
  id: Maybe<string | Buffer>,
  name: Maybe<string>,
  mode: number,
  precision: number,
  radiusMiles: number,
  sockets: Socket[],
  published: Maybe<Published>,
  anchor: Maybe<Anchor>,
  arrivalAlerts: Maybe<boolean>,
  avatarUrl: Maybe<string>,
  pausedUntil: Maybe<number>,
];

/** Drops the missing fields at the end. */
const trimmed = <Fields extends unknown[]>(fields: Fields) =>
  fields.slice(0, fields.findLastIndex((field) => field != null) + 1) as Fields;

/** A whole number takes half the bytes of a fraction. So a coordinate of up to seven decimals is stored in whole units. */
function packDegrees(degrees: number): number {
  const units = Math.round(degrees * UNITS_PER_DEGREE);
  return units / UNITS_PER_DEGREE === degrees ? units : degrees;
}

const degreesIn = (packed: number) => (Number.isInteger(packed) ? packed / UNITS_PER_DEGREE : packed);

/** Most issuers' user IDs are UUIDs, which take 16 bytes in place of 36. */
const packId = (id: string | undefined) => (id && UUID.test(id) ? Buffer.from(id.replaceAll('-', ''), 'hex') : id);

function idIn(packed: string | Buffer): string {
  if (typeof packed === 'string') return packed;
  const hex = packed.toString('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export function packSummary({ profile, sockets, published, anchor }: FriendPresence): Buffer {
  const { mode, precision, radius_miles, paused_until } = profile.settings;
  const time = published?.updatedAt ?? 0;
  const own = ({ lat, lng }: Position): [Maybe<number>, Maybe<number>] =>
    lat === published?.shown.lat && lng === published.shown.lng ? [null, null] : [packDegrees(lat), packDegrees(lng)];
  const flagsOf = ({ onScreen, isLean, pollsMoves }: FriendSocket) =>
    (onScreen ? ON_SCREEN : 0) | (isLean ? IS_LEAN : 0) | (pollsMoves ? POLLS_MOVES : 0);
  const bytes = encoder.encodeSharedRef(
    trimmed<Summary>([
      FORMAT,
      time,
      packId(profile.id),
      profile.name,
      MODES.indexOf(mode),
      PRECISIONS.indexOf(precision),
      radius_miles,
      sockets.map((socket) => [socket.id, socket.openedAt - time, socket.until - time, flagsOf(socket)]),
      published &&
        trimmed<Published>([
          packDegrees(published.shown.lat),
          packDegrees(published.shown.lng),
          published.freshUntil - time,
          published.friendsReadAt - time,
          published.accuracyMeters,
          ...own(published),
          published.keptUntil && published.keptUntil - time,
        ]),
      anchor &&
        trimmed<Anchor>([
          anchor.until - time,
          anchor.radiusMiles,
          PRECISIONS.indexOf(anchor.precision),
          ...own(anchor),
        ]),
      profile.arrivalAlerts,
      profile.avatarUrl,
      paused_until,
    ]),
  );
  return Buffer.from(bytes);
}

function publishedIn(fields: Published, time: number): PublishedPosition {
  const [shownLat, shownLng, freshUntil, friendsReadAt, accuracyMeters, lat, lng, keptUntil] = fields;
  return {
    lat: degreesIn(lat ?? shownLat),
    lng: degreesIn(lng ?? shownLng),
    shown: { lat: degreesIn(shownLat), lng: degreesIn(shownLng) },
    updatedAt: time,
    freshUntil: time + freshUntil,
    keptUntil: keptUntil == null ? undefined : time + keptUntil,
    accuracyMeters: accuracyMeters ?? undefined,
    friendsReadAt: time + friendsReadAt,
  };
}

export function unpackSummary(bytes: Buffer): FriendPresence {
  const summary = decoder.decode(bytes) as Summary;
  const [format, time, id, name, mode, precision, radius_miles, sockets, published, anchor, alerts, avatar, paused] =
    summary;
  if (format > FORMAT) throw newerFormat();
  return {
    profile: {
      id: id == null ? undefined : idIn(id),
      name: name ?? undefined,
      avatarUrl: avatar ?? undefined,
      arrivalAlerts: alerts ?? undefined,
      settings: {
        mode: MODES[mode] ?? 'off',
        precision: PRECISIONS[precision] ?? 'distance_only',
        radius_miles,
        paused_until: paused ?? null,
      },
    },
    sockets: sockets.map(([id, openedAt, until, flags]) => ({
      id,
      openedAt: time + openedAt,
      until: time + until,
      onScreen: (flags & ON_SCREEN) > 0,
      isLean: (flags & IS_LEAN) > 0,
      pollsMoves: (flags & POLLS_MOVES) > 0,
    })),
    published: published ? publishedIn(published, time) : undefined,
    anchor: anchor
      ? {
          lat: degreesIn((anchor[3] ?? published?.[0]) as number),
          lng: degreesIn((anchor[4] ?? published?.[1]) as number),
          until: time + anchor[0],
          radiusMiles: anchor[1],
          precision: PRECISIONS[anchor[2]] ?? 'approximate',
        }
      : undefined,
  };
}

export const PRESENCE_SUMMARIES: Summaries = {
  sortKey: presenceKey('').sk,
  pack: (item) => packSummary(friendPresenceOf(item)),
  unpack: unpackSummary,
};
