import { describe, expect, it } from 'vitest';
import { crossingsOf, total } from '../../../bench/crossings/count.ts';
import {
  conditionsOf,
  countGenerated,
  drivePast,
  hourAtTheEdge,
  placeOf,
  stopAtTheEdge,
  visitAfterWaiting,
  visits,
  walkPast,
} from '../../../bench/crossings/noisy-tracks.ts';
import { afterSighting, OUTSIDE } from '../../../lambdas/core/crossing.ts';

const PLACE = placeOf(150);
const INDOORS = { accuracyMeters: 65 };
const fix = (second: number, meters: number, more = {}) => ({
  lat: meters / 111_195,
  lng: 0,
  at: second * 1000,
  accuracyMeters: 10,
  ...more,
});
/** A fix every `step` seconds from `from` up to `to`, at the distance that `meters` gives for each. */
const every = (step: number, from: number, to: number, meters: (second: number) => number, more = {}) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) =>
    fix(from + i * step, meters(from + i * step), more),
  );
const events = (fixes, place = PLACE) => crossingsOf(place, fixes).map(({ event, at }) => `${event} ${at / 1000}`);
/** The second of the fix at which a newcomer's arrival is confirmed. */
function confirmsAt(place, fixes) {
  let standing = OUTSIDE;
  for (const each of fixes) {
    const next = afterSighting(place, standing, each);
    if (next.crossing) return each.at / 1000;
    standing = next.standing!;
  }
  return Number.POSITIVE_INFINITY;
}

describe('the rule for crossings', () => {
  it('dates each crossing by its first fix', () => {
    const track = [fix(0, 900), ...every(10, 100, 400, () => 20), ...every(10, 410, 600, () => 400)];
    expect(events(track)).toEqual(['enter 100', 'leave 410']);
  });

  it.each([0, 140, 155, 200, 5000])('makes no event of a first fix %i m from the centre', (meters) => {
    expect(events(every(30, 0, 600, () => meters))).toEqual([]);
  });

  it.each([
    ['at the centre', fix(600, 0)],
    ['just inside, as from a geofence', fix(600, 145, { accuracyMeters: 65 })],
    ['at a walk', fix(600, 100, { speed: 1.5 })],
  ])('confirms one fix %s within 90 s of silence', (_, arrival) => {
    expect(afterSighting(PLACE, OUTSIDE, arrival).standing?.pending?.dueAt).toBeLessThan(arrival.at + 85_000);
    expect(events([fix(0, 900), arrival])).toEqual(['enter 600']);
  });

  it('finds a stay of 3 minutes just inside the edge', () => {
    expect(events([fix(0, 900), ...every(10, 100, 280, () => 135), fix(290, 900)])).toEqual(['enter 100', 'leave 290']);
  });

  it('believes someone who hovered at the edge once they go in', () => {
    const hovering = every(20, 0, 1800, (second) => (second % 40 ? 135 : 175));
    expect(events([...hovering, ...every(20, 1820, 2000, () => 30)])).toEqual(['enter 1820']);
    expect(events([...hovering, ...every(20, 1820, 3600, () => 130)])).toHaveLength(1);
  });

  it.each([
    ['into the place', 200, 0],
    ['into the place from its brink', 155, -45],
    ['out of the place', 100, 300],
  ])('ignores jumps %s that claim 2 m and are contradicted within a minute', (_, real, jump) => {
    const single = every(60, 0, 3600, (second) => (second % 120 ? jump : real), { accuracyMeters: 2 });
    const held = every(5, 100, 155, () => jump, { accuracyMeters: 2 });
    expect(events([fix(-60, real > 150 ? 900 : real), ...single])).toEqual([]);
    expect(events([fix(0, real > 150 ? 900 : real), fix(90, real), ...held, fix(160, real)])).toEqual([]);
  });

  it('ignores such a jump from someone who has walked along the edge for minutes', () => {
    const along = [160, 177, 158, 188, 208].map((meters, i) => fix(i * 30, meters, { accuracyMeters: 15 }));
    expect(events([fix(-60, 900), ...along, fix(150, 96, { accuracyMeters: 2 }), fix(180, 289)])).toEqual([]);
  });

  it.each([
    [155, ['enter 30']],
    [163, []],
  ])('takes silence after a last fix %i m from the centre for %j', (meters, expected) => {
    expect(events([fix(0, 900), fix(30, 100), fix(40, meters)])).toEqual(expected);
  });

  it('does not count the way through a place for someone who stops at its far edge', () => {
    const atTheEdge = every(10, 20, 400, () => 495);
    expect(events([fix(-60, -2000), fix(10, 0), ...atTheEdge, fix(410, 2000)], placeOf(500))).toEqual([]);
  });

  it.each([
    [
      'stated a speed for a minute',
      500,
      [...every(5, 0, 60, () => 0, { speed: 10 }), ...every(5, 65, 600, () => 0)],
      135,
    ],
    ['are barely inside a small place', 75, every(5, 0, 600, () => 70, { accuracyMeters: 30 }), 150],
    [
      'scatter by their accuracy',
      500,
      every(5, 0, 600, (second) => (second % 10 ? 100 : -100), { accuracyMeters: 100 }),
      75,
    ],
    [
      'lose their position after a stop',
      150,
      [fix(0, 0), fix(30, 0), ...every(5, 35, 600, () => 0, { accuracyMeters: 2000 })],
      75,
    ],
    ['follow a wait at the edge', 150, [...every(5, -600, -5, () => 160), ...every(5, 0, 600, () => 30)], 125],
  ])('confirms an arrival in good time when the fixes %s', (_, radius, fixes, second) => {
    expect(confirmsAt(placeOf(radius), fixes)).toBe(second);
  });

  it.each([150, 5000])('ignores a fix of 2 km accuracy at a place of %i m', (radius) => {
    const coarse = { accuracyMeters: 2000 };
    expect(events([fix(0, 20_000), fix(60, 0, coarse)], placeOf(radius))).toEqual([]);
    expect(events([fix(0, 0), fix(60, 20_000, coarse)], placeOf(radius))).toEqual([]);
  });

  it('ignores a drive past that leaves one fix in five minutes, if that states its speed', () => {
    expect(events(every(300, 0, 600, (second) => (second - 300) * 14, { speed: 14 }))).toEqual([]);
    expect(events([fix(0, 4000), fix(300, 100, { speed: 14 })])).toEqual(['enter 300']);
  });

  it('ignores a drive past whose next fix shows no position, but waits only so long for a better one', () => {
    const vague = { accuracyMeters: 2000 };
    expect(events([fix(0, -900), fix(60, 0), fix(120, 300, vague), fix(180, 1800)])).toEqual([]);
    expect(events([fix(0, -900), fix(60, 0), ...every(30, 90, 210, () => 300, vague), fix(211, 1800)])[0]).toBe(
      'enter 60',
    );
  });

  it('does not date an arrival by a stray fix from hours before', () => {
    const stray = [fix(60, 100), fix(70, 280, { accuracyMeters: 2 })];
    expect(events([fix(0, 900), ...stray, fix(9000, 100)])).toEqual(['enter 9000']);
  });

  it.each([5, 15, 60])('confirms a clear arrival after 75 s, with a fix every %i s', (step) => {
    const fixes = every(step, 0, 70, () => 20);
    const standing = fixes.reduce((before, each) => afterSighting(PLACE, before, each).standing!, OUTSIDE);
    expect(standing.pending).toEqual({ at: 0, dueAt: 75_000 });
    expect(JSON.stringify(standing).length).toBeLessThan(150);
  });

  it('waits no longer for the last stretch of a drive within a large place', () => {
    const fixes = [fix(0, 350), fix(30, 160), fix(60, 160)];
    const standing = fixes.reduce((before, each) => afterSighting(placeOf(500), before, each).standing!, OUTSIDE);
    expect(standing.pending?.dueAt).toBe(75_000);
  });

  it('ignores a drive through a large place, unless it takes minutes', () => {
    const drive = every(5, 0, 1200, (second) => (second - 600) * 14);
    expect(events(drive, placeOf(900))).toEqual([]);
    expect(events(drive, placeOf(5000))).toHaveLength(2);
  });
});

