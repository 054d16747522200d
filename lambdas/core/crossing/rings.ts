/** What one fix tells of a round area: on which side of the edge it is, and how surely. Times are epoch milliseconds. */
import { distanceMeters, type Position } from '../../platform/geo/distance.ts';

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

/** From the centre outwards. `brink` is within the fix's reach of the edge, and `far` is far enough to have left. */
export type Ring = 'inside' | 'brink' | 'margin' | 'far';

const MAX_ACCURACY_METERS = 1000;
/** Indoors, phones often claim 65 to 100 m, which must do for the smallest area too. */
const USABLE_ACCURACY_METERS = 100;
/** No phone is better than this, whatever it claims. */
const LEAST_ERROR_METERS = 10;
/** Noise on the edge gives this depth to one fix in 700. */
export const SURE_DEPTH = 2;

export const errorOf = ({ accuracyMeters = 0 }: Sighting) => Math.max(accuracyMeters, LEAST_ERROR_METERS);

/** How far inside a fix is, in multiples of its error. It is negative outside. */
export const depthOf = (area: Area, sighting: Sighting) =>
  (area.radiusMeters - distanceMeters(area, sighting)) / errorOf(sighting);

/** How far outside an area a fix may be, and still be from someone inside. */
export const reachMeters = (sighting: Sighting) => Math.min(50, 1.5 * errorOf(sighting));

/** Whether a fix is precise enough to tell anything about any area. */
export const isTelling = ({ accuracyMeters = 0 }: Sighting) => accuracyMeters <= MAX_ACCURACY_METERS;

/** Nothing if the fix is too coarse for this area. */
export function ringOf(area: Area, sighting: Sighting): Ring | undefined {
  if (!isTelling(sighting)) return undefined;
  const { accuracyMeters = 0 } = sighting;
  const beyond = distanceMeters(area, sighting) - area.radiusMeters;
  if (beyond > Math.max(75, area.radiusMeters / 10) + 1.5 * accuracyMeters) return 'far';
  if (accuracyMeters > Math.max(USABLE_ACCURACY_METERS, area.radiusMeters)) return undefined;
  return beyond <= 0 ? 'inside' : beyond <= reachMeters(sighting) ? 'brink' : 'margin';
}
