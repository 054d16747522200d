import { setTimeout as sleep } from 'node:timers/promises';
import { AppError } from '../../../protocol/errors.ts';
import type { EndReason, FeedMessage } from '../../../protocol/feeds.ts';
import type { Trip } from '../../../protocol/trips.ts';
import type { Context } from '../../core/context.ts';
import type { Outcome } from '../../platform/aws/gateway.ts';
import { logFault } from '../../platform/log.ts';
import { inParallel } from '../../platform/parallel.ts';
import { closeWith, pushAll } from '../../platform/sockets/push.ts';
import { schedule } from '../../platform/timers.ts';
import { type ExpireFeedJob, expiresAtSeconds, type Feed } from './feed.ts';
import { freeSeats, isSeatNew, mayBeOpen, readAudience, type Seat } from './seats.ts';
import type { AgedFix } from './view.ts';

/** The waits before each round of closing. Most handshakes end within the first few. */
const CLOSING_WAITS_MS = [0, 50, 150, 400, 900];
const CLOSE_AGAIN_MS = 2000;
/** By when a request that set out to close a crowd must have ended, one way or another. */
const TAKE_OVER_AFTER_MS = 30_000;
/** Each close sets off a `$disconnect` that writes to the feed's partition, which takes 1,000 writes a second. */
const PARALLEL_CLOSES = 32;

/** Sends a fix to every viewer, or tells them that there is none, and frees the seats of those who have vanished. */
export function broadcast(ctx: Context, feed: Feed, seats: Seat[], fix: AgedFix | undefined, seq: number, trip?: Trip) {
  const message: FeedMessage = fix
    ? { type: 'location', ...fix, ...trip, expires_at: expiresAtSeconds(feed), seq }
    : { type: 'location_cleared', ...trip, seq };
  return sendToViewers(ctx, feed, seats, message);
}

export async function sendToViewers(ctx: Context, feed: Feed, seats: Seat[], message: FeedMessage): Promise<void> {
  const now = ctx.now();
  if (feed.until <= now) return;
  const pushes = seats.map(({ socketId }) => ({ socketId, message }));
  const gone = new Set(await pushAll(ctx, pushes));
  const vanished = seats.filter((seat) => gone.has(seat.socketId) && !isSeatNew(seat, now));
  await freeSeats(ctx, feed.id, vanished);
}

/**
 * Tells the viewers of a feed that has already ended, and closes them. A viewer takes a seat before checking the feed
 * for the last time, so whoever got in is found here, though perhaps still in a handshake and out of reach. Those are
 * waited for briefly, and then left to a timer. Returns whether every socket that is known to be open was closed.
 */
export async function dismissViewers(ctx: Context, feedId: string, reason: EndReason): Promise<boolean> {
  const job: ExpireFeedJob = { kind: 'expire_feed', feedId };
  let outcomes: Outcome[] = [];
  for (const waitMs of CLOSING_WAITS_MS) {
    if (waitMs > 0) await sleep(waitMs);
    const { feed, seats } = await readAudience(ctx, feedId);
    const outcome = feed?.kind === 'session' ? feed.outcome : undefined;
    const message: FeedMessage = { type: 'share_ended', reason, outcome };
    const dismiss = ({ socketId }: Seat) => closeWith(ctx, socketId, message);
    const now = ctx.now();
    if (seats.length > PARALLEL_CLOSES) await schedule(ctx, job, now + TAKE_OVER_AFTER_MS);
    outcomes = await inParallel(seats, dismiss, PARALLEL_CLOSES);
    const closed = seats.filter((seat, index) => isClosed(seat, outcomes[index], now));
    // The viewers are closed whether or not this works, and their seats have a TTL.
    await freeSeats(ctx, feedId, closed).catch((error) => logFault(error, 'free seats'));
    if (closed.length === seats.length) return true;
  }
  await schedule(ctx, job, ctx.now() + CLOSE_AGAIN_MS);
  return !outcomes.includes('failed');
}

/** For a caller who is waiting to hear that nobody watches any more. */
export async function closeViewers(ctx: Context, feedId: string, reason: EndReason): Promise<void> {
  if (await dismissViewers(ctx, feedId, reason)) return;
  throw new AppError(
    'unavailable',
    'Sharing has ended, but some viewers are still connected. Try again to close them.',
  );
}

const isClosed = (seat: Seat, outcome: Outcome | undefined, now: number) =>
  outcome === 'ok' || (outcome === 'gone' && !isSeatNew(seat, now)) || !mayBeOpen(seat, now);
