// What the viewer shows of a share link, or of a tracking session that is no trip.
import type { FeedStatus, ShownFix, Viewer } from '../../client/index.ts';
import { approximateCell, circle } from '../map/camera.ts';
import { Marker } from '../map/markers.tsx';
import { Area, RangeRings } from '../map/shapes.tsx';
import type { Frame } from '../map/use-camera.ts';
import { Brand } from '../ui/blocks.tsx';
import { AREA_WIDTH, formatAgo, formatSpeed, formatTime } from '../ui/format.ts';
import { useUnits } from '../ui/units.ts';
import { STATUSES, useServerNow, type WatchingStatus } from './status.ts';

const FRAME_METERS = 500;
const AREA_HUE = 262;

export function frameOfPosition(fix?: ShownFix): Frame {
  const places = !fix ? [] : fix.approximate ? approximateCell(fix) : [fix, ...circle(fix, FRAME_METERS)];
  return { subject: `approximate ${fix?.approximate ?? false}`, places };
}

export function PositionLayers({ fix, isFresh }: { fix?: ShownFix; isFresh: boolean }) {
  if (!fix) return null;
  if (fix.approximate) return <Area place={fix} hue={AREA_HUE} label="Somewhere" />;
  return (
    <>
      <RangeRings center={fix} />
      <Marker place={fix}>
        <span class="me" role="img" aria-label="The shared position" data-stale={!isFresh} />
      </Marker>
    </>
  );
}

function Details({ fix, ageSeconds }: { fix: ShownFix; ageSeconds: number }) {
  const units = useUnits();
  const digits = fix.approximate ? 1 : 5;
  const coordinates = `${fix.lat.toFixed(digits)}, ${fix.lng.toFixed(digits)}`;
  return (
    <div class="text">
      <h2>Updated {formatAgo(0, ageSeconds)}</h2>
      <small>
        {fix.approximate ? `An area about ${AREA_WIDTH[units]} across, around ${coordinates}` : coordinates}
        {Boolean(fix.speed) && ` · ${formatSpeed(fix.speed ?? 0, units)}`}
      </small>
    </div>
  );
}

export function PositionSheet(props: { viewer: Viewer; status: WatchingStatus; fix?: ShownFix; feed?: FeedStatus }) {
  const { viewer, status, fix, feed } = props;
  const now = useServerNow(viewer);
  const { label, tone, text } = STATUSES[status];
  return (
    <div class="sheet">
      <div class="toolbar">
        <Brand />
        <span class="status" role="status" data-tone={tone}>
          {status === 'live' && feed?.permission === 'last-known' ? 'Last known' : label}
        </span>
      </div>
      {fix && <Details fix={fix} ageSeconds={viewer.ageSeconds() ?? 0} />}
      {text && <p>{text}</p>}
      {feed && <small>Shared until {formatTime(feed.expires_at, now)}</small>}
    </div>
  );
}
