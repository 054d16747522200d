/** Generated days around one place, as phones of differing quality would report them. */
import type { Area, Sighting } from '../../lambdas/core/crossing.ts';
import { EARTH_RADIUS_METERS, RADIANS_PER_DEGREE } from '../../lambdas/platform/geo/distance.ts';
import { Random } from '../../test/support/random.ts';
import { countAt, type Track } from './count.ts';

export interface Phone {
  intervalSeconds: number;
  /** The standard deviation of its error along each axis. */
  noiseMeters: number;
  /** The share of fixes that are 200 m off and claim 2 m. As many again are up to 2 km off, and say so. */
  strayShare: number;
}

/** Metres east and north of the place's centre, once a second. */
type Path = { x: number; y: number }[];

const METERS_PER_DEGREE = EARTH_RADIUS_METERS * RADIANS_PER_DEGREE;
/** Half of the error's variance drifts, and forgets itself over this long. */
const DRIFT_SECONDS = 60;
const [WALKING, DRIVING] = [1.4, 12];

/** On the equator, where a degree is as long in both directions. */
export const placeOf = (radiusMeters: number): Area => ({ lat: 0, lng: 0, radiusMeters });

const sightingAt = (x: number, y: number, second: number): Sighting => ({
  lat: y / METERS_PER_DEGREE,
  lng: x / METERS_PER_DEGREE,
  at: second * 1000,
});

const between = (random: Random, low: number, high: number) => low + random.next() * (high - low);
const normal = (random: Random) => Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());

function pointAt(random: Random, meters: number) {
  const angle = 2 * Math.PI * random.next();
  return { x: meters * Math.cos(angle), y: meters * Math.sin(angle) };
}

function travel(path: Path, to: Path[number], speed: number): void {
  const from = path.at(-1) ?? to;
  const seconds = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / speed);
  for (let second = 1; second <= seconds; second++) {
    path.push({ x: from.x + ((to.x - from.x) * second) / seconds, y: from.y + ((to.y - from.y) * second) / seconds });
  }
}

function rest(path: Path, at: Path[number], seconds: number): void {
  for (let second = 0; second < seconds; second++) path.push(at);
}

function report(path: Path, { intervalSeconds, noiseMeters, strayShare }: Phone, random: Random): Track {
  const kept = Math.exp(-intervalSeconds / DRIFT_SECONDS);
  const part = noiseMeters * Math.SQRT1_2;
  const drift = { x: part * normal(random), y: part * normal(random) };
  const fixes: Sighting[] = [];
  let wasStray = true;
  for (const [second, { x, y }] of path.entries()) {
    if (second % intervalSeconds !== 0) continue;
    for (const axis of ['x', 'y'] as const) {
      drift[axis] = kept * drift[axis] + Math.sqrt(1 - kept ** 2) * part * normal(random);
    }
    const draw: number = wasStray || second + intervalSeconds >= path.length ? 1 : random.next();
    wasStray = draw < 2 * strayShare;
    const usual = { x: drift.x + part * normal(random), y: drift.y + part * normal(random) };
    const error =
      draw < strayShare ? pointAt(random, 200) : wasStray ? pointAt(random, between(random, 0, 2000)) : usual;
    // Phones state the radius that holds 68% of their fixes, which is 1.5 standard deviations.
    const accuracyMeters = draw < strayShare ? 2 : wasStray ? 2000 : 1.5 * noiseMeters;
    fixes.push({ ...sightingAt(x + error.x, y + error.y, second), accuracyMeters });
  }
  return { fixes, truth: path.flatMap(({ x, y }, second) => (second % 5 === 0 ? sightingAt(x, y, second) : [])) };
}

