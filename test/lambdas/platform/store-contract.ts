// The contract that every implementation of `Store` passes.
import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { compareAndSwap } from '../../../lambdas/platform/store/compare-and-swap.ts';
import { ItemKind } from '../../../lambdas/platform/store/item-kind.ts';
import {
  type Condition,
  EXISTS,
  IS_NEW,
  readAll,
  type Store,
  startingWith,
} from '../../../lambdas/platform/store/store.ts';

const newKey = () => ({ pk: randomUUID(), sk: 'item' });

export function storeContract(open: () => Store) {
  it('gives back what was put, without its undefined fields, until it is deleted', async () => {
    const [store, key] = [open(), newKey()];
    const item = { ...key, text: ':1 OR #1', list: [{ a: null }], set: new Set(['a']), bytes: new Uint8Array([1, 2]) };
    await store.put({ ...item, nothing: undefined });
    expect(await store.get(key)).toStrictEqual(item);
    await store.delete(key);
    expect(await store.get(key)).toBeUndefined();
  });

  it.each<[Condition, boolean, boolean]>([
    [EXISTS, true, false],
    [IS_NEW, false, true],
    [{ missing: 'other' }, true, true],
    [{ equals: ['size', 5] }, true, false],
    [{ equals: ['size', '5'] }, false, false],
    [{ below: ['size', 5] }, false, false],
    [{ below: ['size', 6] }, true, false],
    [{ atMost: ['size', 5] }, true, false],
    [{ atMost: ['size', 4] }, false, false],
    [{ hasMember: ['a.b', 'x'] }, true, false],
    [{ hasMember: ['a.b', 'z'] }, false, false],
    [{ hasFewerMembers: ['a.b', 2] }, false, false],
    [{ hasFewerMembers: ['a.b', 3] }, true, false],
    [{ all: [{ any: [IS_NEW, { below: ['size', 6] }] }] }, true, true],
    [{ all: [{ any: [EXISTS, IS_NEW] }, { equals: ['size', 4] }] }, false, false],
  ])('judges %j as %s, and as %s without the item, in every kind of write', async (condition, ifStored, ifMissing) => {
    const store = open();
    const writes = [
      (key) => store.put(key, condition),
      (key) => store.update(key, { set: { size: 9 } }, condition),
      (key) => store.delete(key, condition),
    ];
    for (const write of writes) {
      const key = newKey();
      await store.put({ ...key, size: 5, 'a.b': new Set(['x', 'y']) });
      expect([await write(key), await write(newKey())]).toEqual([ifStored, ifMissing]);
      expect((await store.get(key))?.size === 5).toBe(!ifStored);
    }
  });

  it('takes a stored null for a value, not for a missing attribute', async () => {
    const [store, key] = [open(), newKey()];
    await store.put({ ...key, first: null });
    expect(await store.updateAndGet(key, { setIfMissing: { first: 1, second: 2 } })).toEqual({
      ...key,
      first: null,
      second: 2,
    });
  });

  it('creates and changes an item in part', async () => {
    const [store, key] = [open(), newKey()];
    const both = { setIfMissing: { first: 1 }, add: { count: 2, members: new Set(['a']), skipped: undefined } };
    await store.update(key, { ...both, set: { old: 1, kept: 1, emptied: new Set(['a']) } });
    const changed = await store.updateAndGet(key, {
      set: { kept: undefined },
      setIfMissing: { first: 2 },
      add: { count: 3, members: new Set(['b']) },
      take: { emptied: new Set(['a', 'z']) },
      remove: ['old'],
    });
    expect(changed).toEqual({ ...key, kept: 1, first: 1, count: 5, members: new Set(['a', 'b']) });
    expect(await store.updateAndGet(key, both, IS_NEW)).toBeUndefined();
  });

  it('takes batches of any size, and pages through a range in order', async () => {
    const [store, { pk }] = [open(), newKey()];
    const keys = Array.from({ length: 130 }, (_, index) => ({ pk, sk: `n#${1000 + index}` }));
    await store.putMany([...keys.toReversed(), { pk, sk: 'other' }]);
    expect(await store.getMany([...keys, newKey()])).toHaveLength(130);
    expect(await readAll(store, pk, startingWith('n#'))).toEqual(keys);
    const range = { from: 'n#1010', to: 'n#1012', limit: 2 };
    expect(await store.page(pk, range)).toEqual({ items: keys.slice(10, 12), last: 'n#1011' });
    expect(await store.page(pk, { ...range, after: 'n#1011' })).toEqual({ items: [keys[12]] });
    await store.deleteMany(keys);
    expect(await readAll(store, pk)).toEqual([{ pk, sk: 'other' }]);
  });

  it('refuses an item over 400 KB', async () => {
    await expect(open().put({ ...newKey(), text: 'x'.repeat(410 * 1024) })).rejects.toThrow();
  });

  it('loses none of several changes at once, and tells each its own result', async () => {
    const [ctx, key]: any[] = [{ live: open(), now: Date.now }, newKey()];
    const counters = new ItemKind<{ version: number; count: number }>('live');
    const count = () =>
      compareAndSwap(ctx, counters, key, ({ count = 0 }: any = {}) => ({ put: { count: count + 1 }, was: count }));
    const results = await Promise.all(Array.from({ length: 6 }, count));
    expect(results.map(({ was }) => was).sort()).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it('upgrades an old format as it is read, and never by a partial update', async () => {
    const [ctx, key, fresh]: any[] = [{ live: open() }, newKey(), newKey()];
    const first = new ItemKind<any>('live');
    const second = new ItemKind<any>('live', [({ km, ...item }) => ({ ...item, meters: Number(km) * 1000 })]);
    await first.put(ctx, { ...key, km: 2 });
    expect(await second.updateAndGet(ctx, key, { set: { label: 'a' } })).toMatchObject({ meters: 2000, label: 'a' });
    expect(await ctx.live.get(key)).toMatchObject({ v: 1, km: 2 });

    await second.put(ctx, await second.get(ctx, key));
    await second.update(ctx, fresh, { set: { meters: 5 } });
    expect(await second.getMany(ctx, [key, fresh])).toEqual(
      expect.arrayContaining([
        { ...key, v: 2, meters: 2000, label: 'a' },
        { ...fresh, v: 2, meters: 5 },
      ]),
    );
    await expect(first.get(ctx, key)).rejects.toMatchObject({ name: 'NewerFormat' });
  });
}
