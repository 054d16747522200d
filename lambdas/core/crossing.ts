/**
 * When someone has entered a round area, or left it. A plain inside-or-outside test flaps at the edge and believes every
 * stray fix, so here a crossing must stand uncontradicted for a while, and the fixes of an entry must add up to enough
 * evidence. Times are epoch milliseconds.
 */
import { distanceMeters, EARTH_RADIUS_METERS, type Position, RADIANS_PER_DEGREE } from '../platform/geo/distance.ts';

export interface Area extends Position {
  radiusMeters: number;
}

/** A fix, as far as the rule looks at it. */
export interface Sighting extends Position {
  at: number;
  accuracyMeters?: number;
  /** In metres a second, if the device states it. */
  speed?: number;
}

/** Where someone stands towards one area. */
export interface Standing {
  /** When they came in. Missing while they are outside. */
  insideSince?: number;
  pending?: PendingCrossing;
  approach?: Approach;
}

/** A crossing that has been seen but not confirmed. */
export interface PendingCrossing {
  at: number;
  /** It is confirmed at this time, unless a fix from before then says otherwise. */
  dueAt: number;
}

/** What is known of someone who has reached the edge, but has not entered yet. */
export interface Approach {
  /** The time of their latest fix near the area, and the accuracy that their latest fix claimed. */
  at: number;
  accuracy: number;
  /** The running mean of their fixes, in metres east and north of the centre. */
  mean: Offset;
  /** Since when they have not driven, leapt or hovered. */
  since: number;
  /** That they are inside, and not on the edge: each fix's depth less `DOUBT`, added up by the minute (a CUSUM test). */
  evidence: number;
  /** The time of the first fix inside, for as long as that may have been their entry. */
  enteredAt?: number;
  /** They were first seen at the edge, and no fix has told on which side. */
  isUndecided?: true;
}

type Offset = [east: number, north: number];

export interface Crossing {
  event: 'enter' | 'leave';
  /** The time of the first fix on the new side. */
  at: number;
}

export const OUTSIDE: Standing = {};

/** Longer than the minute in which a stray fix is contradicted, and short enough for a timer to act within 90 s. */
export const CONFIRM_MS = 75_000;
/** The wait for someone whose fixes are barely inside, or who keeps travelling through a large area. */
const LONG_CONFIRM_MS = 150_000;
/** A tracker that saves power reports every five minutes on the road, so silence after a fast fix means little. */
const CONFIRM_AT_SPEED_MS = 330_000;
const DRIVING_METERS_PER_SECOND = 8;
const SLOW_METERS_PER_SECOND = 7;
/** Further than anyone walks while an entry is confirmed. */
const PASSING_METERS = 250;
const MAX_ACCURACY_METERS = 1000;
/** Indoors, phones often claim 65 to 100 m, which must do for the smallest area too. */
const USABLE_ACCURACY_METERS = 100;
/** No phone is better than this, whatever it claims. */
const LEAST_ERROR_METERS = 10;
/** A phone's error drifts, so all the fixes of this long say no more than one does. */
const DRIFT_MS = 60_000;
const MEAN_OVER_MS = 30_000;
/** A fix this far from the running mean is a drive or a stray. A walker never gets so far ahead of it. */
const LEAP_METERS = 150;

// A fix's depth is how far inside it is, in multiples of its error. Evidence is depth times minutes.
/** Noise on the edge gives this depth to one fix in 700. */
const SURE_DEPTH = 2;
/** Keeps one wild fix from settling the matter. */
const MAX_DEPTH = 6;
/** Makes the evidence sink while someone stands on the edge. */
const DOUBT = 0.5;
/** Evidence this low comes of some minutes on the edge, after which a fix from just inside is taken for noise. */
const HOVERING = -3;
const [MIN_EVIDENCE, MAX_EVIDENCE] = [-8, 4];

