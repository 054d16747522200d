import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { CreatePlatformEndpointCommand, InvalidParameterException, SNSClient } from '@aws-sdk/client-sns';
import { mockClient } from 'aws-sdk-client-mock';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { Context } from '../../../../lambdas/core/context.ts';
import { userWithId } from '../../../../lambdas/core/users/profile.ts';
import { runTimers } from '../../../../lambdas/entries/dispatch/timers.ts';
import { createContext } from '../../../../lambdas/entries/features.ts';
import { readCooldown, startCooldown } from '../../../../lambdas/features/arrivals/cooldown.ts';
import { openEndpoint, sendPush } from '../../../../lambdas/features/notifications/sns.ts';
import { readBookings } from '../../../../lambdas/features/reservations/store.ts';
import { schedule } from '../../../../lambdas/platform/timers.ts';
import { succeeds, type User, useRuntime } from '../../../support/index.ts';
import { inSeconds, newZone, refused, reserve } from '../reservations/samples.ts';
import { TimeMachine } from '../reservations/time-machine.ts';

const app = useRuntime();
const SETTINGS = '/v1/user/notifications';
const HERE = { lat: 48.8566, lng: 2.3522 };
let zoneId: string;
let ctx: Context;

beforeAll(async () => {
  zoneId = await newZone(app);
  Object.assign(process.env, app.runtime.environment('timers'));
  ctx = createContext();
});

const keyOf = (user: User) => userWithId(user.id).key;
const sentTo = (address: string) => app.runtime.outbox.filter(({ to }) => to === address);
const endpointsOf = (token: string) => app.runtime.sns.endpoints().filter((endpoint) => endpoint.token === token);
const pushPath = (token: string) => `/v1/user/push/${encodeURIComponent(token)}`;

async function addPhone(user: User, platform = 'apns', token = randomBytes(32).toString('hex')) {
  await succeeds(user.put(pushPath(token), { platform }));
  return token;
}

async function reachableEverywhere() {
  const [email, number] = [`${randomUUID()}@example.com`, `+1555${randomInt(1e6, 1e7)}`];
  const user = await app.user('Ana', {
    email,
    email_verified: true,
    phone_number: number,
    phone_number_verified: true,
  });
  await succeeds(user.put(SETTINGS, { email: true, sms: true }));
  const [apns, fcm] = [await addPhone(user), await addPhone(user, 'fcm', `fcm:APA91b-${randomUUID()}`)];
  const socket = await user.connect();
  const counts = () => ({
    socket: socket.messages.filter(({ type }) => type !== 'state_changed').length,
    email: sentTo(email).length,
    sms: sentTo(number).length,
    apns: sentTo(apns).length,
    fcm: sentTo(fcm).length,
  });
  return { user, socket, email, number, apns, fcm, counts };
}

const ONCE_EACH = { socket: 1, email: 1, sms: 1, apns: 1, fcm: 1 };

async function runJob(job: object) {
  const body = JSON.stringify({ v: 1, job, dueAt: 0 });
  await app.runtime.invoke('timers', { Records: [{ messageId: 'm', body }] });
  await app.idle();
}

/** Makes a reservation, and runs its first reminder without waiting for it. */
async function remindNow(user: User, zone = zoneId) {
  const reservation = await reserve(user, zone, inSeconds(20 * 60));
  const { timersId } = (await readBookings(ctx, keyOf(user))).at(-1)!;
  await runJob({ kind: 'remind', userKey: keyOf(user), timersId, minutesLeft: 15, setAt: 0 });
  return reservation;
}

/** Lets the queue's visibility time-out pass. */
async function retry(times = 1) {
  for (let count = 0; count < times; count++) {
    app.runtime.queues.advance(61);
    await app.idle();
  }
}

const deadJobsOf = (user: User) =>
  app.runtime.queues
    .deadLetters()
    .filter(({ body }) => body.includes(keyOf(user)))
    .map(({ body }) => JSON.parse(body).job);