/** Four visits of 3 to 30 minutes, on foot or by car, with time spent 400 m to 2 km beyond the edge in between. */
export function visits({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const away = () => pointAt(random, radiusMeters + between(random, 400, 2000));
  const path: Path = [];
  rest(path, away(), 300);
  for (let visit = 0; visit < 4; visit++) {
    const speed = random.chance(0.5) ? WALKING : DRIVING;
    const [spot, next] = [pointAt(random, between(random, 0, radiusMeters * 0.6)), away()];
    travel(path, spot, speed);
    rest(path, spot, visit === 0 ? 185 : between(random, 185, 1800));
    travel(path, next, speed);
    rest(path, next, between(random, 180, 900));
  }
  return report(path, phone, random);
}

/** An hour of standing on the edge. */
export function hourAtTheEdge({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const path: Path = [];
  rest(path, pointAt(random, radiusMeters), 3600);
  return report(path, phone, random);
}

/** Coming from afar, on foot or by car, and then standing on the edge for an hour. One arrival is as right as none. */
export function stopAtTheEdge({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const spot = pointAt(random, radiusMeters);
  const scale = 1 + between(random, 400, 1000) / radiusMeters;
  const path: Path = [{ x: spot.x * scale, y: spot.y * scale }];
  travel(path, spot, random.chance(0.5) ? WALKING : DRIVING);
  rest(path, spot, 3600);
  return report(path, phone, random);
}

/** Five minutes of waiting up to 20 m outside the edge, as at a gate, and then a stay of just over 3 minutes. */
export function visitAfterWaiting({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const away = { x: radiusMeters + between(random, 400, 1000), y: 0 };
  const path: Path = [away];
  for (const [spot, seconds] of [
    [{ x: radiusMeters + between(random, 0, 20), y: 0 }, 300],
    [pointAt(random, between(random, 0, radiusMeters * 0.6)), 185],
    [away, 180],
  ] as const) {
    travel(path, spot, WALKING);
    rest(path, spot, seconds);
  }
  return report(path, phone, random);
}

/** A walk that passes up to 40 m outside the edge. */
export function walkPast({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const y = radiusMeters + between(random, 0, 40);
  const path: Path = [{ x: -radiusMeters - between(random, 400, 600), y }];
  travel(path, { x: radiusMeters + 400, y }, WALKING);
  return report(path, phone, random);
}

/** A drive straight through, at 30 to 90 km/h, with no stated speed. */
export function drivePast({ radiusMeters }: Area, phone: Phone, seed: number): Track {
  const random = new Random(seed);
  const y = between(random, 0, radiusMeters);
  const path: Path = [{ x: -between(random, 2000, 3000), y }];
  travel(path, { x: 3000, y }, between(random, 30, 90) / 3.6);
  return report(path, phone, random);
}

export interface Conditions {
  place: Area;
  phone: Phone;
}

export const conditionsOf = (radii: number[], noises: number[]): Conditions[] =>
  radii.flatMap((radius) =>
    [5, 15, 30, 60].flatMap((intervalSeconds) =>
      noises.map((noiseMeters) => ({
        place: placeOf(radius),
        phone: { intervalSeconds, noiseMeters, strayShare: 0.01 },
      })),
    ),
  );

export const CONDITIONS = conditionsOf([75, 150, 500], [5, 10, 20]);

/**
 * Where the fixes tell least. With a fix a minute, a slow drive through a large area can look like an arrival. With
 * noise of over a quarter of the radius, a few minutes at the edge can look like a stay, and the other way round.
 */
export const isHard = ({ place, phone }: Conditions) =>
  phone.intervalSeconds >= 60 || phone.noiseMeters > place.radiusMeters / 4;

/** The counts of `seeds` tracks in each of the conditions that `isWanted` picks. */
export const countGenerated = (
  make: typeof visits,
  isWanted: (conditions: Conditions) => boolean,
  seeds: number,
  firstSeed = 0,
  among = CONDITIONS,
) =>
  among.flatMap((conditions, index) =>
    Array.from({ length: isWanted(conditions) ? seeds : 0 }, (_, seed) =>
      countAt(conditions.place, make(conditions.place, conditions.phone, (firstSeed + seed) * among.length + index)),
    ),
  );
