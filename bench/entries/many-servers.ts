/**
 * Many servers of one design in one process, so that a small machine can put each of a user's friends on another server.
 * Each has its own sockets, caches and connections to Valkey. They share the AWS clients and the stream's batches, which a
 * real server fills by itself. A socket's `server` parameter says which one it is for.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Cluster } from 'iovalkey';
import { createContext } from '../../lambdas/entries/features.ts';
import { putRecordsTo } from '../../lambdas/platform/aws/stream.ts';
import { ENV, SERVER_ENV } from '../../lambdas/platform/names.ts';
import { batchedStream } from '../../server/batched-stream.ts';
import { onValkey } from '../../server/engine.ts';
import { tuneGarbageCollector } from '../../server/garbage-collector.ts';
import { SocketTable } from '../../server/socket-table.ts';
import { Sockets } from '../../server/sockets.ts';
import { connectValkey, type Valkey } from '../../server/valkey/connection.ts';
import { Work } from '../../server/work.ts';
import { ChannelServer, type Member } from '../servers/channel-server.ts';
import { Channels } from '../servers/channels.ts';

/** A lease costs a server the same however many sockets it holds, so these small ones renew theirs seldom. */
const LEASE_TIMES = { beatMs: 30_000, silenceMs: 90_000, leaseMs: 120_000 };

tuneGarbageCollector();

const { env } = process;
const base = { ...createContext(env), stream: batchedStream(putRecordsTo(env[ENV.fixStream] ?? '')) };

async function ours(valkey: Valkey) {
  const table = new SocketTable();
  const prefix = env[SERVER_ENV.valkeyPrefix] ?? '';
  const { ctx, gateway } = onValkey(base, { valkey, prefix, sockets: table, leaseTimes: LEASE_TIMES });
  await gateway.start();
  return new Sockets({ table, work: new Work(ctx), isReady: () => true, newSocketId: gateway.newSocketId });
}

const baseline = async (valkey: Valkey) =>
  new ChannelServer(base, await new Channels<Member>(valkey as Cluster).start(), env.DESIGN === 'tuned');

const servers: Pick<Sockets, 'upgrade'>[] = [];
while (servers.length < Number(env.SERVERS)) {
  servers.push(await (env.DESIGN === 'ours' ? ours : baseline)(await connectValkey(env[SERVER_ENV.valkeyUrl] ?? '')));
}

const listener = createServer().on('upgrade', (request, wire, head) => {
  void servers[Number(/server=(\d+)/.exec(request.url ?? '')?.[1])]?.upgrade(request, wire, head);
});
await once(listener.listen(0, '127.0.0.1'), 'listening');
process.send?.({ port: (listener.address() as AddressInfo).port });
process.on('disconnect', () => process.exit(0));
