/**
 * When someone has entered a round area, or left it. A plain inside-or-outside test flaps at the edge and believes every
 * stray fix, so here a crossing must stand uncontradicted for a while, and the fixes of an entry must add up to enough
 * evidence. Times are epoch milliseconds.
 */
import { afterVagueFix, firstOutside, whileOutside } from './crossing/approach.ts';
import { type Area, type Ring, ringOf, type Sighting } from './crossing/rings.ts';
import { CONFIRM_MS, OUTSIDE, type Standing } from './crossing/standing.ts';

export { type Area, isTelling, reachMeters, type Sighting } from './crossing/rings.ts';
export { CONFIRM_MS, isPlainlyOutside, OUTSIDE, type Standing } from './crossing/standing.ts';

export interface Crossing {
  event: 'enter' | 'leave';
  /** The time of the first fix on the new side. */
  at: number;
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

const firstStanding = (area: Area, ring: Ring, sighting: Sighting): Standing =>
  ring === 'inside' ? { insideSince: sighting.at } : firstOutside(area, ring, sighting);

function whileInside({ insideSince, pending }: Standing, ring: Ring, { at }: Sighting): Standing {
  return ring === 'far' ? { insideSince, pending: pending ?? { at, dueAt: at + CONFIRM_MS } } : { insideSince };
}
