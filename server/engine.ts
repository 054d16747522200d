import type { Context } from '../lambdas/core/context.ts';
import { isRecordKey } from '../lambdas/features/friends/record.ts';
import type { Shortcuts } from '../lambdas/platform/platform.ts';
import { cachedStore, newCache, READ_LEASE } from './cached-store.ts';
import { PRESENCE_SUMMARIES } from './friend-summary.ts';
import type { Valkey } from './valkey/connection.ts';
import { type OwnSockets, ValkeyGateway } from './valkey/gateway.ts';
import type { LeaseTimes } from './valkey/inbox.ts';
import { ValkeyStore } from './valkey/store.ts';

interface Parts {
  valkey: Valkey;
  /** Begins every key and channel, so that several deployments can share one Valkey. */
  prefix: string;
  sockets: OwnSockets;
  leaseTimes?: LeaseTimes;
}

/** All that a server changes for the handlers: the live table and the gateway, and a cache of the friends records. */
export function onValkey(base: Context, { valkey, prefix, sockets, leaseTimes }: Parts) {
  const { now } = base;
  const live = new ValkeyStore(valkey, prefix, now, PRESENCE_SUMMARIES);
  const cache = newCache();
  // If Valkey has lost its stamps too, a copy from before a block would pass for current.
  const gateway = new ValkeyGateway(valkey, prefix, sockets, leaseTimes, () => cache.clear());
  const durable = cachedStore({ durable: base.durable, live, now, cache, lease: READ_LEASE, isCached: isRecordKey });
  const shortcuts: Shortcuts = { lastWritten: (key) => live.lastWritten(key), expectRead: durable.expectRead };
  return {
    ctx: { ...base, live, durable, gateway, shortcuts } satisfies Context,
    gateway,
    /** Frees what has run out. Call it every few seconds. */
    sweep() {
      live.sweep();
      cache.purgeStale();
    },
  };
}
