import type { Battery, TimedFix } from '../../../protocol/fix.ts';
import { distanceMeters } from '../../platform/geo/distance.ts';
import { isSocketTrack } from './delivery.ts';
import type { FixOrder } from './fix-times.ts';
/** One position from several devices. These are pure functions, and the same for users and couriers. */

/** What is remembered of one device. Times are epoch milliseconds, by the server's clock. */
export interface DeviceTrack extends FixOrder {
  id: string;
  /** Where it is. Missing once it has been stopped, or nobody can be shown it. */
  fix?: TimedFix;
  takenAt: number;
  freshUntil: number;
  /** When friends must stop seeing the fix, fresh or not. Missing if no setting limits that. */
  friendsUntil?: number;
  /** When it last moved, or was new. Of the fresh devices, the one with the latest time gives the position. */
  movedAt: number;
  /** Where it was then. A device that has only been quiet for long keeps this, though not its fix. */
  restsAt?: Reading;
  /** Whether that was a move seen over time, as opposed to a first fix. */
  isTravelling?: boolean;
  /** When it appeared, while it still waits to see whether another device is really on the move. */
  waitsSince?: number;
  /** When `fix` was really measured, if coarse fixes have renewed it since. */
  measuredAt?: number;
  /** The device that measured it, if that was another. */
  measuredBy?: string;
  battery?: Battery;
  /** When the battery was read, if later fixes have not stated it. */
  batteryAt?: number;
  clockOffsetMs?: number;
}

type Reading = Pick<TimedFix, 'lat' | 'lng' | 'accuracy_meters'>;

/** A device's newest fix. */
type Report = Omit<DeviceTrack, 'fix' | 'movedAt'> & { fix: TimedFix };

/** The next device takes over this long before the first goes stale, so that a timer leaves no gap. */
const HANDOVER_MS = 3000;
const MAX_TRACKS = 4;
/** Taking the position over by mistake looks like a journey, so a move must be well clear of noise. */
const MIN_MOVE_METERS = 50;
const NOISE_FACTOR = 1.5;
/** For this long after its last move, a travelling device keeps the position when a new one appears. */
const TRAVELLING_MS = 2 * 60_000;
const MIN_TRAVEL_MS = 1000;
/** A coarse fix has at least this error, and this many times that of a far better one. */
const COARSE_METERS = 100;
const FAR_BETTER_FACTOR = 4;
/** How long a good fix is preferred to coarse ones that agree with it. */
export const RECENT_MS = 5 * 60_000;
const BATTERY_KEPT_MS = 3_600_000;

const isApart = (a: Reading, b: Reading) =>
  distanceMeters(a, b) >=
  Math.max(MIN_MOVE_METERS, NOISE_FACTOR * ((a.accuracy_meters ?? 0) + (b.accuracy_meters ?? 0)));

const isFarBetter = ({ accuracy_meters: better }: Reading, { accuracy_meters: worse = 0 }: Reading) =>
  better !== undefined && worse >= COARSE_METERS && better * FAR_BETTER_FACTOR <= worse;

/** To about a metre, which keeps presence within one write unit. */
const readingOf = ({ lat, lng, accuracy_meters }: Reading): Reading => ({
  lat: Number(lat.toFixed(5)),
  lng: Number(lng.toFixed(5)),
  accuracy_meters: accuracy_meters && Math.ceil(accuracy_meters),
});

/** The tracks with the one that gives the position first: the fresh one that moved last or, if none is fresh, the last that was. */
export function ranked(tracks: DeviceTrack[], now: number): DeviceTrack[] {
  const rank = ({ fix, freshUntil }: DeviceTrack) =>
    !fix ? 0 : freshUntil <= now ? 1 : freshUntil <= now + HANDOVER_MS ? 2 : 3;
  const time = (track: DeviceTrack) => (track.freshUntil > now ? track.movedAt : track.freshUntil);
  return tracks.toSorted((a, b) => rank(b) - rank(a) || time(b) - time(a));
}

/** When the first track must give way to one that outlasts it, if it must. */
export function handoverAt([first, ...others]: DeviceTrack[], now: number): number | undefined {
  const isOutlasted = first && first.freshUntil > now && others.some(({ freshUntil }) => freshUntil > first.freshUntil);
  if (!isOutlasted) return undefined;
  return first.freshUntil > now + HANDOVER_MS ? first.freshUntil - HANDOVER_MS : first.freshUntil;
}

/** Takes in a device's newest fix. `isCoarse` says that it only renewed a better one. */
export function withReport(tracks: DeviceTrack[], report: Report, now: number, takesCoarse = false) {
  const own = tracks.find(({ id }) => id === report.id);
  const others = tracks.filter((track) => track !== own);
  const better = takesCoarse ? undefined : [own, ...others].find((track) => track && isRenewedBy(track, report));
  const track: DeviceTrack = better?.fix
    ? {
        ...own,
        ...report,
        fix: { ...better.fix, timestamp: report.fix.timestamp },
        measuredAt: better.measuredAt ?? better.takenAt,
        measuredBy: better.measuredBy ?? (better === own ? undefined : better.id),
        movedAt: own?.movedAt || better.movedAt - 1,
        restsAt: own?.restsAt ?? readingOf(report.fix),
      }
    : { ...report, ...(own?.movedAt ? movement(own, others, report) : firstAppearance(others, report, now)) };
  const tracksNow = ranked([{ ...track, ...batteryOf(own, report) }, ...others], now);
  return { tracks: atMost(MAX_TRACKS, tracksNow, now), isCoarse: better !== undefined };
}

