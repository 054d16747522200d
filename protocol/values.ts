import * as z from 'zod';
import { ERROR_STATUS, type ErrorCode } from './errors.ts';

/** A number, or a string that a form, a query or a loosely typed app sent in its place. */
const numberOrText = (expected: string) =>
  z.union([z.number(), z.string()], { error: ({ input }) => (input == null ? 'is required' : `must be ${expected}`) });

function refuse(context: z.RefinementCtx, message: string): never {
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
}

const DECIMAL = /^[+-]?(\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?$/i;

function readNumber(input: number | string): number {
  if (typeof input === 'number') return input;
  return DECIMAL.test(input.trim()) ? Number(input.replace(',', '.')) : Number.NaN;
}

/** A number from `min` to `max`, also as text, with a decimal point or comma. */
export function numberBetween(min: number, max: number) {
  const expected = `a number from ${min} to ${max}`;
  return numberOrText(expected)
    .transform((input, context) => {
      if (max >= 1000 && /^[1-9]\d{0,2},\d{3}$/.test(String(input).trim())) {
        return refuse(context, 'has a comma that could mark decimals or thousands: use a point, or no separator');
      }
      const value = readNumber(input);
      if (!(value >= min && value <= max)) return refuse(context, `must be ${expected}`);
      // DynamoDB refuses numbers very close to zero.
      return Math.abs(value) < 1e-12 ? 0 : value;
    })
    .meta({ description: `From ${min} to ${max}.`, minimum: min, maximum: max });
}

export const integerBetween = (min: number, max: number) =>
  numberBetween(min, max).refine(Number.isInteger, 'must be a whole number');

const FLAGS: Record<string, boolean> = { true: true, 1: true, false: false, 0: false };

/** A boolean, also as a form or a query spells it. */
export const flag = z
  .union([z.boolean(), z.string(), z.number()], { error: 'must be true or false' })
  .transform((input, context) => {
    const text = String(input).trim().toLowerCase();
    return Object.hasOwn(FLAGS, text) ? FLAGS[text] === true : refuse(context, 'must be true or false');
  });

/** An optional field, for which null and an empty string also mean that it was not given. */
export const blankable = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((input) => (isBlank(input) ? undefined : input), schema.optional()).optional();

/** The same for a field that has a default. */
export const orDefault = <Schema extends z.ZodType>(schema: Schema, fallback: z.output<Schema>) =>
  blankable(schema).transform((value) => value ?? fallback);

export const isBlank = (input: unknown) => input == null || (typeof input === 'string' && input.trim() === '');

// The space before the offset is a `+` that a query string left unescaped.
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:Z|UTC|([ +-])(\d\d):?(\d\d)?)?)?$/i;

function readIsoTimeMs(text: string): number {
  const [, date, clock = '00:00', sign, hours = '00', minutes = '00'] = ISO_TIME.exec(text) ?? [];
  // Date.parse would turn 30 February into a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(8))) return Number.NaN;
  return Date.parse(`${date}T${clock.replace(',', '.')}${sign === '-' ? '-' : '+'}${hours}:${minutes}`);
}

/** Epoch seconds stay below this until the year 5138, and epoch milliseconds passed it in 1973. */
const MAX_SECONDS = 1e11;

function readEpochMs(epoch: number): number {
  const perSecond = [1, 1e3, 1e6, 1e9].find((unit) => epoch < MAX_SECONDS * unit) ?? Number.NaN;
  return Math.round((epoch / perSecond) * 1000);
}

const TIME_FORMS = 'epoch seconds, epoch milliseconds or an ISO 8601 time';

/** A time, read as epoch seconds to the millisecond. */
export const time = numberOrText(TIME_FORMS)
  .transform((input, context) => {
    const epoch = readNumber(input);
    const timeMs = Number.isNaN(epoch) ? readIsoTimeMs(String(input).trim()) : readEpochMs(epoch);
    return timeMs >= 0 ? timeMs / 1000 : refuse(context, `must be ${TIME_FORMS}`);
  })
  .describe('Epoch seconds or milliseconds, or ISO 8601 (UTC if it has no zone).');

/** One line of text, counted in characters rather than in UTF-16 units. */
export const line = (maxLength: number) =>
  z
    .string()
    .regex(new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${maxLength}}$`, 'u'), `must be 1 to ${maxLength} characters on one line`);

export const instanceId = blankable(z.string().regex(/^[\w-]{1,32}$/, 'must be 1 to 32 letters, digits, _ or -'));

export const MAX_NAME_LENGTH = 100;
export const name = z
  .string()
  .trim()
  .pipe(line(MAX_NAME_LENGTH))
  .describe(`1 to ${MAX_NAME_LENGTH} characters on one line.`);

export const userId = z
  .union([z.string(), z.int()], { error: 'must be a user ID' })
  .transform(String)
  .pipe(line(128))
  .describe("A user's ID: the `sub` of their token, 1 to 128 characters.");

/** A list of at most `max`. Zod checks every item before the length, so one that is too long is cut short first. */
export const shortList = <Item extends z.ZodType>(list: z.ZodArray<Item>, max: number) =>
  z.preprocess((input) => (Array.isArray(input) ? input.slice(0, max + 1) : input), list.max(max));

/** The query of a list that can grow. */
export const paging = (defaultLimit: number, maxLimit = defaultLimit) => ({
  limit: orDefault(integerBetween(1, maxLimit), defaultLimit).describe(
    `The most items in a page: ${defaultLimit} unless given.`,
  ),
  cursor: blankable(z.string().max(512)).describe('The `next_cursor` of the page before.'),
});

export const nextCursor = z.string().optional().describe('Present while more remain.');

export const errorCode = z
  .enum(Object.keys(ERROR_STATUS) as ErrorCode[])
  .describe('Stable, unlike the message beside it.');

/** One part of a batch that was not taken. */
export const rejection = z.object({
  index: z.int().describe('Its place in the batch, from 0.'),
  code: errorCode,
  message: z.string(),
});
export type Rejection = z.output<typeof rejection>;

export const userIdParam = z.object({ id: userId });
