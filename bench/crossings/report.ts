/** `npm run bench -- crossings [FILE.gpx…]`: the rule for arrivals beside a plain inside-or-outside test. */
import { basename } from 'node:path';
import type { Area, Sighting } from '../../lambdas/core/crossing.ts';
import { distanceMeters } from '../../lambdas/platform/geo/distance.ts';
import { fixed, table } from '../markdown.ts';
import { readTrack } from '../recorded-track.ts';
import { type Counts, countAt, total } from './count.ts';
import { countGenerated, drivePast, hourAtTheEdge, isHard, stopAtTheEdge, visits } from './noisy-tracks.ts';

const SEEDS = 60;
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
  return { blocks: [table(head, rows)] };
}
