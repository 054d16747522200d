import type { TimedFix } from '../../../protocol/fix.ts';
import type { Versioned } from '../../platform/store/compare-and-swap.ts';
import type { Item } from '../../platform/store/store.ts';
import { UPGRADED_TRACK_ID } from '../fixes/delivery.ts';
import type { FriendPresence, Presence, PublishedPosition } from './presence.ts';

/**
 * Presence as it is stored: one string, of JSON arrays in place of objects. Every update reads one for each friend
 * nearby, and as nested DynamoDB maps they take the SDK far more time and memory. Without the names it also stays within
 * one write unit.
 */
export interface PresenceItem extends Versioned {
  state: string;
}

/** A field that is stored as it is. It may be missing, but never null. */
const PLAIN = true;
/** A time that is stored as its distance from the same object's `takenAt`, which takes far fewer digits. */
const RELATIVE = 'relative';

/** Names every field of an object, or of a list's objects. */
type Layout<T> = T extends (infer Entry)[]
  ? [Layout<Entry>]
  : T extends object
    ? { [Name in keyof Required<T>]: typeof PLAIN | typeof RELATIVE | Layout<NonNullable<T[Name]>> }
    : never;
type AnyLayout = typeof PLAIN | typeof RELATIVE | [AnyLayout] | { [name: string]: AnyLayout };

/** Format 1 knew of one position, whatever device it came from. Its fields keep their places, and are now empty. */
type StoredPresence = Omit<Presence, 'version' | 'published'> & {
  last?: TimedFix;
  order?: number[];
  published?: PublishedPosition & { httpUntil?: number };
};

const FIX = { lat: PLAIN, lng: PLAIN, timestamp: PLAIN, accuracy_meters: PLAIN, heading: PLAIN, speed: PLAIN } as const;
const AREA = { lat: PLAIN, lng: PLAIN, radiusMeters: PLAIN } as const;
const STANDING = { insideSince: PLAIN, pending: PLAIN, approach: PLAIN } as const;

/** The order is the stored format: add a field only at the end of its object, and never remove one. */
const LAYOUT: Layout<StoredPresence> = {
  profile: {
    version: PLAIN,
    id: PLAIN,
    name: PLAIN,
    settings: PLAIN,
    arrivalAlerts: PLAIN,
    settingsSince: PLAIN,
    avatarUrl: PLAIN,
  },
  sockets: [
    {
      id: PLAIN,
      openedAt: PLAIN,
      until: PLAIN,
      onScreen: PLAIN,
      viewAt: PLAIN,
      hasReported: PLAIN,
      instance: PLAIN,
      generation: PLAIN,
      isLean: PLAIN,
      pollsMoves: PLAIN,
    },
  ],
  links: [{ id: PLAIN, until: PLAIN, since: PLAIN }],
  last: FIX,
  published: {
    lat: PLAIN,
    lng: PLAIN,
    shown: { lat: PLAIN, lng: PLAIN },
    updatedAt: PLAIN,
    freshUntil: PLAIN,
    httpUntil: PLAIN,
    friendsReadAt: PLAIN,
    keptUntil: PLAIN,
    accuracyMeters: PLAIN,
  },
  anchor: {
    lat: PLAIN,
    lng: PLAIN,
    epoch: PLAIN,
    until: PLAIN,
    radiusMiles: PLAIN,
    precision: PLAIN,
    triedAt: PLAIN,
    revision: PLAIN,
  },
  order: PLAIN,
  rate: { since: PLAIN, count: PLAIN },
  stoppedAt: PLAIN,
  replaced: [{ instance: PLAIN, generation: PLAIN, at: PLAIN }],
  reviewAt: PLAIN,
  tracks: [
    {
      id: PLAIN,
      fix: FIX,
      takenAt: PLAIN,
      freshUntil: RELATIVE,
      arrivedAt: RELATIVE,
      movedAt: RELATIVE,
      restsAt: { lat: PLAIN, lng: PLAIN, accuracy_meters: PLAIN },
      isTravelling: PLAIN,
      watermark: RELATIVE,
      battery: { battery_percent: PLAIN, charging: PLAIN },
      friendsUntil: PLAIN,
      measuredAt: RELATIVE,
      clockOffsetMs: PLAIN,
      waitsSince: RELATIVE,
      measuredBy: PLAIN,
      batteryAt: RELATIVE,
    },
  ],
  circles: [{ id: PLAIN, joinedAt: PLAIN, since: PLAIN, exactSince: PLAIN, trailSince: PLAIN }],
  takenBack: { at: PLAIN, circleIds: PLAIN },
  places: {
    at: PLAIN,
    lagMs: PLAIN,
    device: { id: PLAIN, movedAt: PLAIN },
    circles: [
      {
        id: PLAIN,
        exactSince: PLAIN,
        version: PLAIN,
        near: [{ id: PLAIN, placedAt: PLAIN, ...AREA, standing: STANDING }],
      },
    ],
    clearing: AREA,
    unqueued: [{ circleId: PLAIN, placeId: PLAIN, event: PLAIN, at: PLAIN }],
    timerAt: PLAIN,
  },
  unqueuedArrivals: [{ at: PLAIN, pairs: PLAIN }],
  socketClosedAt: PLAIN,
};