describe('for someone who was near the edge', () => {
  it('makes an event of a fix just inside, if the first fix was clearly outside', () => {
    expect(events([fix(0, 220), fix(3600, 145, { accuracyMeters: 65 })])).toEqual(['enter 3600']);
  });

  it('makes an event of a leap to the centre, though the first fix left the side open', () => {
    expect(events([fix(0, 260, INDOORS), ...every(30, 3600, 3900, () => 0, INDOORS)])).toEqual(['enter 3600']);
  });

  it.each([
    ['a while clearly outside', every(30, 630, 720, () => 200)],
    ["another device's earlier fix from afar", [fix(-3000, 900)]],
  ])('forgets their wait at the edge after %s', (_, away) => {
    const waiting = [fix(-60, 900), ...every(30, 0, 600, () => 160)];
    expect(events([...waiting, fix(750, 145)])).toEqual([]);
    expect(events([...waiting, ...away, fix(750, 145)])).toEqual(['enter 750']);
  });
});

describe('with indoor fixes', () => {
  it.each([
    [50, 0, 100],
    [50, 25, 65],
    [75, 30, 100],
    [150, 80, 100],
  ])(
    'confirms an arrival at a %i m place, %i m from its centre, with an accuracy of %i m',
    (radius, meters, accuracyMeters) => {
      const inside = (step: number) => every(step, 0, 3600, () => meters, { accuracyMeters });
      const atTheGate = every(10, -600, -10, () => radius + 10);
      expect(confirmsAt(placeOf(radius), inside(1))).toBe(75);
      expect(confirmsAt(placeOf(radius), [...atTheGate, ...inside(30)])).toBeLessThan(15 * 60);
    },
  );

  it('lets one from just outside contradict a jump', () => {
    const outside = every(30, 60, 900, () => 198, { accuracyMeters: 80 });
    expect(events([fix(0, 900), fix(30, 0, { accuracyMeters: 2 }), ...outside])).toEqual([]);
  });

  it('believes one at the centre and then silence, even after a wait at the edge', () => {
    const atTheGate = every(30, 0, 600, () => 160);
    expect(events([fix(-60, 900), ...atTheGate, fix(630, 20, { accuracyMeters: 100 })])).toEqual(['enter 630']);
  });

  it('makes no event of those that are barely inside a place of the default size', () => {
    expect(events([fix(-60, 900), ...every(30, 0, 600, () => 145, INDOORS), fix(630, 900)])).toEqual([]);
  });

  it('does not count the time just outside a small place towards the wait', () => {
    const passing = every(30, 0, 270, (second) => (second < 180 ? 76 : 55), INDOORS);
    expect(events([fix(-60, 900), ...passing, fix(290, 900)], placeOf(75))).toEqual([]);
  });
});

