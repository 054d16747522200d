import { randomUUID } from 'node:crypto';
import type { Context } from '../../core/context.ts';
import { emitEvent } from '../../core/emit-event.ts';
import { userItem } from '../../core/users/profile.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { EXISTS, IS_NEW, startingWith, ttlAt } from '../../platform/store/store.ts';

/** After an alert of a friend's arrival, the viewer gets no other about that friend for this long. */
const COOLDOWN_MS = 6 * 3_600_000;

const PREFIX = 'arrival#';

/** The event for the app's backend, which stays with the cooldown until it has been queued. */
export interface Arrival {
  at: number;
  viewerId: string;
  friendId: string;
}

/** What is still to be done about the arrival that started a cooldown. */
interface Debts {
  unqueued?: Arrival;
  /** The alert has not been queued, and until this time a job may claim it. */
  alertOwedUntil?: number;
}

const cooldowns = new ItemKind<{ ttl: number; writer?: string } & Debts>('live');
const cooldownKey = (viewerKey: string, friendKey: string) => userItem(viewerKey, `${PREFIX}of#${friendKey}`);
/** Lets the friend's erasure find the viewer's item, which names them. */
const pointerKey = (viewerKey: string, friendKey: string) => userItem(friendKey, `${PREFIX}to#${viewerKey}`);

/** Nothing, unless the cooldown lasts beyond `at`. */
export async function readCooldown(ctx: Context, viewerKey: string, friendKey: string, at?: number) {
  const cooldown = await cooldowns.get(ctx, cooldownKey(viewerKey, friendKey));
  return cooldown && cooldown.ttl * 1000 > (at ?? ctx.now()) ? cooldown : undefined;
}

/** True if this call started the cooldown, and so may send the alert. Of several calls at once, only one gets true. */
export async function startCooldown(
  ctx: Context,
  viewerKey: string,
  friendKey: string,
  debts: Debts,
): Promise<boolean> {
  const ttl = ttlAt(ctx.now() + COOLDOWN_MS);
  await cooldowns.put(ctx, { ...pointerKey(viewerKey, friendKey), ttl });
  // The SDK sends a write again when its answer is lost, and the second copy must not lose to the first.
  const writer = randomUUID();
  return cooldowns.put(
    ctx,
    { ...cooldownKey(viewerKey, friendKey), ttl, writer, ...debts },
    { any: [IS_NEW, { atMost: ['ttl', ctx.now() / 1000] }, { equals: ['writer', writer] }] },
  );
}

export async function oweAlert(ctx: Context, viewerKey: string, friendKey: string, until: number): Promise<void> {
  await cooldowns.update(ctx, cooldownKey(viewerKey, friendKey), { set: { alertOwedUntil: until } }, EXISTS);
}

/** True if this call may send the alert that is owed. Of several calls at once, only one gets true. */
export function claimAlert(ctx: Context, viewerKey: string, friendKey: string): Promise<boolean> {
  const writer = randomUUID();
  return cooldowns.update(
    ctx,
    cooldownKey(viewerKey, friendKey),
    { set: { writer }, remove: ['alertOwedUntil'] },
    { any: [{ exists: 'alertOwedUntil' }, { equals: ['writer', writer] }] },
  );
}

export async function emitArrival(ctx: Context, viewerKey: string, friendKey: string, arrival: Arrival): Promise<void> {
  const { at, viewerId, friendId } = arrival;
  const data = { user_id: viewerId, friend_id: friendId };
  await emitEvent(ctx, { type: 'friend.arrived', identity: [viewerKey, friendKey, at], at, data });
  await cooldowns.update(ctx, cooldownKey(viewerKey, friendKey), { remove: ['unqueued'] }, EXISTS);
}

export async function endCooldown(ctx: Context, viewerKey: string, friendKey: string): Promise<void> {
  await ctx.live.deleteMany([cooldownKey(viewerKey, friendKey), pointerKey(viewerKey, friendKey)]);
}

/** Removes the items in which the user is the viewer or the friend: their own go last, since they point to the rest. */
export async function eraseCooldowns(ctx: Context, userKey: string): Promise<void> {
  const own = await cooldowns.all(ctx, userItem(userKey, PREFIX).pk, startingWith(PREFIX));
  const others = own.map(({ sk }) => {
    const [, side, otherKey = ''] = sk.split('#');
    return side === 'of' ? pointerKey(userKey, otherKey) : cooldownKey(otherKey, userKey);
  });
  await ctx.live.deleteMany(others);
  await ctx.live.deleteMany(own);
}
