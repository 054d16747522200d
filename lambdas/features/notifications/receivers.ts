import { createHash } from 'node:crypto';
import type { Context } from '../../core/context.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { scheduleRepair } from '../../platform/timers.ts';
import { changeContacts, readContacts } from './contacts.ts';

/** Addresses change, and apps seldom say which one is obsolete, so the one registered longest ago makes room. */
const MAX_OF_A_KIND = 10;

/** A receiver's ID, from its push token or its endpoint. */
export const receiverIdOf = (address: string) => createHash('sha256').update(address).digest('base64url').slice(0, 22);

export type Receiver = { userKey: string };

/** The phones or the browsers that take pushes. Each has one owner, so signing in as someone else takes it over. */
export class Receivers<T extends Receiver> {
  readonly #items = new ItemKind<T>('durable');

  constructor(
    private readonly kind: 'phone' | 'browser',
    /** Frees what a receiver holds outside the table. */
    private readonly release?: (ctx: Context, receiver: T) => Promise<void>,
  ) {}

  #keyOf = (id: string) => ({ pk: `${this.kind.toUpperCase()}#${id}`, sk: this.kind });

  async findOwn(ctx: Context, userKey: string, id: string): Promise<T | undefined> {
    const receiver = await this.#items.get(ctx, this.#keyOf(id));
    return receiver?.userKey === userKey ? receiver : undefined;
  }

  /** Its repair job, `check_phone` or `check_browser`, calls `dropIfUnlisted`. */
  async add(ctx: Context, id: string, receiver: T): Promise<void> {
    await scheduleRepair(ctx, { kind: `check_${this.kind}`, userKey: receiver.userKey, [`${this.kind}Id`]: id });
    const list = `${this.kind}Ids` as const;
    // The user's list is written before the receiver's own item, so that an erasure can always find that item.
    const contacts = await changeContacts(ctx, receiver.userKey, (kept) => ({
      ...kept,
      [list]: [...(kept[list] ?? []).filter((each) => each !== id), id],
    }));
    await this.#items.put(ctx, { ...receiver, ...this.#keyOf(id) });
    for (const oldId of contacts[list]?.slice(0, -MAX_OF_A_KIND) ?? []) await this.drop(ctx, receiver.userKey, oldId);
  }

  /** Drops one that its owner's list lacks, as after a removal or an erasure between the two writes of `add`. */
  async dropIfUnlisted(ctx: Context, userKey: string, id: string): Promise<void> {
    if (!(await this.findOwn(ctx, userKey, id))) return;
    const listed = (await readContacts(ctx, userKey))[`${this.kind}Ids`];
    if (!listed?.includes(id)) await this.drop(ctx, userKey, id);
  }

  /** One that has passed to another user stays theirs. */
  async drop(ctx: Context, userKey: string, id: string): Promise<void> {
    const receiver = await this.findOwn(ctx, userKey, id);
    if (receiver) {
      await this.release?.(ctx, receiver);
      await ctx.durable.delete(this.#keyOf(id), { equals: ['userKey', userKey] });
    }
    const list = `${this.kind}Ids` as const;
    await changeContacts(ctx, userKey, (kept) =>
      kept[list]?.includes(id) ? { ...kept, [list]: kept[list].filter((each) => each !== id) } : undefined,
    );
  }
}
