import type { Page, WebSocketRoute } from 'playwright-core';
import { expect, it } from 'vitest';
import { HOME, north, online } from '../e2e/places.ts';
import { succeeds, type User, useSharedRuntime } from '../support/index.ts';
import { button, confirm, describeInBrowser, openTab, sees, useBrowser } from './browser.ts';
import { circleOf, loseReply, openPage } from './circle.ts';
import { headerSays, PHONE, signInAs } from './demo-page.ts';
import { holdTimeouts } from './timers.ts';

describeInBrowser('circles on the page', () => {
  const app = useSharedRuntime();
  const browser = useBrowser();

  const row = (page: Page, name: string) =>
    page.getByRole('list', { name: 'Members' }).getByRole('listitem').filter({ hasText: name });
  const pins = (page: Page) =>
    expect.poll(async () =>
      (await page.locator('.pin').evaluateAll((all) => all.map((pin) => pin.ariaLabel!.split(',')[0]))).sort(),
    );

  it('shows members at any distance with one pin each, their trails, and that they have hidden', async () => {
    const [ana, ben] = await app.friends('Ana', 'Ben');
    const cy = await app.user('<b>Cy</b>');
    const { path } = await circleOf('Family', ana, ben, cy);
    await succeeds(cy.put(`${path}/sharing`, { share_trail: true }));
    await online(ben, { ...north(4), battery_percent: 41 });
    const page = await browser.newPage();
    await page.clock.setSystemTime(Date.now() + 3_600_000);
    await signInAs(page, app, ana);
    await sees(page, '1 friend nearby');
    await openTab(page, 'Circles');
    await sees(row(page, 'Cy'), 'Not sharing a position');
    await sees(page, 'Members who are your friends also see');
    await online(cy, north(-12));
    await sees(row(page, '<b>Cy</b>'), /12 mi away(just now|\d+ s ago)/);
    await sees(row(page, 'Ben'), 'battery 41%');
    await pins(page).toEqual(['<b>Cy</b>', 'Ben']);

    await button(page, 'Trail of Ben').click();
    await sees(page, "They don't share their trail");
    await button(page, 'Back to everyone').click();
    await button(page, 'Trail of <b>Cy</b>').click();
    await sees(page, '1 position');
    await page.locator('.trail-start').waitFor();
    await succeeds(cy.put(`${path}/sharing`, { sharing: 'off' }));
    await sees(row(page, 'Cy'), 'Not sharing a position');
    await page.locator('.trail-start').waitFor({ state: 'detached' });
    await pins(page).toEqual(['Ben']);
  });

  it('reports my position for a circle alone, says who sees it, and stops it all', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const { path } = await circleOf('Family', ana, ben);
    const seenByBen = () => expect.poll(async () => (await ben.get(path)).body.members[0].location?.lat);
    const page = await signInAs(await browser.newPage(), app, ana);
    await headerSays(page, 'Hidden');
    await button(page, 'Choose what to share').click();
    await sees(page, 'can tell hiding from being offline');
    await page.getByRole('radio', { name: 'Exact position' }).click();
    await headerSays(page, 'Circles only');
    await seenByBen().toBe(HOME.lat);

    await page.locator('header .status').click();
    await sees(page.getByRole('region', { name: 'Who can see you now' }), 'Ben · Exact position · as a circle');
    expect(await page.getByRole('radio', { name: 'Circles only' }).isChecked()).toBe(true);
    await button(page, 'Stop all sharing').click();
    await confirm(page, 'Stop sharing');
    await headerSays(page, 'Hidden');
    await seenByBen().toBeUndefined();
  });

  it("blocks a member who is no friend, and then neither lists them as seeing me nor says that they don't share", async () => {
    const [ana, ben, cy] = [await app.user('Ana'), await app.user('Ben'), await app.user('Cy')];
    const { path } = await circleOf('Family', ben, ana, cy);
    await online(ben, north(1));
    const page = await signInAs(await browser.newPage(PHONE), app, ana);
    const seenBy = (user: User) => expect.poll(async () => (await user.get(path)).body.members[1].location?.lat);
    await seenBy(ben).toBe(HOME.lat);
    await openPage(page, 'Manage');
    await button(page.getByRole('listitem').filter({ hasText: 'Ben' }), 'Block').click();
    await sees(page.getByRole('dialog'), 'You both stay in your circle');
    await confirm(page, 'Block');
    await seenBy(ben).toBeUndefined();
    await seenBy(cy).toBe(HOME.lat);
    await openPage(page, 'People');
    await sees(row(page, 'Ben'), 'You blocked them');
    await page.locator('header .status').click();
    await sees(page.getByRole('region', { name: 'Who can see you now' }), /^Cy · Exact position/);
  });

  it('makes one circle despite a lost reply, invites, renames, removes and deletes', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const page = await signInAs(await browser.newPage(PHONE), app, ana);
    await button(page, 'Make a family circle').click();
    const network = await loseReply(page, '/v1/circles');
    await page.getByLabel("Circle's name").fill('Famly');
    await page.getByLabel('Your name').fill('Ana');
    await button(page, 'Make the circle').click();
    await sees(page.getByRole('alert'), 'out of reach');
    await page.getByLabel("Circle's name").fill('Family');
    await network.tapAgain(button(page, 'Make the circle'));
    await sees(page, 'Step 1 of 4');
    expect((await ana.get('/v1/circles')).body.circles).toMatchObject([{ name: 'Family', sharing: 'off' }]);
    for (const action of ['Skip', 'Skip', 'Next']) await button(page, action).click();

    await button(page, 'Make an invitation').click();
    await page.getByRole('img', { name: 'QR code' }).waitFor();
    await sees(page.getByRole('dialog'), 'It makes no account');
    await succeeds(ben.post('/v1/circles/join', { code: await page.getByLabel('Link', { exact: true }).inputValue() }));
    await page.keyboard.press('Escape');
    await button(page, 'Finish').click();
    await sees(row(page, 'Ben'), 'Not sharing');

    await openPage(page, 'Manage');
    await page.getByLabel('Their email').fill('cy@example.com');
    await button(page, 'Make an invitation').click();
    await sees(page.getByRole('dialog'), 'cy@example.com');
    await page.keyboard.press('Escape');
    await button(page, 'Revoke').click();
    await confirm(page, 'Revoke');
    await page.getByText('Invited until').waitFor({ state: 'detached' });
    await page.getByLabel("Circle's name").fill('Home');
    await button(page, 'Rename').click();
    await page.getByRole('heading', { name: 'Home' }).waitFor();
    await button(page, 'Remove').click();
    await confirm(page, 'Remove');
    expect((await ben.get('/v1/circles')).body.circles).toEqual([]);
    await button(page, 'Delete circle').click();
    await confirm(page, 'Delete circle');
    await button(page, 'Make the circle').waitFor();
  });

  it('leads from one link through signing in and joining, and says why another link fails', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const { path } = await circleOf('Family', ana);
    const invite = async (body = {}) => (await succeeds(ana.post(`${path}/invitations`, body))).url;
    const page = await browser.newPage();
    await page.goto(await invite({ email: 'someone.else@example.com' }));
    await sees(page, 'invited you to their circle');
    await page.locator('input[name=name]').fill(ben.id);
    await page.keyboard.press('Enter');
    await page.getByLabel('Your name').fill('Ben');
    await button(page, 'Join').click();
    await sees(page, 'for another email address');

    const url = await invite();
    await page.goto(url);
    await sees(page, 'They see nothing of where you are');
    expect((await ben.get('/v1/circles')).body.circles).toEqual([]);
    await button(page, 'Join').click();
    await page.getByLabel('Rough area').click();
    expect(page.url()).not.toContain('join=');
    await button(page, 'Use the demo marker').click();
    await expect
      .poll(async () => (await ana.get(path)).body.members[1])
      .toMatchObject({ name: 'Ben', location: { approximate: true } });
    await button(page, 'Next').click();
    await page.reload();
    await button(page, 'Set up a tracker').click();
    await sees(page.getByRole('dialog'), 'First install OwnTracks');
    await page.keyboard.press('Escape');
    await button(page, 'Next').click();
    await sees(page, 'Alerts on this device');
    await button(page, 'Finish').click();

    await page.goto(url);
    await sees(page, 'You are in this circle already');
    expect(await page.getByText('They see nothing').count()).toBe(0);
    await button(page, 'Open the circle').click();
    await openPage(page, 'Manage');
    await button(page, 'Leave').click();
    await confirm(page, 'Leave');
    await headerSays(page, 'Hidden');
    await page.goto(url);
    await button(page, 'Join').click();
    await sees(page, 'It has been used, has expired');
  });

  // The server takes 75 s to confirm a crossing, so this one event is handed to the page.
  it('tells of an arrival, lists it, and says where the member is', async () => {
    const [ana, ben] = [await app.user('Ana'), await app.user('Ben')];
    const { id, path } = await circleOf('Family', ana, ben);
    const { place_id } = await succeeds(ana.post(`${path}/places`, { name: '<i>School</i>', ...north(1) }));
    await online(ben, north(1));
    const page = await browser.newPage();
    const events: object[] = [];
    let socket: WebSocketRoute;
    await page.routeWebSocket(/token=/, (route) => {
      socket = route;
      route.connectToServer();
    });
    await page.route(/\/events/, (route) => route.fulfill({ json: { events } }));
    await signInAs(page, app, ana);
    await sees(row(page, 'Ben'), /^At <i>School<\/i>/);
    await sees(page, 'None in the last 7 days');
    await headerSays(page, 'Hidden');

    const where = { circle_id: id, place_id, place_name: '<i>School</i>', timestamp: Date.now() / 1000 };
    events.push({ type: 'place_event', event_id: 'e1', event: 'enter', user_id: ben.id, name: 'Ben', ...where });
    socket!.send(JSON.stringify(events[0]));
    await sees(page.getByRole('alert'), 'Ben arrived at <i>School</i>.');
    await sees(page.getByRole('region', { name: 'Arrivals and departures' }), 'Ben arrived at <i>School</i>');
  });

  it('makes one place by a tap despite a lost reply, moves it by keyboard, and deletes it', async () => {
    const ana = await app.user('Ana');
    const { path } = await circleOf('Family', ana);
    const places = async () => (await ana.get(path)).body.places;
    const page = await signInAs(await browser.newPage(PHONE), app, ana);
    await openPage(page, 'Places');
    await button(page, 'Add a place').click();
    const map = (await page.locator('.spot-picker').boundingBox())!;
    await page.touchscreen.tap(map.x + map.width / 2 + 60, map.y + map.height / 2 + 40);
    await page.locator('.zone[data-selected=true]').first().waitFor();
    await page.getByLabel('Name').fill('School');
    await page.getByLabel('Radius').selectOption('250');
    const network = await loseReply(page, '/places');
    await button(page, 'Save the place').click();
    await sees(page.getByRole('alert'), 'out of reach');
    await network.tapAgain(button(page, 'Save the place'));
    // If the save was quick, the second tap has already opened the new row.
    if ((await page.locator('details').getAttribute('open')) === null) await page.locator('summary').click();
    const [made, ...others] = await places();
    expect([made, others]).toMatchObject([{ name: 'School', radius_meters: 250 }, []]);
    expect([made.lat < HOME.lat, made.lng > HOME.lng]).toEqual([true, true]);

    await page.getByLabel('when someone leaves').click();
    await sees(page, 'alerts on arriving');
    await button(page, 'Edit').click();
    await page.locator('.spot-picker').waitFor();
    // Both keys come before the page gets to anything that it has put off.
    const release = await holdTimeouts(page, -1);
    await page.locator('canvas').press('ArrowUp');
    await page.keyboard.press('Enter');
    await release();
    await button(page, 'Save the place').click();
    await expect.poll(async () => (await places())[0].lat).toBeGreaterThan(made.lat + 0.001);

    await page.locator('summary').click();
    await button(page, 'Delete').click();
    await confirm(page, 'Delete');
    expect(await places()).toEqual([]);
  });
});