describe('the choice of channels', () => {
  it('starts with none, and changes only what is named', async () => {
    const ana = await app.user('Ana', { email: 'ana@example.com', email_verified: 'true' });
    expect((await ana.get(SETTINGS)).body).toEqual({ email: false, sms: false, friend_arrivals: false });
    await succeeds(ana.put(SETTINGS, { email: true }));
    expect((await ana.put(SETTINGS, { friend_arrivals: true })).body).toEqual({
      email: true,
      sms: false,
      friend_arrivals: true,
    });
    await succeeds(ana.put(SETTINGS, { email: false }));
    expect((await ana.get(SETTINGS)).body).toEqual({ email: false, sms: false, friend_arrivals: true });
    expect(JSON.stringify(await app.scan('durable'))).not.toContain('ana@example.com');
  });

  it.each([
    [{ email: 'a@example.com' }, { email: true }, 'email_verified'],
    [{ email: 'a@example.com', email_verified: false }, { email: true }, 'email_verified'],
    [{ email: 'a@example.com, b@example.com', email_verified: true }, { email: true }, 'one address'],
    [{ phone_number: '+15555550100' }, { sms: true }, 'phone_number_verified'],
    [{ phone_number: '555 0100', phone_number_verified: true }, { sms: true }, 'country code'],
    [{}, { email: 'someone@example.com' }, 'email'],
    [{}, { emails: true }, 'emails'],
  ])('with the claims %j refuses %j whole', async (claims, change, naming) => {
    const ana = await app.user('Ana', claims);
    const reply = await ana.put(SETTINGS, { friend_arrivals: true, ...change });
    expect(reply).toMatchObject(refused(400, 'invalid_request', naming));
    expect((await ana.get(SETTINGS)).body).toEqual({ email: false, sms: false, friend_arrivals: false });
  });

  it('reads a phone number as issuers format it', async () => {
    const ana = await app.user('Ana', { phone_number: '+44 (0)20 7946-0123', phone_number_verified: true });
    await succeeds(ana.put(SETTINGS, { sms: true }));
    await remindNow(ana);
    expect(sentTo('+442079460123')).toHaveLength(1);
  });
});

describe('a reminder', () => {
  it("reaches every channel in that channel's format, with the zone's name as plain text", async () => {
    const { user, socket, email, number, apns, fcm } = await reachableEverywhere();
    const zone = await newZone(app, 'Café <b>"Ø"</b>\u2028Bcc: \u202ex');
    let reservation;
    const calls = await app.callsDuring(async () => (reservation = await remindNow(user, zone)));

    const title = 'Your reservation ends in 20 minutes';
    const body = 'Your reservation at Café <b>"Ø"</b> Bcc: x ends in 20 minutes.';
    const message = await socket.next('reservation_reminder');
    expect(message).toMatchObject(reservation!);
    expect(sentTo(number)).toEqual([{ channel: 'sms', to: number, body }]);
    expect(calls.find(({ service }) => service === 'ses')!.input).toEqual({
      FromEmailAddress: 'reminders@example.com',
      Destination: { ToAddresses: [email] },
      Content: {
        Simple: { Subject: { Data: title, Charset: 'UTF-8' }, Body: { Text: { Data: body, Charset: 'UTF-8' } } },
      },
    });
    expect(JSON.parse(sentTo(apns)[0]!.body)).toEqual({
      aps: { alert: { title, body }, sound: 'default' },
      ...message,
    });
    expect(JSON.parse(sentTo(fcm)[0]!.body).fcmV1Message.message).toEqual({
      notification: { title, body },
      data: { ...message, minutes_left: '15', ends_at: String(message.ends_at) },
      android: { priority: 'high', ttl: '1200s', notification: { tag: message.reminder_id } },
    });
  });

  it('is retried on the failing channels alone', async () => {
    const { user, counts } = await reachableEverywhere();
    app.fault({ effect: 'server_error', service: 'execute-api' });
    app.fault({
      effect: 'server_error',
      service: 'sns',
      when: ({ input }) => String(input.TargetArn).includes('/GCM/'),
    });
    await remindNow(user);
    expect(counts()).toEqual({ ...ONCE_EACH, socket: 0, fcm: 0 });

    app.runtime.faults.clear();
    await retry(2);
    await expect.poll(counts).toEqual(ONCE_EACH);
  });

  it('becomes a dead letter, with no address in it, on a channel that keeps failing', async () => {
    const { user, email, counts } = await reachableEverywhere();
    app.fault({ effect: 'server_error', service: 'ses' });
    await remindNow(user);
    await retry(5);

    expect(counts()).toEqual({ ...ONCE_EACH, email: 0 });
    expect(deadJobsOf(user)).toMatchObject([{ kind: 'send_reminder', to: { channel: 'email' } }]);
    expect(JSON.stringify([app.runtime.queues.deadLetters(), app.logs])).not.toContain(email);
  });

  it.each(['cancelled', 'switched off'])('is not retried once %s', async (change) => {
    const { user, counts } = await reachableEverywhere();
    const fault = app.fault({ effect: 'server_error', service: 'ses' });
    const { reservation_id } = await remindNow(user);
    await succeeds(
      change === 'cancelled' ? user.delete(`/v1/reservations/${reservation_id}`) : user.put(SETTINGS, { email: false }),
    );
    fault.remove();
    await retry(5);

    expect(counts()).toEqual({ ...ONCE_EACH, email: 0 });
    expect(deadJobsOf(user)).toEqual([]);
  });
});

