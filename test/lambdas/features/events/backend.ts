import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import { deliverEvents } from '../../../../lambdas/features/events/deliver.ts';
import { EVENT_TYPES } from '../../../../lambdas/platform/names.ts';
import { backendEvent } from '../../../../protocol/events.ts';
import type { World } from '../../world.ts';

export const SECRET = `whsec_${Buffer.alloc(32, 'k').toString('base64')}`;
export const LOT = {
  type: 'FeatureCollection',
  features: [
    { type: 'Feature', id: 'lot', properties: { name: 'Lot' }, geometry: { type: 'Point', coordinates: [10.7, 59.9] } },
  ],
};

/** An app's backend, which takes only what the Standard Webhooks library verifies. */
export async function startReceiver(secret = SECRET) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    receiver.requests.push(request.url!);
    try {
      const event: any = new Webhook(secret).verify(body, request.headers as any);
      expect(request.headers['webhook-id']).toBe(event.id);
      if (!receiver.answer) receiver.events.push(event);
      (receiver.answer ?? (() => response.end()))(response);
    } catch {
      response.writeHead(401).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as any).port}/hook`,
    events: [] as any[],
    requests: [] as string[],
    /** While it is set, it answers in place of the backend, and no event is taken. */
    answer: undefined as ((response: ServerResponse) => unknown) | undefined,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return receiver;
}

/** Turns events on for something that has a world. */
export function withEvents<Has extends { world: World }>(has: Has, types: readonly string[] = EVENT_TYPES) {
  has.world.eventTypes.push(...types);
  return has;
}

export const recordOf = (queued: object, attempt = 1): any => ({
  messageId: 'message',
  body: JSON.stringify(queued),
  attributes: { ApproximateReceiveCount: String(attempt) },
});

/** One of each ID. A repeat must equal the first, and no event may hold more than its schema's IDs and names. */
export function distinct(events: any[]) {
  const byId = new Map();
  for (const event of events) {
    expect(event).toEqual(byId.get(event.id) ?? backendEvent.parse(event));
    // A token starts with "eyJ", and is longer than the random IDs that may hold those letters by chance.
    expect(JSON.stringify(event.data)).not.toMatch(/"(lat|lng|coordinates)"|\d\.\d|eyJ[\w-]{10}|nfd_/);
    byId.set(event.id, event);
  }
  return [...byId.values()];
}

/** Empties a world's queue of events, and returns those that reach the backend. */
export async function delivered(world: World) {
  const events: any[] = [];
  const outlets: any = { webhook: async (event) => void events.push(event) };
  const records = world.emitted.splice(0).map((queued) => recordOf(queued));
  expect(await deliverEvents(world.ctx, outlets, records)).toEqual({ batchItemFailures: [] });
  return distinct(events).sort((a, b) => a.time - b.time);
}

export const brief = ({ type, data }) =>
  [type, data.user_id, data.friend_id ?? data.place_name ?? data.minutes_left].filter(Boolean).join(' ');

export const told = async (world: World) => (await delivered(world)).map(brief);