/** Each reload of a page leaves a track behind, and those must not crowd out a tracker that is only quiet. */
function atMost(count: number, tracks: DeviceTrack[], now: number): DeviceTrack[] {
  if (tracks.length <= count) return tracks;
  const closed = tracks.slice(1).findLast((track) => isSocketTrack(track) && track.freshUntil <= now);
  return tracks.filter((track) => track !== closed).slice(0, count);
}

/** Some messages of an app leave the battery out, as OwnTracks' transitions do. The last reading then holds a while. */
function batteryOf(own: DeviceTrack | undefined, { battery, takenAt }: Report) {
  const readAt = own?.batteryAt ?? own?.takenAt ?? 0;
  const isKept = !battery && own?.battery && takenAt - readAt < BATTERY_KEPT_MS;
  return isKept ? { battery: own.battery, batteryAt: readAt } : { battery, batteryAt: undefined };
}

function isRenewedBy(
  { fix, takenAt, measuredAt = takenAt, friendsUntil = Number.POSITIVE_INFINITY }: DeviceTrack,
  report: Report,
): boolean {
  // A fix that was for links alone must not reach friends in another's place.
  if (!fix || (friendsUntil <= report.takenAt && report.friendsUntil !== 0)) return false;
  const isRecent = Math.abs(report.takenAt - measuredAt) < RECENT_MS;
  return (
    isRecent && isFarBetter(fix, report.fix) && distanceMeters(fix, report.fix) <= (report.fix.accuracy_meters ?? 0)
  );
}

/** A device whose position was dropped, as by a pause, keeps its rank until it is seen to move. */
function movement(own: DeviceTrack, [other]: DeviceTrack[], { fix, takenAt }: Report) {
  const { movedAt, isTravelling, waitsSince, restsAt = readingOf(own.fix ?? fix) } = own;
  if (isApart(restsAt, fix))
    return { movedAt: takenAt, restsAt: readingOf(fix), isTravelling: takenAt - own.takenAt >= MIN_TRAVEL_MS };
  const still = { movedAt, isTravelling, restsAt: isFarBetter(fix, restsAt) ? readingOf(fix) : restsAt };
  if (waitsSince === undefined || !other || other.takenAt > waitsSince) return still;
  // The other device has been silent since this one appeared. A tracker app is, once it has arrived somewhere.
  return takenAt - other.movedAt < TRAVELLING_MS ? { ...still, waitsSince } : { ...still, movedAt: takenAt };
}

/** A new device takes over, unless it lies where an idle one did, as after a page's reload, or another is on the move. */
function firstAppearance(others: DeviceTrack[], { fix, takenAt }: Report, now: number) {
  const [first] = others;
  const isInUse = first !== undefined && first.freshUntil > now;
  const twin = others.find((track) => (track !== first || !isInUse) && track.fix && !isApart(track.fix, fix));
  const isOnTheMove = isInUse && first.isTravelling && takenAt - first.movedAt < TRAVELLING_MS;
  const restsAt = readingOf(fix);
  if (twin) return { movedAt: twin.movedAt, restsAt };
  return isOnTheMove ? { movedAt: first.movedAt - 1, restsAt, waitsSince: takenAt } : { movedAt: takenAt, restsAt };
}

/** Ends the freshness of some devices, as when their sockets close. Their fixes stay as last known. */
export const withEnded = (tracks: DeviceTrack[], hasEnded: (track: DeviceTrack) => boolean, now: number) =>
  ranked(
    tracks.map((track) => (hasEnded(track) ? { ...track, freshUntil: Math.min(track.freshUntil, now) } : track)),
    now,
  );

/** Remembers the order of a device's fixes, and no position. With `movedAt` at 0, its first position makes it new. */
export function withOrder(tracks: DeviceTrack[], id: string, order: FixOrder): DeviceTrack[] {
  if (tracks.some((track) => track.id === id))
    return tracks.map((track) => (track.id === id ? { ...track, ...order } : track));
  return [...tracks.slice(0, MAX_TRACKS - 1), { id, ...order, takenAt: order.arrivedAt, freshUntil: 0, movedAt: 0 }];
}

/** Drops one device's position wherever it is held, and keeps out its fixes that arrived until `stoppedAt`. */
export function withStopped(tracks: DeviceTrack[], id: string, stoppedAt: number, now: number): DeviceTrack[] {
  const wasShown = tracks[0]?.id === id || tracks[0]?.measuredBy === id;
  // A stale position that another device left behind would be news to a viewer, so it doesn't take the place of this one.
  const others = tracks
    .filter((track) => track.id !== id)
    .map((track) => (track.measuredBy === id || (wasShown && track.freshUntil <= now) ? withoutFix(track) : track));
  return withOrder(ranked(others, now), id, { arrivedAt: stoppedAt + 1 });
}

/** What is left of a track once its position is dropped: enough to order and date its next fix, and to rank it. */
export function withoutFix({ id, arrivedAt, watermark, takenAt, movedAt, clockOffsetMs }: DeviceTrack): DeviceTrack {
  return { id, arrivedAt, watermark, takenAt, movedAt, clockOffsetMs, freshUntil: 0 };
}