describe('a phone', () => {
  it('is dropped once its endpoint is disabled', async () => {
    const { user, apns, counts } = await reachableEverywhere();
    app.runtime.sns.disable(apns);
    await remindNow(user);

    expect(counts()).toEqual({ ...ONCE_EACH, apns: 0 });
    expect(endpointsOf(apns)).toEqual([]);
    const calls = await app.callsDuring(() => remindNow(user));
    expect(calls.filter(({ input }) => input.TargetArn)).toHaveLength(1);
  });

  it('is enabled by registering again, however the app prints its token', async () => {
    const ana = await app.user();
    const token = await addPhone(ana);
    app.runtime.sns.disable(token);
    await addPhone(ana, 'apns', `<${token.toUpperCase().replace(/.{8}(?!$)/g, '$& ')}>`);
    await remindNow(ana);
    expect(sentTo(token)).toHaveLength(1);
  });

  it('belongs to whoever registered it last, and only they can remove it', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const token = await addPhone(ana);
    await addPhone(ben, 'apns', token);
    await remindNow(ana);
    expect(sentTo(token)).toEqual([]);

    expect((await ana.delete(pushPath(token))).status).toBe(204);
    await remindNow(ben);
    expect(sentTo(token)).toHaveLength(1);

    await succeeds(ben.delete(pushPath(token)));
    await remindNow(ben);
    expect(sentTo(token)).toHaveLength(1);
    expect(endpointsOf(token)).toEqual([]);
  });

  it('makes room for an eleventh if it was registered longest ago', async () => {
    const ana = await app.user();
    const tokens = [];
    for (let count = 0; count < 10; count++) tokens.push(await addPhone(ana));
    await addPhone(ana, 'apns', tokens[0]);
    await addPhone(ana);
    expect(tokens.filter((token) => endpointsOf(token).length === 0)).toEqual([tokens[1]]);
  });

  it("gets the sandbox's payload from a sandbox application", async () => {
    const PlatformApplicationArn = 'arn:aws:sns:us-east-1:000000000000:app/APNS_SANDBOX/test';
    const create = new CreatePlatformEndpointCommand({ PlatformApplicationArn, Token: 'abcdef' });
    const arn = (await new SNSClient(app.awsConfig).send(create)).EndpointArn!;
    const notice = { id: 'n', title: 'Title', text: 'Text', message: { type: 'test' }, keepSeconds: 60 };
    const calls = await app.callsDuring(() => sendPush(arn, notice));
    const call = calls.find(({ input }) => input.TargetArn === arn);
    expect(JSON.parse(sentTo('abcdef')[0]!.body).aps.alert).toEqual({ title: 'Title', body: 'Text' });
    expect(Object.values(call!.input)).toContain('AWS.SNS.MOBILE.APNS_SANDBOX.TTL');
  });

  it('takes over an endpoint that SNS holds with other attributes, and reports a token that SNS refuses', async () => {
    const sns = mockClient(SNSClient);
    onTestFinished(() => sns.restore());
    const invalid = (reason: string) =>
      new InvalidParameterException({ message: `Invalid parameter: Token Reason: ${reason}`, $metadata: {} });
    const arn = 'arn:aws:sns:us-east-1:000000000000:endpoint/APNS/test/1';
    sns.resolves({});
    sns
      .on(CreatePlatformEndpointCommand)
      .rejectsOnce(invalid(`Endpoint ${arn} already exists with the same Token, but different attributes.`))
      .rejectsOnce(invalid('iOS device tokens must be no more than 400 hexadecimal characters'));

    expect(await openEndpoint('application', 'abc')).toBe(arn);
    expect(sns.calls().at(-1)!.args[0].input).toEqual({
      EndpointArn: arn,
      Attributes: { Token: 'abc', Enabled: 'true' },
    });
    await expect(openEndpoint('application', 'xyz')).rejects.toMatchObject({ code: 'invalid_request' });
  });
});

