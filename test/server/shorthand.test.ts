import fc from 'fast-check';
import { expect, it } from 'vitest';
import { asLeanNews } from '../../lambdas/features/friends/nearby/lean-list.ts';
import { expanded, shortened } from '../../server/valkey/shorthand.ts';

const moveOf = (friend_id: string, friend_name: string) => {
  const place = { lat: 51.5007292, lng: -0.1246254, distance_miles: 1, distance_meters: 1610 };
  const flags = { stale: false, is_nearby: true, approximate: false } as const;
  const times = { last_updated: 1_800_000_000, seq: 1_800_000_000_000 };
  return { type: 'friend_location', friend_id, friend_name, ...place, ...flags, ...times } as const;
};

it("halves a friend's lean move", () => {
  const json = JSON.stringify(asLeanNews(moveOf('ana', 'Ana')));
  expect(shortened(json).length).toBeLessThan(json.length / 2);
});

it("gives back every message, whatever a user's text holds", () => {
  const unit = fc.constantFrom('\u0001', '\u0004', '\t', '\n', '$&', '"', ',"lng":', '","lat":', 'a');
  const text = fc.string({ unit });
  fc.assert(
    fc.property(text, text, (id, name) => {
      const move = moveOf(id, name);
      for (const message of [move, asLeanNews(move), { type: 'batch', messages: [asLeanNews(move), move] }]) {
        const json = JSON.stringify(message);
        expect([expanded(shortened(json)), /[\t\n]/.test(shortened(json))]).toEqual([json, false]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
