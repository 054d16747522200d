import { DAYS, type Schedule, type Settings } from '../../../protocol/settings.ts';

const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
export const DAY_MS = DAY_MINUTES * MINUTE_MS;
const WEEK_MINUTES = 7 * DAY_MINUTES;
/** Longer than any fix stays fresh. */
const HORIZON_MS = 25 * 60 * MINUTE_MS;
const WEEKDAYS: readonly string[] = DAYS;

/** The settings that decide whether a user is visible at a given time. */
type Visibility = Pick<Settings, 'mode' | 'paused_until' | 'schedule'>;

export const isPaused = (settings: Pick<Visibility, 'paused_until'>, at: number) =>
  at < (settings.paused_until ?? 0) * 1000;

export const isVisible = (settings: Visibility, at: number) => visibleUntil(settings, at) > at;

/** When friends stop seeing a user who is visible at `at`; no later than `at` for one who is not. */
export function visibleUntil(settings: Visibility, at: number): number {
  if (settings.mode === 'off' || isPaused(settings, at)) return 0;
  return settings.schedule ? openUntil(settings.schedule, at) : Number.POSITIVE_INFINITY;
}

/** A window is open while the clock on the wall is within it. Windows that touch or overlap count as one. */
function openUntil({ time_zone, windows }: Schedule, at: number): number {
  let time = Math.floor(at / MINUTE_MS) * MINUTE_MS;
  while (time < at + HORIZON_MS) {
    const minute = minuteOfWeek(time_zone, time);
    const left = Math.max(0, ...windows.map((window) => minutesLeft(window, minute)));
    if (left === 0) break;
    // Where the clocks change before the window ends, go only as far as they run evenly, and look again.
    let step = left;
    while (step > 1 && minuteOfWeek(time_zone, time + step * MINUTE_MS) !== (minute + step) % WEEK_MINUTES) step >>= 1;
    time += step * MINUTE_MS;
  }
  return time;
}

function minutesLeft({ days, from, to }: Schedule['windows'][number], minute: number): number {
  const start = minuteOfDay(from);
  const length = (minuteOfDay(to) - start + DAY_MINUTES) % DAY_MINUTES || DAY_MINUTES;
  const since = (day: string) => (minute - WEEKDAYS.indexOf(day) * DAY_MINUTES - start + WEEK_MINUTES) % WEEK_MINUTES;
  return length - Math.min(...days.map(since));
}

const minuteOfDay = (clock: string) => Number(clock.slice(0, 2)) * 60 + Number(clock.slice(3, 5));

const WALL_CLOCK = { weekday: 'short', hour: 'numeric', minute: 'numeric', hourCycle: 'h23' } as const;
const wallClocks = new Map<string, Intl.DateTimeFormat>();

function minuteOfWeek(timeZone: string, time: number): number {
  const wallClock = wallClocks.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { ...WALL_CLOCK, timeZone });
  wallClocks.set(timeZone, wallClock);
  const parts = wallClock.formatToParts(time);
  const part = (type: string) => parts.find((each) => each.type === type)?.value.toLowerCase() ?? '';
  return WEEKDAYS.indexOf(part('weekday')) * DAY_MINUTES + Number(part('hour')) * 60 + Number(part('minute'));
}
