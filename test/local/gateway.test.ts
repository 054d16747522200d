import {
  ApiGatewayManagementApiClient,
  DeleteConnectionCommand,
  GetConnectionCommand,
  PostToConnectionCommand,
} from '@aws-sdk/client-apigatewaymanagementapi';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { frameSizes } from '../../local/gateway/frame-sizes.ts';
import { type LocalApp, useRuntime } from '../support/index.ts';
import { clientOf, eventsOf, grantEverything, PROBE, propertiesOf } from './probe.ts';

const order = (what: object) => ({ order: JSON.stringify(what) });

function socketTools(app: LocalApp) {
  const management = () =>
    new ApiGatewayManagementApiClient({
      ...clientOf(app, 'socket'),
      endpoint: app.runtime.environment('socket').CALLBACK_URL,
    });
  return {
    management,
    post: (ConnectionId: string, Data = '{}') => management().send(new PostToConnectionCommand({ ConnectionId, Data })),
    async open(query = {}) {
      const socket = await app.socket(query);
      const id = app.runtime.sockets.ids().at(-1)!;
      const events = async (type: string) => {
        await app.idle();
        return eventsOf(app, 'socket').filter(({ requestContext: c }) => c.connectionId === id && c.eventType === type);
      };
      return { socket, id, events };
    },
  };
}

