import { SQSClient, StartMessageMoveTaskCommand } from '@aws-sdk/client-sqs';
import { afterAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { EVENT_ATTEMPTS } from '../../../../lambdas/platform/names.ts';
import { arnOf } from '../../../../local/names.ts';
import { localOptions } from '../../../../local/options.ts';
import { EVERYTHING } from '../../../lib/samples.ts';
import { succeeds, useRuntime } from '../../../support/index.ts';
import { distinct, LOT, SECRET, startReceiver } from './backend.ts';

const receiver = await startReceiver();
const app = useRuntime({ webhook: { url: receiver.url, secret: SECRET } });
afterAll(receiver.close);
beforeEach(() => {
  Object.assign(receiver, { answer: undefined, events: [], requests: [] });
  app.runtime.events.length = 0;
});

const onBus = async () => (await app.request('GET', '/dev/events')).body.events;
const waiting = () => app.runtime.queues.pending().filter(({ queue }) => queue.includes('Events'));

async function requestFriend() {
  const ana = await app.user();
  await succeeds(ana.put('/v1/friends/ben'));
  await app.idle();
  return ana;
}

/** Ends the events' waits, and leaves the timers' alone. */
async function retryNow() {
  for (const message of waiting()) message.visibleAtMs = 0;
  await app.idle();
}

it('sends the same event to the webhook and to the bus', async () => {
  let user_id = '';
  const calls = await app.callsDuring(async () => {
    user_id = (await requestFriend()).id;
  });
  const data = { user_id, friend_id: 'ben' };
  expect(receiver.events).toEqual([
    { id: expect.any(String), type: 'friend.requested', time: expect.closeTo(Date.now() / 1000, -2), data },
  ]);
  expect(await onBus()).toEqual(receiver.events);
  expect(calls.find(({ action }) => action === 'PutEvents')!.input.Entries).toMatchObject([
    { Source: 'nearby-friends', DetailType: 'friend.requested' },
  ]);
});

it('repeats an event under its ID when a reply is lost, and retries an entry that the bus refused', async () => {
  app.fault({
    action: 'SendMessage',
    when: ({ input }) => /Webhook/.test(`${input.QueueUrl}`),
    effect: 'lost_reply',
    times: 1,
  });
  app.fault({ action: 'PutEvents', effect: 'partial', times: 1 });
  await requestFriend();
  expect(await onBus()).toEqual([]);
  await retryNow();
  expect(receiver.events).toHaveLength(2);
  expect(await onBus()).toEqual(distinct(receiver.events));
});

it('follows no redirect, and counts one as a failure', async () => {
  receiver.answer = (response) => response.writeHead(307, { location: '/elsewhere' }).end();
  await requestFriend();
  expect(receiver.requests).toEqual(['/hook']);
  expect(app.logs.at(-1)!.text).toContain('Status307');
  receiver.answer = undefined;
  await retryNow();
  expect(receiver.events).toHaveLength(1);
});

it('takes the status of an answer that never ends, and hangs up on the rest', async () => {
  let isClosed = false;
  receiver.answer = (response) => {
    response.on('close', () => {
      isClosed = true;
    });
    response.writeHead(200).write(Buffer.alloc(20_000_000));
  };
  await requestFriend();
  expect(waiting()).toEqual([]);
  await expect.poll(() => isClosed).toBe(true);
});

it('holds up no request, reminder or bus while the webhook hangs', async () => {
  const hanging: any[] = [];
  receiver.answer = (response) => hanging.push(response);
  const [admin, ana] = [await app.admin(), await app.user()];
  const socket = await ana.connect();
  const add = Array.from({ length: 25 }, (_, index) => ['hub', `friend${index}`]);
  await succeeds(admin.post('/v1/admin/friendships', { add }));
  await succeeds(admin.post('/v1/admin/zones', LOT));
  await expect.poll(() => hanging.length).toBeGreaterThan(0);
  await succeeds(ana.post('/v1/reservations', { zone_id: 'lot', ends_at: Date.now() / 1000 + 600 }));
  app.remindNow();

  await socket.next('reservation_reminder');
  await expect.poll(onBus).toHaveLength(26);
  await expect.poll(() => waiting().filter(({ queue }) => queue.includes('Webhook'))).toHaveLength(26);
  expect(hanging.length).toBeLessThanOrEqual(20);

  receiver.answer = undefined;
  for (const response of hanging) response.destroy();
  await app.idle();
  await retryNow();
  expect(distinct(receiver.events)).toHaveLength(26);
});

it("keeps what failed for a day as dead letters, and the runbook's replay delivers all but an erased user's", async () => {
  const { queues } = app.runtime;
  receiver.answer = (response) => response.writeHead(500).end();
  const [ana, erased] = [await requestFriend(), await requestFriend()];
  let waitedMs = 0;
  while (waiting().length > 0) {
    waitedMs += waiting()[0].visibleAtMs - Date.now();
    await retryNow();
  }
  expect(waitedMs / 3_600_000).toBeGreaterThan(24);
  expect(waitedMs / 3_600_000).toBeLessThan(27);
  expect(receiver.requests).toHaveLength(2 * EVENT_ATTEMPTS);
  expect(queues.deadLetters()).toHaveLength(2);
  expect(await onBus()).toHaveLength(2);

  receiver.answer = undefined;
  await succeeds(erased.delete('/v1/user'));
  const sqs = new SQSClient(app.awsConfig);
  onTestFinished(() => sqs.destroy());
  await sqs.send(new StartMessageMoveTaskCommand({ SourceArn: arnOf('sqs', queues.deadLetters()[0].queue) }));
  await app.idle();
  expect(receiver.events.map(({ type, data }) => [type, data.user_id]).sort()).toEqual([
    ['friend.requested', ana.id],
    ['user.erased', erased.id],
  ]);
  expect([...queues.deadLetters(), ...waiting()]).toEqual([]);
  expect(await onBus()).toHaveLength(3);
  const logged = app.logs.map(({ text }) => text).join();
  for (const secret of [SECRET.slice(6), receiver.url, ana.id]) expect(logged).not.toContain(secret);
});

it("never calls the webhook of a deployment's options, and refuses a local one that can't work", () => {
  expect(localOptions({ events: EVERYTHING.events }).events).not.toHaveProperty('webhookUrl');
  expect(localOptions().events).toBeUndefined();
  expect(() => localOptions({}, { url: 'localhost:3000', secret: SECRET })).toThrow('must start with http://');
  expect(() => localOptions({}, { url: receiver.url, secret: 'my-secret!' })).toThrow('whsec_ and then base64');
});
