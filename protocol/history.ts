import * as z from 'zod';
import { timedFix } from './fix.ts';
import { blankable, nextCursor, orDefault, paging, time } from './values.ts';

export const historyPoint = timedFix.extend({
  device_id: z.string().nullable().describe('Null for a fix that came with no device token.'),
});
export type HistoryPoint = z.output<typeof historyPoint>;

/** The longest points, in the wordiest format, then stay under the 6 MB that a Lambda may return. */
export const MAX_POINTS_PER_PAGE = 10_000;

export const historyQuery = z
  .object({
    from: blankable(time).describe(
      "The earliest time, in any spelling of a fix's `timestamp`. By default the oldest kept.",
    ),
    to: blankable(time).describe('The latest time.'),
    format: orDefault(z.enum(['json', 'geojson', 'gpx']), 'json').describe(
      '`json` by default. While more remain, every format has its cursor in a `next-cursor` header too.',
    ),
    ...paging(MAX_POINTS_PER_PAGE),
  })
  .refine(({ from, to }) => from === undefined || to === undefined || from <= to, {
    path: ['from'],
    error: 'must not be later than to',
  });
export type HistoryQuery = z.output<typeof historyQuery>;

export const historyPage = z.object({
  points: z.array(historyPoint).describe('Oldest first.'),
  next_cursor: nextCursor,
});
export type HistoryPage = z.output<typeof historyPage>;
