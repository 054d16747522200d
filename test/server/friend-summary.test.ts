import { encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { packSummary, unpackSummary } from '../../server/friend-summary.ts';

const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });
const time = fc.integer({ min: 1.7e12, max: 1.9e12 });
// Few values, so that places often agree in one coordinate or in both.
const degrees = fc.constantFrom(0, -33.8688197, 51.5007292, 180, 1e-9, 12.345678901234567);
const place = { lat: degrees, lng: degrees };
const precision = fc.constantFrom('exact', 'approximate', 'distance_only');
const radius = fc.constantFrom(0.1, 5, 3.106855961);

const friendPresence = fc.record({
  profile: fc.record({
    id: maybe(
      fc.oneof(
        fc.string(),
        fc.uuid(),
        fc.uuid().map((id) => id.toUpperCase()),
      ),
    ),
    name: maybe(fc.string({ unit: 'grapheme' })),
    avatarUrl: maybe(fc.constant('https://example.com/a.png')),
    arrivalAlerts: maybe(fc.boolean()),
    settings: fc.record({
      mode: fc.constantFrom('off', 'friends', 'close_friends'),
      precision,
      radius_miles: radius,
      paused_until: fc.option(fc.nat()),
    }),
  }),
  sockets: fc.array(
    fc.record({
      id: fc.string(),
      openedAt: time,
      until: time,
      onScreen: fc.boolean(),
      isLean: fc.boolean(),
      pollsMoves: fc.boolean(),
    }),
    { maxLength: 3 },
  ),
  published: maybe(
    fc.record({
      ...place,
      shown: fc.record(place),
      updatedAt: time,
      freshUntil: time,
      keptUntil: maybe(time),
      accuracyMeters: maybe(fc.nat(100)),
      friendsReadAt: time,
    }),
  ),
  anchor: maybe(fc.record({ ...place, until: time, radiusMiles: radius, precision })),
});

it('gives back all that friends read of a presence', () => {
  fc.assert(
    fc.property(friendPresence, (presence) => {
      expect(unpackSummary(packSummary(presence))).toEqual(presence);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it('keeps every field in its place, and refuses a newer format', () => {
  const published = [15e6, 25e6, 60, 3, 10, 16e6, 26e6, 90];
  const fields = [1000, 'ana', 'Ana', 2, 1, 5, [['s.1', -1, 7, 5]], published, [8, 6, 2], true, 'u', 9];
  const [bytes, newer] = [1, 2].map((format) => Buffer.from(encode([format, ...fields])));
  const settings = { mode: 'close_friends', precision: 'approximate', radius_miles: 5, paused_until: 9 };
  const times = { updatedAt: 1000, freshUntil: 1060, friendsReadAt: 1003, keptUntil: 1090 };
  expect(unpackSummary(bytes)).toEqual({
    profile: { id: 'ana', name: 'Ana', avatarUrl: 'u', arrivalAlerts: true, settings },
    sockets: [{ id: 's.1', openedAt: 999, until: 1007, onScreen: true, isLean: false, pollsMoves: true }],
    published: { lat: 1.6, lng: 2.6, shown: { lat: 1.5, lng: 2.5 }, accuracyMeters: 10, ...times },
    anchor: { lat: 1.5, lng: 2.5, until: 1008, radiusMiles: 6, precision: 'distance_only' },
  });
  expect(packSummary(unpackSummary(bytes))).toEqual(bytes);
  expect(() => unpackSummary(newer)).toThrow('newer release');
});
