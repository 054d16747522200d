import { randomBytes, randomUUID } from 'node:crypto';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Api } from '../stack.ts';
import { Connection, type SocketLimits } from './connection.ts';
import { frameSizes } from './frame-sizes.ts';
import { callIntegration, type GatewaySetup, headerPairs, type Outcome, splitUrl } from './integration.ts';

export const MAX_MESSAGE_BYTES = 128 * 1024;
const MAX_FRAME_BYTES = 32 * 1024;
const MAX_URL_LENGTH = 4096;
const EVENT_TYPES = { $connect: 'CONNECT', $default: 'MESSAGE', $disconnect: 'DISCONNECT' };
const RESULT_KEYS = ['statusCode', 'headers', 'multiValueHeaders', 'body', 'isBase64Encoded'];
const FAILURES = { error: 'Internal server error', timeout: 'Endpoint request timed out' };

/** A message is billed for each 32 KB. */
export const messageUnits = (bytes: number) => Math.max(1, Math.ceil(bytes / MAX_FRAME_BYTES));

function refuse(socket: Duplex, status: number, message = STATUS_CODES[status]): void {
  const body = JSON.stringify({ message });
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, 'Connection: close', 'Content-Type: application/json'];
  socket.end(`${head.join('\r\n')}\r\nContent-Length: ${body.length}\r\n\r\n${body}`, () => socket.destroy());
}

/** API Gateway's WebSocket API. Its events have the fields that the handlers read. */
export class SocketApi {
  readonly #connections = new Map<string, Connection>();
  readonly #server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => false,
  });
  #disconnectsToLose = 0;
  #stopped = false;

  constructor(
    private readonly api: Api,
    private readonly setup: GatewaySetup,
    private readonly limits: SocketLimits = {},
  ) {}

  /** Finds neither a socket whose `$connect` is still running nor one that is closing. */
  find(connectionId: string): Connection | undefined {
    const connection = this.#connections.get(connectionId);
    return connection?.open ? connection : undefined;
  }

  /** The open sockets' connection IDs, oldest first. */
  ids(): string[] {
    return [...this.#connections.keys()].filter((id) => this.find(id));
  }

  /** The next sockets to close get no `$disconnect`, which AWS delivers only at best effort. */
  loseDisconnects(count = 1): void {
    this.#disconnectsToLose = count;
  }

  /** True while a socket is closing, so that its `$disconnect` is still to come. */
  get busy(): boolean {
    return this.ids().length < this.#connections.size;
  }

  stop(): void {
    this.#stopped = true;
    for (const connection of this.#connections.values()) connection.close(1012, 'Service restart');
  }

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on('error', () => socket.destroy());
    const { path, query } = splitUrl(request.url);
    if (this.#stopped) return refuse(socket, 503);
    if ((request.url ?? '').length > MAX_URL_LENGTH) return refuse(socket, 414);
    if (!['', `/${this.api.stage}`].includes(path.replace(/\/$/, ''))) return refuse(socket, 403);

    const id = `${randomBytes(11).toString('base64url')}=`;
    const outcome = await this.#call('$connect', id, {
      headers: Object.fromEntries(headerPairs(request.rawHeaders)),
      queryStringParameters: query ? Object.fromEntries(new URLSearchParams(query)) : undefined,
    });
    if ('failure' in outcome)
      return refuse(socket, outcome.failure === 'timeout' ? 504 : 502, FAILURES[outcome.failure]);
    const status = outcome.result?.statusCode ?? 200;
    if (status < 200 || status > 299) return refuse(socket, status);
    if (this.#stopped) return refuse(socket, 503);

    this.#server.handleUpgrade(request, socket, head, (accepted) => this.#accept(id, accepted, socket));
    // `ws` accepts at once or never: the client has left, or its handshake was malformed.
    if (!this.#connections.has(id)) this.#disconnected(id);
  }

  #accept(id: string, socket: WebSocket, wire: Duplex): void {
    const connection = new Connection(id, socket, this.limits);
    this.#connections.set(id, connection);
    wire.prependListener(
      'data',
      frameSizes((bytes) => bytes > MAX_FRAME_BYTES && connection.close(1009, 'Message too big')),
    );
    socket.on('message', (data: Buffer, isBinary) => {
      if (connection.closedByGateway) return;
      if (isBinary) connection.close(1003, 'Binary is not supported');
      // Not awaited: one socket's messages are handled side by side, and can overtake each other.
      else void this.#receive(connection, data);
    });
    // `ws` has already closed the socket, with the code that fits the error.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#connections.delete(id);
      this.#disconnected(id);
    });
  }

  async #receive(connection: Connection, data: Buffer): Promise<void> {
    this.setup.meter.messages_in += messageUnits(data.length);
    const outcome = await this.#call('$default', connection.id, { body: data.toString() }, connection.stampArrival());
    if (!('failure' in outcome)) return;
    const message = FAILURES[outcome.failure];
    connection.send(JSON.stringify({ message, connectionId: connection.id, requestId: randomUUID() }));
  }

  #disconnected(id: string): void {
    if (this.#disconnectsToLose > 0) this.#disconnectsToLose--;
    else void this.#call('$disconnect', id, {});
  }

  async #call(routeKey: keyof typeof EVENT_TYPES, id: string, fields: object, timeMs = Date.now()): Promise<Outcome> {
    const route = this.api.routes.get(routeKey);
    if (!route) return { result: null };
    const requestContext = { routeKey, eventType: EVENT_TYPES[routeKey], connectionId: id, requestTimeEpoch: timeMs };
    const outcome = await callIntegration(route, { ...fields, requestContext, isBase64Encoded: false }, this.setup);
    const stray = 'result' in outcome && Object.keys(outcome.result ?? {}).find((key) => !RESULT_KEYS.includes(key));
    if (!stray) return outcome;
    this.setup.log('runtime', `The result of ${route.key} is malformed: API Gateway does not know the key "${stray}".`);
    return { failure: 'error' };
  }
}
