import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { type App, succeeds, type User } from '../support/index.ts';
import { openTab } from './browser.ts';
import { holdTimeouts } from './timers.ts';

export const PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };

/** As if the user had chosen the demo's marker in this tab before. */
export const chooseMarker = (page: Page, user: User) =>
  page.evaluate((id) => sessionStorage.setItem(`nearby-friends:use-marker:${id}`, 'true'), user.id);

export const headerSays = (page: Page, text: string) =>
  expect.poll(() => page.locator('header .status').innerText()).toBe(text);

/** Signs in by the demo's picker, which takes any name and makes its lower case the ID. */
export async function signInAs(page: Page, app: App, user: User, tab?: string, { marker = true } = {}) {
  await page.goto(app.url);
  await page.locator('input[name=name]').waitFor();
  if (marker) await chooseMarker(page, user);
  await page.locator('input[name=name]').fill(user.id);
  await page.keyboard.press('Enter');
  await page.locator('.app').waitFor();
  if (tab) await openTab(page, tab);
  return page;
}

const DOUBLE_TAP_MS = 300;

/** Taps the same spot twice, 300 ms apart by the page's timers, whatever is there by then. */
export async function doubleTap(target: Locator, afterFirstTap = () => {}) {
  const page = target.page();
  // The target may still move, so the spot is wherever the first tap finds it.
  const spot = await page.evaluateHandle(() => {
    const spot = { x: 0, y: 0 };
    document.addEventListener('pointerdown', ({ x, y }) => Object.assign(spot, { x, y }), { once: true });
    return spot;
  });
  const release = await holdTimeouts(page, DOUBLE_TAP_MS, { from: 'pointerdown' });
  await target.tap();
  afterFirstTap();
  const [{ x, y }] = await Promise.all([spot.jsonValue(), page.waitForTimeout(DOUBLE_TAP_MS)]);
  await page.touchscreen.tap(x, y);
  await release();
}

/** A double tap whose second half lands on `successor`, 300 ms after the first has brought it up. */
export async function doubleTapOnto(target: Locator, successor: Locator) {
  const page = target.page();
  const release = await holdTimeouts(page, DOUBLE_TAP_MS, { from: 'pointerdown' });
  await target.tap();
  await successor.waitFor();
  await page.evaluate((ms) => new Promise((resolve) => setTimeout(resolve, ms)), DOUBLE_TAP_MS);
  // A finger doesn't wait until the button takes taps.
  await successor.tap({ force: true });
  await release();
}

/** Adds a zone a little north of where a demo user's marker starts. */
export async function addZone(app: App, id: string) {
  const ring = [0, 1, 1, 0, 0].map((east, index) => [
    -122.42 + east / 500,
    index === 2 || index === 3 ? 37.778 : 37.776,
  ]);
  const zone = { type: 'Feature', id, properties: { name: id }, geometry: { type: 'Polygon', coordinates: [ring] } };
  await succeeds((await app.admin()).post('/v1/admin/zones', { type: 'FeatureCollection', features: [zone] }));
}

export const inMinutes = (minutes: number) => Math.round(Date.now() / 1000 + minutes * 60);

/** Keeps `state_changed` from the page, as if each were lost on the way. */
export const loseStateChanges = (page: Page) =>
  page.routeWebSocket(/token=/, (socket) => {
    socket.connectToServer().onMessage((message) => String(message).includes('state_changed') || socket.send(message));
  });