describe("a friend's arrival", () => {
  async function arrive(user: User, at = HERE) {
    await succeeds(user.post('/v1/locations', at));
    await app.idle();
  }

  async function waitingForBen() {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await succeeds(ana.put(SETTINGS, { friend_arrivals: true }));
    const token = await addPhone(ana);
    await arrive(ana);
    return { ana, ben, token };
  }

  it('is pushed with a name and no position, and not again when the friend comes back', async () => {
    const { ben, token } = await waitingForBen();
    await arrive(ben);
    await arrive(ben, { lat: 50, lng: 3 });
    await arrive(ben);

    expect(sentTo(token).map(({ body }) => JSON.parse(body))).toEqual([
      {
        aps: { alert: { title: 'A friend is nearby', body: 'Ben is nearby.' }, sound: 'default' },
        type: 'friend_arrival',
        friend_id: ben.id,
        friend_name: 'Ben',
      },
    ]);
  });

  it.each([
    [true, 0],
    [false, 1],
  ])('with a socket whose live is %s gives %i pushes', async (live, count) => {
    const { ana, ben, token } = await waitingForBen();
    await ana.connect({ live });
    await arrive(ben);
    expect(sentTo(token)).toHaveLength(count);
  });

  it('is pushed to a user whose socket vanished without a $disconnect', async () => {
    const { ana, ben, token } = await waitingForBen();
    const socket = await ana.connect();
    await app.idle();
    app.runtime.sockets.loseDisconnects();
    await socket.close();
    await app.idle();
    await arrive(ben);
    expect(sentTo(token)).toHaveLength(1);
  });

  it.each<[string, number, (ana: User, ben: User) => Promise<any>]>([
    ['nothing has changed', 1, (ana) => ana.get(SETTINGS)],
    ['the friend has hidden', 0, (_, ben) => ben.put('/v1/user/location-sharing', { mode: 'off' })],
    ['the friend has blocked the viewer', 0, (ana, ben) => ben.put(`/v1/blocks/${ana.id}`)],
    ['the friend has left', 0, (_, ben) => ben.post('/v1/locations', { lat: 50, lng: 3 })],
    ['the viewer no longer wants it', 0, (ana) => ana.put(SETTINGS, { friend_arrivals: false })],
  ])('retried when %s gives %i pushes', async (_, count, change) => {
    const { ana, ben, token } = await waitingForBen();
    const fault = app.fault({ effect: 'server_error', action: 'Publish' });
    await arrive(ben);
    expect(fault.hits).toBeGreaterThan(0);
    await succeeds(change(ana, ben));
    fault.remove();
    await retry();
    expect(sentTo(token)).toHaveLength(count);
  });

  it('is found among 5,000, and told once though queued twice and at first refused by the queue', async () => {
    const { ana, ben, token } = await waitingForBen();
    await succeeds(ana.put(SETTINGS, { friend_arrivals: false }));
    await arrive(ben);
    await succeeds(ana.put(SETTINGS, { friend_arrivals: true }));
    const pair = [keyOf(ana), keyOf(ben)];
    const time = new TimeMachine(app);
    const strangers = Array.from({ length: 4998 }, (_, index) => [`viewer${index}`, 'friend']);
    await schedule(time.ctx, { kind: 'friend_arrivals', pairs: [...strangers, pair, pair] });
    const run = ({ body }: { body: string }) => runTimers(time.ctx, [{ messageId: 'm', body }]);

    await run(time.waiting.pop()!);
    const parts = time.waiting.splice(0);
    expect(parts.flatMap(({ body }) => JSON.parse(body).job.pairs)).toHaveLength(5000);
    const part = parts.find(({ body }) => body.includes(keyOf(ana)))!;
    time.refuses = () => true;
    expect((await run(part)).batchItemFailures).toHaveLength(1);
    time.refuses = () => false;
    await run(part);
    await time.runFor(0);
    expect(sentTo(token)).toHaveLength(1);
  });

  it('may be told again after six hours', async () => {
    const time = new TimeMachine(app);
    const state = async () => [
      Boolean(await readCooldown(time.ctx, 'a', 'b')),
      await startCooldown(time.ctx, 'a', 'b'),
    ];
    expect(await state()).toEqual([false, true]);
    time.seconds += 6 * 3600 - 1;
    expect(await state()).toEqual([true, false]);
    time.seconds += 1;
    expect(await state()).toEqual([false, true]);
  });
});

