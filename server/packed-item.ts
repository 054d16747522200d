import { USER_KEY_LENGTH } from '../lambdas/core/users/profile.ts';
import type { Item } from '../lambdas/platform/store/store.ts';

/** A user's key is base64url. With one more character, it is a whole number of bytes. */
const [PADDING, KEY_BYTES] = ['A', ((USER_KEY_LENGTH + 1) * 6) / 8];
const NUMBER_BYTES = 8;
const USER_KEY = new RegExp(`^[\\w-]{${USER_KEY_LENGTH}}$`);

const wanted = Buffer.alloc(KEY_BYTES);

/**
 * A copy of an item that is mostly numbers under users' keys, as a friends record is. These copies are half of a server's
 * memory. So each number takes 17 bytes with its key, outside the heap, and a few can be read without unpacking the rest.
 */
export class PackedItem {
  readonly #count: number;
  /** All the keys, and then all the numbers. */
  readonly #packed: Buffer;
  readonly #others: Item;

  constructor(item: Item) {
    const isPacked = (name: string) => USER_KEY.test(name) && typeof item[name] === 'number';
    const names = Object.keys(item).filter(isPacked);
    this.#count = names.length;
    this.#packed = Buffer.alloc(names.length * (KEY_BYTES + NUMBER_BYTES));
    this.#packed.write(names.join(PADDING) + PADDING, 'base64url');
    for (const [index, name] of names.entries()) this.#packed.writeDoubleLE(Number(item[name]), this.#numberAt(index));
    this.#others = Object.fromEntries(Object.entries(item).filter(([name]) => !isPacked(name))) as Item;
  }

  get bytes(): number {
    return this.#packed.length;
  }

  /** Of the users' keys, it has those in `only`, or else all. */
  unpack(only?: string[]): Item {
    // With no prototype, V8 makes it a hash table at once, and not a new class of object for each key.
    const item: Item = Object.assign(Object.create(null), this.#others);
    const copy = (name: string, index: number) => {
      if (index >= 0) item[name] = this.#packed.readDoubleLE(this.#numberAt(index));
    };
    if (only) for (const name of only) copy(name, this.#indexOf(name));
    else for (let index = 0; index < this.#count; index++) copy(this.#keyOf(index), index);
    return item;
  }

  #numberAt(index: number): number {
    return this.#count * KEY_BYTES + index * NUMBER_BYTES;
  }

  #keyOf(index: number): string {
    return this.#packed.toString('base64url', index * KEY_BYTES, (index + 1) * KEY_BYTES).slice(0, USER_KEY_LENGTH);
  }

  #indexOf(name: string): number {
    if (!USER_KEY.test(name)) return -1;
    wanted.write(name + PADDING, 'base64url');
    let at = this.#packed.indexOf(wanted);
    // The same bytes could also lie across two keys, or among the numbers.
    while (at > 0 && at % KEY_BYTES !== 0) at = this.#packed.indexOf(wanted, at + 1);
    return at >= 0 && at < this.#numberAt(0) ? at / KEY_BYTES : -1;
  }
}
