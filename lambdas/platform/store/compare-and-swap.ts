import { randomBytes, randomInt } from 'node:crypto';
import { AppError } from '../../../protocol/errors.ts';
import { allFinished, backOff } from '../parallel.ts';
import type { Platform } from '../platform.ts';
import type { ItemKind } from './item-kind.ts';
import { type Change, type Condition, IS_NEW, type Item, type Key } from './store.ts';

const MAX_ATTEMPTS = 30;

export interface Versioned {
  /**
   * Rises with each write, and is at least the clock, in milliseconds, from before that write's read. So it serves as a
   * `seq`, and still rises after TTL has removed the item.
   */
  version: number;
}

/** For an item that can be deleted and made again, where a counter would start over. */
export interface Stamped {
  /** Random, and new with each write. */
  stamp: string;
}

export const newStamp = () => randomBytes(6).toString('base64url');

/** At most one write. With none, the item is left alone. Any other field is the caller's own, and is handed back. */
export interface Decision<T> {
  put?: Omit<T, 'version' | 'stamp'> & { ttl?: number };
  update?: Change;
  delete?: boolean;
  /** Work that runs beside the write. It is waited for, and must not fail. */
  alongside?: Promise<unknown>;
}

interface Options<T> {
  /** Replaces the plain read, for a caller who knows the item already or reads more with it. */
  read?(attempt: number): Promise<T | undefined>;
  /** What the item probably is. It saves the first read, and counts only if the write then finds it unchanged. */
  guess?: T;
  guard?: 'version' | 'stamp';
}

/**
 * Reads an item, lets `decide` choose a write, and makes it only if nobody has written in between; otherwise it starts
 * again. `decide` may throw. Returns the decision that took effect, with the item as it then stands.
 */
export async function compareAndSwap<T extends Partial<Versioned & Stamped>, D extends Decision<T>, Read extends T = T>(
  ctx: Platform,
  kind: ItemKind<T>,
  key: Key,
  decide: (stored: Read | undefined, version: number) => D | Promise<D>,
  { read, guess, guard = 'version' }: Options<Read> = {},
): Promise<D & { item?: T }> {
  const mark = guard === 'version' ? { writer: randomInt(2 ** 31) } : { stamp: newStamp() };

  /** The result is falsy if the condition failed. */
  async function write({ put, update }: D, marks: object, condition: Condition) {
    if (update) {
      const change = { ...update, set: { ...update.set, ...marks } };
      const item = await kind.updateAndGet(ctx, key, change, condition as never);
      return item && { item };
    }
    if (!put) return (await kind.storeIn(ctx).delete(key, condition)) && {};
    const item = { ...put, ...key, ...marks } as T & Key;
    return (await kind.storeIn(ctx).put(kind.withFormat(item), condition)) && { item };
  }

  let decision: D | undefined;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const startedAt = ctx.now();
    const guessed = attempt === 0 ? guess : undefined;
    const stored = (guessed ?? (await (read ? read(attempt) : kind.get(ctx, key)))) as (Read & Item) | undefined;
    // The SDK sends a write again when its answer is lost, and the second copy then fails the condition.
    const isOurs = Object.entries(mark).every(([name, value]) => stored?.[name] === value);
    if (decision && isOurs) return { ...decision, item: stored };

    const version = Math.max(startedAt, (stored?.version ?? 0) + 1);
    try {
      decision = await decide(stored, version);
    } catch (error) {
      if (guessed) continue;
      throw error;
    }
    if (!decision.put && !decision.update && !decision.delete) {
      if (guessed) continue;
      return { ...decision, item: stored };
    }

    const marks = guard === 'version' ? { ...mark, version } : mark;
    const isUnchanged: Condition = stored ? { equals: [guard, stored[guard] ?? ''] } : IS_NEW;
    const [written] = await allFinished([write(decision, marks, isUnchanged), decision.alongside]);
    if (written) return { ...decision, ...written };
    await backOff(attempt);
  }
  throw new AppError('unavailable', 'Too many changes arrived at once. Try again in a moment.');
}
