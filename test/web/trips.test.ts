import type { BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { useRuntime } from '../support/index.ts';
import { button, describeInBrowser, sees, useBrowser } from './browser.ts';
import { inMinutes, PHONE } from './demo-page.ts';
import { DOOR, firmOn, northOfDoor } from './firm.ts';
import { serveOnLoopback } from './mock-issuer.ts';
import { press, zoneAtNoon } from './timers.ts';

const MARKUP = '<img src=x onerror="throw 1"> & <b>co</b>';

/** A site that embeds the address in its query. */
const startShop = () =>
  serveOnLoopback((request, response) => {
    const embedded = new URL(request.url!, 'http://127.0.0.1').searchParams.get('embed');
    response.writeHead(200, { 'content-type': 'text/html' });
    response.end(`<iframe width="400" height="600" src="${embedded}"></iframe>`);
  });

describeInBrowser('the pages of a delivery service', () => {
  let shops: Awaited<ReturnType<typeof startShop>>[];
  let firm: Awaited<ReturnType<typeof firmOn>>;
  const app = useRuntime(async () => {
    shops = [await startShop(), await startShop()];
    return { options: { frameAncestors: [shops[0]!.url] } };
  });
  const browser = useBrowser();
  beforeAll(async () => {
    firm = await firmOn(app);
  });
  afterAll(() => {
    for (const shop of shops) shop.stop();
  });

  async function open(url: string, options?: BrowserContextOptions) {
    const page = await browser.newPage({ timezoneId: 'UTC', ...options });
    await page.goto(url);
    return page;
  }
  const clockTime = (epochSeconds: number, timeZone = 'UTC') =>
    new Date(epochSeconds * 1000).toLocaleTimeString('en-US', { timeZone, timeStyle: 'short' }).replace(/\s/, ' ');

  describe("the customer's page", () => {
    const courierOn = (page: Page) => page.getByRole('img', { name: 'The courier' });
    const arrivalOn = async (page: Page) => (await page.locator('.arrival').innerText()).replace(/\s/g, ' ');

    it('follows an order to the door, and says "Delivered", also after a reload', async () => {
      const courier = await firm.hire('Ana');
      const order = await courier.order(MARKUP, { destination: { ...DOOR, label: `<i>${MARKUP}` } });
      const page = await open(order.url, PHONE);
      await page.getByRole('heading', { name: MARKUP, exact: true }).waitFor();
      await sees(page, `<i>${MARKUP}`);
      await sees(page, "The courier hasn't set off yet");
      await page.getByRole('img', { name: 'The destination' }).waitFor();

      await courier.at(3000);
      await sees(page, 'still too far away to be shown');
      expect(await page.locator('.courier, .arrival').count()).toBe(0);

      await courier.at(800);
      await courierOn(page).waitFor();
      await sees(page, 'Getting close');
      await sees(page, '0.5 mi away');
      expect(await arrivalOn(page)).toMatch(/^Estimated in \d+–\d+ min$/);
      expect(await page.locator('body').innerText()).not.toMatch(/37\.7|122\.4|Ana/);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);

      const due = inMinutes(10);
      await firm.admin.updateTracking(order.session_id, { eta_at: due });
      await expect.poll(() => arrivalOn(page)).toMatch(new RegExp(`^Due .*${clockTime(due)}$`));

      await firm.admin.endTracking(order.session_id, { outcome: 'completed' });
      await sees(page, 'Delivered');
      expect(await page.locator('.map').count()).toBe(0);
      await page.reload();
      await sees(page, 'Delivered');
    });

    it('says "Cancelled", also after a reload', async () => {
      const order = await firm.admin.createTracking({ label: 'Order 7' });
      const page = await open(order.url);
      await sees(page, 'Order 7');
      await firm.admin.endTracking(order.session_id, { outcome: 'cancelled' });
      await page.getByRole('heading', { name: 'Cancelled' }).waitFor();
      await page.reload();
      await page.getByRole('heading', { name: 'Cancelled' }).waitFor();
    });

    it.each(['no-preference', 'reduce'] as const)(
      'moves the courier with motion set to %s, never past a fix, and drops them at once',
      async (reducedMotion) => {
        const courier = await firm.hire('Ana');
        const order = await courier.order('Order 8');
        await courier.at(900);
        const page = await browser.newPage({ reducedMotion });
        await page.clock.install();
        await page.goto(order.url);
        await courierOn(page).waitFor();
        // Each place at which the courier is drawn, in metres from the door, by the scale of the circle around it.
        await page.evaluate(() => {
          const y = (selector: string) =>
            new DOMMatrix(document.querySelector(selector)!.parentElement!.style.transform).f;
          const drawn: number[] = Object.assign(window, { drawn: [] }).drawn;
          new MutationObserver(() => {
            if (!document.querySelector('.courier')) return;
            const radius = document.querySelector<SVGPathElement>('.zone')!.getBBox().height / 2;
            drawn.push(Math.round(((y('.destination') - y('.courier')) / radius) * 10) * 10);
          }).observe(document.querySelector('.layers')!, { subtree: true, attributes: true });
        });
        const drawn = () => page.evaluate(() => (window as any).drawn as number[]);

        // The test draws the first frames, since a page that stalls would skip the whole glide.
        await page.clock.pauseAt(Date.now() + 10_000);
        await courier.at(500);
        await sees(page, '0.3 mi away');
        await page.clock.runFor(400);
        await page.clock.resume();
        await expect.poll(async () => (await drawn()).at(-1)).toBe(500);
        const steps = await drawn();
        const between = steps.filter((meters) => meters > 500 && meters < 900);
        expect(between.length > 0).toBe(reducedMotion === 'no-preference');
        expect(steps).toEqual(steps.toSorted((a, b) => b - a));

        await courier.at(1500);
        await sees(page, 'still too far away to be shown');
        expect(await page.locator('.courier, .arrival').count()).toBe(0);
        expect((await drawn()).at(-1)).toBe(500);
      },
    );

    it('says the same on a phone whose clock is days wrong', async () => {
      const courier = await firm.hire('Ana');
      const order = await courier.order('Order 9');
      await courier.at(900);
      const pages: Page[] = [];
      const timezoneId = zoneAtNoon();
      for (const days of [-3, 3]) {
        const page = await browser.newPage({ timezoneId });
        await page.clock.setSystemTime(Date.now() + days * 86_400_000);
        await page.goto(order.url);
        await courierOn(page).waitFor();
        await sees(page, /Estimated in \d–\d+ min/);
        expect(await page.locator('.status').innerText()).toBe('Live');
        pages.push(page);
      }
      for (const [words, due] of [['Due', inMinutes(3)] as const, ['Was due', inMinutes(-3)] as const]) {
        await firm.admin.updateTracking(order.session_id, { eta_at: due });
        const expected = `${words} ${clockTime(due, timezoneId)}`;
        for (const page of pages) await expect.poll(() => arrivalOn(page)).toBe(expected);
      }
    });

    it("can be embedded by the shop alone, and the stack's other pages by nobody", async () => {
      const order = await firm.admin.createTracking({ label: 'Order 10', destination: DOOR });
      const dispatch = await firm.admin.createDispatchLink();
      const [shop, stranger] = shops;
      const embedding = (site: typeof shop, embed: string) => `${site!.url}/?${new URLSearchParams({ embed })}`;
      const page = await open(embedding(shop, order.url));
      await page.frameLocator('iframe').getByRole('img', { name: 'The destination' }).waitFor();
      await firm.admin.updateTracking(order.session_id, { label: 'Order 11' });
      await page.frameLocator('iframe').getByText('Order 11').waitFor();

      for (const url of [embedding(stranger, order.url), embedding(shop, app.url), embedding(shop, dispatch.url)]) {
        await page.goto(url);
        await expect.poll(() => browser.problems).toEqual([expect.stringContaining('frame-ancestors')]);
        expect(page.frames()[1]!.url()).not.toContain(app.url);
        browser.problems.length = 0;
      }
    });
  });

  describe("the dispatcher's page", () => {
    beforeEach(() => firm.closeDown());
    const names = (page: Page) => page.locator('.lines .name').allTextContents();
    const row = (page: Page, name: string) => page.locator('.panel').getByRole('listitem').filter({ hasText: name });
    /** The page reads at once when the network returns, which saves the wait for its next turn. */
    const refresh = (page: Page) => page.evaluate(() => dispatchEvent(new Event('online')));

    it('lists the late and the silent first, finds an order, and shows it on the map', async () => {
      const [abe, bo, yan, zed] = await Promise.all(['Abe', 'Bo', 'Yan', `Zoë ${MARKUP}`].map(firm.hire));
      await bo!.order('Order 2', { external_id: 'A-77', destination: { ...northOfDoor(-900), label: 'Elm Street' } });
      await bo!.order('Order 10');
      await zed!.order('Order 3', { eta_at: inMinutes(1) });
      await yan!.order('Order 4', { location_ttl_seconds: 5 });
      await firm.admin.createTracking({ label: 'Unassigned', destination: DOOR });
      await Promise.all([abe!.at(-3000), bo!.at(2000, { battery_percent: 41 }), zed!.at(6000)]);
      const page = await browser.newPage();
      await page.clock.setSystemTime(Date.now() + 3 * 86_400_000);
      await page.goto((await firm.admin.createDispatchLink()).url);

      await sees(page, '1 late · 1 silent');
      await sees(page, '4 couriers · 5 trips');
      const all = [`Zoë ${MARKUP}`, 'Order 3', 'Yan', 'Order 4', 'Bo', 'Order 2', 'Order 10', 'Unassigned', 'Abe'];
      expect(await names(page)).toEqual(all);
      expect(await row(page, 'Order 3').textContent()).toMatch(/Late.*On its way · 3.7 mi.*Due .* · estimate/);
      expect(await row(page, 'Order 2').textContent()).toMatch(/Elm Street.*Estimated in \d+–\d+ min/);
      expect(await row(page, 'Bo').textContent()).toMatch(/Seen (just now|\d+ s ago) · battery 41%/);
      expect(await row(page, 'Order 4').textContent()).toContain('Silent');
      await button(page, `Zoë ${MARKUP}, Late`).waitFor();

      const searches = { zoe: all.slice(0, 2), 'a-77': ['Bo', 'Order 2'], nothing: [], ELM: ['Bo', 'Order 2'] };
      for (const [query, found] of Object.entries(searches)) {
        await page.getByRole('searchbox').fill(query);
        await expect.poll(() => names(page)).toEqual(found);
      }
      await page.keyboard.press('Enter');
      await page.locator('.map').getByText('Order 2').waitFor();
      expect(await page.locator('.pin[aria-pressed="true"]').innerText()).toContain('Bo');
    });

    it('moves no row under a finger, and lists the couriers at a depot', async () => {
      const [abe, bo] = await Promise.all(['Abe', 'Bo'].map(firm.hire));
      const [first, second] = [await abe!.order('Order 1'), await bo!.order('Order 2')];
      await Promise.all([abe!.at(3000), bo!.at(3000)]);
      const page = await open((await firm.admin.createDispatchLink()).url, { viewport: { width: 320, height: 900 } });
      await button(page, '2 couriers').click();
      await expect.poll(() => page.getByRole('dialog').locator('.name').count()).toBe(4);
      await page.keyboard.press('Escape');

      const target = row(page, 'Order 2');
      await target.hover();
      const lift = await press(page);
      const before = await target.boundingBox();
      await Promise.all([
        firm.admin.endTracking(first.session_id),
        firm.admin.updateTracking(second.session_id, { eta_at: inMinutes(1), label: `Order 2 ${'long '.repeat(15)}` }),
      ]);
      await refresh(page);
      await sees(page, '1 late');
      expect(await target.boundingBox()).toEqual(before);
      await lift();
      await expect.poll(async () => (await names(page))[0]).toBe('Bo');
      expect(await page.locator('.lines [aria-pressed="true"]').textContent()).toContain('Order 2');
    });

    it('reaches the last of 500 couriers by scrolling, by search and from the map', async () => {
      await (await firm.hire('Abe')).at(0);
      const page = await browser.newPage();
      await page.route('**/v1/dispatch*', async (route) => {
        const board = await (await route.fetch()).json();
        const couriers = Array.from({ length: 500 }, (_, index) => ({
          courier_id: `id-${index}`,
          name: `Van ${index + 1}`,
          location: { ...board.couriers[0].location, ...northOfDoor(index === 299 ? 9000 : index) },
        }));
        await route.fulfill({ json: { ...board, couriers } });
      });
      await page.goto((await firm.admin.createDispatchLink()).url);
      await button(page, '499 couriers').waitFor();
      await page.getByRole('searchbox').fill('van 500');
      await expect.poll(() => names(page)).toEqual(['Van 500']);
      await page.getByRole('searchbox').clear();

      await page.locator('.pin[aria-label="Van 300"]').click();
      const chosen = page.locator('.lines [aria-pressed="true"]');
      await expect.poll(async () => (await chosen.boundingBox())!.y).toBeLessThan(800);
      await expect
        .poll(async () => {
          await page.locator('.panel').evaluate((panel) => panel.scrollTo(0, panel.scrollHeight));
          return (await names(page)).length;
        })
        .toBe(500);
      // The page polls, so a request may still be under way.
      await page.unrouteAll({ behavior: 'ignoreErrors' });
    });

    it('keeps what it has through an outage, and drops it all when the link is revoked', async () => {
      await (await firm.hire('Abe')).at(100);
      const link = await firm.admin.createDispatchLink();
      const page = await open(`${link.url}).`);
      await page.locator('.pin').waitFor();
      await page.route('**/v1/dispatch*', (route) => route.abort());
      await refresh(page);
      await sees(page, 'The connection is lost');
      await page.locator('.pin[data-stale="true"]').waitFor();

      await firm.admin.revokeDispatchLink(link.link_id);
      await page.unrouteAll();
      await refresh(page);
      await sees(page, 'This link has ended');
      expect(await page.content()).not.toContain('Abe');
      await page.reload();
      await sees(page, 'This link has ended');
      await page.goto(`${app.url}/dispatch#key=cutshort`);
      await sees(page, "This link isn't valid");
    });

    it('drops it all when the link expires, even with no connection', async () => {
      await firm.hire('Abe');
      const page = await browser.newPage();
      await page.clock.install();
      await page.goto((await firm.admin.createDispatchLink({ expires_in_seconds: 600 })).url);
      await sees(page, 'Abe');
      await page.context().setOffline(true);
      await page.clock.fastForward(601_000);
      await sees(page, 'This link has ended');
      expect(await page.content()).not.toContain('Abe');
    });
  });
});
