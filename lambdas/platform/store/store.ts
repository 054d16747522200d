export type Key = { pk: string; sk: string };
export type Item = Key & Record<string, unknown>;

/** What must be true of the stored item for a write to happen. A test of a missing attribute's value is false. */
export type Condition<Name extends string = string> =
  | { exists: Name }
  | { missing: Name }
  | { equals: [Name, string | number] }
  | { below: [Name, number] }
  | { atMost: [Name, number] }
  | { hasMember: [Name, string] }
  | { hasFewerMembers: [Name, number] }
  | { all: Condition<Name>[] }
  | { any: Condition<Name>[] };

export const IS_NEW = { missing: 'pk' } as const;
export const EXISTS = { exists: 'pk' } as const;

/** A change to some of an item's attributes. An undefined value changes nothing. */
export interface Change {
  set?: Record<string, unknown>;
  setIfMissing?: Record<string, unknown>;
  /** Adds to numbers and to sets. */
  add?: Record<string, number | Set<string> | undefined>;
  /** Takes members out of sets. A set is removed with its last member. */
  take?: Record<string, Set<string>>;
  remove?: string[];
}

export interface ReadOptions {
  /** True unless given. An eventually consistent read costs half as much, and may miss the latest write. */
  consistent?: boolean;
}

export interface GetOptions extends ReadOptions {
  /** The attributes that the caller needs. The store may leave out the others, but never the key or `v`. */
  only?: string[];
}

export interface GetManyOptions extends ReadOptions {
  /** For items whose summaries the store keeps: each may then come as its key and its `summary`. Only the servers keep any. */
  summaries?: boolean;
}

export interface Range extends ReadOptions {
  /** Sort keys, both included. */
  from?: string;
  to?: string;
  /** The `last` of the page before, which must lie within the range. */
  after?: string;
  limit?: number;
}

/**
 * One table of items, each written atomically on its own. A write says whether its condition held, and the keys of a
 * batch must be distinct. Features read and write through an `ItemKind`, which adds types and format versions.
 */
export interface Store {
  get(key: Key, options?: GetOptions): Promise<Item | undefined>;
  /** The items that exist, in no order. */
  getMany(keys: Key[], options?: GetManyOptions): Promise<Item[]>;
  /** One page of a partition, in sort-key order. `last` is set while more may remain. */
  page(pk: string, range?: Range): Promise<{ items: Item[]; last?: string }>;
  put(item: Item, condition?: Condition): Promise<boolean>;
  putMany(items: Item[]): Promise<void>;
  /** Creates the item if it is missing, unless the condition forbids that. */
  update(key: Key, change: Change, condition?: Condition): Promise<boolean>;
  /** Like `update`, but returns the changed item, or nothing if the condition failed. */
  updateAndGet(key: Key, change: Change, condition?: Condition): Promise<Item | undefined>;
  delete(key: Key, condition?: Condition): Promise<boolean>;
  deleteMany(keys: Key[]): Promise<void>;
}

/** Every page of a partition. */
export async function readAll(store: Store, pk: string, range: Omit<Range, 'limit' | 'after'> = {}): Promise<Item[]> {
  const items: Item[] = [];
  let after: string | undefined;
  do {
    const page = await store.page(pk, { ...range, after });
    items.push(...page.items);
    after = page.last;
  } while (after);
  return items;
}

/** The range of all sort keys that start with `prefix`. */
export const startingWith = (prefix: string): Range => ({ from: prefix, to: `${prefix}\u{10ffff}` });

/** An item's TTL for a time in milliseconds. DynamoDB removes items days late, so reads must check expiry too. */
export const ttlAt = (timeMs: number) => Math.ceil(timeMs / 1000);

/** The same store, with `check` before each call. A check that throws keeps the call from being made. */
export const checked = (store: Store, check: () => unknown): Store =>
  new Proxy(store, {
    get:
      (_, method: keyof Store) =>
      async (...args: unknown[]) => {
        await check();
        return Reflect.apply(store[method], store, args);
      },
  });
