import { LRUCache } from 'lru-cache';
import { namedError } from '../../lambdas/platform/log.ts';
import { allFinished, backOff } from '../../lambdas/platform/parallel.ts';
import { changed, holds } from '../../lambdas/platform/store/evaluate.ts';
import type { Change, Condition, GetManyOptions, Item, Key, Range, Store } from '../../lambdas/platform/store/store.ts';
import { gathered, type Valkey } from './connection.ts';
import { itemIn, stampIn, storedAs, textIn, textOf } from './item-text.ts';
import { KeyNames } from './key-names.ts';
import { ANY_STAMP, DONE, defineScripts, type Keys } from './scripts.ts';

/** An item as it was when it had this stamp. */
interface Copy {
  readonly stamp: string;
  readonly item?: Item;
}

/** Most copies of what was just written are never looked at, so the text is parsed only on demand. */
class TextCopy implements Copy {
  #item: Item | undefined;

  constructor(
    private readonly key: Key,
    private readonly text: string,
  ) {}

  get stamp(): string {
    return stampIn(this.text);
  }

  get item(): Item {
    this.#item ??= itemIn(this.key, this.text);
    return this.#item;
  }
}

/** Short forms of the items with one sort key, each written in the same step as its item, for readers who need no more. */
export interface Summaries {
  sortKey: string;
  pack(item: Item): Buffer;
  unpack(bytes: Buffer): unknown;
}

interface WriteOptions {
  condition?: Condition;
  /** It replaces whatever is there. */
  isBlind?: boolean;
  deadline?: number;
}

const MISSING: Copy = { stamp: '' };
const MAX_ATTEMPTS = 30;
/**
 * Valkey refuses a write that reaches it later than this. A cluster's client may send one again for 40 s, and a stalled
 * node or network can hold one for longer, but the repairs count on a request writing nothing after 35 s.
 */
const MAX_WRITE_DELAY_MS = 5000;
const PAGE_SIZE = 1000;
/** Long enough for the write that follows a read. */
const COPY_KEPT_MS = 2000;
const MAX_COPIES = 1000;
/** Long enough for the same user's next update. */
const WRITE_KEPT_MS = 45_000;
const MAX_WRITES_KEPT = 20_000;

/** Nothing, unless all that the change does to an item with its `setIfMissing` is to add one member to one set. */
function onlyMemberAdded({ add = {}, set, take, remove }: Change) {
  const [[setName = '', members] = [], ...others] = Object.entries(add);
  if (!(members instanceof Set) || members.size !== 1 || others.length > 0 || set || take || remove) return undefined;
  return { setName, member: [...members][0] };
}

function itemsAmong(keys: Key[], found: (Buffer | null)[], asItem: (key: Key, value: Buffer) => Item): Item[] {
  const items: Item[] = [];
  found.forEach((value, index) => {
    if (value) items.push(asItem(keys[index] as Key, value));
  });
  return items;
}

/**
 * A table in Valkey. Every read goes to the item's primary, so all are consistent. A condition or a change is worked out
 * here, from a copy of the item, and Valkey makes the write only if the item still has that copy's stamp.
 */
export class ValkeyStore implements Store {
  /** Never trusted: a copy only saves reading an item again before a write. */
  readonly #copies = new LRUCache<string, Copy>({ ttl: COPY_KEPT_MS, max: MAX_COPIES });
  readonly #lastWritten = new LRUCache<string, string>({ ttl: WRITE_KEPT_MS, max: MAX_WRITES_KEPT });
  readonly #lastChanges = new Map<string, Promise<unknown>>();
  readonly #names: KeyNames;

  constructor(
    private readonly valkey: Valkey,
    prefix: string,
    private readonly now: () => number = Date.now,
    private readonly summaries?: Summaries,
  ) {
    this.#names = new KeyNames(prefix);
    defineScripts(valkey);
  }

  /** Frees the copies that have run out. Call it every few seconds. */
  sweep(): void {
    this.#copies.purgeStale();
    this.#lastWritten.purgeStale();
  }

  /** An item that has a summary, as this server lately wrote it. A write on condition that it is unchanged needs no read. */
  lastWritten(key: Key): Item | undefined {
    const text = this.#lastWritten.get(this.#names.item(key));
    return text ? this.#remember(key, text).item : undefined;
  }

