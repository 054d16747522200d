import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { HOME } from '../e2e/places.ts';
import { succeeds, useSharedRuntime } from '../support/index.ts';
import { describeInBrowser, sees, useBrowser } from './browser.ts';

describeInBrowser('the viewer', () => {
  const app = useSharedRuntime();
  const browser = useBrowser();

  async function open(url: string) {
    const page = await browser.newPage();
    await page.goto(url);
    return page;
  }
  const showsStatus = (page: Page, text: string) => expect.poll(() => page.locator('.status').innerText()).toBe(text);

  it('waits for a position, follows it, and drops it when the link is revoked', async () => {
    const ana = await app.user();
    const link = await succeeds(ana.post('/v1/share'));
    const page = await open(link.url);
    await showsStatus(page, 'Waiting');

    await succeeds(ana.post('/v1/locations', { ...HOME, speed: 10 }));
    await showsStatus(page, 'Live');
    await sees(page, '37.77490, -122.41940 · 22 mph');
    await succeeds(ana.post('/v1/locations', { lat: 59.9139, lng: 10.7522 }));
    await sees(page, '59.91390, 10.75220');
    await page.getByRole('img', { name: 'The shared position' }).waitFor();

    await succeeds(ana.delete(`/v1/share/${link.share_code}`));
    await sees(page, 'Its owner stopped sharing');
    expect(await page.content()).not.toContain('59.9');
    await page.reload();
    await sees(page, 'This link has ended');
  });

  it('shows the new end of an extended delivery at once, while its courier stands still', async () => {
    const ana = await app.user();
    const session = await succeeds(ana.post('/v1/tracking/sessions', { expires_in_seconds: 600 }));
    await succeeds(app.request('PUT', '/v1/tracking', HOME, { 'source-id': session.source_id }));
    const page = await open(session.url);
    await showsStatus(page, 'Live');
    const end = page.getByText('Shared until');
    const before = await end.innerText();
    await succeeds(ana.patch(`/v1/tracking/sessions/${session.session_id}`, { expires_in_seconds: 7200 }));
    await expect.poll(() => end.innerText()).not.toBe(before);
  });

  it('shows no position while its owner has paused', async () => {
    const ana = await app.user();
    const link = await succeeds(ana.post('/v1/share'));
    await succeeds(ana.post('/v1/locations', HOME));
    const page = await open(link.url);
    await showsStatus(page, 'Live');

    await succeeds(ana.put('/v1/user/location-sharing', { paused_until: Date.now() / 1000 + 600 }));
    await showsStatus(page, 'Waiting');
    await sees(page, 'No position is being shared');
    expect(await page.locator('.marker').count()).toBe(0);
    expect(await page.content()).not.toContain('37.77');
  });

  it("tells a position's age by the server's clock", async () => {
    const ana = await app.user();
    const link = await succeeds(ana.post('/v1/share'));
    await succeeds(ana.post('/v1/locations', { ...HOME, timestamp: Date.now() / 1000 - 120 }));
    const page = await browser.newPage();
    await page.clock.setSystemTime(Date.now() - 300_000);
    await page.goto(link.url);
    await showsStatus(page, 'Out of date');
    await sees(page, 'Updated 2 min ago');
  });

  it('says that a link is full, and joins once a seat is free', async () => {
    const ana = await app.user();
    const link = await succeeds(ana.post('/v1/share', { max_viewers: 1 }));
    const other = await app.socket(link.live_url);
    const page = await open(link.url);
    await sees(page, 'This link is full');
    await other.close();
    await showsStatus(page, 'Waiting');
  });

  it('shows an old, approximate position as an area that is out of date, from a link with punctuation', async () => {
    const ana = await app.user();
    const link = await succeeds(ana.post('/v1/share', { permission: 'last-known', precision: 'approximate' }));
    await succeeds(ana.post('/v1/locations', { ...HOME, timestamp: Date.now() / 1000 - 1200 }));
    const page = await open(`${link.url}).`);
    await showsStatus(page, 'Out of date');
    await sees(page, /Updated 2[01] min ago/);
    await page.locator('.area').waitFor();
    expect(await page.locator('.marker').count()).toBe(0);
  });

  it('follows a tracking session until it goes stale, then until it expires', async () => {
    const admin = await app.admin();
    const session = await succeeds(admin.post('/v1/tracking/sessions', { location_ttl_seconds: 5 }));
    const page = await open(session.url);
    await showsStatus(page, 'Waiting');
    await succeeds(app.request('PUT', '/v1/tracking', '27.173891:78.042068', { 'source-id': session.source_id }));
    await sees(page, '27.17389, 78.04207');
    await showsStatus(page, 'Out of date');
    await succeeds(admin.patch(`/v1/tracking/sessions/${session.session_id}`, { expires_in_seconds: 1 }));
    await sees(page, 'Its time ran out');
  });

  it('follows a link that replaces another just as the page is drawn', async () => {
    const link = await succeeds((await app.user()).post('/v1/share'));
    const page = await browser.newPage();
    await page.addInitScript((hash) => {
      new MutationObserver(() => {
        if (document.querySelector('.notice')) location.hash = hash;
      }).observe(document, { subtree: true, childList: true });
    }, new URL(link.url).hash);
    await page.goto(`${app.url}/view`);
    await showsStatus(page, 'Waiting');
  });

  it.each(['', '#share=nosuchcd', '#client_id=cutsho%E2%80%A6'])('says that /view%s is not valid', async (fragment) =>
    sees(await open(`${app.url}/view${fragment}`), "This link isn't valid"),
  );
});
