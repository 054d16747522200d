import { AppError } from '../../../protocol/errors.ts';
import type { EndReason, Share } from '../../../protocol/feeds.ts';
import type { TimedFix } from '../../../protocol/fix.ts';
import type { TripOutcome } from '../../../protocol/trips.ts';
import type { Context } from '../../core/context.ts';
import type { DeviceTrack } from '../../core/fixes/device-tracks.ts';
import { timeOf } from '../../core/fixes/fix-times.ts';
import { ItemKind } from '../../platform/store/item-kind.ts';
import { type Key, ttlAt } from '../../platform/store/store.ts';
import type { Carrier } from '../trips/carrier.ts';
import type { TripTerms } from '../trips/terms.ts';

/** A position that people without an account may watch, for a time. Times are epoch milliseconds. */
export type Feed = Link | TrackingFeed;

interface FeedBase {
  id: string;
  until: number;
  maxViewers: number;
}

/** Its ID is the share code. Its owner's presence holds the position, and says whether the link is still open. */
export interface Link extends FeedBase {
  kind: 'link';
  ownerKey: string;
  /** For its owner alone. */
  label?: string;
  permission: Share['permission'];
  /** `owner` is exact only while the owner's own precision is. */
  precision: Share['precision'] | 'owner';
  /** Lets a repeated write recognise its own first copy. */
  writer?: string;
}

/** Its ID is the hash of its source ID, so a fix finds it without a look-up. */
export interface TrackingFeed extends FeedBase, TripTerms, Carrier {
  kind: 'session';
  /** Missing if an admin made it. */
  ownerKey?: string;
  clientHash: string;
  /** Whether a repeated creation has given it more client IDs, or more source IDs. */
  hasFurtherKeys?: boolean;
  /** The end that those were last renewed for. */
  keysUntil?: number;
  shareHistory: boolean;
  /** Names the timer of the last change of its end. */
  timerId?: string;
  /** As JSON, since DynamoDB can't hold every number or depth that JSON can. */
  metadata?: string;
  /** Counts the viewers who ever joined, so that a fix can tell whether one came while it was being written. */
  joins: number;
  /** The time of the first change that has yet to reach its couriers, its row and its viewers, and the last one's version. */
  unsettledSince?: number;
  unsettledVersion?: number;
  ended?: EndReason;
  endedAt?: number;
  outcome?: TripOutcome;
  /** Set once all that follows from its end has been done. */
  isRetired?: boolean;
  /** Whether its courier had sent a fix by its end. */
  wasUnderWay?: boolean;
  /** What the first release stored in place of `tracks`. A partial update can't raise the format, so both are read. */
  last?: { fix: TimedFix; freshUntil: number };
}

export function tracksOf({ tracks, last }: TrackingFeed): DeviceTrack[] {
  if (tracks || !last) return tracks ?? [];
  const takenAt = timeOf(last.fix);
  return [{ id: 'h:', ...last, takenAt, watermark: takenAt, arrivedAt: takenAt, movedAt: takenAt }];
}

export const DEFAULT_MAX_VIEWERS = 10;

/** How long an ended feed still answers that it has ended, rather than that it is unknown. */
const REMEMBERED_HOURS = 30 * 24;

export const feedItems = new ItemKind<Feed>('live');
/** The same items, for code that knows which of the two it has. */
export const linkItems = feedItems as unknown as ItemKind<Link>;
export const sessionItems = feedItems as unknown as ItemKind<TrackingFeed>;

/** A feed shares its partition with its seats, and sorts before them. */
export const feedPartition = (feedId: string) => `F#${feedId}`;
export const feedKey = (feedId: string): Key => ({ pk: feedPartition(feedId), sk: 'feed' });

/** Outlasts a session's history too, which could otherwise be neither read nor erased. */
export const feedTtl = (ctx: Context, until: number) =>
  ttlAt(until + Math.max(REMEMBERED_HOURS, ctx.config.historyHours) * 3_600_000);

export const expiresAtSeconds = (feed: Feed) => Math.ceil(feed.until / 1000);

export async function readFeed(ctx: Context, feedId: string): Promise<Feed | undefined> {
  return /^[A-Za-z0-9]{1,128}$/.test(feedId) ? feedItems.get(ctx, feedKey(feedId)) : undefined;
}

export function feedEnded({ kind }: Feed, reason: EndReason): AppError {
  const subject = kind === 'link' ? 'This link' : 'This tracking session';
  const ending = reason === 'expired' ? 'has expired' : 'was ended';
  return new AppError('share_ended', `${subject} ${ending}. Ask for a new one.`);
}

/** Due when a feed expires, and again soon after any end that left a viewer out of reach. */
export interface ExpireFeedJob {
  kind: 'expire_feed';
  feedId: string;
  /** Set if a change of a session's end queued it. It is void once the session names another. */
  timerId?: string;
}
