import type { BrowserContextOptions, Page } from 'playwright-core';
import QRCode from 'qrcode';
import { expect, it } from 'vitest';
import { HOME, north, online, update } from '../e2e/places.ts';
import { succeeds, type User, useRuntime } from '../support/index.ts';
import { button, confirm, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { chooseMarker } from './demo-page.ts';

const DEMO_USERS = [
  { sub: 'you', name: 'You', ...HOME },
  { sub: 'walker', name: 'Walker', simulated: true },
];

const square = ({ lat, lng }: typeof HOME) => ({
  type: 'Polygon',
  coordinates: [
    [0, 1, 1, 0, 0].map((east, index) => [lng + east / 500, lat + (index === 2 || index === 3 ? 0.002 : 0)]),
  ],
});

describeInBrowser('the app', () => {
  const app = useRuntime({ demoUsers: DEMO_USERS });
  const browser = useBrowser();

  /** The picker takes any name, whose lower case is the ID. */
  async function signIn(page: Page, user: User, fragment = '') {
    await page.goto(`${app.url}/${fragment}`);
    await page.getByLabel('Or be someone new').fill(user.id);
    await chooseMarker(page, user);
    await page.keyboard.press('Enter');
    await page.locator('.app').waitFor();
    return page;
  }

  const open = async (user: User, options?: BrowserContextOptions) => signIn(await browser.newPage(options), user);
  const rows = (page: Page) => page.getByRole('list', { name: 'Nearby friends' }).getByRole('listitem').allInnerTexts();
  const status = (page: Page) => page.locator('header .status').innerText();
  const settingsOf = (user: User) => succeeds(user.get('/v1/user/privacy-settings'));
  const seenBy = async (user: User) => (await succeeds(user.get('/v1/friends/nearby'))).friends;
  const radiusWidth = (page: Page) => page.locator('.radius path').evaluate((it) => it.getBoundingClientRect().width);
  const centerOf = async (page: Page, selector: string) => {
    const { x, y, width, height } = (await page.locator(selector).boundingBox())!;
    return { x: x + width / 2, y: y + height / 2 };
  };

  it('lets a newcomer opt in, and shows each friend as precisely as they allow', async () => {
    const [ana, ben, cy] = await app.friends('Ana', 'Ben', 'Cy');
    const you = await app.user('You', { sub: 'you' });
    await ben.optIn({ precision: 'approximate' });
    await cy.optIn({ precision: 'distance_only' });
    for (const friend of [ana, ben, cy]) await friend.befriend(you);
    const [anaSocket] = await Promise.all([online(ana, north(1)), online(ben, north(2)), online(cy, north(3))]);

    const page = await browser.newPage();
    const sent: string[] = [];
    page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(String(payload))));
    await page.goto(app.url);
    await page.getByText('Start here').click();
    await expect.poll(() => status(page)).toBe('Hidden');
    expect(sent.join()).not.toContain('location_update');

    await button(page, 'Start sharing').click();
    await expect
      .poll(() => rows(page))
      .toEqual([
        expect.stringMatching(/Ana\s+(just now|\d+ s ago)\s+1 mi/),
        expect.stringMatching(/Ben.*approximate\s+~2 mi/s),
        expect.stringMatching(/Cy.*distance only\s+~3 mi/s),
      ]);
    await expect.poll(() => page.locator('.marker .tag').allInnerTexts()).toEqual(['Ana']);
    expect(await page.locator('.area-tag').allTextContents()).toEqual(['Ben · in this area']);
    await sees(page, 'No street map');

    // Ana is a fifth of the way to the five-mile ring, due north.
    const [me, pin] = [await centerOf(page, '.me'), await centerOf(page, '.marker:has(.pin)')];
    const ring = (await page.locator('.radius path').boundingBox())!;
    expect(pin.x).toBeCloseTo(me.x, 0);
    expect((me.y - pin.y) / (ring.height / 2)).toBeCloseTo(0.2, 1);

    await anaSocket.ask(update(north(900)));
    await expect.poll(() => rows(page)).toHaveLength(2);
    await page.getByLabel('Radius').selectOption('Any distance');
    await sees(page, '900 mi');
  });

  it('moves my marker by mouse and by keyboard, and reaches every tab by keyboard', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const page = await open(ana);
    await sees(page, '1 friend nearby');

    const { x, y } = await centerOf(page, '.me');
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 128, y, { steps: 3 });
    await page.mouse.up();
    await expect.poll(async () => (await seenBy(ben))[0].distance_miles).toBe(2);

    await page.getByRole('tab', { name: 'Nearby' }).focus();
    for (const expected of ['Search', 'Radius', 'Ben', 'Map.', 'Your position']) {
      await page.keyboard.press('Tab');
      expect(await page.locator(':focus').evaluate((it) => it.ariaLabel ?? it.textContent)).toContain(expected);
    }
    await page.keyboard.press('Shift+ArrowUp');
    await expect.poll(async () => (await seenBy(ben))[0].lat).toBeGreaterThan(HOME.lat + 0.01);

    const before = await radiusWidth(page);
    await page.keyboard.press('+');
    await expect.poll(async () => Math.round((await radiusWidth(page)) / before)).toBe(2);

    await page.getByRole('tab', { name: 'Nearby' }).focus();
    for (const name of ['Circles', 'Friends', 'Share', 'Trail', 'Settings', 'Nearby']) {
      await page.keyboard.press('ArrowRight');
      await page.getByRole('tabpanel', { name }).waitFor();
    }
  });

  it("reports the browser's location on a phone, and says so when that is refused", async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const geolocation = { latitude: north(3).lat, longitude: HOME.lng };
    const page = await open(ana, {
      viewport: { width: 360, height: 700 },
      isMobile: true,
      hasTouch: true,
      geolocation,
    });
    await openTab(page, 'Settings');
    const locate = page.getByLabel("Use this device's location");
    await locate.click();
    await sees(page, 'Location permission is denied');
    await button(page, 'Dismiss').click();
    await expect.poll(() => locate.isChecked()).toBe(false);

    await page.context().grantPermissions(['geolocation']);
    await locate.click();
    await expect.poll(() => seenBy(ben)).toMatchObject([{ distance_miles: 3 }]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  it('only watches while another device reports, and shows me where that one is', async () => {
    const [walker, ben] = [await app.user('Walker', { sub: 'walker' }), await app.user('Ben')];
    await Promise.all([walker.optIn(), ben.optIn(), walker.befriend(ben)]);
    await Promise.all([online(walker, north(40)), online(ben, north(41))]);
    await app.idle();
    const page = await browser.newPage();
    await page.goto(app.url);
    await page.getByText('Moves by itself').click();
    await page.getByRole('img', { name: 'Your position' }).waitFor();
    expect((await centerOf(page, '.me')).y - (await centerOf(page, '.marker:has(.pin)')).y).toBeCloseTo(67, -1);
    expect(await seenBy(ben)).toMatchObject([{ distance_miles: 1 }]);
  });

  it('says when it is reconnecting or disconnected, and catches up with what changed meanwhile', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const page = await browser.newPage();
    let down = false;
    let drop = async () => {};
    await page.routeWebSocket(/token=/, (socket) => {
      drop = () => socket.close();
      if (down) drop();
      else socket.connectToServer();
    });
    await signIn(page, ana);
    await sees(page, '1 friend nearby');

    down = true;
    await drop();
    await sees(page, 'this may be out of date');
    expect([await status(page), (await rows(page)).length]).toEqual(['Reconnecting', 1]);

    await page.route('**/v1/user', (route) => route.fulfill({ status: 401 }));
    await page.evaluate(() => dispatchEvent(new Event('online')));
    await button(page, 'Connect again').waitFor();
    expect([await status(page), await page.locator('.pin').count()]).toEqual(['Disconnected', 0]);

    await ana.optIn({ mode: 'close_friends' });
    down = false;
    await button(page, 'Connect again').click();
    await sees(page, '1 friend nearby');
    await expect.poll(() => status(page)).toBe('Close friends');
  });

  it('changes every privacy setting, shows a refusal, and erases the user', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const page = await open(ana, { timezoneId: 'Europe/Oslo' });
    const saved = (expected: object) => expect.poll(() => settingsOf(ana)).toMatchObject(expected);
    await openTab(page, 'Settings');

    await page.getByLabel('Close friends').check();
    await saved({ mode: 'close_friends' });
    await page.getByLabel('Rough area').check();
    await saved({ precision: 'approximate' });
    await page.getByLabel('Distance only').check();
    await saved({ precision: 'distance_only' });

    await button(page, 'Pause for 8 h').click();
    await expect.poll(() => status(page)).toBe('Paused');
    expect(((await settingsOf(ana)).paused_until - Date.now() / 1000) / 3600).toBeCloseTo(8, 1);
    await button(page, 'Resume').click();
    await saved({ paused_until: null });

    await button(page, 'Edit schedule').click();
    await page.getByText('Mon', { exact: true }).click();
    await page.getByLabel('To', { exact: true }).fill('00:00');
    await button(page, 'Save schedule').click();
    const windows = [{ days: ['tue', 'wed', 'thu', 'fri'], from: '09:00', to: '24:00' }];
    await saved({ schedule: { time_zone: 'Europe/Oslo', windows } });
    await button(page, 'Edit schedule').click();
    await button(page, 'Share at all hours').click();
    await confirm(page, 'Share at all hours');
    await saved({ schedule: null });

    await page.route('**/location-sharing', (route) => route.abort(), { times: 1 });
    await page.getByLabel('All friends').click();
    await sees(page.getByRole('alert'), 'The server is out of reach');
    await expect.poll(() => page.getByLabel('Close friends').isChecked()).toBe(true);
    await page.getByLabel('Nobody').click();
    await confirm(page, 'Stop sharing');
    await saved({ mode: 'off' });

    await page.getByLabel('The name that friends see').fill('Ana Reyes');
    await button(page, 'Save').click();
    await expect.poll(async () => (await ana.get('/v1/user')).body.name).toBe('Ana Reyes');

    await button(page, 'Erase my data').click();
    await button(page.getByRole('dialog'), 'Erase my data').click();
    await sees(page, 'Start here');
    await expect.poll(async () => (await ben.get('/v1/friends')).body.friends).toEqual([]);
  });

  it('adds a friend by link once both agree, then marks, hides, blocks and unblocks them', async () => {
    const [ana, ben] = [await app.user('Ana', { sub: 'oidc|ana#1' }), await app.user('Ben')];
    const friendsOf = (user: User) => succeeds(user.get('/v1/friends'));
    await Promise.all([ana.optIn(), ben.optIn(), ana.put('/v1/user', { name: 'Ana' })]);
    const anaPage = await open(ana);
    await openTab(anaPage, 'Friends');
    await button(anaPage, 'Invite by link').click();
    const link = await anaPage.getByLabel('Link', { exact: true }).inputValue();
    await anaPage.keyboard.press('Escape');

    const benPage = await signIn(await browser.newPage(), ben, new URL(link).hash);
    await sees(benPage.getByRole('dialog'), 'from Ana, with the ID oidc|ana#1');
    expect((await friendsOf(ben)).outgoing).toEqual([]);
    await confirm(benPage, 'Add friend');
    expect(benPage.url()).toBe(`${app.url}/`);

    await button(anaPage, 'Accept').click();
    await sees(benPage, '1 friend nearby');

    await anaPage.locator('summary').click();
    await anaPage.getByLabel('Close friend').click();
    await anaPage.getByLabel('Show on my map').click();
    await expect.poll(() => friendsOf(ana)).toMatchObject({ friends: [{ close: true, subscribed: false }] });

    await button(anaPage, 'Block').click();
    await confirm(anaPage, 'Block');
    await expect.poll(() => rows(benPage)).toEqual([]);
    await button(anaPage, 'Unblock').click();
    await expect.poll(async () => (await ana.get('/v1/blocks')).body.blocks).toEqual([]);

    await openTab(benPage, 'Friends');
    await benPage.getByLabel('Or enter their link or ID').fill(` ${link} `);
    await benPage.keyboard.press('Enter');
    await button(anaPage, 'Decline').click();
    await confirm(anaPage, 'Decline');
    await expect.poll(() => friendsOf(ben)).toMatchObject({ friends: [], outgoing: [] });
  });

  it('makes and revokes a link, sets up a tracker by QR code, and shows and erases the trail', async () => {
    const ana = await app.user('Ana');
    const page = await open(ana);
    await openTab(page, 'Share');
    await button(page, 'Make a link').click();
    const code = new URL(await page.getByLabel('Link', { exact: true }).inputValue()).hash.replace('#share=', '');
    const shared = () => app.request('GET', `/v1/share/${code}/location`);
    await expect.poll(async () => (await shared()).body).toMatchObject(HOME);
    await page.keyboard.press('Escape');
    expect(await status(page)).toBe('Links only');

    await page.getByLabel('Device name').fill('Old phone');
    await button(page, 'Set up a tracker').click();
    const configLink = (await page.getByRole('link', { name: 'Open the app' }).getAttribute('href'))!;
    const { size, data } = QRCode.create(configLink, { errorCorrectionLevel: 'L' }).modules;
    const drawn = await page.locator('.qr path').evaluate((path: SVGPathElement, size) => {
      const isDark = (index: number) =>
        path.isPointInFill({ x: (index % size) + 0.5, y: Math.floor(index / size) + 0.5 });
      return Array.from({ length: 3 * size }, (_, index) => Number(isDark(index + 9 * size)));
    }, size);
    expect(drawn).toEqual([...data.slice(9 * size, 12 * size)]);
    const tracker = app.bearer(await page.getByLabel('Password').inputValue());
    await succeeds(tracker.post('/v1/locations', { ...north(1), timestamp: Date.now() / 1000 - 600 }));
    await page.keyboard.press('Escape');

    await button(page, 'Remove').click();
    await confirm(page, 'Remove');
    expect((await tracker.post('/v1/locations', HOME)).status).toBe(401);
    await button(page, 'Revoke').click();
    await confirm(page, 'Revoke');
    await expect.poll(() => status(page)).toBe('Hidden');
    expect((await shared()).status).toBe(410);

    await app.idle();
    await openTab(page, 'Trail');
    await sees(page, /\d+ positions/);
    expect((await page.locator('.trail').boundingBox())!.height).toBeGreaterThan(600);
    await page.getByLabel('Keep a trail').click();
    await button(page, 'Erase trail').click();
    await confirm(page, 'Erase trail');
    await sees(page, 'No trail');
    expect((await ana.get('/v1/history')).body.points).toEqual([]);
    await expect.poll(async () => (await settingsOf(ana)).history).toBe(false);
  });

  it('reserves a nearby zone, and is reminded on the page and by email', async () => {
    const [ana, admin] = [await app.user('Ana'), await app.admin()];
    const zone = { type: 'Feature', id: 'lot/1', properties: { name: '<i>Lot</i>' }, geometry: square(north(0.5)) };
    await succeeds(admin.post('/v1/admin/zones', { type: 'FeatureCollection', features: [zone] }));
    const page = await open(ana);
    await openTab(page, 'Zones');
    await page.getByLabel('Also by email').click();
    await page.getByRole('button', { name: '<i>Lot</i> 0.5 mi' }).click();
    await page.locator('.zone[data-selected=true]').waitFor();
    await page.getByLabel('Minutes').fill('30');
    await button(page, 'Reserve').click();
    await button(page, '+15 min').click();
    await sees(page, /4[45] min left/);

    const [{ reservation_id }] = (await ana.get('/v1/reservations')).body.reservations;
    await succeeds(ana.patch(`/v1/reservations/${reservation_id}`, { ends_at: Date.now() / 1000 + 186 }));
    await sees(page.getByRole('alert'), 'Your time at <i>Lot</i> ends in 3 minutes');
    await expect.poll(() => app.runtime.outbox).toMatchObject([{ channel: 'email' }]);
    await button(page, 'End').click();
    await confirm(page, 'End');
    await expect.poll(async () => (await ana.get('/v1/reservations')).body.reservations).toEqual([]);
  });

  it('leaves out what the stack lacks or keeps for admins', async () => {
    const [ana] = await app.friends('Ana', 'Ben');
    const page = await browser.newPage();
    const config = (await app.request('GET', '/v1/config')).body;
    const json = { ...config, history_hours: 0, admin_only: ['friendships'], notification_channels: ['email'] };
    await page.route('**/v1/config', (route) => route.fulfill({ json }));
    await page.route('**/v1/zones', (route) => route.fulfill({ json: { has_zones: true } }));
    await signIn(page, ana);
    expect(await page.getByRole('tab').allInnerTexts()).toEqual([
      'Nearby',
      'Circles',
      'Friends',
      'Share',
      'Zones',
      'Settings',
    ]);
    await openTab(page, 'Friends');
    await page.locator('summary').click();
    expect(await page.getByRole('tabpanel').getByRole('button').allInnerTexts()).toEqual(['Block']);
    await openTab(page, 'Zones');
    await sees(page, 'Also by email');
    expect(await page.getByRole('switch').count()).toBe(1);
  });

  it('shows hostile names as text, and runs no injected script', async () => {
    const name = `<img src=x onerror="window.hacked=1">${'W'.repeat(60)}`;
    const [ana, eve] = await app.friends('Ana', name);
    await online(eve, north(1));
    const page = await signIn(await browser.newPage(), ana, `#${new URLSearchParams({ add: '<b>', name })}`);
    await sees(page.getByRole('dialog'), name);
    await confirm(page, 'Cancel');
    await expect.poll(() => page.locator('.name, .tag').allTextContents()).toEqual([name, name]);
    await openTab(page, 'Friends');
    await sees(page.getByRole('tabpanel'), name);
    expect(await page.locator('img, b').count()).toBe(0);
    expect(await page.locator('.panel').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    expect((await ana.get('/v1/friends')).body.outgoing).toEqual([]);

    await page.evaluate((html) => document.body.insertAdjacentHTML('beforeend', html), name);
    await expect.poll(() => browser.problems).toEqual([expect.stringContaining("script-src 'self'")]);
    expect(await page.evaluate('window.hacked')).toBeUndefined();
    browser.problems.length = 0;
  });
});
