import type { Context } from '../../core/context.ts';
import { userItem } from '../../core/users/profile.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { EXISTS, startingWith } from '../../platform/store/store.ts';
import { type Feed, feedKey, feedTtl, type Link } from './feed.ts';

/** A row in the owner's partition for each feed that is still remembered, open or not. */
export interface OwnedFeed extends Pick<Feed, 'id' | 'kind' | 'until'> {
  since?: number;
  /** When a link ended. */
  endedAt?: number;
}

const ownedItems = new ItemKind<OwnedFeed>('live');
const ownedKey = (ownerKey: string, { kind, id }: OwnedFeed) => userItem(ownerKey, `feed#${kind}#${id}`);

export async function listWithOwner(ctx: Context, link: Link): Promise<void> {
  const { ownerKey, id, kind, until } = link;
  const row = { id, kind, since: ctx.now(), until, ttl: feedTtl(ctx, until) };
  await ownedItems.put(ctx, { ...ownedKey(ownerKey, link), ...row });
}

/** Notes when a link stopped being a reason to keep its owner's fixes. The first note stands, and returns true. */
export function noteLinkEnd(ctx: Context, ownerKey: string, link: OwnedFeed): Promise<boolean> {
  const set = { endedAt: Math.min(ctx.now(), link.until) };
  return ownedItems.update(ctx, ownedKey(ownerKey, link), { set }, { all: [EXISTS, { missing: 'endedAt' }] });
}

export const ownedLinks = (ctx: Context, ownerKey: string): Promise<OwnedFeed[]> =>
  ownedItems.all(ctx, userItem(ownerKey, '').pk, startingWith('feed#link'));

/** The owner's row goes last, so that a retry finds whatever is left. */
export async function forgetFeed(ctx: Context, ownerKey: string, feed: OwnedFeed): Promise<void> {
  await ctx.live.delete(feedKey(feed.id));
  await ctx.live.delete(ownedKey(ownerKey, feed));
}
