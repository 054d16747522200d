import { deviceResult, type LocationsResult } from '../../../protocol/devices.ts';
import { fixesQuery, type NotShown } from '../../../protocol/fix.ts';
import type { Rejection } from '../../../protocol/values.ts';
import { batteryIn } from '../../core/fixes/admit.ts';
import { inOrderTaken, type Reading, resultOf } from '../../core/fixes/reading.ts';
import { recordFixes } from '../../core/fixes/record-fixes.ts';
import { toUser } from '../../core/fixes/user-fixes.ts';
import type { Call } from '../../core/http/route.ts';
import { isOnline } from '../../core/presence/presence.ts';
import { explainFailure } from '../../platform/failure.ts';
import { recordSourceFixes } from '../tracking/posted-fixes.ts';
import { type DeviceOutcome, noteOutcome } from './devices.ts';
import type { Poster } from './guards.ts';

const NOT_SHOWN: Record<NotShown, string | undefined> = {
  too_old:
    'The fix was too old to be shown. If the phone is online, correct its clock, send sent_at, or raise presence_ttl_seconds.',
  out_of_order: "The fix was not shown, as this device had sent a later one. If that goes on, check the phone's clock.",
  other_device: 'The position follows another device, which moved more recently.',
  imprecise: 'The fix was too imprecise to replace a recent, better one.',
  hidden: 'The fix was not shown, as it was taken before a stop or a pause.',
  // That is what the user chose for this device.
  history_only: undefined,
};

/**
 * Records the fixes that `read` finds, and notes on the device what became of them, also when either step throws.
 * `live` is missing if there were none.
 */
export async function recordPostedFixes(
  { ctx, caller, request, arrivedAt }: Call<Poster>,
  read: () => Reading,
): Promise<Omit<LocationsResult, 'live'> & { live?: boolean }> {
  const { sent_at: sentAt, instance } = fixesQuery.safeParse(request.query()).data ?? {};
  const delivery = { via: 'http', arrivedAt, sentAt, instance } as const;
  if ('isCourier' in caller) return recordSourceFixes(ctx, caller, delivery, read);
  const { userKey, device } = caller;
  const note = (outcome: DeviceOutcome) => device && noteOutcome(ctx, device, outcome);
  try {
    const reading = read();
    const { rejected: unreadable } = reading;
    if (reading.fixes.size === 0) {
      await note(unreadable[0] ? outcomeOf(unreadable[0]) : { result: 'no_position' });
      return { accepted: 0, rejected: unreadable };
    }
    const sent = inOrderTaken(reading);
    const { after, now, fixes } = await recordFixes(ctx, toUser(userKey), sent, {
      ...delivery,
      ttlSeconds: device?.ttlSeconds,
      deviceId: device?.id,
      isForHistoryOnly: device?.role === 'history',
    });
    const { accepted, not_shown: notShown, rejected } = resultOf(reading, fixes);
    const dropped = rejected.find((each) => !unreadable.includes(each));

    const outcome = accepted === 0 && dropped ? outcomeOf(dropped) : outcomeOfTaken(notShown, rejected);
    await note({ ...outcome, battery: batteryIn(sent.at(-1)) });
    return { accepted, live: isOnline(after, now), not_shown: notShown, rejected };
  } catch (error) {
    const failure = explainFailure(error, 'fixes');
    await note(outcomeOf(failure));
    throw failure;
  }
}

const outcomeOf = ({ code, message }: Omit<Rejection, 'index'>): DeviceOutcome => ({
  result: deviceResult.safeParse(code).data ?? 'unavailable',
  message,
});

const outcomeOfTaken = (notShown: NotShown | undefined, [problem]: Rejection[]): DeviceOutcome => ({
  result: notShown === 'too_old' ? notShown : 'ok',
  message: problem?.message ?? (notShown && NOT_SHOWN[notShown]),
  notShown,
});
