/** `npm run bench -- crossings [FILE.gpx…]`: the rule for arrivals beside a plain inside-or-outside test. */
import { basename } from 'node:path';
import type { Area, Sighting } from '../../lambdas/core/crossing.ts';
import { distanceMeters } from '../../lambdas/platform/geo/distance.ts';
import { fixed, table } from '../markdown.ts';
import { readTrack } from '../recorded-track.ts';
import { type Counts, countAt, total } from './count.ts';
import {
  conditionsOf,
  countGenerated,
  drivePast,
  hourAtTheEdge,
  isHard,
  stopAtTheEdge,
  visitAfterWaiting,
  visits,
  walkPast,
} from './noisy-tracks.ts';

const SEEDS = 60;
/** A false arrival is rare, and a walk is short. */
const WALK_SEEDS = 250;
/** The rule was tuned on other seeds, which would flatter it. */
const FIRST_SEED = 20;
const RECORDED_RADIUS_METERS = 75;

/** A place at the spot with the most fixes within its radius, then at the next that overlaps no other, and so on. */
function placesAlong(fixes: Sighting[]): Area[] {
  const radiusMeters = RECORDED_RADIUS_METERS;
  const crowd = (spot: Sighting) => fixes.filter((fix) => distanceMeters(spot, fix) <= radiusMeters).length;
  const spots = fixes.map((spot) => ({ ...spot, crowd: crowd(spot) })).sort((a, b) => b.crowd - a.crowd);
  const places: Area[] = [];
  for (const { lat, lng } of spots) {
    const isApart = places.every((place) => distanceMeters(place, { lat, lng }) > 2 * radiusMeters);
    if (isApart) places.push({ lat, lng, radiusMeters });
  }
  return places;
}

function row(label: string, all: Counts[]) {
  const { clearCrossings, stays, missedStays, events, plainEvents } = total(all);
  const each = (count: number) => (clearCrossings ? `${count} (${fixed(count / clearCrossings, 2)})` : count);
  return [label, all.length, clearCrossings, each(events), each(plainEvents), `${missedStays} of ${stays}`];
}

/** How often the rule errs, by the place's radius and the accuracy that the phone states. */
function limits() {
  const rows = [150, 75].flatMap((radius) =>
    [15, 30, 65, 100].map((accuracy) => {
      const among = conditionsOf([radius], [accuracy / 1.5]);
      const counts = (make: typeof visits, seeds: number) => countGenerated(make, () => true, seeds, FIRST_SEED, among);
      const share = (part: number, whole: number) => `${fixed((100 * part) / whole, 1)}%`;
      const missed = ({ missedStays, stays }: Counts) => share(missedStays, stays);
      const withEvents = (all: Counts[]) => share(all.filter(({ events }) => events > 0).length, all.length);
      return [
        `${radius} m`,
        `${accuracy} m`,
        missed(total(counts(visits, SEEDS))),
        missed(total(counts(visitAfterWaiting, SEEDS))),
        withEvents(counts(walkPast, WALK_SEEDS)),
        withEvents(counts(stopAtTheEdge, SEEDS)),
      ];
    }),
  );
  const head = [
    'Radius',
    'Accuracy',
    'Stays missed',
    'Short stays missed after a wait',
    'Walks past that count',
    'Stops at the edge that count',
  ];
  return table(head, rows);
}

export async function crossings(files: string[]) {
  const rows = [];
  for (const file of files) {
    const fixes = await readTrack(file);
    const counts = placesAlong(fixes).map((place) => countAt(place, { truth: fixes, fixes }));
    rows.push(row(`${basename(file)}, busiest spot`, counts.slice(0, 1)), row(`${basename(file)}, all along`, counts));
  }
  for (const [label, make] of Object.entries({
    visits,
    'hours at the edge': hourAtTheEdge,
    'stops at the edge': stopAtTheEdge,
    'drives past': drivePast,
  })) {
    rows.push(
      row(
        `Generated ${label}`,
        countGenerated(make, (conditions) => !isHard(conditions), SEEDS, FIRST_SEED),
      ),
      row(`Generated ${label}, hard cases`, countGenerated(make, isHard, SEEDS, FIRST_SEED)),
    );
  }
  const head = ['Tracks', 'Cases', 'Clear crossings', 'Events (for each)', 'Plain test (for each)', 'Stays missed'];
  return { blocks: [table(head, rows), limits()] };
}
