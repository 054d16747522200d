import type { PushPlatform } from '../../../protocol/notifications.ts';
import type { Context } from '../../core/context.ts';
import { missingChannel } from './choices.ts';
import type { Notice } from './notice.ts';
import { Receivers } from './receivers.ts';
import { deleteEndpoint, openEndpoint, sendPush } from './sns.ts';

/** An app on a phone, known by its push token. */
interface Phone {
  userKey: string;
  platform: PushPlatform;
  endpointArn: string;
}

const applicationOf = (ctx: Context, platform: PushPlatform) => ctx.config.channels[`${platform}ApplicationArn`];

export const phones = new Receivers<Phone>('phone', async (ctx, { platform, endpointArn }) => {
  // A stack that no longer pushes to this platform may have no permission to call SNS.
  if (applicationOf(ctx, platform)) await deleteEndpoint(endpointArn);
});

/** Makes the phone's endpoint at SNS. */
export async function openPhone(ctx: Context, userKey: string, token: string, platform: PushPlatform): Promise<Phone> {
  const applicationArn = applicationOf(ctx, platform);
  if (!applicationArn) throw missingChannel(`platform ${platform}`, `${platform}ApplicationArn`);
  return { userKey, platform, endpointArn: await openEndpoint(applicationArn, token) };
}

/** Sends only while the phone is still this user's, and drops it once Apple or Google has rejected its token. */
export async function pushToPhone(ctx: Context, userKey: string, phoneId: string, notice: Notice): Promise<void> {
  const phone = await phones.findOwn(ctx, userKey, phoneId);
  if (!phone || !applicationOf(ctx, phone.platform)) return;
  if ((await sendPush(phone.endpointArn, notice)) === 'gone') await phones.drop(ctx, userKey, phoneId);
}