describe('erasure', () => {
  it('leaves no address, phone, reservation or arrival, whichever side of it the user was on', async () => {
    const { user, email, number, apns, fcm } = await reachableEverywhere();
    await reserve(user, zoneId, inSeconds(3600));
    await startCooldown(ctx, keyOf(user), 'other');
    await startCooldown(ctx, 'other', keyOf(user));

    await succeeds(user.delete('/v1/user'));
    await app.idle();
    const items = [...(await app.scan('durable')), ...(await app.scan('live'))];
    const theirs = items.filter((item) =>
      [keyOf(user), email, number].some((text) => JSON.stringify(item).includes(text)),
    );
    expect(theirs.filter(({ sk }) => /^(contacts|phone|reservations|arrival#)/.test(sk))).toEqual([]);
    expect([...endpointsOf(apns), ...endpointsOf(fcm)]).toEqual([]);
  });

  it.each<[string, (user: User) => Promise<any>]>([
    ['contacts', (user) => user.put(SETTINGS, { email: true })],
    ['phone', (user) => user.put(pushPath('late-token'), { platform: 'fcm' })],
    ['reservations', (user) => user.post('/v1/reservations', { zone_id: zoneId, ends_at: inSeconds(3600) })],
  ])('is not outrun by a slow write of %s', async (sk, request) => {
    const user = await app.user('Ana', { email: 'late@example.com', email_verified: true });
    const write = app.fault({ effect: 'hold', action: 'PutItem', when: ({ input }: any) => input.Item.sk.S === sk });
    const reply = request(user);
    await expect.poll(() => write.hits).toBeGreaterThan(0);
    await succeeds(user.delete('/v1/user'));
    write.remove();

    expect(await reply).toMatchObject(refused(503, 'unavailable', 'erased'));
    expect(
      (await app.scan('durable')).filter((item) => item.sk === sk && JSON.stringify(item).includes(keyOf(user))),
    ).toEqual([]);
    expect(endpointsOf('late-token')).toEqual([]);
  });
});

describe('the timers function', () => {
  it('makes dead letters of what it cannot read, and runs the rest of the batch', async () => {
    const time = new TimeMachine(app);
    const timer = (fields: object) =>
      JSON.stringify({ v: 1, job: { kind: 'remind' }, dueAt: Date.now() + 1e7, ...fields });
    const bad = ['{', 'null', timer({ job: { kind: 'constructor' } }), timer({ v: 2 }), timer({ dueAt: 'soon' })];
    const { batchItemFailures } = await runTimers(
      time.ctx,
      [...bad, timer({})].map((body) => ({ messageId: body, body })),
    );
    expect(batchItemFailures.map(({ itemIdentifier }) => itemIdentifier)).toEqual(bad);
    expect(time.waiting).toHaveLength(1);

    await schedule(ctx, { kind: 'from_a_later_release' });
    await retry(6);
    expect(app.runtime.queues.deadLetters().filter(({ body }) => body.includes('from_a_later'))).toHaveLength(1);
  });
});
