import type { EndReason, FeedStatus, FeedTerms, Share, ViewedFix } from '../../../protocol/feeds.ts';
import type { Trip, TripOutcome } from '../../../protocol/trips.ts';
import type { Context } from '../../core/context.ts';
import type { Presence } from '../../core/presence/presence.ts';
import { readPresence } from '../../core/presence/presence-store.ts';
import { ageSeconds, type VisiblePosition, viewerPrecision, visibleTo } from '../../core/visible-to.ts';
import { readCourier } from '../trips/courier-item.ts';
import { type Carried, tripForViewers } from '../trips/sight.ts';
import { courierOf, isTrip } from '../trips/terms.ts';
import {
  expiresAtSeconds,
  type Feed,
  feedEnded,
  feedKey,
  type Link,
  sessionItems,
  type TrackingFeed,
  tracksOf,
} from './feed.ts';
import { pagesWithRoom } from './seats.ts';

/** All that a feed's viewers may know. An open feed has no fix before the first, or while its owner has paused. */
type View = OpenView | { ended: EndReason; outcome?: TripOutcome };

export type AgedFix = Omit<ViewedFix, 'expires_at'>;

export interface OpenView {
  ended?: undefined;
  precision: Share['precision'];
  fix?: AgedFix;
  isStale?: boolean;
  trip?: Trip;
}

export const termsOf = (feed: Feed): FeedTerms => ({
  permission: feed.kind === 'link' ? feed.permission : 'realtime',
  expires_at: expiresAtSeconds(feed),
});

export const isLinkOpen = (linkId: string, presence: Presence | undefined): presence is Presence =>
  presence?.links.some(({ id }) => id === linkId) ?? false;

export const linkEndReason = (link: Link, now: number): EndReason => (link.until <= now ? 'expired' : 'revoked');

export const sessionEndReason = (session: TrackingFeed, now: number): EndReason | undefined =>
  session.ended ?? (session.until <= now ? 'expired' : undefined);

/** A feed that is missing went with its owner's erasure. */
export async function viewOf(ctx: Context, feed: Feed | undefined): Promise<View> {
  if (!feed) return { ended: 'revoked' };
  if (feed.kind === 'session') {
    const ended = sessionEndReason(feed, ctx.now());
    return ended ? { ended, outcome: feed.outcome } : viewOfOpenSession(ctx, feed);
  }
  const presence = await readPresence(ctx, feed.ownerKey);
  const now = ctx.now();
  if (!isLinkOpen(feed.id, presence)) return { ended: linkEndReason(feed, now) };
  return viewOfLink(feed, presence, now);
}

async function viewOfOpenSession(ctx: Context, session: TrackingFeed): Promise<View> {
  const courierId = courierOf(session);
  if (!courierId) return viewOfSession(session, asCarrier(session), ctx.now());
  const courier = await readCourier(ctx, courierId);
  // Permission is read after the position, which may be from after the courier had left the session.
  const current = await sessionItems.get(ctx, feedKey(session.id));
  if (current?.version !== session.version || current.until <= ctx.now()) return viewOf(ctx, current);
  return viewOfSession(session, courier, ctx.now());
}

/** A session with a source of its own. */
export const asCarrier = (session: TrackingFeed): Carried => ({ tracks: tracksOf(session), legs: session.legs });

export function viewOfLink({ precision }: Link, presence: Presence, now: number): OpenView {
  const shown = visibleTo(presence, { audience: 'viewer', precision }, now);
  return viewWith(shown, viewerPrecision(presence, precision), now);
}

export function viewOfSession(session: TrackingFeed, carrier: Carried, now: number): OpenView {
  const { position, trip } = tripForViewers(session, carrier, now);
  return { ...viewWith(position, 'exact', now), ...(isTrip(session) && { trip }) };
}

function viewWith(shown: VisiblePosition | undefined, precision: Share['precision'], now: number): OpenView {
  if (!shown?.fix) return { precision };
  return {
    precision,
    isStale: shown.isStale,
    fix: { ...shown.fix, approximate: precision !== 'exact', age_seconds: ageSeconds(shown, now) },
  };
}

/** Throws `share_ended` unless the feed is open. */
export async function openView(ctx: Context, feed: Feed): Promise<OpenView> {
  const view = await viewOf(ctx, feed);
  if (view.ended) throw feedEnded(feed, view.ended);
  return view;
}

/** A browser is never told why a handshake was refused, so a viewer asks here. Throws `share_ended` after the end. */
export async function statusOfFeed(ctx: Context, feed: Feed): Promise<FeedStatus> {
  const { precision, trip } = await openView(ctx, feed);
  return {
    ...termsOf(feed),
    ...trip,
    precision,
    full: (await pagesWithRoom(ctx, feed)).length === 0,
    location_ttl_seconds: feed.kind === 'session' ? feed.locationTtlSeconds : undefined,
  };
}
