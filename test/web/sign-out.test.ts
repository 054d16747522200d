import type { Page } from 'playwright-core';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { succeeds, useRuntime } from '../support/index.ts';
import { button, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { signInAs } from './demo-page.ts';
import { CLIENT_ID, startIssuer } from './mock-issuer.ts';
import { holdTimeouts, waitOutSlowIssuer } from './timers.ts';

const stored = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));

async function signOut(page: Page) {
  await openTab(page, 'Settings');
  await page.getByLabel('Kilometres').last().check();
  await button(page, 'Sign out').click({ noWaitAfter: true });
}

describeInBrowser('signing out', () => {
  let issuer: Awaited<ReturnType<typeof startIssuer>>;
  const browser = useBrowser();
  const app = useRuntime(async () => {
    issuer = await startIssuer();
    return {
      environment: {
        OIDC_ISSUER: issuer.url,
        OIDC_JWKS_URL: undefined,
        OIDC_AUDIENCES: CLIENT_ID,
        OIDC_PAGE_CLIENT_ID: CLIENT_ID,
        COGNITO_DOMAIN: issuer.domainUrl,
      },
    };
  });
  beforeEach(({ task }) => {
    const user = { sub: `ana${task.id}`, name: 'Ana' };
    Object.assign(issuer, { user, lifetimeSeconds: 3600, standard: false, hangsOn: [], requests: [] });
    issuer.refreshTokens.clear();
  });
  afterAll(() => issuer.stop());

  const requestsTo = (path: string) => issuer.requests.filter((each) => each.path === path);

  async function newBrowser(logout: 'cognito' | 'standard' | 'none') {
    const page = await browser.newPage();
    issuer.standard = logout === 'standard';
    const config = (await app.request('GET', '/v1/config')).body;
    if (logout !== 'cognito') delete config.sign_in.logout_url;
    await page.context().route('**/v1/config', (route) => route.fulfill({ json: config }));
    return page;
  }

  async function newTab(beside: Page) {
    const tab = await beside.context().newPage();
    tab.on('pageerror', (error) => browser.problems.push(String(error.stack)));
    await tab.goto(app.url);
    return tab;
  }

  async function signIn(page: Page, stay = false) {
    if (!page.url().startsWith(app.url)) await page.goto(app.url);
    await page.getByLabel('Stay signed in').setChecked(stay);
    await button(page, 'Sign in').click();
    await sees(page.locator('header'), 'Hidden');
    return page;
  }

  it.each([
    { logout: 'cognito', stay: false },
    { logout: 'standard', stay: true },
    { logout: 'none', stay: false },
  ] as const)('ends every tab and leaves nothing, with logout $logout and stay $stay', async ({ logout, stay }) => {
    const first = await signIn(await newBrowser(logout), stay);
    const second = await newTab(first);
    const socket = second.waitForEvent('websocket');
    if (stay) await second.reload();
    else await signIn(second);
    await sees(second.locator('header'), 'Hidden');
    const lastSocket = await socket;

    await waitOutSlowIssuer(first);
    await signOut(first);
    for (const tab of [second, first]) {
      await button(tab, 'Sign in').waitFor();
      expect(await stored(tab)).toBe('[{"nearby-friends:ask-who":"true"},{}]');
    }
    if (!stay) await expect.poll(() => lastSocket.isClosed()).toBe(true);
    await expect.poll(() => issuer.refreshTokens.size).toBe(0);
    expect(requestsTo('/logout')).toHaveLength(logout === 'none' ? 0 : 1);

    await signIn(first);
    expect(
      requestsTo('/authorize')
        .map(({ prompt }) => prompt)
        .slice(-2),
    ).toEqual([undefined, 'login']);
  });

  it('signs out while the issuer hangs, and keeps no token from a renewal that is answered late', async () => {
    issuer.lifetimeSeconds = 50;
    const first = await signIn(await newBrowser('standard'), true);
    const second = await newTab(first);
    await sees(second.locator('header'), 'Hidden');
    await app.idle();
    Object.assign(issuer, { hangsOn: ['/token', '/revoke', '/logout'], requests: [] });
    await openTab(second, 'Trail');
    await expect.poll(() => requestsTo('/token')).toHaveLength(1);

    await signOut(first);
    await button(second, 'Sign in').waitFor();
    await expect.poll(() => requestsTo('/logout')).toHaveLength(1);
    await button(first, 'Sign in').waitFor();

    const renewed = second.waitForResponse('**/token');
    issuer.answerLate();
    expect((await renewed).status()).toBe(200);
    await second.evaluate(() => navigator.locks.request('nearby-friends:renewal', () => {}));
    expect(await stored(second)).not.toContain('token');
  });

  it('keeps the tokens that another tab stored while the issuer was refusing the old ones', async () => {
    const first = await newBrowser('none');
    const second = await newTab(first);
    await button(second, 'Sign in').waitFor();
    issuer.lifetimeSeconds = 50;
    await signIn(first, true);
    // The renewal must not time out while the other tab signs in.
    await holdTimeouts(first, 10_000);
    Object.assign(issuer, { hangsOn: ['/token'], requests: [] });
    await openTab(first, 'Trail');
    await expect.poll(() => requestsTo('/token')).toHaveLength(1);

    issuer.refreshTokens.clear();
    Object.assign(issuer, { hangsOn: [], lifetimeSeconds: 3600 });
    await signIn(second, true);
    const renewed = [...issuer.refreshTokens][0];
    await expect.poll(() => stored(first)).toContain(renewed);
    const refused = first.waitForResponse('**/token');
    issuer.answerLate();
    expect((await refused).status()).toBe(400);
    await first.evaluate(() => navigator.locks.request('nearby-friends:renewal', () => {}));
    expect(await stored(first)).toContain(renewed);
    for (const tab of [first, second]) await sees(tab.locator('header'), 'Hidden');
  });

  it('signs out a tab that was on another page at the time', async () => {
    const away = await signIn(await newBrowser('none'));
    await away.goto(`${app.url}/view`);
    const other = await signIn(await newTab(away));
    await signOut(other);
    await signIn(other);

    await away.goto(app.url);
    await button(away, 'Sign in').waitFor();
    expect(await stored(away)).not.toContain('token');
  });

  it("never erases with the next user's token, even in a tab that missed the change", async () => {
    const mine = await newBrowser('none');
    await mine.addInitScript(() => addEventListener('storage', (event) => event.stopImmediatePropagation()));
    const theirs = await newTab(mine);
    await button(theirs, 'Sign in').waitFor();
    await signIn(mine, true);
    await openTab(mine, 'Settings');
    await button(mine, 'Erase my data').click();

    issuer.user = { sub: 'ben', name: 'Ben' };
    await signIn(theirs, true);
    const methods: string[] = [];
    mine.on('request', (request) => methods.push(request.method()));
    await button(mine.getByRole('dialog'), 'Erase my data').click();
    await mine.getByRole('tabpanel', { name: 'Nearby' }).waitFor();
    expect(methods).not.toContain('DELETE');
    await openTab(theirs, 'Settings');
    await sees(theirs, 'Your ID: ben');
  });

  it('says in plain words that the issuer is out of reach', async () => {
    const page = await newBrowser('none');
    await page.route('**/openid-configuration', (route) => route.abort());
    await page.goto(app.url);
    await button(page, 'Sign in').click();
    await sees(page.getByRole('alert'), 'The sign-in service is out of reach.');
  });
});

describeInBrowser('signing out of the demo', () => {
  const app = useRuntime({ demoUsers: [] });
  const browser = useBrowser();

  it("ends my other tab's sharing, and leaves a friend's tab signed in", async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const first = await signInAs(await browser.newPage(), app, ana);
    const second = await signInAs(await first.context().newPage(), app, ana);
    const bens = await signInAs(await first.context().newPage(), app, ben);
    await sees(bens, '1 friend nearby');

    await signOut(first);
    await button(second, 'Sign in').waitFor();
    await expect.poll(async () => (await succeeds(ben.get('/v1/friends/nearby'))).friends).toEqual([]);
    expect(await stored(second)).not.toContain(ana.id);
    await bens.reload();
    await bens.locator('.app').waitFor();
  });
});
