import type { NotificationChange, NotificationSettings } from '../../../protocol/notifications.ts';
import type { Context } from '../../core/context.ts';
import { tellStateChanged } from '../../core/state-changed.ts';
import { changeProfile } from '../../core/users/change-profile.ts';
import { undoIfErased } from '../../core/users/erased.ts';
import type { UserToken } from '../../platform/auth/tokens.ts';
import { chosenAddresses, settingsOf } from './choices.ts';
import { changeContacts } from './contacts.ts';
import { erase } from './erase.ts';
import { type Receiver, type Receivers, receiverIdOf } from './receivers.ts';

/** Arrival alerts are a field of the profile, which presence copies, so a fix needs no further read to know of them. */
export async function changeNotifications(
  ctx: Context,
  userKey: string,
  token: UserToken,
  change: NotificationChange,
): Promise<NotificationSettings> {
  const addresses = chosenAddresses(ctx.config, token, change);
  let switchesChannel = false;
  const contacts = await changeContacts(ctx, userKey, (kept) => {
    const next = { ...kept, ...addresses };
    switchesChannel = !kept.email !== !next.email || !kept.sms !== !next.sms;
    return next;
  });
  const profile = await undoIfErased(ctx, { userKey }, () => erase(ctx, { userKey }));
  if (switchesChannel) await tellStateChanged(ctx, userKey, 'settings');
  const arrivalAlerts = change.friend_arrivals;
  if (arrivalAlerts === undefined) return settingsOf(contacts, profile);
  return settingsOf(contacts, await changeProfile(ctx, userKey, (stored) => ({ ...stored, arrivalAlerts })));
}

/** Adds a phone or a browser, by its push token or its endpoint. */
export async function addReceiver<T extends Receiver>(ctx: Context, kind: Receivers<T>, address: string, receiver: T) {
  const { userKey } = receiver;
  const id = receiverIdOf(address);
  await kind.add(ctx, id, receiver);
  // An erasure may have removed the list that leads to a receiver before the receiver itself was written.
  await undoIfErased(ctx, { userKey }, async () => {
    await kind.drop(ctx, userKey, id);
    await erase(ctx, { userKey });
  });
}
