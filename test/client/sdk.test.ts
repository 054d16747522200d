import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import WebSocket from 'ws';
import { NearbyError, track } from '../../client/node.ts';
import { HOME, ids, north, online, update } from '../e2e/places.ts';
import { useSharedRuntime } from '../support/index.ts';
import { closing, collect, QUICK_RETRY, sdkOf, shown, status, statuses, tap } from './sdk.ts';

const app = useSharedRuntime();
const { clientOf, connect, viewer } = sdkOf(app);

describe('a session', () => {
  it('keeps the list as friends come, move and go', async () => {
    const [ana, ben, cy] = await app.friends('Ana', 'Ben', 'Cy');
    const [bens, cys] = [await online(ben, north(2)), await online(cy, north(1))];
    const session = connect(ana);
    session.report(() => HOME);
    await shown(session).toEqual([cy.id, ben.id]);

    await cys.ask(update(north(3)));
    await shown(session).toEqual([ben.id, cy.id]);
    await cys.ask(update(north(30)));
    await shown(session).toEqual([ben.id]);

    await session.unsubscribe(ben.id);
    expect(session.nearby.get().friends).toEqual([]);
    await session.subscribe(ben.id);
    expect(session.nearby.get().friends).toMatchObject([{ friend_name: 'Ben', distance_miles: 2 }]);
    await bens.close();
    await shown(session).toEqual([]);
  });

  it('says why the list is empty, and appears as soon as the user opts in', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const client = clientOf(ana);
    await client.updateSettings({ enabled: false });
    const session = closing(client.connect());
    const errors = collect(session, 'error');
    session.report(() => HOME, { movingSeconds: 600 });
    await expect.poll(() => errors[0]?.code).toBe('sharing_off');
    expect(session.nearby.get()).toEqual({ friends: [], reason: 'sharing_off', loaded: true });

    await client.updateSettings({ enabled: true });
    await shown(session).toEqual([ben.id]);
  });

  it('is not left without a position by a list that was read while its first fix was being stored', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const session = connect(ana, { refreshSeconds: 600 });
    await status(session).toBe('open');
    await app.idle();
    const write = app.fault({ effect: 'hold', action: 'PutItem', functionName: 'socket', times: 1 });
    const sent = session.sendFix(HOME);
    await expect.poll(() => write.hits).toBe(1);
    expect((await session.refresh()).reason).toBe('no_position');
    write.remove();
    await sent;
    await shown(session).toEqual([ben.id]);
  });

  it('says why the list is empty when another device hides the user', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await Promise.all([online(ana), online(ben)]);
    const session = connect(ana, { refreshSeconds: 600 });
    await shown(session).toEqual([ben.id]);
    await clientOf(ana).updateSettings({ enabled: false });
    await expect.poll(() => session.nearby.get()).toEqual({ friends: [], reason: 'sharing_off', loaded: true });
  });

  it('asks for lists while it only watches, so that a lost push is healed', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ana);
    const bens = await online(ben);
    const session = connect(ana, { refreshSeconds: 0.3 });
    await shown(session).toEqual([ben.id]);
    const when = ({ input }) => String(input.Data).includes('friend_offline');
    const lost = app.fault({ effect: 'server_error', action: 'PostToConnection', when });
    await bens.close();
    await expect.poll(() => lost.hits).toBeGreaterThan(0);
    await shown(session).toEqual([]);
  });

  it('gets no lists off screen, and a current one on coming back', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const bens = await online(ben);
    const wire = tap();
    const session = connect(ana, { ...wire, onScreen: false });
    session.report(() => HOME);
    await bens.next('friend_location');
    await bens.ask(update(north(1)));
    expect(session.nearby.get().loaded).toBe(false);
    expect(wire.sent.at(-1)).toMatchObject(update(HOME));

    session.setOnScreen(true);
    await expect.poll(() => session.nearby.get()).toMatchObject({ loaded: true, friends: [{ distance_miles: 1 }] });
  });

  it('goes offline when location permission is withdrawn', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const bens = await online(ben);
    let denied = false;
    const source = () => (denied ? Promise.reject(new NearbyError('location_denied', 'Denied.')) : HOME);
    connect(ana).report(source, { movingSeconds: 0.1 });
    await bens.next('friend_location');
    denied = true;
    expect(await bens.next('friend_offline')).toMatchObject({ friend_id: ana.id });
  });

  it('passes on friendships and each reminder once, and survives frames that are not its own', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const wire = tap();
    const session = connect(ana, wire);
    const [errors, friendships, reminders] = ['error', 'friendship', 'reminder'].map((name) => collect(session, name));
    await status(session).toBe('open');
    const reminder = '{"type":"reservation_reminder","reminder_id":"r"}';
    const gatewayFault = '{"message":"Internal server error","connectionId":"x=","requestId":"y"}';
    for (const frame of ['', 'null', '[1]', 'text', '{"type":"new"}', gatewayFault, reminder, reminder]) {
      wire.sockets[0].emit('message', Buffer.from(frame), false);
    }
    await clientOf(ben).addFriend(ana.id);
    await expect.poll(() => friendships).toMatchObject([{ type: 'friend_request', friend_id: ben.id }]);
    expect(errors).toMatchObject([{ code: 'unavailable', message: expect.stringContaining('Internal server error') }]);
    expect(reminders).toHaveLength(1);
    await expect(session.sendFix({ lat: 91, lng: 0 })).rejects.toMatchObject({ code: 'invalid_request' });
    expect(wire.sockets).toHaveLength(1);
  });
});