describe('with 20 m of noise at a 75 m place', () => {
  const JUMP = { accuracyMeters: 2 };
  /** A fix every `step` seconds. A number is a distance from the centre. */
  const noisy = (step: number, fixes: (number | [number, object])[]) =>
    events(
      fixes.map((each, i) => {
        const [meters, more] = Array.isArray(each) ? each : [each];
        return fix(i * step, meters, { accuracyMeters: 30, ...more });
      }),
      placeOf(75),
    );

  it.each<[string, number, Parameters<typeof noisy>[1], number]>([
    ['are all barely inside', 60, [1078, 61, 62, 61, 400], 60],
    ['stray over the edge', 60, [652, 61, 78, 44, 694], 60],
    ['begin outside', 60, [652, 78, 80, 40, 694], 180],
    ['have a jump among them', 30, [351, 46, 27, [230, JUMP], 44, 43, 63, 42, 307], 30],
    ['are two, with a jump between', 60, [900, 30, [230, JUMP], 35, 900], 60],
  ])('finds a short stay whose fixes %s', (_, step, fixes, second) => {
    expect(noisy(step, fixes)[0]).toBe(`enter ${second}`);
  });

  it('makes no event of a run of deep fixes from someone who has long stood on the edge', () => {
    const edge = Array.from({ length: 20 }, (_, i) => (i % 2 ? 65 : 85));
    expect(noisy(30, [140, ...edge, 38, 14, 36, 25, 72, 72, ...edge, 85])).toEqual([]);
  });

  it('does not take someone who was first seen at the edge for a newcomer, even after a jump', () => {
    expect(noisy(60, [110, 59, 37, 40, 89])).toEqual([]);
    expect(noisy(60, [87, [270, JUMP], 59, 37, 40, 89])).toEqual([]);
  });

  it('makes no event of standing 30 m outside, with a few fixes inside', () => {
    expect(noisy(60, [900, 105, 110, 70, 100, 115, 95, 72, 108])).toEqual([]);
  });
});

describe('on generated tracks', () => {
  const counts = (make) => total(countGenerated(make, () => true, 3));

  it('misses no stay, with at most 1.1 events for each clear crossing', () => {
    const { stays, missedStays, events, plainEvents, clearCrossings } = counts(visits);
    expect(stays).toBeGreaterThan(400);
    expect(missedStays).toBe(0);
    expect(events).toBeLessThanOrEqual(1.1 * clearCrossings);
    expect(plainEvents).toBeGreaterThan(1.5 * clearCrossings);
  });

  it.each(Object.entries({ 'an hour at the edge': hourAtTheEdge, 'driving past': drivePast }))(
    'makes no event of %s',
    (_, make) => {
      const { events, plainEvents } = counts(make);
      expect(plainEvents).toBeGreaterThan(40);
      expect(events).toBe(0);
    },
  );

  const atDefaultRadius = (make, noises: number[], seeds: number) =>
    countGenerated(make, () => true, seeds, 0, conditionsOf([150], noises));

  it('makes no event of walking past a place of the default size, and few with indoor fixes', () => {
    expect(total(atDefaultRadius(walkPast, [5, 10, 20], 10)).events).toBe(0);
    const indoors = atDefaultRadius(walkPast, [43], 25);
    expect(indoors.filter(({ plainEvents }) => plainEvents > 0).length).toBeGreaterThan(50);
    expect(indoors.filter(({ events }) => events > 0).length).toBeLessThan(5);
  });

  it('misses no short stay after a wait at the edge of such a place', () => {
    expect(total(atDefaultRadius(visitAfterWaiting, [5, 10], 5))).toMatchObject({ stays: 40, missedStays: 0 });
  });

  it('makes at most one event of coming to the edge and staying there', () => {
    expect(Math.max(...countGenerated(stopAtTheEdge, () => true, 1).map(({ events }) => events))).toBeLessThan(2);
  });
});
