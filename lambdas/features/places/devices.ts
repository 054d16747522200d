/** Which of a user's fixes are judged: those of the device that moved last. These are pure functions. */
import { isTelling, type Sighting } from '../../core/crossing.ts';
import { trackIdOf } from '../../core/fixes/delivery.ts';
import type { PresenceDraft } from '../../core/position-change.ts';
import type { PlaceWatch } from '../../core/presence/place-watch.ts';
import { isSamePlace } from '../../platform/geo/distance.ts';

/** A device that only gives the position because another has gone quiet, as a tablet at home does, has not travelled there. */
export function fixesToJudge(watch: PlaceWatch, { before, after, fixes }: PresenceDraft) {
  const sender = fixes && after.tracks.find(({ id }) => id === trackIdOf(fixes.delivery));
  if (!sender?.fix || !fixes) return undefined;
  const { device } = watch;
  const takesOver = device !== undefined && sender.id !== device.id;
  if (!device && sender !== after.tracks[0]) return undefined;
  if (takesOver && sender.movedAt < device.movedAt) return undefined;

  // A phone that was offline may bring a whole day, during which a still device kept reporting.
  const standings = watch.circles.flatMap(({ near }) => near.map(({ standing }) => standing));
  const changes = standings.map((standing) => standing?.pending?.at ?? standing?.insideSince ?? 0);
  const from = takesOver ? Math.max(device.movedAt, ...changes) : watch.at;
  // Two fixes may state the same second. One that is only sent again leaves the position as it was.
  const [was, is] = [before.tracks.find(({ id }) => id === sender.id)?.fix, sender.fix];
  const hasMovedTo = (fix: Sighting) => isSamePlace(fix, is) && !(was && isSamePlace(was, is));
  const sightings = fixes.toJudge.filter((fix) => fix.at > from || (fix.at === from && hasMovedTo(fix)));
  const last = sightings.findLast(isTelling);
  // Fixes that show no position can only put off an arrival, and only that of their own device.
  if (!last) return takesOver ? undefined : { sightings };
  const lagMs = Math.max(0, fixes.delivery.arrivedAt - last.at);
  return { sightings, last, lagMs, device: { id: sender.id, movedAt: sender.movedAt } };
}
