import type { Battery, Fix, NotShown } from '../../../protocol/fix.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Sighting } from '../crossing.ts';
import type { RecordedFixes } from '../position-change.ts';
import type { Consent } from '../users/consent.ts';
import { type Delivery, trackIdOf, UPGRADED_TRACK_ID } from './delivery.ts';
import { type DeviceTrack, RECENT_MS, ranked, withOrder, withReport } from './device-tracks.ts';
import { countFix, type FixRate } from './fix-rate.ts';
import {
  afterPostedFix,
  afterSocketFix,
  type DatedFix,
  dateFix,
  isCurrent,
  MAX_SOCKET_FIX_AGE_MS,
  postedClockOffset,
  socketClockOffset,
  timeOf,
} from './fix-times.ts';
/** The steps that every batch of fixes passes before it is written, whoever it belongs to. */

/** What a user's presence and a tracking session both remember of earlier fixes. */
export interface FixLog {
  rate?: FixRate;
  tracks: DeviceTrack[];
}

/** What may be done with one fix. */
export interface Permission extends Pick<Consent, 'toShare' | 'toKeep'> {
  /** False for a fix that may be kept but must not become the position, such as one from before a stop. */
  toShow: boolean;
  friendsUntil?: number;
}

export interface OwnersRules {
  /** The user whose position or tracking session it is. Missing for a courier, and for an admin's session. */
  userKey?: string;
  /** How long a fix stays fresh, unless its device has a time of its own. */
  freshMs: number;
  /** Whether somebody is shown the position even when it is stale. */
  showsStale: boolean;
  /** Whether a coarse fix replaces a recent, better one, which it would otherwise only renew. */
  takesCoarse?: boolean;
  /** Without it, everything is permitted. */
  permissions?(dated: DatedFix[]): Promise<(fix: DatedFix) => Permission>;
}

const ALL_PERMITTED: Permission = { toShare: true, toKeep: true, toShow: true };

/** A socket's fix says where its sender is now, whatever their clock reads. One over HTTP may have waited in a queue. */
export const takenAtOf = ({ fix, arrivedAt }: DatedFix, { via }: Delivery) =>
  via === 'socket' ? arrivedAt : timeOf(fix);

/** Limits, dates and orders a batch, and says what becomes of each fix. It writes nothing. */
export async function admitFixes(
  ctx: Platform,
  log: FixLog,
  fixes: Fix[],
  delivery: Delivery,
  rules: OwnersRules,
): Promise<{ log: FixLog; fixes: RecordedFixes }> {
  const rate = countFix(log.rate, ctx.now(), ctx.config.fixesPerMinute);
  const known = withUpgradedAdopted(log.tracks, delivery);
  const own = known.find(({ id }) => id === trackIdOf(delivery));
  const { arrivedAt } = delivery;
  const offsetMs = clockOffsetOf(fixes, delivery, own);
  const maxAgeMs = delivery.via === 'socket' ? MAX_SOCKET_FIX_AGE_MS : undefined;
  const dated = fixes.map((fix) => dateFix(fix, arrivedAt, { maxAgeMs, offsetMs }));

  const permissionFor = (await rules.permissions?.(dated)) ?? (() => ALL_PERMITTED);
  const judged = dated.map((each) => ({ ...each, ...permissionFor(each) }));
  const showable = judged.filter(({ toShow }) => toShow);
  const newest = (showable.length > 0 ? showable : judged).reduce((best, each) =>
    each.fix.timestamp >= best.fix.timestamp ? each : best,
  );
  const now = ctx.now();
  const placed = (before: DeviceTrack[], fix: DatedFix & Permission) =>
    place(before, fix, delivery, { ...rules, offsetMs }, now);
  // The fixes just before the newest are taken too, since it may be a coarse one that only renews them.
  const recent = showable
    .filter((each) => each !== newest && each.fix.timestamp > newest.fix.timestamp - RECENT_MS / 1000)
    .toSorted((a, b) => a.fix.timestamp - b.fix.timestamp)
    .reduce((before, each) => placed(before, each).tracks ?? before, known);
  const { tracks = recent, notShown } = placed(recent, newest);

  const isShown = (each: DatedFix) =>
    each === newest && (!notShown || notShown === 'other_device' || notShown === 'imprecise');
  const keptFrom = (now - ctx.config.historyHours * 3_600_000) / 1000;
  const refused = judged.flatMap((each): RecordedFixes['refused'] => {
    const code = !each.toShare ? 'sharing_off' : each.point.timestamp <= keptFrom ? 'too_old' : undefined;
    return code && !isShown(each) ? [{ fix: each.sent, code }] : [];
  });
  const toKeep = judged.filter(({ toKeep, point }) => toKeep && point.timestamp > keptFrom).map(({ point }) => point);
  const isIgnored = notShown === 'history_only' || notShown === 'out_of_order';
  const toJudge = isIgnored ? [] : showable.map((each) => sightingOf(each, delivery)).sort((a, b) => a.at - b.at);
  return { log: { rate, tracks }, fixes: { delivery, toKeep, toJudge, refused, notShown } };
}

