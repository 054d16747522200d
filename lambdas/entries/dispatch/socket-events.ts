import { MAX_MESSAGE_BYTES, type RequestId, requestId } from '../../../protocol/client-messages.ts';
import { AppError, ERROR_STATUS } from '../../../protocol/errors.ts';
import { parseJson } from '../../../protocol/parse.ts';
import { Bill } from '../../core/budget/bill.ts';
import type { Cost } from '../../core/budget/weights.ts';
import type { Context } from '../../core/context.ts';
import type { Feature } from '../../core/feature.ts';
import type { Incoming, MessageHandlers } from '../../core/socket-messages.ts';
import { explainFailure } from '../../platform/failure.ts';
import {
  type Connection,
  findConnection,
  forgetConnection,
  type UserConnection,
} from '../../platform/sockets/connections.ts';
import { endUserSocket, push } from '../../platform/sockets/push.ts';
import type { Key } from '../../platform/store/store.ts';
import { FEATURES } from '../features.ts';

/** The fields that are used of API Gateway's three events. The published types leave some of them out. */
export interface SocketEvent {
  requestContext: { eventType: 'CONNECT' | 'MESSAGE' | 'DISCONNECT'; connectionId: string; requestTimeEpoch: number };
  headers?: Record<string, string | undefined>;
  queryStringParameters?: Record<string, string | undefined>;
  body?: string;
}

const HANDSHAKES = FEATURES.flatMap(({ handshakes = {} }) => Object.entries(handshakes));

const handlersFor = (kind: string): MessageHandlers<Connection> =>
  Object.assign({}, ...FEATURES.map(({ messages }) => messages?.[kind]));

const COSTS: Record<string, Cost> = Object.assign({}, ...FEATURES.map(({ messageCosts }) => messageCosts));
const ACCOUNTS: NonNullable<Feature['accounts']> = Object.assign({}, ...FEATURES.map(({ accounts }) => accounts));

/** Unless a feature says otherwise, a connection pays as its kind and what it names, such as `source#ID`. */
function accountOf(connection: Connection): string {
  const declared = ACCOUNTS[connection.kind];
  if (declared) return declared(connection as never);
  const { kind, pk: _pk, sk: _sk, ...fields } = connection as Connection & Partial<Key>;
  const names = Object.values(fields).filter((value) => typeof value === 'string');
  return [kind, ...names.sort()].join('#');
}

const isUser = (connection: Connection): connection is UserConnection => connection.kind === 'user';

/** The result holds a status and no more: any other key makes the gateway send the client an error. */
export async function handleSocketEvent(ctx: Context, event: SocketEvent): Promise<{ statusCode: number }> {
  const { eventType } = event.requestContext;
  try {
    await { CONNECT: onConnect, MESSAGE: onMessage, DISCONNECT: onDisconnect }[eventType](ctx, event);
    return { statusCode: 200 };
  } catch (error) {
    return { statusCode: ERROR_STATUS[explainFailure(error, eventType).code] };
  }
}

async function onConnect(ctx: Context, event: SocketEvent): Promise<void> {
  const { requestContext, headers, queryStringParameters } = event;
  const bill = new Bill(ctx, { weight: 'connect' });
  const handshake = {
    ctx: { ...ctx, bill },
    socketId: requestContext.connectionId,
    query: queryStringParameters ?? {},
    headers: Object.fromEntries(Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])),
  };
  // A user's token may be in a header, so it is what a handshake with no other credential must have.
  const credential = HANDSHAKES.find(([name]) => name !== 'token' && name in handshake.query)?.[0] ?? 'token';
  await Object.fromEntries(HANDSHAKES)[credential]?.(handshake);

  const connection = !bill.isOpen && (await findConnection<Connection>(ctx, handshake.socketId));
  try {
    if (connection) await bill.open(accountOf(connection));
  } catch (error) {
    await onDisconnect(ctx, event);
    throw error;
  }
}

async function onDisconnect(ctx: Context, { requestContext: { connectionId: socketId } }: SocketEvent): Promise<void> {
  const connection = await findConnection<Connection>(ctx, socketId);
  if (!connection) return;
  for (const { disconnects } of FEATURES) await disconnects?.[connection.kind]?.(ctx, connection as never, socketId);
  await forgetConnection(ctx, socketId);
}

async function onMessage(ctx: Context, { requestContext, body = '' }: SocketEvent): Promise<void> {
  const { connectionId: socketId, requestTimeEpoch: arrivedAt } = requestContext;
  let request_id: RequestId | undefined;
  let isAnswered = false;
  const reply = async <Message extends { type: string }>(message: Message) => {
    isAnswered = true;
    await push(ctx, socketId, { ...message, request_id });
  };

  const isExpired = (connection: Connection) => isUser(connection) && connection.until <= ctx.now();
  let mustClose = false;
  try {
    const { fields, fault } = readMessage(body);
    request_id = requestId.safeParse(fields.request_id).data;

    const connection = await findConnection<Connection>(ctx, socketId, (known) => !isExpired(known));
    mustClose = !connection || isExpired(connection);
    if (!connection) throw new AppError('unauthorized', 'This socket is no longer known. Connect again.');
    if (mustClose) throw new AppError('token_expired', 'The token has expired. Connect again with a new one.');
    if (isUser(connection) && connection.missedErasure) {
      await endUserSocket(ctx, socketId, 'erased');
      return;
    }
    if (fault) throw fault;

    const ack = { type: 'ack' };
    const acknowledge = (more: object) => Object.assign(ack, more);
    await dispatch(handlersFor(connection.kind), { ctx, socketId, connection, fields, arrivedAt, reply, acknowledge });
    if (request_id !== undefined && !isAnswered) await reply(ack);
  } catch (error) {
    const { code, message, retryAfterSeconds } = explainFailure(error, 'MESSAGE');
    // A client takes the first answer as final, so a message never gets a second.
    if (!isAnswered) await reply({ type: 'error', code, message, retry_after_seconds: retryAfterSeconds });
    if (mustClose) await ctx.gateway.close(socketId);
  }
}

/** The fields are returned beside any fault, so that the error can still echo a `request_id`. */
function readMessage(body: string): { fields: Record<string, unknown>; fault?: unknown } {
  let fields: Record<string, unknown> = {};
  let fault: unknown;
  try {
    fields = Object(parseJson(body));
  } catch (error) {
    fault = error;
  }
  if (Buffer.byteLength(body) > MAX_MESSAGE_BYTES) {
    fault = new AppError('too_large', 'A message can be at most 4 KB. Send a backlog to POST /v1/locations.');
  } else if (fields.request_id != null && !requestId.safeParse(fields.request_id).success) {
    fault = new AppError('invalid_request', 'request_id must be a number, or a string of at most 256 characters.');
  }
  return { fields, fault };
}

async function dispatch<C extends Connection>(handlers: MessageHandlers<C>, incoming: Incoming<C>): Promise<void> {
  const { type } = incoming.fields;
  // Refusing a ping would cost as much as answering it.
  if (type === 'ping') return incoming.reply({ type: 'pong' });
  const handle = typeof type === 'string' && Object.hasOwn(handlers, type) ? handlers[type] : undefined;
  if (!handle)
    throw new AppError('invalid_request', `type must be one of: ${[...Object.keys(handlers), 'ping'].join(', ')}.`);
  const bill = new Bill(incoming.ctx, COSTS[type as string] ?? { weight: 'write' });
  await bill.during(async () => {
    await bill.open(accountOf(incoming.connection));
    await handle({ ...incoming, ctx: { ...incoming.ctx, bill } });
  });
}