describe('the connection', () => {
  it('pings when quiet, and replaces a socket that has gone silent', async () => {
    const wire = tap();
    const session = connect(await app.user(), { ...wire, timing: { heartbeatSeconds: 0.1, timeoutSeconds: 2 } });
    await expect.poll(() => wire.count('ping')).toBeGreaterThan(2);
    const seen = statuses(session);
    wire.sockets.at(-1)!.silent = true;
    await expect.poll(() => seen).toEqual(['open', 'reconnecting', 'open']);
  });

  it('sends nothing from while it was down, and heals the list', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const bens = await online(ben);
    const wire = tap();
    let reachable = true;
    const token = () => (reachable ? ana.token : Promise.reject(new Error('No network.')));
    const session = connect(ana, { ...wire, token });
    let here = HOME;
    session.report(() => here);
    await shown(session).toEqual([ben.id]);

    reachable = false;
    wire.sockets[0].terminate();
    await expect.poll(() => session.state.get().error?.message).toBe('No network.');
    await expect(session.sendFix(north(1))).rejects.toMatchObject({ code: 'disconnected' });
    await bens.close();
    here = north(2);
    reachable = true;
    await shown(session).toEqual([]);
    await expect.poll(() => wire.sent.flatMap(({ lat }) => lat ?? [])).toEqual([HOME.lat, north(2).lat]);
  });

  it('replaces an ageing socket without friends seeing it', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const bens = await online(ben);
    const wire = tap();
    const session = connect(ana, { ...wire, timing: { replaceSeconds: 0.3 } });
    const seen = statuses(session);
    await session.sendFix(north(1));
    await expect.poll(() => wire.sockets.filter((ws) => ws.readyState === ws.CLOSED).length).toBeGreaterThan(2);

    expect(ids(await bens.ask({ type: 'get_nearby' }))).toEqual([ana.id]);
    expect(bens.messages.filter(({ type }) => type === 'friend_offline')).toEqual([]);
    expect(seen).toEqual(['connecting', 'open']);
  });

  it('renews its token on the same socket, and still gets pushes after the first has expired', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const wire = tap();
    // It is renewed half-way, which leaves a slow machine at least three seconds.
    const first = await app.token({ sub: ana.id, expires_in_seconds: 7 });
    const session = connect(ana, { ...wire, token: ({ refresh }) => (refresh ? ana.token : first) });
    await session.sendFix(HOME);
    await expect.poll(async () => (await app.bearer(first).get('/v1/user')).status, { interval: 300 }).toBe(401);
    await online(ben);
    await shown(session).toEqual([ben.id]);
    expect([wire.sockets.length, wire.count('auth')]).toEqual([1, 1]);
  });

  it('asks for a new token when the one in hand has expired', async () => {
    const ana = await app.user();
    let cached = await app.token({ sub: ana.id, expires_in_seconds: -600 });
    const token = ({ refresh }) => {
      if (refresh) cached = ana.token;
      return cached;
    };
    await status(connect(ana, { token })).toBe('open');
  });

  it('closes for good when its only token is refused, or runs out', async () => {
    const refused = connect({ token: 'nonsense' });
    const expiring = connect({ token: await app.token({ sub: 'brief', expires_in_seconds: 2 }) });
    await expect(refused.sendFix(HOME)).rejects.toMatchObject({ code: 'unauthorized' });
    await expect.poll(() => expiring.state.get()).toMatchObject({ status: 'closed', error: { code: 'unauthorized' } });
  });

  it('needs no WebSocket option in Node, and lets it exit when closed from a listener', async () => {
    const script = `
      import { createClient } from 'nearby-friends/client';
      const session = createClient({ url: process.env.API_URL, token: process.env.TOKEN }).connect();
      session.nearby.subscribe(({ loaded, reason }) => loaded && (console.log(reason), session.close()));`;
    const options = { env: { API_URL: app.url, TOKEN: (await app.user()).token }, timeout: 30_000 };
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options);
    expect(stdout).toBe('sharing_off\n');
  });

  it('leaves no socket behind, whenever it is closed', async () => {
    const ana = await app.user();
    const wire = tap();
    connect(ana, wire).close();
    const shaking = connect(ana, wire);
    const hold = app.fault({ effect: 'hold', functionName: 'socket' });
    await expect.poll(() => wire.sockets.length).toBe(1);
    shaking.close();
    hold.remove();
    await app.idle();
    expect(wire.sockets.map(({ readyState }) => readyState)).toEqual([WebSocket.CLOSED]);
  });
});

