// What a customer reads about their delivery. Every time here is judged by the server's clock.
import type { Trip, TripOutcome, Viewer } from '../../client/index.ts';
import { formatEstimate, TRIP_STATUSES } from '../trips/words.ts';
import { SplashNotice } from '../ui/blocks.tsx';
import { formatAgo, formatDistance, formatTime } from '../ui/format.ts';
import { Icon } from '../ui/icons.tsx';
import { useUnits } from '../ui/units.ts';
import { STATUSES, useServerNow, type WatchingStatus } from './status.ts';

const UNLABELLED = 'Your delivery';

const ENDINGS = {
  completed: { icon: 'check', title: 'Delivered', text: 'This delivery is complete.' },
  cancelled: { icon: 'close', title: 'Cancelled', text: 'This delivery was cancelled. Ask the sender for details.' },
  unknown: { icon: 'hidden', title: 'This link has ended', text: 'Ask the sender for news of your delivery.' },
} as const;

export const TripEnded = ({ outcome }: { outcome?: TripOutcome }) => (
  <SplashNotice heading={UNLABELLED} {...ENDINGS[outcome ?? 'unknown']} />
);

/** Why the map has no courier on it. */
const ABSENCES: Partial<Record<Trip['status'], string>> = {
  waiting: "The courier hasn't set off yet. This page updates by itself.",
  en_route: 'The courier is still too far away to be shown. They appear on the map once they are near.',
};

function Progress({ status }: Pick<Trip, 'status'>) {
  const [, ...steps] = Object.keys(TRIP_STATUSES);
  return (
    <div class="progress" aria-hidden="true">
      {steps.map((step, index) => (
        <span key={step} data-done={index <= steps.indexOf(status)} />
      ))}
    </div>
  );
}

function Arrival({ trip, now }: { trip: Trip; now?: number }) {
  if (trip.eta_source === 'backend' && trip.eta_at !== null) {
    const isOverdue = now !== undefined && now >= trip.eta_at + 60;
    // With the server's time unknown, no day passes for today, so the date is given too.
    return (
      <p class="arrival">
        {isOverdue ? 'Was due' : 'Due'} <strong>{formatTime(trip.eta_at, now ?? 0)}</strong>
      </p>
    );
  }
  const range = now !== undefined && formatEstimate(trip, now);
  if (!range) return null;
  return (
    <p class="arrival">
      Estimated in <strong>{range}</strong>
    </p>
  );
}

export function TripSheet({ viewer, status, trip }: { viewer: Viewer; status: WatchingStatus; trip: Trip }) {
  const now = useServerNow(viewer);
  const units = useUnits();
  const ageSeconds = viewer.ageSeconds();
  // A customer who is waiting for a position is connected all the same.
  const { label, tone, text } = STATUSES[status === 'waiting' ? 'live' : status];
  const hasArrived = trip.status === 'arrived';
  const remark = status === 'waiting' ? ABSENCES[trip.status] : text;
  const distance = trip.distance_meters !== null && !hasArrived && formatDistance(trip.distance_meters, units);
  return (
    <div class="sheet">
      <div class="toolbar">
        <h1>
          <bdi class="name">{trip.label ?? UNLABELLED}</bdi>
        </h1>
        <span class="status" role="status" data-tone={tone}>
          {label}
        </span>
      </div>
      <h2 class="headline" aria-live="polite">
        {TRIP_STATUSES[trip.status]}
      </h2>
      {trip.destination && <Progress status={trip.status} />}
      {status !== 'connecting' && <Arrival trip={trip} now={now} />}
      {remark && <p>{remark}</p>}
      {ageSeconds !== undefined && (
        <small>
          {distance ? `${distance} away · updated` : 'Updated'} {formatAgo(0, ageSeconds)}
        </small>
      )}
      {trip.destination?.label && (
        <p class="address">
          <Icon name="home" />
          <span class="unseen">To</span>
          <bdi>{trip.destination.label}</bdi>
        </p>
      )}
    </div>
  );
}
