import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Reservation } from '../../client/index.ts';
import { serverNow } from '../state/clock.ts';
import { useMe } from '../state/me.ts';
import { ListSection, Titled } from '../ui/blocks.tsx';
import { Button, Field, Form, type ReadField } from '../ui/controls.tsx';
import { ConfirmButton } from '../ui/dialogs.tsx';
import { formatDuration, formatTime } from '../ui/format.ts';
import { useEverySecond } from '../ui/hooks.ts';
import { settle } from '../ui/steady.ts';
import { toast } from '../ui/toasts.tsx';

const EXTENSION_MINUTES = 15;
const MAX_MINUTES = 30 * 24 * 60;

function ReservationRow({ reservation: { reservation_id: id, zone_name, ends_at } }: { reservation: Reservation }) {
  const { config, session, extendReservation, endReservation } = useMe();
  useEverySecond();
  const secondsLeft = ends_at - serverNow(session) / 1000;
  return (
    <div class="row">
      <Titled title={zone_name}>
        {secondsLeft > 0 ? `${formatDuration(secondsLeft)} left · ${formatTime(ends_at)}` : 'Ended'}
      </Titled>
      {secondsLeft > 0 && !config.admin_only.includes('reservations') && (
        <div class="buttons">
          <Button onClick={() => extendReservation(id, EXTENSION_MINUTES)}>+{EXTENSION_MINUTES} min</Button>
          <ConfirmButton action="End" title="End this reservation?" onConfirm={() => endReservation(id)}>
            Your time at <bdi class="quoted">{zone_name}</bdi> ends now.
          </ConfirmButton>
        </div>
      )}
    </div>
  );
}

export const Reservations = () => (
  <ListSection title="Your reservations" from={useMe().reservations} keyOf={({ reservation_id }) => reservation_id}>
    {(reservation) => <ReservationRow reservation={reservation} />}
  </ListSection>
);

export function Reserve({ zoneId, onDone }: { zoneId: string; onDone(): void }) {
  const me = useMe();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // On a phone it opens beyond the panel's edge.
    element.current?.scrollIntoView({ block: 'nearest' });
    settle();
    return () => settle();
  }, []);

  async function reserve(field: ReadField) {
    const { ends_at } = await me.reserve(zoneId, Number(field('minutes')));
    toast(`Reserved until ${formatTime(ends_at)}.`);
    // Reservations are listed at the top.
    element.current?.closest('.panel')?.scrollTo({ top: 0 });
    onDone();
  }
  return (
    <div ref={element} class="padded">
      <Form inline submit="Reserve" onSubmit={reserve}>
        <Field label="Minutes" name="minutes" type="number" required min={1} max={MAX_MINUTES} defaultValue="60" />
      </Form>
    </div>
  );
}