const errorOf = ({ accuracyMeters = 0 }: Sighting) => Math.max(accuracyMeters, LEAST_ERROR_METERS);
const depthOf = (area: Area, sighting: Sighting) =>
  (area.radiusMeters - distanceMeters(area, sighting)) / errorOf(sighting);

/** Fixes that are coarse for the area's size can never show much depth, so less is asked of them. */
const evidenceNeeded = (area: Area, sighting: Sighting) =>
  Math.max(HOVERING, 2 - (10 * errorOf(sighting)) / area.radiusMeters);

/** How far outside an area a fix may be, and still be from someone inside. */
export const reachMeters = (sighting: Sighting) => Math.min(50, 1.5 * errorOf(sighting));

/** Whether they are outside with nothing under way. Only a fix within `reachMeters` of the area changes that. */
export const isPlainlyOutside = (standing: Standing | undefined) =>
  standing !== undefined && Object.values(standing).every((part) => part === undefined);

/** Whether a fix is precise enough to tell anything about any area. */
export const isTelling = ({ accuracyMeters = 0 }: Sighting) => accuracyMeters <= MAX_ACCURACY_METERS;

/** From the centre outwards. `brink` is within the fix's reach of the edge, and `far` is far enough to have left. */
type Ring = 'inside' | 'brink' | 'margin' | 'far';

function ringOf(area: Area, sighting: Sighting): Ring | undefined {
  if (!isTelling(sighting)) return undefined;
  const { accuracyMeters = 0 } = sighting;
  const beyond = distanceMeters(area, sighting) - area.radiusMeters;
  if (beyond > Math.max(75, area.radiusMeters / 10) + 1.5 * accuracyMeters) return 'far';
  if (accuracyMeters > Math.max(USABLE_ACCURACY_METERS, area.radiusMeters)) return undefined;
  return beyond <= 0 ? 'inside' : beyond <= reachMeters(sighting) ? 'brink' : 'margin';
}

/** The standing once the clock has reached `time` with no further fix, and the crossing that this confirms. */
export function afterSilence(standing: Standing, time: number): { standing: Standing; crossing?: Crossing } {
  const { pending, insideSince } = standing;
  if (!pending || pending.dueAt > time) return { standing };
  return insideSince === undefined
    ? { standing: { insideSince: pending.at }, crossing: { event: 'enter', at: pending.at } }
    : { standing: OUTSIDE, crossing: { event: 'leave', at: pending.at } };
}

/**
 * The rule. Give it one person's fixes in the order of their times, and call `afterSilence` if none has come by
 * `pending.dueAt`. With no standing, the first fix that tells anything sets one and is no crossing.
 */
export function afterSighting(
  area: Area,
  before: Standing | undefined,
  sighting: Sighting,
): { standing?: Standing; crossing?: Crossing } {
  const ring = ringOf(area, sighting);
  if (!before) return { standing: ring && firstStanding(area, ring, sighting) };
  const { standing, crossing } = afterSilence(before, sighting.at);
  if (!ring) return { standing: afterVagueFix(standing, sighting), crossing };
  if (standing.insideSince !== undefined) return { standing: whileInside(standing, ring, sighting), crossing };
  return { standing: whileOutside(area, standing, ring, sighting), crossing };
}

function firstStanding(area: Area, ring: Ring, sighting: Sighting): Standing {
  if (ring === 'inside') return { insideSince: sighting.at };
  if (ring === 'far') return OUTSIDE;
  const isUndecided = depthOf(area, sighting) > -SURE_DEPTH || undefined;
  return { approach: { ...newApproach(area, sighting), evidence: MIN_EVIDENCE, isUndecided } };
}

/** A fix that shows no position still shows that the phone is reporting. Unless they have stopped, wait for its next. */
function afterVagueFix(standing: Standing, { at }: Sighting): Standing {
  const { pending, approach } = standing;
  if (!pending || !approach || approach.since < approach.at) return standing;
  const dueAt = clamp(at + CONFIRM_MS, pending.dueAt, approach.at + LONG_CONFIRM_MS);
  return { approach, pending: { ...pending, dueAt } };
}

