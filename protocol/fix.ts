import * as z from 'zod';
import { blankable, flag, instanceId, isBlank, numberBetween, time } from './values.ts';

/** A reported position. Its `timestamp` is in epoch seconds. */
export interface Fix extends Omit<TimedFix, 'timestamp'>, Battery {
  timestamp?: number;
}

export const latitude = numberBetween(-90, 90).describe('Degrees north, in WGS 84.');
export const longitude = numberBetween(-180, 180).describe('Degrees east, in WGS 84.');

const OTHER_NAMES = { lat: ['latitude'], lng: ['lon', 'longitude'], timestamp: ['ts'], accuracy_meters: ['accuracy'] };

/** `String` can throw on an object or an array from outside, and neither is a number anyway. */
const readsTheSame = (a: unknown, b: unknown) =>
  typeof a !== 'object' && typeof b !== 'object' && String(a) === String(b);

function withUsualNames(input: unknown, context: z.RefinementCtx): unknown {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return input;
  // Browsers and Expo put the position in `coords`, beside the time.
  const { coords } = input as { coords?: unknown };
  const fields: Record<string, unknown> = { ...(typeof coords === 'object' && coords), ...input };
  for (const [usual, others] of Object.entries(OTHER_NAMES)) {
    for (const other of others.filter((name) => !isBlank(fields[name]))) {
      if (isBlank(fields[usual])) fields[usual] = fields[other];
      else if (!readsTheSame(fields[usual], fields[other])) {
        context.addIssue({ code: 'custom', path: [usual], message: `and ${other} differ: send only one of them` });
      }
    }
  }
  return fields;
}

/** Phones send a negative number for a value that they don't know. */
const measure = (max: number) =>
  blankable(numberBetween(-max, max).transform((value) => (value < 0 ? undefined : value)));

export const fixFields = {
  lat: latitude,
  lng: longitude,
  accuracy_meters: measure(40_000_000).describe('The radius of uncertainty; negative if unknown.'),
  heading: measure(360)
    .transform((degrees) => (degrees === 360 ? 0 : degrees))
    .describe('Degrees clockwise from north; negative if unknown.'),
  speed: measure(100_000).describe('Metres a second; negative if unknown.'),
  timestamp: blankable(time),
  battery_percent: measure(100).describe(
    'From 0 to 100; negative if unknown. Only its owner, and circles shared with exactly, see it.',
  ),
  charging: blankable(flag),
};

/** A fix as any way in may spell it. Unknown fields are dropped. */
export const fix: z.ZodType<Fix> = z
  .preprocess(
    withUsualNames,
    z
      .object(fixFields, { error: 'A fix must be a JSON object with lat and lng.' })
      .refine(
        ({ lat, lng }) => lat !== 0 || lng !== 0,
        'Both lat and lng are 0, which means no GPS fix. Send a position once the device has one.',
      ),
  )
  .describe(
    'A position. `latitude`, `lon`, `longitude`, `ts` and `accuracy` are accepted as other names, and so is a location object with `coords`, as browsers and Expo give it.',
  );

/** A fix as it goes out. */
export const timedFix = z.object({
  lat: z.number().describe('Degrees north.'),
  lng: z.number().describe('Degrees east.'),
  accuracy_meters: z.number().optional().describe('The radius of uncertainty.'),
  heading: z.number().optional().describe('Degrees clockwise from north.'),
  speed: z.number().optional().describe('Metres a second.'),
  timestamp: z.number().describe('Epoch seconds; may have a fraction.'),
});
export type TimedFix = z.output<typeof timedFix>;

export const notShown = z
  .enum(['too_old', 'out_of_order', 'other_device', 'imprecise', 'history_only', 'hidden'])
  .describe('Present if the newest fix did not become the position, with the reason.');
export type NotShown = z.output<typeof notShown>;

/** The query of a request with fixes. */
export const fixesQuery = z.object({
  sent_at: blankable(time).describe("The phone's clock as it sends, by which the server corrects the fixes' times."),
  instance: instanceId.describe('Tells this device from others that send with the same credential.'),
});

export const battery = z.object({ battery_percent: z.number().optional(), charging: z.boolean().optional() });
export type Battery = z.output<typeof battery>;

export const ownLocation = timedFix.extend({
  ...battery.shape,
  device_id: z.string().nullable().describe('Null for a fix that came with no device token.'),
  age_seconds: z.int().describe("How old the fix is, by the server's clock."),
  stale: z.boolean().describe('Whether only links, circles, or friends through `last_seen_seconds`, still get it.'),
});
export type OwnLocation = z.output<typeof ownLocation>;
