import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { HOME, north, online } from '../e2e/places.ts';
import { succeeds, type User, useRuntime } from '../support/index.ts';
import { button, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { headerSays, signInAs } from './demo-page.ts';
import { zoneAtNoon } from './timers.ts';

describeInBrowser('my own position on the page', () => {
  const app = useRuntime({ demoUsers: [{ sub: 'you', name: 'You', ...HOME }] });
  const browser = useBrowser();

  const milesFrom = (viewer: User) =>
    expect.poll(async () => (await succeeds(viewer.get('/v1/friends/nearby'))).friends[0]?.distance_miles);
  const shownDistance = (page: Page) => expect.poll(() => page.locator('.figure').allInnerTexts());
  async function trackerOf(user: User) {
    const { device_token } = await succeeds(user.post('/v1/devices', { kind: 'owntracks', name: 'Phone' }));
    return (fix: object) => app.bearer(device_token).post('/v1/locations', fix);
  }
  /** How far north of the only pin my dot is drawn, in pixels. */
  const dotAbovePin = (page: Page) =>
    expect.poll(async () => {
      const [dot, pin] = [
        await page.locator('.me').boundingBox(),
        await page.locator('.marker:has(.pin)').boundingBox(),
      ];
      return pin!.y + pin!.height / 2 - dot!.y - dot!.height / 2;
    });

  it("reports from the marker only once it is chosen, and gives way to a tracker's fixes", async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    const page = await signInAs(await browser.newPage(), app, ana, undefined, { marker: false });
    await headerSays(page, 'No position');
    expect((await ana.get('/v1/user/location')).status).toBe(204);
    await button(page, 'Use the demo marker').click();
    await milesFrom(ben).toBe(0);

    const report = await trackerOf(ana);
    await report(north(2));
    await sees(page, 'Another device now gives your position');
    await shownDistance(page).toEqual(['2 mi']);
    await dotAbovePin(page).toBeGreaterThan(100);
    await openTab(page, 'Settings');
    await sees(page, 'This device only watches');
    await page.getByLabel('Use the demo marker').click();
    await milesFrom(ben).toBe(0);
    await dotAbovePin(page).toBeCloseTo(0, 0);
  });

  it("starts the demo's own user at the marker, but not over a tracker, nor after a reload", async () => {
    const you = await app.user('You', { sub: 'you' });
    await you.optIn();
    const latitude = () => expect.poll(async () => (await you.get('/v1/user/location')).body?.lat);
    const page = await browser.newPage();
    await page.goto(app.url);
    await page.getByText('Start here').click();
    await latitude().toBe(HOME.lat);

    await page.goto('about:blank');
    await (await trackerOf(you))(north(2));
    await page.goto(app.url);
    await sees(page, 'Another device now gives your position');
    const other = await browser.newPage();
    await other.goto(app.url);
    await other.getByText('Start here').click();
    await headerSays(other, 'Sharing');
    await openTab(other, 'Settings');
    await sees(other, 'This device only watches');
    await latitude().toBe(north(2).lat);
  });

  it('stops this browser alone, in all its tabs, when it is told only to watch', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await online(ben);
    await (await trackerOf(ana))(north(2));
    const geolocation = { latitude: north(4).lat, longitude: HOME.lng };
    const page = await browser.newPage({ geolocation, permissions: ['geolocation'] });
    await signInAs(page, app, ana, 'Settings', { marker: false });
    const other = await signInAs(await page.context().newPage(), app, ana, 'Settings', { marker: false });
    await page.getByLabel("Use this device's location").click();
    await milesFrom(ben).toBe(4);
    await sees(other, 'This device reports');

    await page.getByLabel("Use this device's location").click();
    await sees(other, 'This device only watches');
    await milesFrom(ben).toBe(2);
    await headerSays(page, 'Sharing');
  });

  it("shows a tracker's battery and why its fixes are dropped, and changes its role", async () => {
    const ana = await app.user('Ana');
    const page = await signInAs(await browser.newPage(), app, ana, 'Share', { marker: false });
    const report = await trackerOf(ana);
    await sees(page, 'Turn tracking on in the app');
    await report(HOME);
    await sees(page, 'dropped, as sharing was off');
    await ana.optIn();
    await report({ ...HOME, timestamp: Date.now() / 1000 - 3 * 86_400 });
    await sees(page, "too old to show. Check the phone's date");
    await report({ ...HOME, battery_percent: 41, charging: true });
    await sees(page, 'battery 41%, charging');
    expect(await page.locator('.remark').count()).toBe(0);
    // The server's words are about the bad fix here, so only the code tells why the other isn't shown.
    await report([
      { lat: 91, lng: 0 },
      { ...north(1), timestamp: Date.now() / 1000 - 60 },
    ]);
    await sees(page, 'came out of order');
    expect((await ana.get('/v1/devices')).body.devices).toMatchObject([{ last_not_shown: 'out_of_order' }]);

    await page.getByLabel('Moves my position').click();
    await expect.poll(async () => (await ana.get('/v1/devices')).body.devices).toMatchObject([{ role: 'history' }]);
  });

  it('lets me stay as last seen, says what that gives away, and shows such a friend as offline', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    await ben.optIn({ last_seen_seconds: 900 });
    const bens = await online(ben, north(1));
    const page = await signInAs(await browser.newPage(), app, ana);
    await page.locator('.pin[data-stale=false]').waitFor();
    await bens.close();
    await sees(page, 'Offline, last seen');
    await page.locator('.pin[data-stale=true]').waitFor();

    await openTab(page, 'Settings');
    await sees(page, 'friends can tell hiding from being offline');
    await page.getByRole('combobox', { name: 'Last seen' }).selectOption('For 1 h');
    await expect.poll(async () => (await ana.get('/v1/user/privacy-settings')).body.last_seen_seconds).toBe(3600);
  });

  it('adds to the trail by itself, and shows one day of it', async () => {
    const ana = await app.user('Ana');
    await ana.optIn();
    // In this zone it is now about noon, so a fix from 20 hours ago is yesterday's.
    const timezoneId = zoneAtNoon();
    await succeeds(ana.post('/v1/locations', [{ ...HOME, timestamp: Date.now() / 1000 - 20 * 3600 }, north(1)]));
    await app.idle();
    const page = await signInAs(await browser.newPage({ timezoneId }), app, ana, 'Trail', { marker: false });
    await sees(page, '2 positions');
    await succeeds(ana.post('/v1/locations', north(2)));
    await sees(page, '3 positions');
    await page.getByLabel('Day').selectOption('Yesterday');
    await sees(page, /^1 position$/);
    await page.getByLabel('Day').selectOption('Today');
    await sees(page, '2 positions');
  });
});
