import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { HistoryPoint } from '../../client/index.ts';
import { TrailLine } from '../map/shapes.tsx';
import { serverNow } from '../state/clock.ts';
import { useMe, useScene } from '../state/me.ts';
import { Notice, Titled, WhenLoaded } from '../ui/blocks.tsx';
import { formatTime, plural } from '../ui/format.ts';
import { useInterval, useLoaded } from '../ui/hooks.ts';

const UPDATE_SECONDS = 5;
/** An update asks only for newer points. Reading it whole also finds a tracker's backlog, and an erasure elsewhere. */
const READ_WHOLE_MS = 60_000;

interface Period {
  name: string;
  from?: Date;
  to?: Date;
}

/** All that is kept, and then each day of it by this device's calendar, the latest first. */
function periodsOf(hours: number, nowMs: number): Period[] {
  const now = new Date(nowMs);
  const midnight = (daysAgo: number) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  const periods: Period[] = [
    { name: `Last ${hours > 48 ? plural(Math.ceil(hours / 24), 'day') : plural(hours, 'hour')}` },
  ];
  for (let daysAgo = 0; midnight(daysAgo - 1).getTime() > nowMs - hours * 3_600_000; daysAgo++) {
    const from = midnight(daysAgo);
    const date = from.toLocaleDateString(undefined, { weekday: 'short', month: 'short', day: 'numeric' });
    periods.push({
      name: ['Today', 'Yesterday'][daysAgo] ?? date,
      from,
      to: new Date(midnight(daysAgo - 1).getTime() - 1),
    });
  }
  return periods;
}

interface Source {
  /** Gives null if the trail is not, or no longer, shared with me. */
  read(range: { from?: Date | number; to?: Date }): Promise<HistoryPoint[] | null>;
  /** What to say if there are no points, and if there is no access. */
  whenEmpty: string;
  whenClosed?: string;
}

function Points({ name, from, to, ...source }: Period & Source) {
  const { connection } = useMe();
  const held = useRef({ points: [] as HistoryPoint[], readWholeAt: 0 });

  async function load() {
    const { points, readWholeAt } = held.current;
    const last = Date.now() - readWholeAt < READ_WHOLE_MS ? points.at(-1) : undefined;
    const read = await source.read({ from: last?.timestamp ?? from, to });
    if (!read) {
      held.current = { points: [], readWholeAt: 0 };
      return null;
    }
    const newer = read.filter(({ timestamp }) => !last || timestamp > last.timestamp);
    held.current = last
      ? { points: newer.length ? [...points, ...newer] : points, readWholeAt }
      : { points: newer, readWholeAt: Date.now() };
    return held.current.points;
  }

  const trail = useLoaded(load);
  useInterval(() => connection.status === 'open' && trail.reload(), UPDATE_SECONDS);
  const places = trail.value ?? [];
  const [first, last] = [places[0], places.at(-1)];
  useScene(() => first && { subject: `trail ${name}`, places, layer: <TrailLine places={places} /> }, [trail.value]);

  return (
    <WhenLoaded from={trail}>
      {() =>
        first && last ? (
          <div class="row">
            <Titled title={plural(places.length, 'position')}>
              {[...new Set([first, last].map(({ timestamp }) => formatTime(timestamp)))].join(' to ')}
            </Titled>
          </div>
        ) : (
          <Notice
            icon="trail"
            title="No trail"
            text={(trail.value === null && source.whenClosed) || source.whenEmpty}
          />
        )
      }
    </WhenLoaded>
  );
}

/** A trail on the map, with a choice of day. A new `version` reads it afresh. `children` are more rows of its card. */
export function TrailByDay(props: Source & { title: string; version?: number; children?: ComponentChildren }) {
  const { title, version, children, ...source } = props;
  const { config, session } = useMe();
  const [chosen, choose] = useState<string>();
  const periods = periodsOf(config.history_hours, serverNow(session));
  const period = periods.find(({ name }) => name === chosen) ?? periods[0];
  return (
    <>
      <div class="toolbar">
        <h2>
          <bdi>{title}</bdi>
        </h2>
        <select aria-label="Day" value={period?.name} onChange={({ currentTarget }) => choose(currentTarget.value)}>
          {periods.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <div class="card">
        {period && <Points key={`${period.from} ${version}`} {...period} {...source} />}
        {children}
      </div>
    </>
  );
}
