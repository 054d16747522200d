import type { Locator, Page } from 'playwright-core';
import { succeeds, type User } from '../support/index.ts';
import { button } from './browser.ts';
import { doubleTap } from './demo-page.ts';

/** A circle whose first member owns it, and whose others share their exact position. */
export async function circleOf(name: string, owner: User, ...others: User[]) {
  const { circle_id: id } = await succeeds(owner.post('/v1/circles', { name }));
  const path = `/v1/circles/${id}`;
  for (const user of others) {
    await succeeds(
      user.post('/v1/circles/join', { code: (await succeeds(owner.post(`${path}/invitations`, {}))).code }),
    );
    await succeeds(user.put(`${path}/sharing`, { sharing: 'exact' }));
  }
  return { id, path };
}

export const openPage = (page: Page, name: string) => button(page.getByRole('navigation'), name).click();

/**
 * Lets the next such request reach the server and drops its reply. From then on nothing about circles loads, until
 * `tapAgain` has made the first half of a double tap: the page also reloads by itself, which could take the form away.
 */
export async function loseReply(page: Page, path: string) {
  let isDown = false;
  let restored: Promise<void> | undefined;
  const isAboutCircles = ({ pathname }: URL) => pathname.startsWith('/v1/circles');
  await page.route(isAboutCircles, async (route) => {
    if (restored) return restored.then(() => route.fallback());
    if (isDown) return route.abort();
    if (route.request().method() !== 'POST' || !route.request().url().endsWith(path)) return route.fallback();
    isDown = true;
    await route.fetch();
    await route.abort();
  });

  function tapAgain(target: Locator) {
    let restore = () => {};
    restored = new Promise((resolve) => (restore = resolve));
    return doubleTap(target, restore);
  }
  return { tapAgain };
}