describe('the WebSocket API', () => {
  const app = useRuntime({ ...PROBE, editTemplate: grantEverything });
  const { management, open, post } = socketTools(app);

  it('gives the query to $connect alone', async () => {
    const { socket, events } = await open({ token: 'a b' });
    socket.send('not json');
    socket.ws.close(4000, 'bye');
    await socket.closed;

    const [[connect], [message], [disconnect]] = await Promise.all(['CONNECT', 'MESSAGE', 'DISCONNECT'].map(events));
    expect(connect).toMatchObject({ queryStringParameters: { token: 'a b' }, headers: { Upgrade: 'websocket' } });
    expect(Object.keys(message).sort()).toEqual(['body', 'isBase64Encoded', 'requestContext']);
    expect(message).toMatchObject({ body: 'not json', requestContext: { routeKey: '$default' } });
    expect(disconnect.requestContext).toMatchObject({ routeKey: '$disconnect' });
  });

  it.each([
    [{ result: { statusCode: 401 } }, 401],
    [{ result: { statusCode: 429 } }, 429],
    [{ throw: true }, 502],
  ])('refuses the handshake when the function is told %j', async (what, status) => {
    await expect(app.socket(order(what))).rejects.toMatchObject({ status });
  });

  it('answers 410 to a post made during $connect', async () => {
    const opening = app.socket(order({ waitFor: 'posted' }));
    const connecting = () =>
      eventsOf(app, 'socket').find((event) => event.queryStringParameters?.order?.includes('posted'));
    await expect.poll(connecting).toBeDefined();
    const { connectionId } = connecting().requestContext;

    await expect(post(connectionId)).rejects.toMatchObject({ name: 'GoneException' });

    await app.runtime.invoke('socket', { body: '{"raise":"posted"}', requestContext: {} });
    const socket = await opening;
    await post(connectionId, '{"type":"hello"}');
    expect(await socket.next()).toEqual({ type: 'hello' });
  });

  it("handles one socket's messages side by side", async () => {
    const { socket } = await open();
    socket.send({ waitFor: 'second', throw: true });
    socket.send({ raise: 'second' });
    expect((await socket.next()).message).toBe('Internal server error');
  });

  it('stamps the messages of a burst in their order', async () => {
    const { socket, events } = await open();
    for (let index = 0; index < 30; index++) socket.send({ index });
    await expect.poll(async () => (await events('MESSAGE')).length).toBe(30);
    const times = (await events('MESSAGE')).map(({ requestContext }) => requestContext.requestTimeEpoch);
    expect(times).toEqual([...new Set(times)].sort());
  });

  it('lets a message through behind more waiting ones than start at once', async () => {
    const { socket } = await open();
    for (let index = 0; index < 6; index++) socket.send({ waitFor: 'last', throw: true });
    socket.send({ raise: 'last' });
    expect((await socket.next()).message).toBe('Internal server error');
  });

  it.each([{ throw: true }, { crash: true }, { result: { statusCode: 200, extra: 1 } }])(
    'sends its own error frame for %j and stays open',
    async (what) => {
      const { socket, id, events } = await open();
      socket.send(what);
      expect(await socket.next()).toEqual({
        message: 'Internal server error',
        connectionId: id,
        requestId: expect.any(String),
      });
      socket.send({ result: { statusCode: 200, body: '"never relayed"' } });
      await expect.poll(async () => (await events('MESSAGE')).length).toBe(2);
      expect(socket.messages).toHaveLength(1);
    },
  );

  it('takes a 32 KB frame and a 128 KB message', async () => {
    const { socket, events } = await open();
    const before = app.runtime.meter.messages_in;
    for (const fin of [false, false, false, true]) socket.ws.send('x'.repeat(32 * 1024), { fin });
    await expect.poll(async () => (await events('MESSAGE'))[0]?.body.length).toBe(128 * 1024);
    expect(app.runtime.meter.messages_in - before).toBe(4);
  });

  it.each([
    ['a frame over 32 KB', ['x'.repeat(32 * 1024 + 1)], 1009],
    ['a message over 128 KB', Array(5).fill('x'.repeat(30_000)), 1009],
    ['a binary frame', [Buffer.from('{}')], 1003],
  ])('closes on %s', async (_, frames, code) => {
    const { socket, events } = await open();
    for (const [index, frame] of frames.entries()) socket.ws.send(frame, { fin: index === frames.length - 1 });
    expect((await socket.closed).code).toBe(code);
    expect(await events('MESSAGE')).toEqual([]);
    expect(await events('DISCONNECT')).toHaveLength(1);
  });

  it('finds, deletes and then forgets a connection', async () => {
    const { socket, id: ConnectionId, events } = await open();
    await management().send(new GetConnectionCommand({ ConnectionId }));
    await expect(post(ConnectionId, 'x'.repeat(128 * 1024 + 1))).rejects.toMatchObject({
      name: 'PayloadTooLargeException',
    });

    await management().send(new DeleteConnectionCommand({ ConnectionId }));

    await expect(post(ConnectionId)).rejects.toMatchObject({
      name: 'GoneException',
      $metadata: { httpStatusCode: 410 },
    });
    await expect(post('not an id')).rejects.toMatchObject({ name: 'BadRequestException' });
    expect(await socket.closed).toEqual({ code: 1000, reason: 'Connection Closed Normally' });
    expect(await events('DISCONNECT')).toHaveLength(1);
  });

  it('can lose a $disconnect', async () => {
    const { socket, events } = await open();
    app.runtime.sockets.loseDisconnects();
    await socket.close();
    expect(await events('DISCONNECT')).toEqual([]);
  });

  it('injects 429 and 410 for one socket only', async () => {
    const [first, second] = [await open(), await open()];
    const when = ({ input }: any) => input.ConnectionId === first.id;
    app.fault({ effect: 'throttle', when, times: 1 });
    app.fault({ effect: 'gone', when });
    await expect(post(first.id)).rejects.toMatchObject({ name: 'LimitExceededException' });
    await expect(post(first.id)).rejects.toMatchObject({ name: 'GoneException' });
    await post(second.id);
    expect(await second.socket.next()).toEqual({});
  });

  it('finds frame sizes however the bytes are split', () => {
    const frame = (size: number) => {
      const length =
        size < 126
          ? [size]
          : size < 65_536
            ? [126, size >> 8, size]
            : [127, 0, 0, 0, 0, 0, size >> 16, size >> 8, size];
      return Buffer.concat([Buffer.from([0x81, 0x80 | length[0]!, ...length.slice(1)]), Buffer.alloc(4 + size, 0xff)]);
    };
    const sizes = fc.array(fc.constantFrom(0, 1, 125, 126, 65_535, 65_536), { maxLength: 4 });
    fc.assert(
      fc.property(sizes, fc.constantFrom(1, 2, 3, 7, 1000, 300_000), (sent, step) => {
        const seen: number[] = [];
        const feed = frameSizes((size) => seen.push(size));
        const wire = Buffer.concat(sent.map(frame));
        for (let at = 0; at < wire.length; at += step) feed(wire.subarray(at, at + step));
        expect(seen).toEqual(sent);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  describe('beside it, the HTTP API', () => {
    it('decodes the path once, and cuts it at a decoded question mark', async () => {
      const { body } = await app.request('GET', '/a%2Fb%23c%2541%3Fd?x=1');
      expect(body).toMatchObject({ rawPath: '/a/b#c%41', rawQueryString: 'x=1' });
    });

    it('keeps the query as it was sent, and lower-cases header names', async () => {
      const { body } = await app.request('GET', '/a%20b?x=1&x=2&y=%3F', undefined, { 'X-Case': 'v' });
      expect(body).toMatchObject({
        version: '2.0',
        rawPath: '/a b',
        rawQueryString: 'x=1&x=2&y=%3F',
        headers: { 'x-case': 'v' },
        requestContext: { http: { method: 'GET' } },
      });
      expect(body).not.toHaveProperty('body');
    });

    it.each([
      ['application/json; charset=utf-8', false],
      ['text/plain', false],
      ['application/x-www-form-urlencoded', true],
      [undefined, true],
    ])('gives a body of type %s in base64: %s', async (type, isBase64Encoded) => {
      const sent = Buffer.from('é=1');
      const { body } = await app.request('POST', '/', sent, type ? { 'content-type': type } : {});
      expect(body).toMatchObject({ isBase64Encoded, body: sent.toString(isBase64Encoded ? 'base64' : 'utf8') });
    });

    it("passes on a result's status, headers and bytes", async () => {
      const result = { statusCode: 201, headers: { 'x-a': 'b' }, body: 'AP8=', isBase64Encoded: true };
      const response = await fetch(app.url, { headers: order({ result }) });
      expect([response.status, response.headers.get('x-a')]).toEqual([201, 'b']);
      expect(new Uint8Array(await response.arrayBuffer())).toEqual(Uint8Array.of(0, 255));
    });

    it('answers for itself when the function fails or the request is too large', async () => {
      const failed = await app.request('GET', '/', undefined, order({ throw: true }));
      expect(failed).toMatchObject({ status: 500, body: { message: 'Internal Server Error' } });
      expect((await app.request('POST', '/', 'x'.repeat(7 * 1024 * 1024))).status).toBe(413);
      // It is the event that must fit in 6 MB, and base64 makes it a third larger.
      expect((await app.request('POST', '/', Buffer.alloc(5 * 1024 * 1024))).status).toBe(413);
      expect((await app.request('GET', `/?${'x'.repeat(10_240)}`)).status).toBe(431);
    });
  });
});

describe('time-outs from the template', () => {
  const app = useRuntime({
    ...PROBE,
    editTemplate(template) {
      for (const integration of propertiesOf(template, 'AWS::ApiGatewayV2::Integration'))
        integration.TimeoutInMillis = 1000;
      for (const lambda of propertiesOf(template, 'AWS::Lambda::Function')) lambda.Timeout = 1.5;
    },
  });

  // Loading counts against the gateway's time-out.
  beforeAll(() => app.runtime.invoke('socket', { requestContext: {} }));

  it('stops waiting for a slow function', async () => {
    const socket = await app.socket();
    socket.send({ waitFor: 'ever' });
    expect((await app.request('GET', '/', undefined, order({ waitFor: 'ever' }))).status).toBe(503);
    expect((await socket.next()).message).toBe('Endpoint request timed out');
    await app.idle();
    expect(app.logs).toContainEqual({ source: 'http', text: 'Task timed out after 1.5 seconds.' });
  });
});

describe('the time limits', () => {
  const app = useRuntime({ ...PROBE, socketLimits: { idleMs: 1500, lifetimeMs: 3000 } });

  it('closes an idle socket, pings or not, and later a busy one', async () => {
    const busy = await app.socket();
    const heartbeat = setInterval(() => busy.send('{}'), 50);
    const idle = await app.socket();
    const pings = setInterval(() => idle.ws.ping(), 50);
    const closed: string[] = [];
    const ends = Object.entries({ busy, idle }).map(([name, socket]) => socket.closed.finally(() => closed.push(name)));

    expect(await Promise.all(ends)).toEqual(Array(2).fill({ code: 1001, reason: 'Going away' }));
    clearInterval(heartbeat);
    clearInterval(pings);
    expect(closed).toEqual(['idle', 'busy']);
  });
});