describe('routes', () => {
  it('manages the user, friends and blocks, with IDs that need escaping, over several pages', async () => {
    const others = await Promise.all(['auth0|1#a', 'b@x.io/?', 'ç 100%'].map((sub) => app.user('Friend', { sub })));
    const ana = await app.user();
    const onePerPage = (url, init) =>
      fetch(
        init.method === 'GET' && /friends|blocks/.test(url) ? `${url}${url.includes('?') ? '&' : '?'}limit=1` : url,
        init,
      );
    const client = clientOf(ana, { url: `${app.url}/`, fetch: onePerPage });
    expect(await client.setName('Ana Ø')).toEqual(await client.getUser());
    for (const other of others) expect((await client.addFriend(other.id)).status).toBe('requested');
    for (const other of others.slice(1)) await clientOf(other).addFriend(ana.id);
    const { friends, outgoing } = await client.listFriends();
    expect([ids({ friends }).sort(), ids({ friends: outgoing })]).toEqual([['b@x.io/?', 'ç 100%'], ['auth0|1#a']]);

    await client.removeFriend(others[1].id);
    for (const other of others) await client.block(other.id);
    await client.unblock(others[0].id);
    expect((await client.listBlocks()).map(({ user_id }) => user_id).sort()).toEqual(['b@x.io/?', 'ç 100%']);
    await expect(client.removeFriend('..')).rejects.toMatchObject({ code: 'invalid_request' });

    const session = client.connect();
    await status(session).toBe('open');
    await client.eraseUser();
    expect(session.state.get().status).toBe('closed');
  });

  it('posts from a device, and reads, exports and deletes the trail', async () => {
    const [ana] = await app.friends('Ana');
    const client = clientOf(ana);
    const device = await client.createDevice({ name: 'Bike' });
    const start = Math.floor(Date.now() / 1000) - 30;
    const fixes = [0, 1, 2].map((step) => ({ ...north(step), timestamp: start + step }));
    expect(await clientOf({ token: device.device_token }).postLocations(fixes)).toMatchObject({ accepted: 3 });
    await expect.poll(() => client.getHistory()).toMatchObject(fixes);
    expect(await client.getHistory({ from: new Date((start + 1) * 1000) })).toHaveLength(2);
    expect(await client.getHistoryPage({ limit: 2 })).toHaveProperty('next_cursor');

    const twoPerPage = clientOf(ana, { fetch: (url, init) => fetch(`${url}&limit=2`, init) });
    expect((await twoPerPage.exportHistory('gpx')).map((file) => file.match(/<trkpt/g)?.length)).toEqual([2, 1]);

    await client.deleteLocation();
    expect((await client.getNearby()).reason).toBe('no_position');
    await client.deleteHistory();
    expect(await client.getHistory()).toEqual([]);
    await client.revokeDevice(device.device_id);
    expect(await client.listDevices()).toEqual([]);
  });

  it('finds a zone, reserves it, and sets notifications', async () => {
    const ring = [0, 1, 2, 0].map((corner) => [10 + (corner % 2) / 100, 50 + corner / 100]);
    const zone = { type: 'Feature', id: 'lot/7', properties: {}, geometry: { type: 'Polygon', coordinates: [ring] } };
    await (await app.admin()).post('/v1/admin/zones', { type: 'FeatureCollection', features: [zone] });
    const client = clientOf(await app.user('Ana', { email: 'ana@example.com', email_verified: true }));
    const [{ zone_id }] = await client.nearbyZones({ lat: 50, lng: 10 });
    expect((await client.getZone(zone_id)).id).toBe('lot/7');

    const endsAt = Math.floor(Date.now() / 1000) + 3600;
    const { reservation_id } = await client.reserve({ zone_id, ends_at: new Date(endsAt * 1000) });
    await client.moveReservation(reservation_id, endsAt + 60);
    expect(await client.listReservations()).toMatchObject([{ zone_id, ends_at: endsAt + 60 }]);
    await client.cancelReservation(reservation_id);
    expect(await client.listReservations()).toEqual([]);

    await client.updateNotifications({ email: true });
    expect(await client.getNotifications()).toMatchObject({ email: true, sms: false });
    await expect(client.registerPush('abc:def', 'fcm')).resolves.toBeUndefined();
    await expect(client.unregisterPush('abc:def')).resolves.toBeUndefined();
  });

  it.each([
    ['invalid_request', undefined],
    ['network', () => Promise.reject(new TypeError('Failed to fetch'))],
    ['rate_limited', async () => new Response('{"message":"Too Many Requests"}', { status: 429 })],
    ['unavailable', async () => new Response('<h1>Bad gateway</h1>', { status: 502 })],
    ['unavailable', async () => new Response('<h1>Sign in to this Wi-Fi</h1>')],
  ])('fails with the code %s', async (code, fetch) => {
    const change = clientOf(await app.user(), { fetch }).updateSettings({ radius_miles: -1 });
    await expect(change).rejects.toMatchObject({ name: 'NearbyError', code });
  });
});

