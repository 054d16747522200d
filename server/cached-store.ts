import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { logFault } from '../lambdas/platform/log.ts';
import { allFinished } from '../lambdas/platform/parallel.ts';
import type { Shortcuts } from '../lambdas/platform/platform.ts';
import { newStamp } from '../lambdas/platform/store/compare-and-swap.ts';
import { type GetOptions, type Item, type Key, type Store, ttlAt } from '../lambdas/platform/store/store.ts';
import { REQUEST_LIFETIME_MS } from '../lambdas/platform/timers.ts';
import { PackedItem } from './packed-item.ts';

interface Copy {
  stamp: unknown;
  item?: PackedItem;
  readAt: number;
  /** Until when no write can be made, by the lease's clock. */
  leasedUntil?: number;
}

export type Cache = LRUCache<string, Copy>;

/** Every writer waits out this time after replacing a stamp. So a stamp that was read holds for as long. */
export interface ReadLease {
  ms: number;
  /** A clock that never steps. */
  now(): number;
  waitOut(): Promise<unknown>;
}

/** Old and new servers run side by side during a deployment, so a release must not simply change this. */
const LEASE_MS = 20;
export const READ_LEASE: ReadLease = { ms: LEASE_MS, now: () => performance.now(), waitOut: () => sleep(LEASE_MS + 2) };

const MAX_CACHED_BYTES = 256 * 1024 * 1024;
const MAX_AGE_MS = 30 * 60_000;
/** A stamp outlives every copy from before it, or its absence would match a copy from before it was first set. */
const STAMP_KEPT_MS = 2 * MAX_AGE_MS;
/** A copy that nobody has asked for in this long belongs to a user who has left. */
const UNUSED_MS = 2 * 60_000;

export const newCache = (): Cache => new LRUCache({ maxSize: MAX_CACHED_BYTES, ttl: UNUSED_MS, updateAgeOnGet: true });

interface Parts {
  durable: Store;
  live: Store;
  now(): number;
  cache: Cache;
  lease: ReadLease;
  /** Which items to cache. */
  isCached(key: Key): boolean;
}

const nameOf = ({ pk, sk }: Key) => `${pk} ${sk}`;
const stampKey = ({ pk, sk }: Key): Key => ({ pk, sk: `stamp#${sk}` });

/**
 * The durable table, with some items cached under a random stamp in the live one. A write first replaces the stamp and turns
 * caching off for as long as a request can last. So no server keeps an old copy, even if the writer dies at any step. A `get`
 * is as current as a consistent read, since it reads the stamp, unless `expectRead` has done so within the lease's time.
 */
export function cachedStore({
  durable,
  live,
  now,
  cache,
  lease,
  isCached,
}: Parts): Store & Pick<Shortcuts, 'expectRead'> {
  /** Gives the copy only if it is current. */
  async function readStamp(
    key: Key,
  ): Promise<{ stamp: unknown; readAt: number; isBeingWritten: boolean; copy?: Copy }> {
    const readAt = now();
    const { stamp, writtenUntil = 0 } = (await live.get(stampKey(key))) ?? ({} as Item);
    const isBeingWritten = Number(writtenUntil) > readAt;
    const copy = cache.get(nameOf(key));
    const isCurrent = !isBeingWritten && copy && copy.stamp === stamp && readAt < copy.readAt + MAX_AGE_MS;
    return { stamp, readAt, isBeingWritten, copy: isCurrent ? copy : undefined };
  }

  async function expectRead(key: Key): Promise<void> {
    const askedAt = lease.now();
    // If this fails, the read that follows asks again.
    const found = await readStamp(key).catch(() => undefined);
    if (found?.copy) found.copy.leasedUntil = askedAt + lease.ms;
  }

  async function get(key: Key, options?: GetOptions): Promise<Item | undefined> {
    if (!isCached(key)) return durable.get(key, options);
    const name = nameOf(key);
    const leased = cache.get(name);
    if (leased?.leasedUntil !== undefined && lease.now() < leased.leasedUntil)
      return leased.item?.unpack(options?.only);

    const { stamp, readAt, isBeingWritten, copy } = await readStamp(key);
    if (isBeingWritten) return durable.get(key, options);
    if (copy) return copy.item?.unpack(options?.only);
    const item = await durable.get(key);
    const packed = item && new PackedItem(item);
    cache.set(name, { stamp, item: packed, readAt }, { size: name.length + (packed?.bytes ?? 0) });
    return item;
  }

  async function replaceStamps(keys: Key[]): Promise<void> {
    const marks = { writtenUntil: now() + REQUEST_LIFETIME_MS, ttl: ttlAt(now() + STAMP_KEPT_MS) };
    await allFinished(keys.map((key) => live.put({ ...stampKey(key), ...marks, stamp: newStamp() })));
    await lease.waitOut();
  }

  async function writing<Result>(keys: Key[], write: () => Promise<Result>): Promise<Result> {
    const cached = keys.filter(isCached);
    if (cached.length === 0) return write();
    const startedAt = now();
    await replaceStamps(cached);
    try {
      return await write();
    } finally {
      // If the process was suspended, or Valkey's answer was held up, caching may have resumed before the write.
      if (now() - startedAt > REQUEST_LIFETIME_MS / 2) {
        await replaceStamps(cached).catch((error) => logFault(error, 'stamp'));
      }
    }
  }

  return {
    get,
    expectRead,
    getMany: (keys, options) => durable.getMany(keys, options),
    page: (pk, range) => durable.page(pk, range),
    put: (item, condition) => writing([item], () => durable.put(item, condition)),
    putMany: (items) => writing(items, () => durable.putMany(items)),
    update: (key, change, condition) => writing([key], () => durable.update(key, change, condition)),
    updateAndGet: (key, change, condition) => writing([key], () => durable.updateAndGet(key, change, condition)),
    delete: (key, condition) => writing([key], () => durable.delete(key, condition)),
    deleteMany: (keys) => writing(keys, () => durable.deleteMany(keys)),
  };
}
