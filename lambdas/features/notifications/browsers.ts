import { ECDH } from 'node:crypto';
import { AppError } from '../../../protocol/errors.ts';
import type { WebPushSubscription } from '../../../protocol/notifications.ts';
import { Receivers } from './receivers.ts';

/** A browser, known by its push subscription. */
interface Browser extends WebPushSubscription {
  userKey: string;
}

export const browsers = new Receivers<Browser>('browser');

/** Any user can register an endpoint, so without this list any user could make the stack call a URL of their choice. */
const PUSH_SERVICES = [
  // Chrome, and the browsers built on it. Some of its builds are given the second host.
  /^https:\/\/(fcm\.googleapis\.com\/(fcm\/send|wp|preprod\/wp)|jmt17\.google\.com\/fcm\/send)\//,
  /^https:\/\/updates\.push\.services\.mozilla\.com\//,
  /^https:\/\/([a-z\d-]+\.)+push\.apple\.com\//,
  /^https:\/\/[a-z\d-]+\.notify\.windows\.com\//,
];

/** It judges the parsed URL, which is what gets called. A port or a user name there keeps every pattern from matching. */
export const isPushService = (endpoint: string) => PUSH_SERVICES.some((known) => known.test(new URL(endpoint).href));

function isOnCurve(publicKey: string): boolean {
  try {
    return ECDH.convertKey(publicKey, 'prime256v1', 'base64url').length > 0;
  } catch {
    return false;
  }
}

export function checkSubscription({ endpoint, keys }: WebPushSubscription): void {
  if (!isPushService(endpoint)) {
    throw new AppError(
      'invalid_request',
      'endpoint must be at the push service of Chrome, Firefox, Safari or Edge. Send it as the browser gave it.',
    );
  }
  if (!isOnCurve(keys.p256dh)) {
    throw new AppError('invalid_request', 'keys.p256dh is not a P-256 public key. Send it as the browser gave it.');
  }
}