describe('a viewer', () => {
  it('waits, follows, goes stale, and forgets the position at the end', async () => {
    const client = clientOf(await app.user());
    const { share_code } = await client.createShare();
    const watching = viewer({ shareCode: share_code, staleSeconds: 600 });
    const seen = statuses(watching);
    await status(watching).toBe('waiting');
    await client.postLocations({ ...HOME, timestamp: Date.now() / 1000 - 598 });
    await status(watching).toBe('stale');
    await client.postLocations(north(1));
    await expect.poll(() => watching.state.get()).toMatchObject({ status: 'live', location: north(1) });
    expect(await client.listShares()).toMatchObject([{ viewers: 1 }]);

    await client.revokeShare(share_code);
    await expect.poll(() => watching.state.get()).toEqual({ status: 'ended', endReason: 'revoked' });
    expect(seen).not.toContain('reconnecting');
    await status(viewer({ shareCode: share_code })).toBe('ended');
  });

  it.each([{ shareCode: 'Unknown1' }, { shareCode: '' }, { clientId: 'cut…' }])('does not find %o', async (key) => {
    await status(viewer(key)).toBe('not_found');
  });

  it('says when a link is full, and takes the next free seat', async () => {
    const { share_code } = await clientOf(await app.user()).createShare({ max_viewers: 1 });
    const first = viewer({ shareCode: share_code });
    await status(first).toBe('waiting');
    const second = viewer({ shareCode: share_code });
    await status(second).toBe('full');
    first.close();
    await status(second).toBe('waiting');
  });

  it('replaces an ageing socket unseen', async () => {
    const { share_code } = await clientOf(await app.user()).createShare();
    const wire = tap();
    const seen = statuses(viewer({ ...wire, shareCode: share_code, timing: { replaceSeconds: 0.1 } }));
    await expect.poll(() => wire.sockets[1]?.readyState).toBe(WebSocket.CLOSED);
    expect(seen).toEqual(['connecting', 'waiting']);
  });

  it('gives up the last seat to replace its socket, and takes it again', async () => {
    const { share_code } = await clientOf(await app.user()).createShare({ max_viewers: 1 });
    const seen = statuses(viewer({ shareCode: share_code, timing: { ...QUICK_RETRY, replaceSeconds: 0.1 } }));
    await expect.poll(() => seen.join()).toMatch(/^connecting,waiting,reconnecting,.*waiting/);
  });

  it('polls a last-known link', async () => {
    const client = clientOf(await app.user());
    const { share_code } = await client.createShare({ permission: 'last-known', precision: 'approximate' });
    const wire = tap();
    const watching = viewer({ ...wire, shareCode: share_code, pollSeconds: 0.1 });
    await status(watching).toBe('waiting');
    await client.postLocations(HOME);
    await expect.poll(() => watching.state.get().location).toMatchObject({ lat: 37.8, lng: -122.4, approximate: true });
    await client.revokeShare(share_code);
    await status(watching).toBe('ended');
    expect(wire.sockets).toEqual([]);
  });

  it("follows a courier, whose reporting stops at the session's end", async () => {
    const shop = clientOf(await app.user());
    const { session_id, source_id, client_id, expires_at } = await shop.createTracking({ share_history: true });
    const courier = closing(track({ url: app.url, sourceId: source_id }));
    courier.report(() => HOME, { movingSeconds: 0.3, stillSeconds: 0.3 });
    const watching = viewer({ clientId: client_id });
    await expect.poll(() => watching.state.get()).toMatchObject({ status: 'live', location: HOME });
    await expect.poll(async () => (await watching.getHistory())[0]).toMatchObject(HOME);
    expect((await shop.setTrackingExpiry(session_id, { expires_in_seconds: 60 })).expires_at).toBeLessThan(expires_at);

    await shop.endTracking(session_id);
    await status(watching).toBe('ended');
    await expect.poll(() => courier.state.get()).toMatchObject({ status: 'closed', error: { code: 'share_ended' } });
    expect((await shop.getTrackingHistory(session_id))[0]).toMatchObject(HOME);
  });
});
