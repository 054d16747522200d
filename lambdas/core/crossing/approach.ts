/** When someone at an area's edge has entered it: their fixes must add up to enough evidence, and they must have stopped. */
import { distanceMeters, EARTH_RADIUS_METERS, type Position, RADIANS_PER_DEGREE } from '../../platform/geo/distance.ts';
import { type Area, depthOf, errorOf, type Ring, type Sighting, SURE_DEPTH } from './rings.ts';
import { type Approach, CONFIRM_MS, type Offset, OUTSIDE, type PendingCrossing, type Standing } from './standing.ts';

/** The wait for someone whose fixes are barely inside, or who keeps travelling through a large area. */
const LONG_CONFIRM_MS = 150_000;
/** A tracker that saves power reports every five minutes on the road, so silence after a fast fix means little. */
const CONFIRM_AT_SPEED_MS = 330_000;
const DRIVING_METERS_PER_SECOND = 8;
const SLOW_METERS_PER_SECOND = 7;
/** Further than anyone walks while an entry is confirmed. */
const PASSING_METERS = 250;
/** A phone's error drifts, so all the fixes of this long say no more than one does. */
const DRIFT_MS = 60_000;
const MEAN_OVER_MS = 30_000;
/** A fix this far from the running mean is a drive or a stray. A walker never gets so far ahead of it. */
const LEAP_METERS = 150;
/** Fixes with more error than this often stray inside from the next street, so they get no further benefit of the doubt. */
const COARSE_METERS = 30;

// Evidence is depth times minutes.
/** Keeps one wild fix from settling the matter. */
const MAX_DEPTH = 6;
/** Noise on the edge never puts a fix this far outside. */
const AWAY_DEPTH = -4;
/** What a fix at the centre counts for at least, or coarse fixes could never outweigh a wait at the edge. */
const CENTRE_DEPTH = 2.5;
/** Makes the evidence sink while someone stands on the edge. */
const DOUBT = 0.5;
/** Evidence this low comes of some minutes on the edge, after which a fix from just inside is taken for noise. */
const HOVERING = -3;
const [MIN_EVIDENCE, MAX_EVIDENCE] = [-8, 4];

/** Fixes that are noisy for the area's size can never show much depth, so less is asked of them, up to a point. */
const evidenceNeeded = (area: Area, sighting: Sighting) =>
  Math.max(HOVERING, 2 - (10 * Math.min(COARSE_METERS, errorOf(sighting))) / area.radiusMeters);

/** A fix, as it compares with the area and with the approach so far. */
interface Step extends Sighting {
  ring: Ring;
  depth: number;
  /** The depth that it counts for as evidence. */
  weight: number;
  offset: Offset;
  elapsedMs: number;
  /** It is inside by more than noise explains. */
  isSure: boolean;
  leaps: boolean;
  isDriving: boolean;
  /** The approach was broken off long before it, so any entry is a new one. */
  isAfterBreak: boolean;
  evidenceNeeded: number;
}

const isNear = (ring: Ring) => ring === 'inside' || ring === 'brink';
const isAway = (ring: Ring, depth: number) => ring === 'far' || depth <= AWAY_DEPTH;

/** The standing that a first fix from outside sets. If it is near the edge, they may have stood there for long. */
export function firstOutside(area: Area, ring: Ring, sighting: Sighting): Standing {
  const depth = depthOf(area, sighting);
  if (isAway(ring, depth)) return OUTSIDE;
  const isUndecided = depth > -SURE_DEPTH || undefined;
  return { approach: { ...newApproach(area, sighting), evidence: MIN_EVIDENCE, isUndecided } };
}

/** A fix that shows no position still shows that the phone is reporting. Unless they have stopped, wait for its next. */
export function afterVagueFix(standing: Standing, { at }: Sighting): Standing {
  const { pending, approach } = standing;
  if (!pending || !approach || approach.since < approach.at) return standing;
  const dueAt = clamp(at + CONFIRM_MS, pending.dueAt, approach.at + LONG_CONFIRM_MS);
  return { approach, pending: { ...pending, dueAt } };
}

export function whileOutside(area: Area, { approach, pending }: Standing, ring: Ring, sighting: Sighting): Standing {
  const { at, accuracyMeters = 0, speed = 0 } = sighting;
  if (!approach && !isNear(ring)) return OUTSIDE;
  const before = approach ?? newApproach(area, sighting);
  const [depth, offset] = [depthOf(area, sighting), offsetOf(area, sighting)];
  // One fix may be a stray, so it takes a while away for the edge to be forgotten. Another device's may be from earlier.
  if (isAway(ring, depth) && Math.abs(at - before.at) >= CONFIRM_MS) return OUTSIDE;

  const shareInside = 1 - distanceMeters(area, sighting) / area.radiusMeters;
  const step: Step = {
    ...sighting,
    ring,
    depth,
    weight: ring === 'inside' ? clamp(depth, CENTRE_DEPTH * shareInside, MAX_DEPTH) : depth,
    offset,
    elapsedMs: approach ? Math.max(0, at - before.at) : DRIFT_MS / 2,
    isSure: depth >= SURE_DEPTH || shareInside >= 2 / 3,
    leaps: metersBetween(before.mean, offset) > leapMeters(area, before, sighting),
    isDriving: speed >= DRIVING_METERS_PER_SECOND,
    isAfterBreak: !pending && at - before.at > LONG_CONFIRM_MS,
    evidenceNeeded: evidenceNeeded(area, sighting),
  };
  const after = approachAfter(before, step);
  // A leap that suddenly claims far better accuracy decides what silence would mean, but the next fix forgets it.
  const isStray = step.leaps && accuracyMeters < before.accuracy / 2;
  if (after.isUndecided && ring === 'inside' && !isStray) return { insideSince: at };
  return { approach: isStray ? { ...before, accuracy: after.accuracy } : after, pending: entryOf(before, after, step) };
}

