import { expect } from 'vitest';
import { HOME, north, online } from '../e2e/places.ts';
import { type App, succeeds } from '../support/app.ts';
import { addDevice } from '../support/devices.ts';

const COURIER_AT = north(0.4);

/** Users with one of each kind of live item that a switch must keep, and sockets that it must not. */
export async function liveItemsOn(app: App) {
  const [ana, ben, dee] = await app.friends('Ana', 'Ben', 'Dee');
  const [cy, admin] = [await app.user('Cy'), await app.admin()];
  const circle = await succeeds(admin.post('/v1/admin/circles', { name: 'Family', member_ids: [ana.id, ben.id] }));
  await succeeds(ana.put(`/v1/circles/${circle.circle_id}/sharing`, { sharing: 'exact' }));
  const link = (owner) => succeeds(owner.post('/v1/share', { max_viewers: 1 }));
  const [kept, revoked, cys] = [await link(ana), await link(ana), await link(cy)];
  await succeeds(cy.post('/v1/locations', north(3)));
  // Her fix must stay fresh through every switch, and those can take longer than the usual minute.
  const { device_token } = await addDevice(dee, 'api', { presence_ttl_seconds: 3600 });
  await succeeds(app.bearer(device_token).post('/v1/locations', north(2)));

  const courier = await succeeds(admin.post('/v1/admin/couriers', { name: 'Van' }));
  const trip = await succeeds(
    admin.post('/v1/tracking/sessions', {
      courier_id: courier.courier_id,
      destination: HOME,
      location_ttl_seconds: 3600,
    }),
  );
  await succeeds(app.request('PUT', '/v1/tracking', COURIER_AT, { 'source-id': courier.source_id }));

  const read = ({ share_code }) => app.request('GET', `/v1/share/${share_code}/location`);
  const openSockets = async () => [await online(ana), await app.socket({ share: kept.share_code })];
  return {
    cy,
    sockets: await openSockets(),
    readLink: () => read(kept),

    /** Also opens Ana's socket and the link's one seat anew, and returns those. */
    async expectKept() {
      expect((await read(kept)).body).toMatchObject(HOME);
      const { members } = await succeeds(ben.get(`/v1/circles/${circle.circle_id}`));
      expect(members.find(({ user_id }) => user_id === ana.id).location).toMatchObject(HOME);
      const asCustomer = { 'client-id': trip.client_id, accept: 'application/json' };
      expect((await app.request('GET', '/v1/tracking', undefined, asCustomer)).body).toMatchObject(COURIER_AT);

      // Ana's socket went with the old engine, so she is offline until she connects again. Dee has no socket,
      // so Ben reads her presence as it was copied, which on the servers means its summary.
      const bens = await online(ben);
      expect((await succeeds(ben.get('/v1/friends/nearby'))).friends).toMatchObject([{ friend_id: dee.id }]);
      const sockets = await openSockets();
      expect(await bens.next(({ friend_id }) => friend_id === ana.id)).toMatchObject({ type: 'friend_location' });
      expect(await sockets[1].ask({ type: 'get_location' })).toMatchObject(HOME);
      return [...sockets, bens];
    },

    async revokeAndErase() {
      expect([(await read(revoked)).status, (await read(cys)).status]).toEqual([200, 200]);
      await succeeds(ana.delete(`/v1/share/${revoked.share_code}`));
      await succeeds(cy.delete('/v1/user'));
      await expect.poll(async () => (await read(cys)).status).not.toBe(200);
    },

    async expectRevokedAndErased() {
      expect((await read(revoked)).body).toMatchObject({ error: { code: 'share_ended' } });
      expect((await read(cys)).body).toMatchObject({ error: { code: expect.stringMatching(/share_ended|not_found/) } });
    },
    /** As it would be stored. */
    cysLatitude: String(north(3).lat).slice(0, 7),
  };
}
