import { useRef } from 'preact/hooks';
import type { Client, Reservation, Session } from '../../client/index.ts';
import { explain, Problem } from '../ui/errors.ts';
import { serverNow } from './clock.ts';
import type { MyStore } from './store.ts';

const HAS_ENDED = 'That reservation has already ended.';

/** Changes of my reservations. Times go by the server's clock. */
export function useReservationChanges(client: Client, session: Session, { write }: MyStore) {
  /** For each zone, the last attempt that failed. It may have been booked all the same, with only its reply lost. */
  const unanswered = useRef(new Map<string, { id: string; minutes: number }>()).current;

  const findOpen = async (id: string) =>
    (await client.listReservations()).find(({ reservation_id }) => reservation_id === id);

  async function reserve(zone_id: string, minutes: number): Promise<Reservation> {
    const earlier = unanswered.get(zone_id);
    const booked = earlier && (await findOpen(earlier.id));
    if (booked && earlier.minutes === minutes) return booked;

    const reservation_id = earlier?.id ?? crypto.randomUUID();
    const ends_at = Math.floor(serverNow(session) / 1000 + minutes * 60);
    if (booked) return client.moveReservation(reservation_id, ends_at);
    unanswered.set(zone_id, { id: reservation_id, minutes });
    return client.reserve({ zone_id, ends_at, reservation_id });
  }

  /** It adds to the end that the server has now, which another device may have moved since the list was loaded. */
  async function extend(id: string, minutes: number): Promise<void> {
    const open = await findOpen(id);
    if (!open) throw new Problem(HAS_ENDED);
    await client
      .moveReservation(id, open.ends_at + minutes * 60)
      .catch(explain({ not_found: HAS_ENDED, invalid_request: 'A reservation can end at most 30 days from now.' }));
  }

  return {
    async reserve(zoneId: string, minutes: number) {
      const made = await write('reservations', reserve(zoneId, minutes)).catch(
        explain({ not_found: 'That zone no longer exists.' }),
      );
      unanswered.delete(zoneId);
      return made;
    },
    extendReservation: (id: string, minutes: number) => write('reservations', extend(id, minutes)),
    endReservation: (id: string) => write('reservations', client.cancelReservation(id)),
  };
}
