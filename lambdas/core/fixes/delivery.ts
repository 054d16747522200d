import type { Held, UserHandshake } from '../../../protocol/client-messages.ts';

/** How some fixes reached the service. */
export type Delivery = (SocketOrigin | HttpOrigin) & {
  /** When the gateway got them, in epoch milliseconds. */
  arrivedAt: number;
};

/** Tells the successive sockets of one running app apart: `generation` counts up with each. */
export type SocketLineage = Pick<UserHandshake, 'instance' | 'generation'>;

interface SocketOrigin extends SocketLineage {
  via: 'socket';
  socketId: string;
  /** Answers the message that held the fix. */
  reply?(message: { type: string }): Promise<void>;
  /** The entries that the answer's list need not repeat. */
  held?: Held;
}

interface HttpOrigin {
  via: 'http';
  /** How long each fix stays fresh, if the device decides that. */
  ttlSeconds?: number;
  deviceId?: string;
  /** Tells apart devices that have no token of their own. */
  instance?: string;
  /** The phone's clock as it sent the request, in epoch seconds. */
  sentAt?: number;
  isForHistoryOnly?: boolean;
}

/** The ID of a device's track. An app's sockets share one, if it names its instance. */
export const socketTrackId = (socketId: string, instance?: string) => `s:${instance ?? socketId}`;
export const tokenTrackId = (deviceId: string) => `d:${deviceId}`;
export const httpTrackId = (instance = '') => `h:${instance}`;
/** Format 1 didn't record which device had posted the position. The next one that posts takes this track over. */
export const UPGRADED_TRACK_ID = 'h:earlier';
export const isSocketTrack = ({ id }: { id: string }) => id.startsWith('s:');
export const deviceIdOf = ({ id }: { id: string }) => (id.startsWith('d:') ? id.slice(2) : null);

export function trackIdOf(delivery: Delivery): string {
  if (delivery.via === 'socket') return socketTrackId(delivery.socketId, delivery.instance);
  return delivery.deviceId ? tokenTrackId(delivery.deviceId) : httpTrackId(delivery.instance);
}
