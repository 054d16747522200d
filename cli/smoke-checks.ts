import { type AdminClient, type Client, type Fix, type Session, view } from '../client/node.ts';
import type { Settings } from '../protocol/settings.ts';
import { circleChecks } from './smoke-circle.ts';
import { eventCheck } from './smoke-events.ts';
import { type Check, MOVED, type SmokeRun, START, type Subjects } from './smoke-run.ts';
import { tripChecks } from './smoke-trip.ts';

const LINK_SECONDS = 8;

const UNTOUCHED: Settings = {
  mode: 'off',
  precision: 'exact',
  radius_miles: 5,
  schedule: null,
  paused_until: null,
  history: true,
};

/** What shows that an account is somebody's. An account with none of these can be put back exactly as it was. */
async function signsOfUse(client: Client, keepsHistory: boolean): Promise<string[]> {
  const settings = await client.getSettings();
  const { friends, incoming, outgoing } = await client.listFriends();
  const signs = {
    'privacy settings': Object.entries(UNTOUCHED).some(([name, value]) => settings[name as keyof Settings] !== value),
    'friends or requests': friends.length + incoming.length + outgoing.length,
    blocks: (await client.listBlocks()).length,
    circles: (await client.listCircles()).length,
    devices: (await client.listDevices()).length,
    links: (await client.listShares()).length,
    reservations: (await client.listReservations()).length,
    history: keepsHistory && (await client.getHistoryPage({ limit: 1 })).points.length,
  };
  return Object.entries(signs).flatMap(([sign, isThere]) => (isThere ? sign : []));
}

async function checkLink(run: SmokeRun, { url, mover }: Subjects): Promise<void> {
  // Turning sharing off, afterwards, ends the link too.
  const { share_code } = await mover.createShare({ expires_in_seconds: LINK_SECONDS });
  const viewer = view({ url, shareCode: share_code });
  run.afterwards("close the viewer's socket", () => viewer.close());
  await mover.postLocations(START);
  await run.until("the viewer's position", () => viewer.state.get().location?.lat === START.lat);
  await run.until('the link to end', () => viewer.state.get().endReason === 'expired', LINK_SECONDS);
}

async function checkZone(run: SmokeRun, admin: AdminClient, user: Client): Promise<void> {
  const { id } = run;
  const { lat, lng } = START;
  const ring = [
    [lng - 0.01, lat - 0.01],
    [lng + 0.01, lat - 0.01],
    [lng, lat + 0.01],
    [lng - 0.01, lat - 0.01],
  ];
  const features = [{ type: 'Feature', id, properties: {}, geometry: { type: 'Polygon', coordinates: [ring] } }];
  // A token that isn't an admin's fails here, before there is anything to undo.
  const remove = () => admin.deleteZone(id);
  await remove();
  run.afterwards(`delete the zone ${id}`, remove);
  const [rejection] = (await admin.importZones({ features })).rejected;
  if (rejection) throw new Error(rejection.message);
  await run.until('the zone to be found', async () =>
    (await user.nearbyZones(START)).some((zone) => zone.zone_id === id && zone.inside),
  );
}

/** In the order in which they must run. */
export function smokeChecks(run: SmokeRun, subjects: Subjects): Check[] {
  const { config, mover, watcher, admin } = subjects;
  const keepsHistory = config.history_hours > 0;
  let moverId: string;
  let watcherId: string;
  let moving: Session;
  let watching: Session;
  let startedAt: number;

  async function unusedId(client: Client): Promise<string> {
    const { user_id } = await client.getUser();
    const signs = await signsOfUse(client, keepsHistory);
    if (signs.length === 0) return user_id;
    throw new Error(`${user_id} is in use (${signs.join(', ')}). Give the token of a user who is kept for this.`);
  }

  async function befriend(): Promise<void> {
    const what = `unfriend ${moverId} and ${watcherId}`;
    if (config.admin_only.includes('friendships')) {
      if (!admin) throw new Error('Only an admin can change friendships here. Pass --admin-token.');
      run.afterwards(what, () => admin.importFriendships({ remove: [[moverId, watcherId]] }));
      await admin.importFriendships({ add: [[moverId, watcherId]] });
    } else run.afterwards(what, () => mover.removeFriend(watcherId));
    // Close, because `enabled` brings back a user's last mode, which may be `close_friends`.
    await mover.addFriend(watcherId, { close: true });
    const { status } = await watcher.addFriend(moverId, { close: true });
    if (status !== 'friends') throw new Error(`Each added the other, but the status is "${status}".`);
  }

  async function goOnline(client: Client, id: string): Promise<Session> {
    if (keepsHistory) run.afterwards(`delete the history of ${id}`, () => client.deleteHistory());
    run.afterwards(`turn off sharing for ${id}`, () => client.updateSettings({ enabled: false }));
    await client.updateSettings({ enabled: true });
    // A whole list would hide that a push was lost.
    const session = client.connect({ refreshSeconds: 3600 });
    run.afterwards('close a socket', () => session.close());
    await run.until(`a socket to ${config.websocket_url}`, () => session.state.get().status === 'open');
    return session;
  }

  const seen = () => watching.nearby.get().friends.find(({ friend_id }) => friend_id === moverId);

  async function moveTo(fix: Fix): Promise<void> {
    await moving.sendFix(fix);
    await run.until("the friend's position", () => seen()?.lat === fix.lat);
  }

  // An arrival takes over a minute to count, so both begin early, and the other checks fill the wait.
  const [circle, placeAlert] = circleChecks(run, () => ({
    traveller: { client: watcher, session: watching },
    owner: { client: mover, session: moving },
  }));
  const [trip, tripArrival] = tripChecks(run, subjects);

  return [
    {
      name: 'Both tokens are accepted, and the accounts are unused',
      isEssential: true,
      async run() {
        [moverId, watcherId] = await Promise.all([unusedId(mover), unusedId(watcher)]);
        if (moverId === watcherId) throw new Error("Both tokens are one user's. Give those of two users.");
        // A list's `seq` is the backend's time, which this machine's clock may not match.
        startedAt = (await mover.getNearby()).seq / 1000;
      },
    },
    { name: 'The two become friends', isEssential: true, run: befriend },
    {
      name: 'Both sockets open',
      isEssential: true,
      async run() {
        moving = await goOnline(mover, moverId);
        watching = await goOnline(watcher, watcherId);
      },
    },
    {
      name: 'A friend arrives and moves',
      isEssential: true,
      async run() {
        await watching.sendFix(START);
        await moveTo(START);
        await moveTo(MOVED);
      },
    },
    circle,
    trip,
    {
      name: 'A friend who stops disappears',
      async run() {
        await moving.stopLocation();
        await run.until('the friend to go offline', () => !seen());
      },
    },
    {
      name: 'A fix reaches history',
      skip: !keepsHistory && 'this stack keeps none',
      run: () => run.until('the fix', async () => (await mover.getHistory()).some(({ lat }) => lat === MOVED.lat)),
    },
    { name: 'A share link shows a position, then expires', run: () => checkLink(run, subjects) },
    {
      name: 'An admin imports a zone, and a user finds it',
      skip: !admin && 'no --admin-token',
      run: async () => admin && checkZone(run, admin, watcher),
    },
    placeAlert,
    tripArrival,
    eventCheck(run, subjects.readEvents, () => ({ userIds: [moverId, watcherId], startedAt })),
  ];
}