function pack(value: unknown, layout: AnyLayout, takenAt?: unknown): unknown {
  if (layout === PLAIN || value === undefined) return value;
  if (layout === RELATIVE) return Number(value) - Number(takenAt);
  if (Array.isArray(layout)) return (value as unknown[]).map((entry) => pack(entry, layout[0]));
  const object = value as Record<string, unknown>;
  const fields = Object.entries(layout).map(([name, inner]) => pack(object[name], inner, object.takenAt));
  return fields.slice(0, fields.findLastIndex((field) => field !== undefined) + 1);
}

type Unpack = (value: unknown, takenAt?: unknown) => unknown;

/** Reads the layout once, and not for each item. With `only`, an object's other fields are left out. */
function unpackerFor(layout: AnyLayout, only?: string[]): Unpack {
  if (layout === PLAIN) return (value) => value;
  if (layout === RELATIVE) return (value, takenAt) => Number(value) + Number(takenAt);
  if (Array.isArray(layout)) {
    const unpackEntry = unpackerFor(layout[0]);
    return (values) => (values as unknown[]).map((entry) => unpackEntry(entry));
  }
  const fields = Object.entries(layout)
    .map(([name, inner], index) => ({ name, index, unpackField: inner === PLAIN ? undefined : unpackerFor(inner) }))
    .filter(({ name }) => only?.includes(name) ?? true);
  return (values) => {
    const object: Record<string, unknown> = {};
    for (const { name, index, unpackField } of fields) {
      const field = (values as unknown[])[index];
      if (field != null) object[name] = unpackField ? unpackField(field, object.takenAt) : field;
    }
    return object;
  };
}

const unpack = unpackerFor(LAYOUT);
const unpackForFriends = unpackerFor(LAYOUT, [
  'profile',
  'sockets',
  'published',
  'anchor',
] satisfies (keyof FriendPresence)[]);

export const asItem = (presence: Presence): PresenceItem => ({
  version: presence.version,
  state: JSON.stringify(pack(presence, LAYOUT)),
});

export const presenceIn = ({ version, state }: PresenceItem) =>
  Object.assign(unpack(JSON.parse(state)) as Presence, { version });

export const friendPresenceIn = ({ state }: PresenceItem) => unpackForFriends(JSON.parse(state)) as FriendPresence;

/** From format 1 to 2: the one position becomes a track for sockets and one for HTTP, as far as each kept it fresh. */
export function withDeviceTracks(item: Item): Item {
  const { last, order: _order, published: old, ...rest } = unpack(JSON.parse(String(item.state))) as StoredPresence;
  const { httpUntil = 0, freshUntil: socketUntil = 0 } = old ?? {};
  const takenAt = old?.updatedAt ?? Math.round((last?.timestamp ?? 0) * 1000);
  const track = (id: string, freshUntil: number) => ({
    id,
    fix: last,
    takenAt,
    freshUntil,
    arrivedAt: takenAt,
    movedAt: takenAt,
  });
  const tracks = last ? [...(socketUntil ? [track('s:', socketUntil)] : []), track(UPGRADED_TRACK_ID, httpUntil)] : [];
  const published = old && { ...old, freshUntil: Math.max(socketUntil, httpUntil), httpUntil: undefined };
  const sockets = rest.sockets.map((socket) => ({ ...socket, hasReported: socket.hasReported && true }));
  return { ...item, state: JSON.stringify(pack({ ...rest, sockets, published, tracks }, LAYOUT)) };
}
