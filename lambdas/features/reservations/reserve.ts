import { randomUUID } from 'node:crypto';
import { AppError } from '../../../protocol/errors.ts';
import {
  MAX_DAYS_AHEAD,
  MAX_OPEN_RESERVATIONS,
  type NewReservation,
  type Reservation,
  type ReservationList,
} from '../../../protocol/reservations.ts';
import type { Context } from '../../core/context.ts';
import { wantsEvent } from '../../core/emit-event.ts';
import { undoIfErased } from '../../core/users/erased.ts';
import { DAY_MS } from '../../core/users/visibility.ts';
import { zoneName } from '../zones/store.ts';
import { setTimers } from './reminders.ts';
import { type Booking, bookingsKey, changeBookings, openAmong, readBookings, removeBooking } from './store.ts';

const hasId = (reservationId: string) => (booking: Booking) => booking.reservation.reservation_id === reservationId;

export async function listReservations(ctx: Context, userKey: string): Promise<ReservationList> {
  const open = openAmong(ctx, await readBookings(ctx, userKey));
  return { reservations: open.map(({ reservation }) => reservation).sort((a, b) => a.ends_at - b.ends_at) };
}

export async function makeReservation(
  ctx: Context,
  userKey: string,
  { userId, ...request }: NewReservation & Pick<Booking, 'userId'>,
  askedAt = ctx.now(),
): Promise<Reservation> {
  const { zone_id, ends_at, reservation_id = randomUUID() } = request;
  const zone_name = await zoneName(ctx, zone_id);
  const made = await saveBooking(ctx, userKey, reservation_id, (existing, open) => {
    if (existing) {
      if (isRetryOf(existing, request)) return existing;
      throw new AppError(
        'invalid_request',
        'reservation_id belongs to a reservation with another zone_id or ends_at. Use a new ID, or PATCH that one.',
      );
    }
    checkEnd(ctx, ends_at);
    if (zone_name === undefined) throw new AppError('not_found', 'zone_id names no zone. See /v1/zones/nearby.');
    if (open.length >= MAX_OPEN_RESERVATIONS) {
      throw new AppError(
        'limit_reached',
        `A user can have ${MAX_OPEN_RESERVATIONS} open reservations. Cancel one first.`,
      );
    }
    const forEvents = wantsEvent(ctx, 'reservation.reminder') && { userId };
    const reservation = { reservation_id, zone_id, zone_name, ends_at };
    return { reservation, firstEndsAt: ends_at, askedAt, ...forEvents };
  });

  await undoIfErased(ctx, { userKey, since: askedAt }, () => ctx.durable.delete(bookingsKey(userKey)));
  return made;
}

const isRetryOf = ({ reservation, firstEndsAt }: Booking, { zone_id, ends_at }: NewReservation) =>
  reservation.zone_id === zone_id && [firstEndsAt, reservation.ends_at].includes(ends_at);

export function moveReservation(ctx: Context, userKey: string, reservationId: string, endsAt: number) {
  return saveBooking(ctx, userKey, reservationId, (existing) => {
    if (!existing)
      throw new AppError('not_found', 'No open reservation has this ID. It may have ended: make a new one.');
    // A retried move keeps its reminders, and their IDs.
    if (existing.reservation.ends_at === endsAt) return existing;
    checkEnd(ctx, endsAt);
    return { ...existing, reservation: { ...existing.reservation, ends_at: endsAt } };
  });
}

export function cancelReservation(ctx: Context, userKey: string, reservationId: string): Promise<void> {
  return removeBooking(ctx, userKey, hasId(reservationId));
}

function checkEnd(ctx: Context, endsAt: number): void {
  const aheadMs = endsAt * 1000 - ctx.now();
  if (aheadMs > 0 && aheadMs <= MAX_DAYS_AHEAD * DAY_MS) return;
  throw new AppError('invalid_request', `ends_at must be in the future, and at most ${MAX_DAYS_AHEAD} days ahead.`);
}

/** Stores what `decide` returns under an ID, with new timers, unless it returns the open booking that it was given. */
async function saveBooking(
  ctx: Context,
  userKey: string,
  reservationId: string,
  decide: (existing: Booking | undefined, open: Booking[]) => Omit<Booking, 'timersId'>,
): Promise<Reservation> {
  const timersId = randomUUID();
  let timersSet: Promise<void> | undefined;
  const saved = await changeBookings(ctx, userKey, async (bookings) => {
    const open = openAmong(ctx, bookings);
    const existing = open.find(hasId(reservationId));
    const decided = decide(existing, open);
    if (decided === existing) return undefined;

    const booking = { ...decided, timersId };
    timersSet ??= setTimers(ctx, userKey, booking);
    await timersSet;
    return [...bookings.filter((other) => !hasId(reservationId)(other)), booking];
  });
  return (saved.find(hasId(reservationId)) as Booking).reservation;
}
