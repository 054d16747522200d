import { once } from 'node:events';
import { WebSocketServer } from 'ws';
import { SocketTable } from '../../server/socket-table.ts';
import { connectValkey } from '../../server/valkey/connection.ts';
import { ValkeyGateway } from '../../server/valkey/gateway.ts';
import type { LeaseTimes } from '../../server/valkey/inbox.ts';
import { TestSocket } from '../support/socket.ts';

/** A server's gateway and real sockets, with no handlers behind them. */
export async function startGateway(url: string, times?: LeaseTimes) {
  const valkey = await connectValkey(url);
  const table = new SocketTable();
  const gateway = new ValkeyGateway(valkey, 'test:', table, times);
  await gateway.start();
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  return {
    gateway,
    valkey,
    table,
    async connect() {
      const socketId = gateway.newSocketId();
      server.once('connection', (ws) => table.held.set(socketId, { id: socketId, ws, openedAt: 0, activeAt: 0 }));
      return { socketId, socket: await TestSocket.open(`ws://127.0.0.1:${(server.address() as any).port}`) };
    },
    async stop() {
      for (const ws of server.clients) ws.terminate();
      server.close();
      await gateway.stop();
      valkey.disconnect();
    },
  };
}
