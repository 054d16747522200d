import type { Page } from 'playwright-core';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { ENV } from '../../lambdas/platform/names.ts';
import { useRuntime } from '../support/index.ts';
import { button, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { CLIENT_ID, startIssuer } from './mock-issuer.ts';
import { serveUnderPrefix } from './prefix-proxy.ts';
import { waitOutSlowIssuer } from './timers.ts';

const PREFIX = '/family/map';

describeInBrowser('signing in with OIDC, under a path prefix', () => {
  let issuer: Awaited<ReturnType<typeof startIssuer>>;
  let proxy: Awaited<ReturnType<typeof serveUnderPrefix>>;
  let home: string;

  const app = useRuntime(async () => {
    issuer = await startIssuer();
    proxy = await serveUnderPrefix(PREFIX, () => app.url);
    home = `${proxy.url}${PREFIX}/`;
    return {
      environment: {
        [ENV.issuer]: issuer.url,
        [ENV.jwksUrl]: undefined,
        [ENV.audiences]: CLIENT_ID,
        [ENV.pageClientId]: CLIENT_ID,
        [ENV.cognitoDomain]: issuer.domainUrl,
        [ENV.publicUrl]: proxy.url + PREFIX,
      },
    };
  });
  const browser = useBrowser();

  beforeEach(({ task }) => {
    Object.assign(issuer, {
      user: { sub: task.id, name: 'Ana' },
      lifetimeSeconds: 3600,
      denies: false,
      standard: false,
      requests: [],
    });
    issuer.refreshTokens.clear();
  });
  afterAll(() => {
    issuer.stop();
    proxy.stop();
  });

  const requestsTo = (path: string) => issuer.requests.filter((each) => each.path === path);
  const stored = (page: Page, storage: string) => page.evaluate(`JSON.stringify(${storage})`);
  async function signIn(page: Page, fragment = '') {
    await page.goto(home + fragment);
    await button(page, 'Sign in').click();
    return page;
  }

  it("shows my dot from another device's fix with no trail, and says why it signs out after an erasure", async () => {
    const page = await signIn(await browser.newPage());
    await button(page, 'Start sharing').click();
    await sees(page, 'Where are you?');
    const token = JSON.parse(await stored(page, 'sessionStorage'))[`oidc.user:${issuer.url}:${CLIENT_ID}`];
    const phone = app.bearer(JSON.parse(token).id_token);
    await phone.put('/v1/user/location-sharing', { history: false });
    await phone.post('/v1/locations', { lat: 59.9, lng: 10.7 });
    await page.getByRole('img', { name: 'Your position' }).waitFor();

    await phone.delete('/v1/user');
    await sees(page, 'Your data was erased');
    expect(requestsTo('/logout')).toHaveLength(1);
  });

  it("keeps a circle's invitation through the sign-in, and leads a new account to make a circle", async () => {
    Object.assign(issuer.user, { name: undefined });
    const page = await signIn(await browser.newPage(), '#join=cutshort');
    await page.getByLabel('Your name').waitFor();
    await page.goto('about:blank');
    await page.goto(home);
    await button(page, 'Make the circle').waitFor();
    await page.goto(`${home}#join=cutshort`);
    await button(page, 'Join').waitFor();
    await page.getByLabel('Your name').fill('Ana');
    await button(page, 'Join').click();
    await sees(page, "This invitation doesn't work");
  });

  it('keeps an invitation through a refusal and the sign-in, then signs out at Cognito', async () => {
    issuer.denies = true;
    const page = await signIn(await browser.newPage(), '#add=ben&name=Ben');
    await sees(page, 'Signing in failed: Not on the list');
    issuer.denies = false;
    await button(page, 'Sign in').click();
    await sees(page.getByRole('dialog'), 'from Ben, with the ID ben');
    expect(page.url()).toBe(`${home}#add=ben&name=Ben`);
    expect(requestsTo('/authorize')[1]).toMatchObject({
      response_type: 'code',
      code_challenge_method: 'S256',
      client_id: CLIENT_ID,
      redirect_uri: home,
      scope: 'openid profile email phone',
    });

    await page.goto(home);
    await openTab(page, 'Settings');
    expect(await page.getByLabel('The name that friends see').inputValue()).toBe('Ana');
    expect(await stored(page, 'localStorage')).not.toContain('id_token');
    await waitOutSlowIssuer(page);
    await button(page, 'Sign out').click();
    await button(page, 'Sign in').waitFor();
    expect(requestsTo('/logout')).toEqual([{ path: '/logout', client_id: CLIENT_ID, logout_uri: home }]);
    expect(issuer.refreshTokens.size).toBe(0);
    expect(await stored(page, 'sessionStorage')).not.toContain('id_token');
  });

  it("stays signed in if asked, with another issuer's offline access, and signs out by OIDC's own means", async () => {
    issuer.standard = true;
    const page = await browser.newPage();
    const config = (await app.request('GET', '/v1/config')).body;
    delete config.sign_in.logout_url;
    await page.route('**/v1/config', (route) => route.fulfill({ json: config }));
    await page.goto(home);
    await page.getByLabel('Stay signed in').check();
    await button(page, 'Sign in').click();
    await openTab(page, 'Settings');
    expect(await stored(page, 'localStorage')).toContain('refresh_token');
    await button(page, 'Sign out').click();
    await button(page, 'Sign in').waitFor();
    expect(await stored(page, 'localStorage')).not.toContain('id_token');
    expect(requestsTo('/authorize')).toMatchObject([{ scope: expect.stringContaining('offline_access') }]);
    expect(requestsTo('/logout')).toMatchObject([
      { post_logout_redirect_uri: home, id_token_hint: expect.any(String) },
    ]);
  });

  it('renews an ID token that is about to expire, and asks again once the issuer refuses', async () => {
    issuer.lifetimeSeconds = 50;
    const page = await signIn(await browser.newPage());
    await expect.poll(() => page.locator('header .status').innerText()).toBe('Hidden');
    expect(requestsTo('/token').map(({ grant_type }) => grant_type)).toContain('refresh_token');
    expect(requestsTo('/authorize')).toHaveLength(1);

    await app.idle();
    issuer.refreshTokens.clear();
    await page.getByRole('tab', { name: 'Trail' }).dispatchEvent('click');
    await button(page, 'Sign in').waitFor();
  });

  it("shares the device's location by a link that works under the prefix", async () => {
    const geolocation = { latitude: 59.9139, longitude: 10.7522 };
    const page = await signIn(await browser.newPage({ geolocation, permissions: ['geolocation'] }));
    await button(page, 'Start sharing').click();
    await button(page, 'Use my location').click();
    await sees(page, 'No friends yet');
    await openTab(page, 'Share');
    await button(page, 'Make a link').click();
    const link = await page.getByLabel('Link', { exact: true }).inputValue();
    expect(link).toContain(`${home}view#share=`);

    const viewer = await browser.newPage();
    await viewer.goto(link);
    await sees(viewer, '59.91390, 10.75220');
  });
});
