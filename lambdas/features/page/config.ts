import { type PublicConfig, publicConfig } from '../../../protocol/config.ts';
import type { Context } from '../../core/context.ts';
import { logFault } from '../../platform/log.ts';
import { vapidKeys } from '../notifications/vapid-keys.ts';

const OPENFREEMAP_STYLE_URL = 'https://tiles.openfreemap.org/styles/positron';

export function describeStack({ config, history }: Context): PublicConfig {
  const { oidc, channels } = config;
  const senders = {
    email: channels.emailFrom,
    sms: channels.sms,
    apns: channels.apnsApplicationArn,
    fcm: channels.fcmApplicationArn,
    web_push: true,
  };
  return {
    websocket_url: config.socketUrl,
    sign_in: {
      issuer: oidc.issuer,
      client_id: oidc.pageClientId,
      // An issuer may refuse a scope that it doesn't know, so `phone` is asked for only where it is of use.
      scope: channels.sms ? 'openid profile email phone' : 'openid profile email',
      logout_url: oidc.cognitoDomain && `${oidc.cognitoDomain}/logout`,
    },
    map_style_url: config.mapStyleUrl ?? OPENFREEMAP_STYLE_URL,
    notification_channels: publicConfig.shape.notification_channels.element.options.filter((name) => senders[name]),
    admin_only: config.adminOnly,
    history_hours: history ? config.historyHours : 0,
  };
}

/** Only this part of the configuration needs a table, and nobody should be kept from signing in for the lack of it. */
export async function webPushKey(ctx: Context): Promise<string | undefined> {
  const keys = await vapidKeys(ctx).catch((error) => logFault(error, 'web_push_key'));
  return keys?.publicKey;
}