  async get(key: Key) {
    return (await this.#read(key)).item;
  }

  async getMany(keys: Key[], options?: GetManyOptions) {
    const [valkey, { summaries }] = [gathered(this.valkey), this];
    if (options?.summaries && summaries && keys.every(({ sk }) => sk === summaries.sortKey)) {
      const found = await allFinished(keys.map(({ pk }) => valkey.getBuffer(this.#names.summary(pk))));
      return itemsAmong(keys, found, ({ pk, sk }, bytes) => ({ pk, sk, summary: summaries.unpack(bytes) }));
    }
    const found = await allFinished(keys.map((key) => valkey.getBuffer(this.#names.item(key))));
    return itemsAmong(keys, found, (key, stored) => itemIn(key, textIn(stored)));
  }

  async page(pk: string, { from, to, after, limit = PAGE_SIZE }: Range = {}) {
    const order = this.#names.order(pk);
    const items: Item[] = [];
    let last = after;
    // The index still lists items that have just expired, and they must not use up the page.
    while (items.length < limit) {
      const [start, wanted] = [last ? `(${last}` : from ? `[${from}` : '-', limit - items.length];
      const sortKeys = await this.valkey.zrangebylex(order, start, to ? `[${to}` : '+', 'LIMIT', 0, wanted);
      items.push(...(await this.getMany(sortKeys.map((sk) => ({ pk, sk })))));
      if (sortKeys.length < wanted) return { items };
      last = sortKeys.at(-1);
    }
    return { items, last };
  }

  async put(item: Item, condition?: Condition) {
    return (await this.#write(item, () => item, { condition, isBlind: !condition })) !== undefined;
  }

  async putMany(items: Item[]) {
    await allFinished(items.map((item) => this.put(item)));
  }

  async update(key: Key, change: Change, condition?: Condition) {
    const added = !condition && key.sk !== this.summaries?.sortKey && onlyMemberAdded(change);
    if (!added) return (await this.#change(key, change, { condition })) !== undefined;

    // A user who comes online joins the near set of each friend nearby. That needs no read, and writes only their key.
    const deadline = Date.now() + MAX_WRITE_DELAY_MS;
    const args = [added.setName, JSON.stringify(added.member), deadline] as const;
    const required = Object.keys(change.setIfMissing ?? {});
    const found = await gathered(this.valkey).appendMemberBuffer(this.#names.item(key), ...args, ...required);
    this.#remember(key, found === DONE ? null : found && textIn(found));
    return found === DONE || (await this.#change(key, change, { deadline })) !== undefined;
  }

  updateAndGet(key: Key, change: Change, condition?: Condition) {
    return this.#change(key, change, { condition });
  }

  async delete(key: Key, condition?: Condition) {
    return (await this.#write(key, () => undefined, { condition, isBlind: !condition })) !== undefined;
  }

  async deleteMany(keys: Key[]) {
    await allFinished(keys.map((key) => this.delete(key)));
  }

  #remember({ pk, sk }: Key, text: string | null): Copy {
    const name = this.#names.item({ pk, sk });
    if (!text) {
      this.#copies.delete(name);
      return MISSING;
    }
    const copy = new TextCopy({ pk, sk }, text);
    this.#copies.set(name, copy);
    return copy;
  }

  async #read(key: Key): Promise<Copy> {
    const stored = await gathered(this.valkey).getBuffer(this.#names.item(key));
    return this.#remember(key, stored && textIn(stored));
  }

  /** This server's changes to one item take turns, or a crowd that changes one item would mostly repeat its writes. */
  async #change({ pk, sk }: Key, change: Change, options: WriteOptions): Promise<Item | undefined> {
    const name = this.#names.item({ pk, sk });
    const write = () => this.#write({ pk, sk }, (stored) => changed(stored ?? { pk, sk }, change), options);
    // If the change before it failed, so does this one, rather than wait out a time-out of its own.
    const written = this.#lastChanges.get(name)?.then(write) ?? write();
    this.#lastChanges.set(name, written);
    try {
      return (await written)?.item;
    } finally {
      if (this.#lastChanges.get(name) === written) this.#lastChanges.delete(name);
    }
  }

  /** Returns the item as it then stands, or nothing if the condition failed. */
  async #write(
    key: Key,
    next: (stored: Item | undefined) => Item | undefined,
    { condition, isBlind, deadline = Date.now() + MAX_WRITE_DELAY_MS }: WriteOptions,
  ): Promise<Copy | undefined> {
    const name = this.#names.item(key);
    const summaries = key.sk === this.summaries?.sortKey ? this.summaries : undefined;
    const keys: Keys = [name, this.#names.order(key.pk), this.#names.expiry(key.pk)];
    if (summaries) keys.push(this.#names.summary(key.pk));
    const isAllowed = (copy: Copy) => !condition || holds(condition, copy.item);
    let copy = this.#copies.get(name) ?? MISSING;
    if (!isAllowed(copy)) copy = await this.#read(key);

    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (!isAllowed(copy)) return undefined;
      const item = next(copy.item);
      const text = item ? textOf(item) : '';
      const keepSeconds = item?.ttl === undefined ? '' : Math.max(1, Math.ceil(Number(item.ttl) - this.now() / 1000));
      const summary = item && summaries ? summaries.pack(item) : '';
      const stamp = isBlind ? ANY_STAMP : copy.stamp;
      const args = [stamp, item ? storedAs(item, text) : '', summary, key.sk, keepSeconds, deadline] as const;
      const reply = await gathered(this.valkey).swapBuffer(keys.length, ...keys, ...args);
      // A cluster's client sends a command again when its answer is lost, and the second then finds the first's write.
      const found = reply === DONE ? text : reply && textIn(reply);
      copy = this.#remember(key, found);
      if (found === text) {
        if (summaries) this.#lastWritten.set(name, text);
        return copy;
      }
      if (attempt > 1) copy = await backOff(attempt - 2).then(() => this.#read(key));
    }
    throw namedError('Contention', 'The item kept changing.');
  }
}
