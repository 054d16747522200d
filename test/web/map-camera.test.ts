import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { HOME, north, update } from '../e2e/places.ts';
import { succeeds, useRuntime } from '../support/index.ts';
import { button, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { circleOf, openPage } from './circle.ts';
import { centerOf, DEMO_USERS, openMap, placeOf, SMALL_PHONE, touch, userAmong } from './crowd.ts';
import { signInAs } from './demo-page.ts';
import { STREET_COLOR, useStreets } from './streets.ts';
import { press } from './timers.ts';

describeInBrowser("the map's camera", () => {
  const streets = useStreets();
  const app = useRuntime(() => ({ demoUsers: DEMO_USERS, environment: { MAP_STYLE_URL: streets.styleUrl } }));
  const browser = useBrowser();
  const SMALL = { viewport: { width: 800, height: 500 } };
  const ANA = { name: 'Ana', place: north(3) };

  async function open(people, options: object = SMALL, prepare = async (_page: Page): Promise<unknown> => undefined) {
    const { me, friends } = await userAmong(app, people);
    const page = await browser.newPage(options);
    await prepare(page);
    await openMap(app, page, me);
    await page.locator('.pin').first().waitFor();
    return { page, friends };
  }
  const pin = (page: Page) => page.locator('.pin');
  const row = (page: Page, name: string) => page.getByRole('listitem').getByRole('button', { name });
  const names = (page: Page) => page.getByRole('listitem').locator('.name').allInnerTexts();
  const radiusWidth = (page: Page) => page.locator('.radius path').evaluate((it) => it.getBoundingClientRect().width);

  /** The colour on the screen at a point. */
  async function colorAt(page: Page, point: { x: number; y: number }) {
    const png = await page.screenshot({ clip: { ...point, width: 1, height: 1 } });
    return page.evaluate(
      async (bytes) => {
        const context = new OffscreenCanvas(1, 1).getContext('2d')!;
        context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
        return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
      },
      [...png],
    );
  }

  it('draws streets under the pins, in line with them, once a style that was out of reach comes back', async () => {
    // A corner of the tiles at zoom 12, and so from zoom 10 up a crossing of the test's streets.
    const corner = {
      lat: (Math.atan(Math.sinh(Math.PI * (1 - 1583 / 2048))) * 180) / Math.PI,
      lng: (655 / 4096 - 0.5) * 360,
    };
    const { page } = await open([{ name: 'Ana', place: corner }], SMALL, (page) =>
      page.route(streets.styleUrl, (route) => route.abort(), { times: 1 }),
    );
    await sees(page, 'No street map');
    await page.evaluate(() => dispatchEvent(new Event('online')));
    await sees(page, 'Test streets');
    expect(await page.locator('.map-note').count()).toBe(0);

    const { x, y } = await placeOf(page, 'Ana');
    await page.locator('.layers').evaluate((it) => it.style.setProperty('display', 'none'));
    await expect.poll(() => colorAt(page, { x: x + 25, y })).toEqual(STREET_COLOR);
    expect(await colorAt(page, { x, y: y + 25 })).toEqual(STREET_COLOR);
    expect(await colorAt(page, { x: x + 15, y: y + 15 })).not.toEqual(STREET_COLOR);
  });

  it('pans by a mouse drag that starts on a pin, without choosing it, and stays there', async () => {
    const { page, friends } = await open([ANA]);
    const from = await centerOf(pin(page));
    await page.mouse.move(from.x, from.y);
    await page.mouse.down();
    await page.mouse.move(from.x + 150, from.y + 40, { steps: 3 });
    await expect.poll(async () => (await centerOf(pin(page))).x).toBeCloseTo(from.x + 150, -1);
    await page.mouse.up();
    await friends[0].socket.ask(update(north(2)));
    await sees(row(page, 'Ana'), '2 mi');
    expect(await pin(page).getAttribute('aria-pressed')).toBe('false');
    expect((await centerOf(pin(page))).x).toBeGreaterThan(from.x + 140);
  });

  it('glides to a chosen friend, and stays where the wheel then takes it', async () => {
    const { page, friends } = await open([ANA], { ...SMALL, reducedMotion: 'no-preference' });
    await row(page, 'Ana').click();
    await expect.poll(async () => (await placeOf(page, 'Ana')).y).toBeCloseTo(500 / 12, 0);
    const width = await radiusWidth(page);
    await page.mouse.move(570, 60);
    await page.mouse.wheel(0, -600);
    await expect.poll(() => radiusWidth(page)).toBeGreaterThan(1.2 * width);
    await friends[0].socket.ask(update(north(4)));
    await sees(row(page, 'Ana'), '4 mi');
    // Long enough for a glide back to have ended.
    await page.waitForTimeout(600);
    expect(await radiusWidth(page)).toBeGreaterThan(1.2 * width);
  });

  it('pans and pinches with a finger that starts on a pin', async () => {
    const { page } = await open([{ name: 'Ana', place: north(1) }], SMALL_PHONE);
    const before = { dot: await centerOf(page.locator('.me')), width: await radiusWidth(page) };
    const from = await centerOf(pin(page));
    await touch(
      page,
      [0, 20, 40, 60].map((by) => ({ x: from.x - by, y: from.y })),
    );
    await expect.poll(async () => before.dot.x - (await centerOf(page.locator('.me'))).x).toBeGreaterThan(35);

    const { x, y } = await centerOf(pin(page));
    const steps = [0, 10, 20, 30, 40];
    await touch(
      page,
      steps.map((by) => ({ x: x - by, y })),
      steps.map((by) => ({ x: x + 40 + by, y })),
    );
    await expect.poll(async () => (await radiusWidth(page)) / before.width).toBeGreaterThan(1.8);
    expect(await pin(page).getAttribute('aria-pressed')).toBe('false');
  });

  it('shows friends on every continent at any distance, on a phone', async () => {
    const { page } = await open(
      [
        ANA,
        { name: 'Oslo', place: { lat: 59.9, lng: 10.7 } },
        { name: 'Delhi', place: { lat: 28.6, lng: 77.2 }, settings: { precision: 'approximate' } },
        { name: 'Sydney', place: { lat: -33.9, lng: 151.2 } },
        { name: 'Lima', place: { lat: -12, lng: -77 } },
      ],
      SMALL_PHONE,
    );
    await row(page, 'Ana').click();
    await page.getByLabel('Radius').selectOption('Any distance');
    await sees(page, '5 friends nearby');
    const counted = () =>
      pin(page).evaluateAll((pins) => {
        const map = document.querySelector('.map')!.getBoundingClientRect();
        return pins
          .filter((pin) => {
            const { left, right, top, bottom } = pin.getBoundingClientRect();
            return left >= map.left && right <= map.right && top >= map.top && bottom <= map.bottom;
          })
          .reduce((sum, pin) => sum + (Number.parseInt(pin.ariaLabel!, 10) || 1), 0);
      });
    await expect.poll(counted).toBe(5);
  });

  it("forgets a chosen friend who leaves, so that their return doesn't take the camera", async () => {
    const { page, friends } = await open([ANA]);
    const width = await radiusWidth(page);
    await row(page, 'Ana').click();
    await expect.poll(() => radiusWidth(page)).toBeGreaterThan(2 * width);
    await friends[0].user.optIn({ mode: 'close_friends' });
    await sees(page, 'Nobody nearby');
    await friends[0].user.optIn();
    await pin(page).waitFor();
    expect(await row(page, 'Ana').getAttribute('aria-pressed')).toBe('false');
    expect(await radiusWidth(page)).toBeCloseTo(width, 0);
  });

  it('keeps rows under a finger while friends overtake each other', async () => {
    const { page, friends } = await open([ANA, { name: 'Ben', place: north(4) }]);
    await row(page, 'Ana').hover();
    const lift = await press(page);
    await friends[1].socket.ask(update(north(1)));
    await sees(row(page, 'Ben'), '1 mi');
    expect(await names(page)).toEqual(['Ana', 'Ben']);
    await lift();
    await sees(page.locator('.pin[aria-pressed=true]'), 'Ana');
    await expect.poll(() => names(page)).toEqual(['Ben', 'Ana']);
  });

  it("says that I hid a friend, and not that they aren't sharing", async () => {
    const { page } = await open([ANA]);
    await openTab(page, 'Friends');
    await page.locator('summary').first().click();
    await page.getByLabel('Show on my map').click();
    await openTab(page, 'Nearby');
    await sees(page, 'You took Ana off your map.');
    expect(await page.getByRole('tabpanel').innerText()).not.toContain('is sharing');
  });

  /** Opens a circle while MapLibre is still on its way. `loadMap` lets it arrive. */
  async function openBeforeMap() {
    const me = await app.user('Me');
    const { path } = await circleOf('Family', me);
    const page = await browser.newPage(SMALL);
    let loadMap = () => {};
    const allowed = new Promise<void>((resolve) => (loadMap = resolve));
    await page.route('**/maplibre-gl-*.js', (route) => allowed.then(() => route.fallback()));
    await signInAs(page, app, me);
    await openPage(page, 'Places');
    await sees(page.locator('.scale'), / ft$/);
    expect(await page.locator('canvas').count()).toBe(0);
    return { page, loadMap, places: async () => (await succeeds(me.get(path))).places };
  }

  it("stays where it is when MapLibre arrives in a new place's editor", async () => {
    const { page, loadMap, places } = await openBeforeMap();
    await button(page, 'Add a place').click();
    await page.getByLabel('Name').fill('School');
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    loadMap();
    await page.locator('.spot-picker').waitFor();
    await page.locator('canvas').press('Enter');
    await button(page, 'Save the place').click();
    await expect.poll(places).toHaveLength(1);
    expect(await places()).toMatchObject([{ lat: expect.closeTo(HOME.lat, 2), lng: expect.closeTo(HOME.lng, 2) }]);
  });

  it('keeps a zoom that was chosen before MapLibre arrived', async () => {
    const { page, loadMap } = await openBeforeMap();
    await button(page, 'Zoom in').click();
    const scale = await page.locator('.scale').innerText();
    loadMap();
    await page.locator('.me').waitFor({ state: 'attached' });
    expect(await page.locator('.scale').innerText()).toBe(scale);
  });

  it('still shows, frames and zooms on friends without WebGL', async () => {
    const { page } = await open([ANA], SMALL, (page) =>
      page.addInitScript('HTMLCanvasElement.prototype.getContext = () => null'),
    );
    await sees(page, 'No street map or dragging in this browser');
    const width = await radiusWidth(page);
    await button(page, 'Zoom out').click();
    await expect.poll(async () => (await radiusWidth(page)) / width).toBeCloseTo(0.5, 1);
    await pin(page).click();
    await expect.poll(() => radiusWidth(page)).toBeGreaterThan(2 * width);
  });
});
