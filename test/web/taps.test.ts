import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { succeeds, type User, useSharedRuntime } from '../support/index.ts';
import { button, confirm, describeInBrowser, sees, useBrowser } from './browser.ts';
import { addZone, doubleTap, doubleTapOnto, inMinutes, PHONE, signInAs } from './demo-page.ts';
import { holdTimeouts, press } from './timers.ts';

describeInBrowser('taps', () => {
  const app = useSharedRuntime();
  const browser = useBrowser();

  const open = async (user: User, tab: string) => signInAs(await browser.newPage(PHONE), app, user, tab);
  const read = (user: User, path: string) => succeeds(user.get(path));
  const rowsOf = (page: Page, name: string) => page.getByRole('region', { name }).locator('li');

  async function withRequests(count: number) {
    const ana = await app.user('Ana');
    await ana.optIn();
    for (let index = 0; index < count; index++) await (await app.user(`Sam ${index}`)).put(`/v1/friends/${ana.id}`);
    return ana;
  }

  it('accepts one request on a double tap, and declines one on a double tap of the answer', async () => {
    const ana = await withRequests(4);
    const page = await open(ana, 'Friends');
    await doubleTap(button(page, 'Accept').first());
    await rowsOf(page, 'Your friends').first().waitFor();
    await app.idle();
    expect((await read(ana, '/v1/friends')).friends).toHaveLength(1);

    await doubleTap(button(page, 'Decline').first());
    await doubleTap(button(page.getByRole('dialog'), 'Decline'));
    await expect.poll(() => rowsOf(page, 'Requests').count()).toBe(2);
    await app.idle();
    const { friends, incoming } = await read(ana, '/v1/friends');
    expect([friends.length, incoming.length, await page.getByRole('dialog').count()]).toEqual([1, 2, 0]);
  });

  it('keeps a row under a resting finger while the request above it is withdrawn', async () => {
    const ana = await withRequests(2);
    const [first, second] = (await read(ana, '/v1/friends')).incoming;
    const page = await open(ana, 'Friends');
    await button(page, 'Accept').last().hover();
    const lift = await press(page);
    const withdrawer = app.bearer(await app.token({ sub: first.friend_id }));
    await succeeds(withdrawer.delete(`/v1/friends/${ana.id}`));
    await page.locator('li[inert]').waitFor();
    await lift();
    await expect.poll(() => read(ana, '/v1/friends')).toMatchObject({ friends: [{ friend_id: second.friend_id }] });
  });

  it('takes no tap on the requests that slide up as a notice above them goes', async () => {
    const ana = await withRequests(3);
    const page = await open(ana, 'Friends');
    await button(page, 'Accept').first().waitFor();
    for (let count = 0; count < 5; count++) await ana.connect();
    await button(page, 'Use it here').click({ trial: true });
    // What would slide under the finger depends on the font, so this asks whether Accept takes taps at that moment.
    await holdTimeouts(page, 300, { from: 'pointerdown' });
    const asItGoes = page.waitForFunction(
      () => !document.querySelector('.notice') && getComputedStyle(document.querySelector('li .button')!).pointerEvents,
    );
    await button(page, 'Use it here').tap();
    expect(await (await asItGoes).jsonValue()).toBe('none');
  });

  it('unblocks one person on a double tap', async () => {
    const ana = await app.user('Ana');
    for (const id of ['x1', 'x2', 'x3']) await succeeds(ana.put(`/v1/blocks/${id}`));
    const page = await open(ana, 'Friends');
    await doubleTap(button(page, 'Unblock').first());
    await expect.poll(() => rowsOf(page, 'Blocked').count()).toBe(2);
    await app.idle();
    expect((await read(ana, '/v1/blocks')).blocks).toHaveLength(2);
  });

  it('asks before revoking, and takes no answer from the same double tap', async () => {
    const ana = await app.user('Ana');
    for (const _ of [1, 2]) await succeeds(ana.post('/v1/share', {}));
    const page = await open(ana, 'Share');
    await button(page, 'Revoke').first().click({ trial: true });
    // The second tap comes down exactly where the dialog puts its answer.
    const hit = await button(page, 'Revoke')
      .first()
      .evaluate(async (opener: HTMLElement) => {
        opener.click();
        await new Promise((resolve) => setTimeout(resolve, 100));
        const { x, y } = document.querySelector('dialog [data-tone=danger]')!.getBoundingClientRect();
        return document.elementFromPoint(x + 20, y + 20)!.tagName;
      });
    expect(hit).not.toBe('BUTTON');
    expect((await read(ana, '/v1/share')).shares).toHaveLength(2);
    await confirm(page, 'Revoke');
    expect((await read(ana, '/v1/share')).shares).toHaveLength(1);
  });

  it('extends only the reservation that was tapped, though it then sorts below the other', async () => {
    const ana = await app.user('Ana');
    await addZone(app, 'Lot');
    const ends = { first: inMinutes(30), second: inMinutes(35) };
    for (const [reservation_id, ends_at] of Object.entries(ends)) {
      await succeeds(ana.post('/v1/reservations', { zone_id: 'Lot', reservation_id, ends_at }));
    }
    const page = await open(ana, 'Zones');
    await doubleTap(button(page, '+15 min').first());
    await sees(rowsOf(page, 'Your reservations').first(), /3[45] min left/);
    await app.idle();
    expect((await read(ana, '/v1/reservations')).reservations).toMatchObject([
      { reservation_id: 'second', ends_at: ends.second },
      { reservation_id: 'first' },
    ]);
  });

  it('stays paused after a double tap', async () => {
    const ana = await app.user('Ana');
    // With a friend or a link, pausing would change the list above, whose guard would stand in for the button's own.
    await ana.optIn({ mode: 'close_friends' });
    const page = await open(ana, 'Settings');
    await sees(page, 'You have marked no friend as close.');
    const resume = button(page, 'Resume');
    await doubleTapOnto(button(page, 'Pause for 24 h'), resume);
    // A tap that was taken leaves Resume busy, and then gone.
    expect(await resume.evaluateAll((all) => all.map((it) => it.ariaDisabled))).toEqual(['false']);
    await resume.click({ trial: true });
    await app.idle();
    expect((await read(ana, '/v1/user/privacy-settings')).paused_until).not.toBeNull();
  });

  it('asks before an arrow key ends my links', async () => {
    const ana = await app.user('Ana');
    await ana.optIn({ mode: 'close_friends' });
    await succeeds(ana.post('/v1/share', {}));
    const page = await open(ana, 'Settings');
    await sees(page, 'Anyone with this link');
    await page.getByLabel('Close friends').press('ArrowDown');
    await sees(page.getByRole('dialog'), 'your links end for good');
    await confirm(page, 'Cancel');
    expect(await page.getByLabel('Close friends').isChecked()).toBe(true);
    expect((await read(ana, '/v1/share')).shares).toHaveLength(1);
  });
});
