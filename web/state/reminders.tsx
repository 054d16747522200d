import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Reservation, Session } from '../../client/index.ts';
import { formatTime, plural } from '../ui/format.ts';
import { type Loaded, useEverySecond, useInterval } from '../ui/hooks.ts';
import { dismiss, remind } from '../ui/toasts.tsx';
import { serverNow } from './clock.ts';
import { useSessionEvent } from './live.ts';

const secondsLeft = (session: Session, { ends_at }: Reservation) => ends_at - serverNow(session) / 1000;

function Countdown({ session, reservation }: { session: Session; reservation: Reservation }) {
  useEverySecond();
  const minutes = Math.max(1, Math.round(secondsLeft(session, reservation) / 60));
  return (
    <>
      Your time at <bdi>{reservation.zone_name}</bdi> ends in {plural(minutes, 'minute')}, at{' '}
      {formatTime(reservation.ends_at)}.
    </>
  );
}

/** Shows one reminder for each reservation, until that is moved, cancelled or over. */
export function useReminders(session: Session, list: Loaded<Reservation[]>): void {
  const shown = useRef(new Map<string, Reservation>()).current;

  function keepOnly(holds: (reminded: Reservation) => boolean | undefined) {
    for (const [id, reminded] of shown) {
      if (holds(reminded)) continue;
      shown.delete(id);
      dismiss(id);
    }
  }

  useSessionEvent(session, 'reminder', (reminded) => {
    shown.set(reminded.reservation_id, reminded);
    remind(reminded.reservation_id, <Countdown session={session} reservation={reminded} />);
    // A list that was read before the reservation was made or moved would dismiss its reminder.
    list.invalidate();
  });

  useLayoutEffect(() => {
    keepOnly(({ reservation_id, ends_at }) =>
      list.value?.some((open) => open.reservation_id === reservation_id && open.ends_at === ends_at),
    );
  }, [list.value]);

  useInterval(() => keepOnly((reminded) => secondsLeft(session, reminded) > 0), 1);
}
