import type { NearbyFriend } from '../../../protocol/server-messages.ts';
import type { Context } from '../../core/context.ts';
import { wantsEvent } from '../../core/emit-event.ts';
import { onScreenSockets } from '../../core/presence/presence.ts';
import { readPresence } from '../../core/presence/presence-store.ts';
import { inParallel } from '../../platform/parallel.ts';
import { schedule } from '../../platform/timers.ts';
import { findFriend } from '../friends/nearby/list.ts';
import { readContacts } from '../notifications/contacts.ts';
import { deliver } from '../notifications/deliver.ts';
import { inline } from '../notifications/notice.ts';
import type { Destination } from '../notifications/notify.ts';
import { claimAlert, emitArrival, endCooldown, oweAlert, readCooldown, startCooldown } from './cooldown.ts';

type Receiver = { phoneId: string } | { browserId: string };
type SendArrivalJob = { kind: 'send_arrival'; viewerKey: string; friendKey: string } & Receiver;

/** Past this, that a friend is nearby is no longer news. */
export const KEEP_SECONDS = 15 * 60;

/** For a friend who came near a viewer with no app on screen, queues one job for each phone or browser that is to be told. */
export async function queueArrival(ctx: Context, viewerKey: string, friendKey: string): Promise<void> {
  const cooldown = await readCooldown(ctx, viewerKey, friendKey);
  if (cooldown?.unqueued) await emitArrival(ctx, viewerKey, friendKey, cooldown.unqueued);
  if (cooldown && (cooldown.alertOwedUntil ?? 0) <= ctx.now()) return;
  const { phoneIds, browserIds = [] } = await readContacts(ctx, viewerKey);
  const receivers = [...phoneIds.map((phoneId) => ({ phoneId })), ...browserIds.map((browserId) => ({ browserId }))];
  const tellsBackend = !cooldown && wantsEvent(ctx, 'friend.arrived');
  const found = (receivers.length > 0 || tellsBackend) && (await friendToAnnounce(ctx, viewerKey, friendKey));
  if (!found) return;
  const arrival = tellsBackend ? { at: ctx.now(), viewerId: found.viewerId, friendId: found.friend_id } : undefined;
  const isOurs = cooldown
    ? await claimAlert(ctx, viewerKey, friendKey)
    : await startCooldown(ctx, viewerKey, friendKey, { unqueued: arrival });
  if (!isOurs) return;

  for (const [index, receiver] of receivers.entries()) {
    try {
      await schedule<SendArrivalJob>(ctx, { kind: 'send_arrival', viewerKey, friendKey, ...receiver });
    } catch (error) {
      // A retry may start over only while it would tell none of them twice.
      if (index > 0) throw error;
      // A cooldown with an event stays: another job may have queued that event, and a new one would have another ID.
      if (cooldown || arrival) await oweAlert(ctx, viewerKey, friendKey, ctx.now() + KEEP_SECONDS * 1000);
      else await endCooldown(ctx, viewerKey, friendKey);
      throw error;
    }
  }
  if (arrival) await emitArrival(ctx, viewerKey, friendKey, arrival);
}

export async function sendArrival(ctx: Context, job: SendArrivalJob): Promise<void> {
  const { viewerKey, friendKey } = job;
  const friend = await friendToAnnounce(ctx, viewerKey, friendKey);
  if (!friend) return;
  const { friend_id, friend_name } = friend;
  const to: Destination =
    'phoneId' in job ? { channel: 'push', id: job.phoneId } : { channel: 'web_push', id: job.browserId };
  await deliver(ctx, viewerKey, to, {
    id: `arrival-${friendKey}`,
    title: 'A friend is nearby',
    text: `${inline(friend_name)} is nearby.`,
    message: { type: 'friend_arrival', friend_id, friend_name },
    keepSeconds: KEEP_SECONDS,
  });
}

/**
 * The friend, if the viewer still wants the alert, still sees them and has no app on screen. It is asked before every
 * attempt, since either user may have hidden, left or changed their mind in the meantime.
 */
async function friendToAnnounce(
  ctx: Context,
  viewerKey: string,
  friendKey: string,
): Promise<(NearbyFriend & { viewerId: string }) | undefined> {
  const viewer = await readPresence(ctx, viewerKey);
  const viewerId = viewer?.profile.id;
  if (!viewerId || !viewer.profile.arrivalAlerts) return undefined;
  const outcomes = await inParallel(onScreenSockets(viewer, ctx.now()), ({ id }) => ctx.gateway.probe(id));
  const friend = outcomes.every((outcome) => outcome === 'gone')
    ? await findFriend(ctx, viewerKey, friendKey)
    : undefined;
  // A tracker's position can count as fresh for a day, but its owner may have left long ago.
  return friend && friend.last_updated > ctx.now() / 1000 - KEEP_SECONDS ? { ...friend, viewerId } : undefined;
}