function whileInside({ insideSince, pending }: Standing, ring: Ring, { at }: Sighting): Standing {
  return ring === 'far' ? { insideSince, pending: pending ?? { at, dueAt: at + CONFIRM_MS } } : { insideSince };
}

/** A fix, as it compares with the area and with the approach so far. */
interface Step extends Sighting {
  ring: Ring;
  depth: number;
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

function whileOutside(area: Area, { approach, pending }: Standing, ring: Ring, sighting: Sighting): Standing {
  const { at, accuracyMeters = 0, speed = 0 } = sighting;
  if (!approach && !isNear(ring)) return OUTSIDE;
  const before = approach ?? newApproach(area, sighting);
  // One far fix may be a stray, so it takes a while away for the edge to be forgotten.
  if (ring === 'far' && at >= before.at + CONFIRM_MS) return OUTSIDE;

  const [depth, offset] = [depthOf(area, sighting), offsetOf(area, sighting)];
  const step: Step = {
    ...sighting,
    ring,
    depth,
    offset,
    elapsedMs: approach ? Math.max(0, at - before.at) : DRIFT_MS / 2,
    isSure: depth >= SURE_DEPTH || distanceMeters(area, sighting) <= area.radiusMeters / 3,
    leaps: metersBetween(before.mean, offset) > leapMeters(area, before, sighting),
    isDriving: speed >= DRIVING_METERS_PER_SECOND,
    isAfterBreak: !pending && at - before.at > LONG_CONFIRM_MS,
    evidenceNeeded: evidenceNeeded(area, sighting),
  };
  const after = approachAfter(before, step);
  // A leap that suddenly claims far better accuracy decides what silence would mean, but the next fix forgets it.
  const isStray = step.leaps && accuracyMeters < before.accuracy / 2;
  if (before.isUndecided && ring === 'inside' && !isStray) return { insideSince: at };
  return { approach: isStray ? { ...before, accuracy: after.accuracy } : after, pending: entryOf(before, after, step) };
}

/** Between two spots that are both well inside, the last stretch of a drive is no reason to wait longer. */
function leapMeters(area: Area, before: Approach, sighting: Sighting): number {
  const meanDepth = (area.radiusMeters - Math.hypot(...before.mean)) / errorOf(sighting);
  const isWithin = meanDepth >= SURE_DEPTH && depthOf(area, sighting) >= SURE_DEPTH;
  const slowly = Math.min(PASSING_METERS, (SLOW_METERS_PER_SECOND * (sighting.at - before.at)) / 1000);
  return Math.max(LEAP_METERS, 3 * errorOf(sighting), isWithin ? slowly : 0);
}

function evidenceAfter({ evidence }: Approach, { ring, depth, elapsedMs, leaps, isSure }: Step): number {
  if (!isNear(ring)) return Math.min(0, evidence);
  const kept = leaps && !isSure ? Math.min(0, evidence) : evidence;
  const gain = Math.min(1, elapsedMs / DRIFT_MS) * (Math.min(depth, MAX_DEPTH) - DOUBT);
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
    at: ring === 'far' ? before.at : at,
    accuracy: Math.round(step.accuracyMeters ?? 0),
    mean: towards(before.mean, step.offset, leaps ? 1 : 1 - Math.exp(-step.elapsedMs / MEAN_OVER_MS)),
    since,
    evidence,
    enteredAt: isIn ? (earlier ?? at) : staysIn ? earlier : undefined,
    isUndecided: step.depth > -SURE_DEPTH ? before.isUndecided : undefined,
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
  const waitsFrom = evidence > 0 ? Math.max(enteredAt, since) : at;
  return due(clamp(waitsFrom + CONFIRM_MS, at, since + LONG_CONFIRM_MS));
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