/** Nothing if the fix doesn't state it. */
export const batteryIn = ({ battery_percent, charging }: Battery = {}): Battery | undefined =>
  battery_percent === undefined && charging === undefined ? undefined : { battery_percent, charging };

function sightingOf(dated: DatedFix, delivery: Delivery): Sighting {
  const { lat, lng, accuracy_meters: accuracyMeters, speed } = dated.fix;
  return { lat, lng, accuracyMeters, speed, at: takenAtOf(dated, delivery) };
}

function withUpgradedAdopted(tracks: DeviceTrack[], delivery: Delivery): DeviceTrack[] {
  if (delivery.via === 'socket' || delivery.isForHistoryOnly) return tracks;
  return tracks.map((track) => (track.id === UPGRADED_TRACK_ID ? { ...track, id: trackIdOf(delivery) } : track));
}

function clockOffsetOf(fixes: Fix[], delivery: Delivery, own: DeviceTrack | undefined): number {
  const { arrivedAt } = delivery;
  if (delivery.via === 'socket') return fixes[0] ? socketClockOffset(fixes[0], arrivedAt, own, own?.clockOffsetMs) : 0;
  const { sentAt } = delivery;
  return sentAt === undefined ? 0 : postedClockOffset(fixes, sentAt * 1000, arrivedAt, own?.clockOffsetMs);
}

/** The tracks with one more fix in them, and the reason if that fix is not the position. */
function place(
  tracks: DeviceTrack[],
  dated: DatedFix & Permission,
  delivery: Delivery,
  rules: OwnersRules & { offsetMs: number },
  now: number,
): { tracks?: DeviceTrack[]; notShown?: NotShown } {
  if (delivery.via === 'http' && delivery.isForHistoryOnly) return { notShown: 'history_only' };

  const id = trackIdOf(delivery);
  const own = tracks.find((track) => track.id === id);
  const takenAt = takenAtOf(dated, delivery);
  const freshUntil =
    takenAt + (delivery.via === 'http' && delivery.ttlSeconds ? delivery.ttlSeconds * 1000 : rules.freshMs);
  const order = delivery.via === 'socket' ? afterSocketFix(dated, own) : afterPostedFix(dated, own);
  if (!dated.toShow) {
    // A socket's next fix tells whether this one was really old, or comes from a slow clock.
    const isInDoubt = delivery.via === 'socket' && order && order.watermark !== own?.watermark && !isCurrent(dated);
    return { tracks: isInDoubt ? withOrder(tracks, id, order) : undefined, notShown: 'hidden' };
  }
  if (!order) {
    // Whatever its order, a socket's fix shows that the device is still there.
    const isRenewed = delivery.via === 'socket' && own?.fix && own.freshUntil > now && own.freshUntil < freshUntil;
    const renewed = tracks.map((track) => (track === own ? { ...own, freshUntil } : track));
    return { tracks: isRenewed ? ranked(renewed, now) : undefined, notShown: 'out_of_order' };
  }

  const { sent, fix, friendsUntil } = dated;
  const report = {
    id,
    ...order,
    fix,
    takenAt,
    freshUntil,
    friendsUntil,
    battery: batteryIn(sent),
    clockOffsetMs: rules.offsetMs || undefined,
  };
  const { tracks: next, isCoarse } = withReport(tracks, report, now, rules.takesCoarse);
  const isFirst = next[0]?.id === id;
  if (freshUntil <= now && !(isFirst && rules.showsStale)) return { tracks: next, notShown: 'too_old' };
  return { tracks: next, notShown: !isFirst ? 'other_device' : isCoarse ? 'imprecise' : undefined };
}
