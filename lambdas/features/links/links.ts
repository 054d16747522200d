import { randomUUID } from 'node:crypto';
import { AppError } from '../../../protocol/errors.ts';
import type { Share, ShareRequest } from '../../../protocol/feeds.ts';
import type { Settings } from '../../../protocol/settings.ts';
import { isOverBudget } from '../../core/budget/bill.ts';
import type { Context } from '../../core/context.ts';
import type { Presence } from '../../core/presence/presence.ts';
import { readPresence, updatePresence } from '../../core/presence/presence-store.ts';
import { tellStateChanged } from '../../core/state-changed.ts';
import { beingErased } from '../../core/users/profile.ts';
import { viewerPrecision } from '../../core/visible-to.ts';
import { allFinished } from '../../platform/parallel.ts';
import { IS_NEW } from '../../platform/store/store.ts';
import { schedule, scheduleRepair } from '../../platform/timers.ts';
import { withdrawLink } from '../feeds/end.ts';
import { requestedEnd } from '../feeds/expiry.ts';
import {
  DEFAULT_MAX_VIEWERS,
  type ExpireFeedJob,
  expiresAtSeconds,
  feedKey,
  feedTtl,
  type Link,
  linkItems,
  readFeed,
} from '../feeds/feed.ts';
import { randomKey, viewerAddresses } from '../feeds/keys.ts';
import { forgetFeed, listWithOwner, ownedLinks } from '../feeds/owned.ts';
import { mayBeOpen, readAudience } from '../feeds/seats.ts';
import { linkEndReason, viewOf } from '../feeds/view.ts';
import { closeViewers } from '../feeds/viewers.ts';

const MAX_OPEN_LINKS = 20;
/** Ended links are remembered for 30 days, and switching off reads the list of them all. */
const MAX_REMEMBERED_LINKS = 5000;
const DEFAULT_LIFETIME_MS = 3_600_000;

const unknownLink = () => new AppError('not_found', 'No link has this code. Check it: upper and lower case differ.');

/** The link opens with the last write, so a crash before that leaves a code that shows nothing. */
export async function createLink(
  ctx: Context,
  ownerKey: string,
  settings: Settings,
  request: ShareRequest,
): Promise<Share> {
  const now = ctx.now();
  await checkRoom(ctx, ownerKey);
  const link = await claimCode(ctx, {
    kind: 'link',
    ownerKey,
    label: request.label,
    until: requestedEnd(request, now) ?? now + DEFAULT_LIFETIME_MS,
    maxViewers: request.max_viewers ?? DEFAULT_MAX_VIEWERS,
    permission: request.permission ?? 'realtime',
    precision: request.precision ?? (settings.precision === 'exact' ? 'owner' : 'approximate'),
  });
  await listWithOwner(ctx, link);
  await schedule<ExpireFeedJob>(ctx, { kind: 'expire_feed', feedId: link.id }, link.until);
  try {
    const { after } = await updatePresence(ctx, ownerKey, (presence) => withLink(presence, link, now));
    await tellStateChanged(ctx, ownerKey, 'links');
    return describeLink(ctx, link, after, 0);
  } catch (error) {
    // After any other failure the link may be open, and must stay where its owner can end it.
    if (error instanceof AppError) await forgetFeed(ctx, ownerKey, link);
    throw error;
  }
}

async function checkRoom(ctx: Context, ownerKey: string): Promise<void> {
  const remembered = (await ownedLinks(ctx, ownerKey)).filter(({ until }) => feedTtl(ctx, until) * 1000 > ctx.now());
  if (remembered.length < MAX_REMEMBERED_LINKS) return;
  throw new AppError(
    'limit_reached',
    `At most ${MAX_REMEMBERED_LINKS} links can be made in 30 days. Use one for longer.`,
  );
}

async function claimCode(ctx: Context, terms: Omit<Link, 'id'>): Promise<Link> {
  const link = { ...terms, id: randomKey(ctx.config.shareCodeLength) };
  // The SDK sends a write again when its answer is lost, and must not leave a first code that erasure can't find.
  const writer = randomUUID();
  const item = { ...link, ...feedKey(link.id), ttl: feedTtl(ctx, link.until), writer };
  const isOurs = await linkItems.put(ctx, item, { any: [IS_NEW, { equals: ['writer', writer] }] });
  return isOurs ? link : claimCode(ctx, terms);
}

function withLink(presence: Presence, { id, until }: Link, since: number): Presence {
  if (!presence.profile.id) throw beingErased();
  const others = presence.links.filter((link) => link.id !== id);
  if (others.length < MAX_OPEN_LINKS) return { ...presence, links: [...others, { id, until, since }] };
  throw new AppError('limit_reached', `At most ${MAX_OPEN_LINKS} links can be open. Revoke one first.`);
}

const describeLink = (ctx: Context, link: Link, presence: Presence, viewers: number): Share => ({
  share_code: link.id,
  label: link.label,
  ...viewerAddresses(ctx, 'share', link.id),
  permission: link.permission,
  precision: viewerPrecision(presence, link.precision),
  max_viewers: link.maxViewers,
  viewers,
  expires_at: expiresAtSeconds(link),
});

/** "Off" ends a user's links, and their own precision rounds those that follow it. */
export const changesListedLinks = (before: Presence, after: Presence) =>
  after.links.length < before.links.length ||
  (after.links.length > 0 && viewerPrecision(before, 'owner') !== viewerPrecision(after, 'owner'));

export async function listLinks(ctx: Context, ownerKey: string): Promise<Share[]> {
  const presence = await readPresence(ctx, ownerKey);
  if (!presence) return [];
  const audiences = await allFinished(presence.links.map(({ id }) => readAudience(ctx, id)));
  return audiences.flatMap(({ feed, seats }) => {
    const viewers = seats.filter((seat) => mayBeOpen(seat, ctx.now())).length;
    return feed?.kind === 'link' ? [describeLink(ctx, feed, presence, viewers)] : [];
  });
}

/** The link with this code, open or not. */
export async function findLink(ctx: Context, code: string): Promise<Link> {
  const feed = await readFeed(ctx, code.trim());
  if (feed?.kind === 'link') return feed;
  throw unknownLink();
}

/** Safe to repeat. */
export async function revokeLink(ctx: Context, ownerKey: string, code: string): Promise<void> {
  const link = await findLink(ctx, code);
  if (link.ownerKey !== ownerKey) throw unknownLink();
  if (isOverBudget(ctx) && (await hasEndedWhole(ctx, link))) return;
  await scheduleRepair<ExpireFeedJob>(ctx, { kind: 'expire_feed', feedId: link.id });
  await endLink(ctx, link);
}

const hasEndedWhole = async (ctx: Context, link: Link) =>
  (await viewOf(ctx, link)).ended && (await readAudience(ctx, link.id)).seats.length === 0;

export async function endLink(ctx: Context, link: Link): Promise<void> {
  await withdrawLink(ctx, link);
  await closeViewers(ctx, link.id, linkEndReason(link, ctx.now()));
}