/** Between two spots that are both well inside, the last stretch of a drive is no reason to wait longer. */
function leapMeters(area: Area, before: Approach, sighting: Sighting): number {
  const depth = depthOf(area, sighting);
  // However coarse it is, a fix from outside contradicts a jump into the area.
  if (depth < 0) return LEAP_METERS;
  const meanDepth = (area.radiusMeters - Math.hypot(...before.mean)) / errorOf(sighting);
  const isWithin = meanDepth >= SURE_DEPTH && depth >= SURE_DEPTH;
  const slowly = Math.min(PASSING_METERS, (SLOW_METERS_PER_SECOND * (sighting.at - before.at)) / 1000);
  return Math.max(LEAP_METERS, 3 * errorOf(sighting), isWithin ? slowly : 0);
}

function evidenceAfter({ evidence }: Approach, { ring, weight, elapsedMs, leaps, isSure }: Step): number {
  if (!isNear(ring)) return Math.min(0, evidence);
  const kept = leaps && !isSure ? Math.min(0, evidence) : evidence;
  const gain = Math.min(1, elapsedMs / DRIFT_MS) * (weight - DOUBT);
  return clamp(Number((kept + gain).toFixed(3)), MIN_EVIDENCE, MAX_EVIDENCE);
}

function approachAfter(before: Approach, step: Step): Approach {
  const { at, ring, leaps, isAfterBreak } = step;
  const evidence = evidenceAfter(before, step);
  const since = leaps || step.isDriving || isAfterBreak || before.evidence <= HOVERING ? at : before.since;
  const isIn = ring === 'inside' && (step.isSure || evidence > HOVERING);
  // Noise puts some fixes of a stay outside, so those from the brink end no entry that has enough evidence.
  const staysIn = ring === 'brink' && since < at && evidence > step.evidenceNeeded;
  const earlier = isAfterBreak ? undefined : before.enteredAt;
  return {
    at: isAway(ring, step.depth) ? before.at : at,
    accuracy: Math.round(step.accuracyMeters ?? 0),
    mean: towards(before.mean, step.offset, leaps ? 1 : 1 - Math.exp(-step.elapsedMs / MEAN_OVER_MS)),
    since,
    evidence,
    enteredAt: isIn ? (earlier ?? at) : staysIn ? earlier : undefined,
    isUndecided: step.depth > -SURE_DEPTH && !(leaps && step.isSure) ? before.isUndecided : undefined,
  };
}

function entryOf(before: Approach, { enteredAt, since, evidence }: Approach, step: Step): PendingCrossing | undefined {
  const { at } = step;
  if (enteredAt === undefined || step.depth <= -1) return undefined;
  const due = (dueAt: number) => ({ at: enteredAt, dueAt });
  const isEnough = evidence > step.evidenceNeeded;
  // They may still be travelling, but have been inside for long.
  if (isEnough && before.evidence > 0 && at >= enteredAt + LONG_CONFIRM_MS) return due(at);
  if (step.isDriving) return due(at + CONFIRM_AT_SPEED_MS);
  // Each further fix puts this off, so only silence confirms it.
  if (!isEnough) return due(at + CONFIRM_MS);
  const stoppedInsideAt = Math.max(enteredAt, since);
  if (step.evidenceNeeded >= 0) return due(Math.max(at, stoppedInsideAt + CONFIRM_MS));
  // In a small area, noise puts the first fixes of a short stay outside, so their time counts towards the long wait.
  const latest = (errorOf(step) > COARSE_METERS ? stoppedInsideAt : since) + LONG_CONFIRM_MS;
  return due(clamp((evidence > 0 ? stoppedInsideAt : at) + CONFIRM_MS, at, latest));
}

function newApproach(area: Area, sighting: Sighting): Approach {
  const { at, accuracyMeters = 0 } = sighting;
  return { at, accuracy: Math.round(accuracyMeters), mean: offsetOf(area, sighting), since: at, evidence: 0 };
}

/** In whole metres, on a flat map around the centre. */
function offsetOf(centre: Position, { lat, lng }: Position): Offset {
  const east = Math.sin((lng - centre.lng) * RADIANS_PER_DEGREE) * Math.cos(lat * RADIANS_PER_DEGREE);
  const north = (lat - centre.lat) * RADIANS_PER_DEGREE;
  return [Math.round(east * EARTH_RADIUS_METERS), Math.round(north * EARTH_RADIUS_METERS)];
}

const metersBetween = (a: Offset, b: Offset) => Math.hypot(a[0] - b[0], a[1] - b[1]);

const towards = (from: Offset, to: Offset, share: number): Offset => [
  Math.round(from[0] + share * (to[0] - from[0])),
  Math.round(from[1] + share * (to[1] - from[1])),
];

/** `low` wins where the bounds cross. */
const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));
