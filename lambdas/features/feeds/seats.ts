import { randomInt } from 'node:crypto';
import { AppError } from '../../../protocol/errors.ts';
import type { Context } from '../../core/context.ts';
import { SOCKET_LIFETIME_MS } from '../../core/presence/presence.ts';
import { groupBy } from '../../platform/collections.ts';
import { inParallel } from '../../platform/parallel.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type Condition, EXISTS, IS_NEW, type Key, readAll, ttlAt } from '../../platform/store/store.ts';
import { type Feed, feedItems, feedKey, feedPartition } from './feed.ts';

/** A viewer's place in a feed. */
export interface Seat {
  page: number;
  socketId: string;
  takenAt: number;
}

interface SeatPage {
  page: number;
  /** DynamoDB removes a set with its last member. */
  seats?: Set<string>;
}

/**
 * A write is billed by the size of its whole item: one set of 5,000 seats would cost over 100 units a join, and take
 * fewer than ten joins a second. A page stays under 1 KB, and the pages' capacities add up to the cap.
 */
const SEATS_PER_PAGE = 32;
/** Trying a page costs one unit, where reading all the pages of a large feed costs dozens. */
const BLIND_TRIES = 3;
const SEARCHES = 3;
/** How long a new seat is spared. Until its handshake ends, a socket answers as if it were gone. */
export const SEAT_GRACE_MS = 10_000;
/** A crowd at the door of a feed larger than this shares one round of probes every `PROBE_INTERVAL_MS`. */
const ALWAYS_PROBED_SEATS = 100;
const PROBE_INTERVAL_MS = 10_000;
const PARALLEL_SEATS = 64;

const seatPages = new ItemKind<SeatPage>('live');
const probingClaims = new ItemKind<{ probedAt: number }>('live');

const pageKey = (feedId: string, page: number): Key => ({ pk: feedPartition(feedId), sk: `seats#${page}` });
export const pagesOf = (feed: Feed) =>
  Array.from({ length: Math.ceil(feed.maxViewers / SEATS_PER_PAGE) }, (_, page) => page);
const capacity = (feed: Feed, page: number) => Math.min(SEATS_PER_PAGE, feed.maxViewers - page * SEATS_PER_PAGE);
const asMember = ({ socketId, takenAt }: Seat) => `${takenAt.toString(36)} ${socketId}`;

function asSeat(page: number, member: string): Seat {
  const [takenAt = '', socketId = ''] = member.split(' ');
  return { page, socketId, takenAt: Number.parseInt(takenAt, 36) };
}

export const isSeatNew = (seat: Seat, now: number) => now < seat.takenAt + SEAT_GRACE_MS;
export const mayBeOpen = (seat: Seat, now: number) => now < seat.takenAt + SEAT_GRACE_MS + SOCKET_LIFETIME_MS;

/** A feed and its seats, in one round trip. */
export async function readAudience(ctx: Context, feedId: string): Promise<{ feed?: Feed; seats: Seat[] }> {
  const items = await readAll(ctx.live, feedPartition(feedId));
  const pages = items.filter(({ sk }) => sk.startsWith('seats#')).map(seatPages.upgraded);
  return {
    feed: items.filter(({ sk }) => sk === feedKey(feedId).sk).map(feedItems.upgraded)[0],
    seats: pages.flatMap(({ page, seats = [] }) => [...seats].map((member) => asSeat(page, member))),
  };
}

/** Throws `rate_limited` if the feed is full. */
export async function takeSeat(ctx: Context, feed: Feed, socketId: string): Promise<Seat> {
  let seat = await sitInAny(ctx, feed, socketId, pagesOf(feed), BLIND_TRIES);
  for (let search = 0; !seat && search < SEARCHES; search++) {
    const roomy = await pagesWithRoom(ctx, feed);
    if (roomy.length === 0) break;
    seat = await sitInAny(ctx, feed, socketId, roomy, roomy.length);
  }
  if (seat) return seat;
  throw new AppError('rate_limited', `All ${feed.maxViewers} viewers' places are taken. Try again when one has left.`);
}

/** If every seat is taken, those of vanished sockets are won back first. */
export async function pagesWithRoom(ctx: Context, feed: Feed): Promise<number[]> {
  const { seats } = await readAudience(ctx, feed.id);
  if (seats.length >= feed.maxViewers) return [...byPage(await winBackSeats(ctx, feed.id, seats)).keys()];
  const taken = byPage(seats);
  return pagesOf(feed).filter((page) => (taken.get(page)?.length ?? 0) < capacity(feed, page));
}

/** Tries pages in random order, so that simultaneous joins spread over them. */
async function sitInAny(ctx: Context, feed: Feed, socketId: string, pages: number[], tries: number) {
  const untried = [...pages];
  const takenAt = ctx.now();
  for (let left = Math.min(tries, pages.length); left > 0; left--) {
    const [page = 0] = untried.splice(randomInt(untried.length), 1);
    const seat: Seat = { page, socketId, takenAt };
    const member = asMember(seat);
    const change = { set: { page, ttl: ttlAt(takenAt + 2 * SOCKET_LIFETIME_MS) }, add: { seats: new Set([member]) } };
    const hasRoom: Condition<'seats'>[] = [{ missing: 'seats' }, { hasFewerMembers: ['seats', capacity(feed, page)] }];
    // The SDK sends a write again when its answer is lost, and the first copy may have filled the page.
    const isSeated: Condition<'seats'> = { hasMember: ['seats', member] };
    if (await seatPages.update(ctx, pageKey(feed.id, page), change, { any: [...hasRoom, isSeated] })) return seat;
  }
  return undefined;
}

/** Frees the seats of sockets that vanished without a `$disconnect`, and returns them. */
async function winBackSeats(ctx: Context, feedId: string, seats: Seat[]): Promise<Seat[]> {
  const now = ctx.now();
  const settled = seats.filter((seat) => !isSeatNew(seat, now));
  if (settled.length > ALWAYS_PROBED_SEATS && !(await claimProbing(ctx, feedId, now))) return [];
  const outcomes = await inParallel(settled, (seat) => ctx.gateway.probe(seat.socketId), PARALLEL_SEATS);
  const vanished = settled.filter((_, index) => outcomes[index] === 'gone');
  await freeSeats(ctx, feedId, vanished);
  return vanished;
}

const claimProbing = (ctx: Context, feedId: string, now: number) =>
  probingClaims.put(
    ctx,
    { pk: feedPartition(feedId), sk: 'probing', probedAt: now, ttl: ttlAt(now + PROBE_INTERVAL_MS) },
    { any: [IS_NEW, { atMost: ['probedAt', now - PROBE_INTERVAL_MS] }] },
  );

export async function freeSeats(ctx: Context, feedId: string, seats: Seat[]): Promise<void> {
  const freePage = ([page, freed]: [number, Seat[]]) =>
    seatPages.update(ctx, pageKey(feedId, page), { take: { seats: new Set(freed.map(asMember)) } }, EXISTS);
  await inParallel(byPage(seats), freePage, PARALLEL_SEATS);
}

/** For an erasure, once the feed has ended. */
export async function removeSeats(ctx: Context, feedId: string): Promise<void> {
  // A seat that is still taken is how the timer finds a viewer who was in a handshake. It names no user.
  if ((await readAudience(ctx, feedId)).seats.length > 0) return;
  const items = await readAll(ctx.live, feedPartition(feedId));
  await ctx.live.deleteMany(items.filter(({ sk }) => sk !== feedKey(feedId).sk));
}

const byPage = (seats: Seat[]) => groupBy(seats, ({ page }) => page);
