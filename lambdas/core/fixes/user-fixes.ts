import { AppError } from '../../../protocol/errors.ts';
import { allFinished, inParallel } from '../../platform/parallel.ts';
import type { Context } from '../context.ts';
import { wantsEvent } from '../emit-event.ts';
import type { PresenceChange } from '../position-change.ts';
import { writePresenceChange } from '../presence/change-presence.ts';
import {
  isReplaced,
  type Presence,
  showsLastKnown,
  type UserSocket,
  withoutClosedSockets,
} from '../presence/presence.ts';
import { republish } from '../presence/publish.ts';
import { circlePeriods } from '../users/circle-shares.ts';
import { type Consent, type ConsentRecord, consentAt, consentRecordOf } from '../users/consent.ts';
import { readProfile } from '../users/profile.ts';
import { isPaused, isVisible, visibleUntil } from '../users/visibility.ts';
import { type Permission, takenAtOf } from './admit.ts';
import { type Delivery, trackIdOf } from './delivery.ts';
import { type DatedFix, isCurrent, latestTimeOf, UNTIMED_MARGIN_MS } from './fix-times.ts';
import type { CommitFixes } from './record-fixes.ts';

/** How long a fix stays fresh, unless its device has a time of its own. */
const FRESH_MS = 60_000;

/** A fix is stored only while somebody may be shown it. */
const takesFixes = (presence: Presence, now: number) =>
  !isPaused(presence.profile.settings, now) && (isVisible(presence.profile.settings, now) || showsLastKnown(presence));

/** Commits fixes to a user's presence. */
export const toUser =
  (userKey: string): CommitFixes<PresenceChange> =>
  (ctx, admit, delivery) => {
    const edit = async (before: Presence, now: number) => {
      if (!takesFixes(before, now)) {
        throw new AppError('sharing_off', 'Sharing is off, paused or outside its schedule, so nothing was stored.');
      }
      if (delivery.via === 'socket' && isReplaced(before, delivery)) {
        throw new AppError('unavailable', 'This socket has been replaced. Send the fix on the newest one.');
      }
      // An app that names no instance may be taking over from its own last socket.
      const tracks = delivery.via === 'socket' ? withoutClosedSockets(before, now) : before.tracks;
      const { log, fixes } = await admit(
        { rate: before.rate, tracks },
        {
          userKey,
          freshMs: FRESH_MS,
          showsStale: showsLastKnown(before) || Boolean(before.profile.settings.last_seen_seconds),
          async permissions(dated) {
            const record = await readConsent(ctx, userKey, before, dated);
            return (fix) => permissionFor(fix, delivery, before, consentAt(record, consentTime(fix)));
          },
        },
      );
      const hasReported = (socket: UserSocket) => isSender(socket, delivery) && log.tracks !== tracks;
      const sockets = before.sockets.map((socket) => (hasReported(socket) ? { ...socket, hasReported: true } : socket));
      return { presence: republish({ ...before, ...log, sockets }, now, ctx.config, trackIdOf(delivery)), fixes };
    };
    // A socket's fixes all reach one server, so its guess is nearly always right. But arrivals are queued before the write,
    // and a wrong guess could invent one.
    const mayGuess = delivery.via === 'socket' && !wantsEvent(ctx, 'friend.arrived');
    return writePresenceChange(ctx, userKey, edit, { mayGuess });
  };

const isSender = ({ id }: UserSocket, delivery: Delivery) => delivery.via === 'socket' && id === delivery.socketId;

function permissionFor(dated: DatedFix, delivery: Delivery, presence: Presence, consent: Consent): Permission {
  const { stoppedAt = 0, sockets, profile, tracks } = presence;
  const takenAt = takenAtOf(dated, delivery);
  const own = tracks.find(({ id }) => id === trackIdOf(delivery));
  const isLive = delivery.via === 'socket' && isCurrent(dated, own);
  // A socket that is not listed has closed, and its `$disconnect` has overtaken the fix.
  const isOpen = delivery.via === 'http' || sockets.some((socket) => isSender(socket, delivery));
  const isWanted = isOpen && (isLive || consent.toShare);
  const isAfterStop = dated.arrivedAt > stoppedAt && takenAt > stoppedAt - UNTIMED_MARGIN_MS;
  const friendsUntil = isLive || consent.toShowFriends ? visibleUntil(profile.settings, takenAt) : 0;
  return {
    toShare: consent.toShare,
    toKeep: consent.toKeep && profile.settings.history,
    toShow: isWanted && isAfterStop && !isPaused(profile.settings, takenAt),
    friendsUntil: friendsUntil <= takenAt ? 0 : Number.isFinite(friendsUntil) ? friendsUntil : undefined,
  };
}

const consentTime = ({ claimedAt, arrivedAt }: DatedFix) => latestTimeOf(claimedAt, arrivedAt);

/** Presence can judge the usual fix. Only one from before the last change of mind needs further reads. */
async function readConsent(
  ctx: Context,
  userKey: string,
  presence: Presence,
  dated: DatedFix[],
): Promise<ConsentRecord> {
  const { settings, settingsSince = 0 } = presence.profile;
  const current = { settings, optedInAt: 0, periods: [...presence.links, ...circlePeriods(presence)] };
  const isSettled = (time: number) => time >= settingsSince && consentAt(current, time).toShare;
  if (dated.map(consentTime).every(isSettled)) return current;
  const periods = inParallel(ctx.features, async (feature) => feature.sharingPeriods?.(ctx, userKey) ?? []);
  const [profile, byFeature] = await allFinished([readProfile(ctx, userKey), periods]);
  return consentRecordOf(profile, byFeature.flat());
}
