import type { Page } from 'playwright-core';
import { beforeAll, expect, it } from 'vitest';
import { succeeds, type User, useSharedRuntime } from '../support/index.ts';
import { button, confirm, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { addZone, headerSays, inMinutes, loseStateChanges, signInAs } from './demo-page.ts';
import { holdTimeouts } from './timers.ts';

describeInBrowser('reservations on the page', () => {
  const app = useSharedRuntime();
  const browser = useBrowser();
  beforeAll(() => addZone(app, 'Lot'));

  const reservationsOf = async (user: User) => (await succeeds(user.get('/v1/reservations'))).reservations;
  const reminders = (page: Page) => page.locator('.toast[data-kind=reminder]').allInnerTexts();
  const reserve = (user: User, reservation_id: string, ends_at: number) =>
    succeeds(user.post('/v1/reservations', { zone_id: 'Lot', reservation_id, ends_at }));
  const move = (user: User, id: string, ends_at: number) => succeeds(user.patch(`/v1/reservations/${id}`, { ends_at }));

  it.each([60, 90])('books once when Reserve is tried again, for %d minutes, after a lost reply', async (minutes) => {
    const ana = await app.user('Ana');
    const page = await browser.newPage();
    // The device's clock is two hours slow.
    await page.clock.setSystemTime(Date.now() - 7_200_000);
    await signInAs(page, app, ana, 'Zones');
    await headerSays(page, 'Hidden');
    await page.getByRole('button', { name: 'Lot' }).click();
    // The list may still be loading from the same path, and it is not that reply which is to be lost.
    let posts = 0;
    await page.route('**/v1/reservations', (route) =>
      route.request().method() === 'POST' && ++posts === 1 ? route.fetch().then(() => route.abort()) : route.fallback(),
    );
    await button(page, 'Reserve').click();
    await sees(page.getByRole('alert'), 'out of reach');
    await page.getByLabel('Minutes').fill(String(minutes));
    await button(page, 'Reserve').click();
    await sees(page, 'Reserved until');
    const booked = await reservationsOf(ana);
    expect(booked).toHaveLength(1);
    expect(Math.abs(booked[0].ends_at - inMinutes(minutes))).toBeLessThan(60);
  });

  it("books and pauses by the server's clock while the socket has said nothing", async () => {
    const ana = await app.user('Ana');
    await ana.optIn();
    const page = await browser.newPage();
    // The device's clock is two hours fast.
    await page.clock.setSystemTime(Date.now() + 7_200_000);
    await page.routeWebSocket(/token=/, () => {});
    await signInAs(page, app, ana, 'Zones');
    await page.getByRole('button', { name: 'Lot' }).click();
    await button(page, 'Reserve').click();
    await sees(page, 'Reserved until');
    const [{ ends_at }] = await reservationsOf(ana);
    expect(Math.abs(ends_at - inMinutes(60))).toBeLessThan(60);
    await sees(page, /^(1 h|5\d min) left/);

    await openTab(page, 'Settings');
    await button(page, 'Pause for 1 h').click();
    await button(page, 'Resume').waitFor();
    const { paused_until } = await succeeds(ana.get('/v1/user/privacy-settings'));
    expect(Math.abs(paused_until - inMinutes(60))).toBeLessThan(60);
  });

  it('keeps a reminder when a list that was read before the move arrives after it', async () => {
    const ana = await app.user('Ana');
    await reserve(ana, 'a', inMinutes(60));
    const page = await signInAs(await browser.newPage(), app, ana, 'Zones');
    await headerSays(page, 'Hidden');
    await sees(page, /(1 h|min) left/);
    // The reads that are held back must not time out.
    await holdTimeouts(page, 5000);
    const replies: (() => Promise<void>)[] = [];
    let isSlow = true;
    await page.route('**/v1/reservations', async (route) => {
      const response = await route.fetch();
      replies.push(() => route.fulfill({ response }));
      if (!isSlow) await replies.pop()!();
    });
    await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await expect.poll(() => replies.length).toBeGreaterThan(0);
    const [sendOldList] = replies.splice(0, 1);

    const dueAt = inMinutes(10);
    await move(ana, 'a', dueAt + 15 * 60);
    await app.idle();
    app.remindNow(dueAt * 1000);
    await expect.poll(() => reminders(page)).toHaveLength(1);
    const arrived = page.waitForEvent('requestfinished', (request) => request.url().endsWith('/v1/reservations'));
    await sendOldList();
    await arrived;
    await page.evaluate(() => new Promise(requestAnimationFrame));
    isSlow = false;
    for (const send of replies.splice(0)) await send();
    await sees(page, /^2\d min left/);
    expect(await reminders(page)).toHaveLength(1);
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });

  it('adds to the end that another device has set, and says so if it has ended there', async () => {
    const ana = await app.user('Ana');
    await reserve(ana, 'a', inMinutes(30));
    const page = await browser.newPage();
    await loseStateChanges(page);
    await signInAs(page, app, ana, 'Zones');
    await sees(page, 'min left');
    const later = inMinutes(120);
    await move(ana, 'a', later);
    await button(page, '+15 min').click();
    await expect.poll(() => reservationsOf(ana)).toMatchObject([{ ends_at: later + 900 }]);

    await sees(page, /2 h 1[45] min left/);
    await succeeds(ana.delete('/v1/reservations/a'));
    await button(page, '+15 min').click();
    await sees(page.getByRole('alert'), 'That reservation has already ended.');
  });

  it('replaces a reminder, and drops it after an extension, a cancellation or the end', async () => {
    const ana = await app.user('Ana');
    const page = await browser.newPage();
    await page.clock.install();
    await signInAs(page, app, ana, 'Zones');
    await page.locator('header').getByText('Hidden').waitFor();
    const shows = (minutes: number) =>
      expect.poll(() => reminders(page)).toEqual([expect.stringContaining(` ${minutes} minutes`)]);
    const showsNone = () => expect.poll(() => reminders(page)).toEqual([]);
    async function remindAt(minutes: number) {
      // A reminder whose time has passed when the request arrives is never set, so this one is well ahead.
      const dueAt = inMinutes(0) + 20;
      await move(ana, 'a', dueAt + minutes * 60);
      await sees(page, new RegExp(`^${minutes} min left`));
      app.remindNow(dueAt * 1000);
      await shows(minutes);
    }

    await reserve(ana, 'a', inMinutes(60));
    await remindAt(15);
    await remindAt(3);
    await button(page, '+15 min').click();
    await showsNone();

    await remindAt(3);
    await move(ana, 'a', inMinutes(60));
    await showsNone();

    await remindAt(3);
    await button(page, 'End').click();
    await confirm(page, 'End');
    await showsNone();

    await reserve(ana, 'a', inMinutes(60));
    await remindAt(3);
    await page.context().setOffline(true);
    await page.clock.fastForward('04:00');
    await showsNone();
  });
});
