import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { succeeds, type User, useRuntime } from '../support/index.ts';
import { newBrowser } from '../support/push-service.ts';
import { button, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { signInAs } from './demo-page.ts';
import { serveUnderPrefix } from './prefix-proxy.ts';

/** A real subscription needs Google's push service. All else, from the worker to the notification, is Chromium's own. */
function standInForSubscribing(json: object) {
  const current = () => {
    const key = localStorage.getItem('test-subscription');
    const options = { applicationServerKey: Uint8Array.from(JSON.parse(key ?? '[]')).buffer };
    const unsubscribe = async () => localStorage.removeItem('test-subscription');
    return key && { ...json, options, toJSON: () => json, unsubscribe };
  };
  Object.assign(PushManager.prototype, {
    getSubscription: async () => current(),
    async subscribe({ applicationServerKey }) {
      localStorage.setItem('test-subscription', JSON.stringify([...applicationServerKey]));
      return current();
    },
  });
}

describeInBrowser('alerts in the browser', () => {
  const app = useRuntime();
  const browser = useBrowser({ withNotifications: true });
  let proxy: Awaited<ReturnType<typeof serveUnderPrefix>>;
  beforeAll(async () => {
    proxy = await serveUnderPrefix('/family/map', () => app.url);
  });
  afterAll(() => proxy.stop());

  const alerts = (page: Page) => page.getByRole('switch', { name: 'Alerts on this device' });
  const isStored = async (text: string) => JSON.stringify(await app.scan('durable')).includes(text);
  const subscribedKey = (page: Page) => page.evaluate(() => JSON.parse(localStorage.getItem('test-subscription')!));
  const shown = (page: Page) =>
    page.evaluate(async () => {
      const notifications = await (await navigator.serviceWorker.ready).getNotifications();
      return notifications.map(({ title, body }) => ({ title, body }));
    });

  async function turnOn(user: User, endpoint?: string) {
    const { subscription } = newBrowser(endpoint);
    const page = await browser.newPage({ permissions: ['notifications'] });
    await page.addInitScript(standInForSubscribing, subscription);
    await signInAs(page, app, user, 'Settings', { marker: false });
    await alerts(page).click();
    return { page, endpoint: subscription.endpoint };
  }

  it("subscribes with the stack's key, stays on after a reload, and ends by its switch or by signing out", async () => {
    const { page, endpoint } = await turnOn(await app.user());
    await expect.poll(() => isStored(endpoint)).toBe(true);
    const { web_push_key } = await succeeds(app.request('GET', '/v1/config'));
    expect(Buffer.from(await subscribedKey(page)).toString('base64url')).toBe(web_push_key);

    await Promise.all([page.waitForResponse('**/v1/user/web-push?renew=true'), page.reload()]);
    await openTab(page, 'Settings');
    await expect.poll(() => alerts(page).isChecked()).toBe(true);
    await alerts(page).click();
    await expect.poll(() => isStored(endpoint)).toBe(false);
    await page.locator('[aria-busy=true]').waitFor({ state: 'detached' });
    await alerts(page).click();
    await expect.poll(() => isStored(endpoint)).toBe(true);

    await button(page, 'Sign out').click();
    await expect.poll(() => isStored(endpoint)).toBe(false);
    expect(await subscribedKey(page)).toBeNull();
  });

  it('signs out before the server has answered', async () => {
    const { page, endpoint } = await turnOn(await app.user());
    await expect.poll(() => isStored(endpoint)).toBe(true);
    await page.route('**/v1/user/web-push', () => {});
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    await button(page, 'Sign out').dispatchEvent('click');
    await sees(page, 'Signing out…');
    await expect.poll(() => subscribedKey(page)).toBeNull();
  });

  it('says why it has signed out after an erasure elsewhere', async () => {
    const ana = await app.user();
    const { page, endpoint } = await turnOn(ana);
    await expect.poll(() => isStored(endpoint)).toBe(true);
    await succeeds(ana.delete('/v1/user'));
    await sees(page, 'Your data was erased');
    await expect.poll(() => subscribedKey(page)).toBeNull();
  });

  it('leaves erased a user who was erased while it was closed, until they turn alerts on again', async () => {
    const ana = await app.user();
    const { page, endpoint } = await turnOn(ana);
    await expect.poll(() => isStored(endpoint)).toBe(true);
    await page.goto('about:blank');
    await succeeds(ana.delete('/v1/user'));
    await page.goto(app.url);
    await expect.poll(() => subscribedKey(page)).toBeNull();
    expect([await isStored(endpoint), await isStored(`"${ana.id}"`)]).toEqual([false, false]);

    await openTab(page, 'Settings');
    await alerts(page).click();
    await expect.poll(() => isStored(endpoint)).toBe(true);
  });

  it("ends the last user's alerts when another signs in without a sign-out between", async () => {
    const { page, endpoint } = await turnOn(await app.user('Ana'));
    await expect.poll(() => isStored(endpoint)).toBe(true);
    await page.evaluate(() => sessionStorage.clear());
    await signInAs(page, app, await app.user('Ben'), 'Settings', { marker: false });
    await expect.poll(() => subscribedKey(page)).toBeNull();
    expect(await alerts(page).isChecked()).toBe(false);
  });

  it('stays off, and says why, if the server refuses the subscription', async () => {
    const { page } = await turnOn(await app.user(), 'https://push.example/a');
    await sees(page, "push service isn't supported");
    expect([await alerts(page).isChecked(), await subscribedKey(page)]).toEqual([false, null]);
  });

  it('tells an iPhone to add the page to its Home Screen', async () => {
    const page = await browser.newPage();
    await page.addInitScript('delete window.PushManager; navigator.standalone = false');
    await signInAs(page, app, await app.user(), 'Settings', { marker: false });
    await sees(page, 'Add to Home Screen');
  });

  it('under a path prefix, can be installed, shows a push once and as text, and opens the page on a tap', async () => {
    const home = `${proxy.url}/family/map/`;
    const page = await browser.newPage({ permissions: ['notifications'] });
    await page.goto(home);
    const devTools = await page.context().newCDPSession(page);
    const { errors, manifest } = await devTools.send('Page.getAppManifest');
    expect([errors, manifest.startUrl, manifest.scope]).toEqual([[], home, home]);
    const { installabilityErrors } = await devTools.send('Page.getInstallabilityErrors');
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);

    const registered = new Promise<string>((resolve) =>
      devTools.on(
        'ServiceWorker.workerRegistrationUpdated',
        ({ registrations: [first] }) => first && resolve(first.registrationId),
      ),
    );
    await devTools.send('ServiceWorker.enable');
    await page.evaluate(
      'navigator.serviceWorker.register("service-worker.js").then(() => navigator.serviceWorker.ready).then(() => {})',
    );
    const registrationId = await registered;
    const deliver = (data: string) =>
      devTools.send('ServiceWorker.deliverPushMessage', { origin: proxy.url, registrationId, data });
    const worker = page.context().serviceWorkers()[0]!;
    // Asking for the list while a notification is being shown makes Chromium forget it, so the worker says when it is.
    await worker.evaluate(`{
      const show = registration.showNotification.bind(registration);
      self.count = 0;
      registration.showNotification = (...all) => show(...all).then(() => count++);
    }`);
    const push = JSON.stringify({ id: 'e1', title: 'Arrived', text: '<b>Zoë</b> arrived at School.' });
    for (const [index, data] of [push, push, 'not JSON'].entries()) {
      await deliver(data);
      await expect.poll(() => worker.evaluate('count')).toBe(index + 1);
    }
    expect((await shown(page)).sort((a, b) => a.title.localeCompare(b.title))).toEqual([
      { title: 'Arrived', body: '<b>Zoë</b> arrived at School.' },
      { title: 'Nearby Friends', body: '' },
    ]);

    // No tool can tap a notification, and only a real tap may bring up a window. So this notes what the worker asks for.
    const tap = () =>
      worker.evaluate(`new Promise(async (resolve) => {
        WindowClient.prototype.focus = async function () { resolve('focus ' + this.url); };
        clients.openWindow = async (url) => resolve('open ' + url);
        const [notification] = await registration.getNotifications();
        dispatchEvent(Object.assign(new Event('notificationclick'), { notification, waitUntil() {} }));
      })`);
    expect(await tap()).toBe(`focus ${home}`);
    await page.goto(`${home}view`);
    expect(await tap()).toBe(`open ${home}`);
    await expect.poll(() => shown(page)).toEqual([]);
  });
});
