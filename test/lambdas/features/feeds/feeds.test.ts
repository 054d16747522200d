import pMap from 'p-map';
import { describe, expect, it, vi } from 'vitest';
import type { Context } from '../../../../lambdas/core/context.ts';
import { NEW_PROFILE, userWithId } from '../../../../lambdas/core/users/profile.ts';
import { createContext } from '../../../../lambdas/entries/features.ts';
import { expireFeed } from '../../../../lambdas/features/feeds/jobs.ts';
import { joinFeed } from '../../../../lambdas/features/feeds/join.ts';
import { randomKey } from '../../../../lambdas/features/feeds/keys.ts';
import { pagesWithRoom, readAudience, takeSeat } from '../../../../lambdas/features/feeds/seats.ts';
import { broadcast } from '../../../../lambdas/features/feeds/viewers.ts';
import { createLink, findLink, revokeLink } from '../../../../lambdas/features/links/links.ts';
import { createSession } from '../../../../lambdas/features/tracking/create.ts';
import type { FaultRule } from '../../../../local/index.ts';
import { succeeds, useRuntime } from '../../../support/index.ts';

const app = useRuntime({ environment: { FIXES_PER_MINUTE: '5' } });

const HERE = { lat: 59.9139, lng: 10.7522 };
const SHOWN = { ...HERE, timestamp: 1, age_seconds: 0, approximate: false };

/** The http function's world, with its clock set ahead. */
function contextAhead(aheadMs = 0): Context {
  Object.assign(process.env, app.runtime.environment('http'));
  return { ...createContext(), now: () => Date.now() + aheadMs };
}

const touches = (text: string) => (call: { input: unknown }) => JSON.stringify(call.input).includes(text);

/** Starts `act`, and resolves once it is stuck at the first call that matches. */
async function stuckAt<T>(rule: Omit<FaultRule, 'effect'>, act: () => Promise<T>) {
  let first: string | undefined;
  // The SDK sends a call again when it times out, and that copy must be held too.
  const when: FaultRule['when'] = (call) => {
    if (rule.when && !rule.when(call)) return false;
    first ??= JSON.stringify(call.input);
    return JSON.stringify(call.input) === first;
  };
  const fault = app.fault({ ...rule, effect: 'hold', when });
  const result = act();
  result.catch(() => {});
  await vi.waitUntil(() => fault.hits > 0, { timeout: 20_000, interval: 5 });
  return () => {
    fault.remove();
    return result;
  };
}

async function openLink(terms: object = {}) {
  const owner = await app.user();
  const link = await succeeds(owner.post('/v1/share', terms));
  return {
    ...link,
    owner,
    id: link.share_code,
    report: () => owner.post('/v1/locations', HERE),
    read: () => app.request('GET', `/v1/share/${link.share_code}/location`),
    end: () => owner.delete(`/v1/share/${link.share_code}`),
  };
}

async function openSession(terms: object = {}) {
  const owner = await app.user();
  const session = await succeeds(owner.post('/v1/tracking/sessions', terms));
  return {
    ...session,
    owner,
    id: session.session_id,
    report: () => app.request('PUT', '/v1/tracking', HERE, { 'source-id': session.source_id }),
    read: () => app.request('GET', '/v1/tracking', undefined, { 'client-id': session.client_id }),
    end: () => owner.delete(`/v1/tracking/sessions/${session.session_id}`),
  };
}

const stored = async (table: 'live' | 'durable' | 'history', text: string) =>
  (await app.scan(table)).filter((item) => JSON.stringify(item).includes(text));

describe.each([
  ['a link', openLink],
  ['a tracking session', openSession],
])('the end of %s', (_, open) => {
  it('has closed every viewer by the time it returns', async () => {
    const feed = await open();
    const before = app.runtime.sockets.ids();
    await Promise.all([1, 2, 3].map(() => app.socket(feed.live_url)));
    app.fault({ effect: { delayMs: 200 }, action: 'DeleteConnection' });
    await succeeds(feed.end());
    expect(app.runtime.sockets.ids()).toEqual(before);
  });

  it('refuses a join that had found it open but had no seat yet', async () => {
    const feed = await open();
    const join = await stuckAt({ action: 'UpdateItem', when: touches('seats#') }, () => app.socket(feed.live_url));
    await succeeds(feed.end());
    await expect(join()).rejects.toMatchObject({ status: 410 });
    expect((await readAudience(contextAhead(), feed.id)).seats).toEqual([]);
  });

  it('comes back for a viewer who stays out of reach, as in a slow handshake', async () => {
    const feed = await open();
    const viewer = await app.socket(feed.live_url);
    app.fault({ effect: 'gone', service: 'execute-api', functionName: 'http' });
    await succeeds(feed.end());
    await viewer.closed;
    expect(viewer.messages).toEqual([{ type: 'share_ended', reason: 'revoked' }]);
  });

  it('is not undone by a fix that had found it open', async () => {
    const feed = await open();
    const viewer = await app.socket(feed.live_url);
    const fix = await stuckAt({ service: 'dynamodb', when: touches(String(HERE.lat)) }, feed.report);
    await succeeds(feed.end());
    expect((await fix()).status).toBeOneOf([409, 410]);
    await viewer.closed;
    expect(viewer.messages).toEqual([{ type: 'share_ended', reason: 'revoked' }]);
    expect((await feed.read()).status).toBe(410);
  });

  it('drops the stored position at expiry, and the timer does nothing before', async () => {
    const feed = await open({ expires_in_seconds: 600 });
    const viewer = await app.socket(feed.live_url);
    const job = { kind: 'expire_feed', feedId: feed.id } as const;
    await expireFeed(contextAhead(), job);
    await succeeds(feed.report());
    const positions = async () =>
      (await stored('live', feed.url.includes('share=') ? feed.owner.id : feed.id)).filter((item) =>
        item.tracks?.some(({ fix }) => fix),
      );
    expect(await positions()).toHaveLength(1);

    await expireFeed(contextAhead(601_000), job);
    await viewer.closed;
    expect(viewer.messages).toMatchObject([{ type: 'location' }, { type: 'share_ended', reason: 'expired' }]);
    expect(await positions()).toEqual([]);
  });
});

describe('closing viewers', () => {
  it('says so if one could not be closed, and a retry finishes', async () => {
    const link = await openLink();
    const viewer = await app.socket(link.live_url);
    const { gateway, ...rest } = contextAhead();
    const failing = { ...rest, gateway: { ...gateway, close: async () => 'failed' as const } };
    await expect(revokeLink(failing, userWithId(link.owner.id).key, link.id)).rejects.toMatchObject({
      code: 'unavailable',
    });
    expect((await link.read()).status).toBe(410);
    await succeeds(link.end());
    expect(await viewer.closed).toMatchObject({ code: 1000 });
  });

  it('leaves a timer to finish a crowd, should the request die part-way', async () => {
    const link = await openLink({ max_viewers: 40 });
    const viewers = await pMap(Array(33), () => app.socket(link.live_url), { concurrency: 4 });
    const ctx = contextAhead();
    const send = vi.fn(async (_body: string) => {});
    const dying = {
      ...ctx,
      queue: { send },
      gateway: { ...ctx.gateway, post: () => Promise.reject(new Error('killed')) },
    };
    await expect(revokeLink(dying, userWithId(link.owner.id).key, link.id)).rejects.toThrow('killed');

    await expireFeed(ctx, JSON.parse(send.mock.calls[0]![0]).job);
    for (const viewer of viewers) expect(await viewer.next()).toEqual({ type: 'share_ended', reason: 'revoked' });
  });

  it('is preceded by no fix that was still in flight at the expiry', async () => {
    const link = await openLink({ expires_in_seconds: 600 });
    const viewer = await app.socket(link.live_url);
    const { feed, seats } = await readAudience(contextAhead(), link.id);
    await broadcast(contextAhead(601_000), feed!, seats, SHOWN, 1);
    await broadcast(contextAhead(), feed!, seats, SHOWN, 2);
    expect(await viewer.next()).toMatchObject({ seq: 2 });
  });
});

describe('seats', () => {
  async function fullLinkWithOneVanished() {
    const link = await openLink({ max_viewers: 2 });
    const [vanishes] = [await app.socket(link.live_url), await app.socket(link.live_url)];
    await app.idle();
    app.runtime.sockets.loseDisconnects(1);
    await vanishes.close();
    await app.idle();
    return findLink(contextAhead(), link.id);
  }

  it('of vanished sockets go to the next to join, once they can no longer be in a handshake', async () => {
    const link = await fullLinkWithOneVanished();
    await expect(joinFeed(contextAhead(-5000), link, 'early=')).rejects.toMatchObject({ code: 'rate_limited' });

    const later = contextAhead(11_000);
    const joins = await Promise.allSettled(['a=', 'b=', 'c='].map((id) => joinFeed(later, link, id)));
    expect(joins.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
    expect((await readAudience(later, link.id)).seats).toHaveLength(2);
  });

  it('of vanished sockets are also freed by a fix', async () => {
    const link = await fullLinkWithOneVanished();
    const later = contextAhead(11_000);
    await broadcast(later, link, (await readAudience(later, link.id)).seats, SHOWN, 1);
    expect((await readAudience(later, link.id)).seats).toHaveLength(1);
  });

  it('are given back by a join so slow that they could already be won back', async () => {
    const link = await findLink(contextAhead(), (await openLink()).id);
    let aheadMs = 0;
    const slow = { ...contextAhead(), now: () => Date.now() + aheadMs };
    const join = await stuckAt({ action: 'PutItem', when: touches('slow=') }, () => joinFeed(slow, link, 'slow='));
    aheadMs = 9000;
    await expect(join()).rejects.toMatchObject({ code: 'unavailable' });
    expect((await readAudience(slow, link.id)).seats).toEqual([]);
  });

  it('are taken once when the answer to the write is lost', async () => {
    const link = await openLink({ max_viewers: 1 });
    app.fault({ effect: 'lost_reply', action: 'UpdateItem', when: touches('seats#'), times: 1 });
    await app.socket(link.live_url);
    expect((await link.owner.get('/v1/share')).body.shares).toMatchObject([{ viewers: 1 }]);
  });

  it('of a large feed cost one write unit each, and a crowd outside shares one round of probes', async () => {
    const ctx = contextAhead();
    const link = await findLink(ctx, (await openLink({ max_viewers: 130 })).id);
    const ids = Array.from({ length: 130 }, (_, index) => `${String(index).padStart(15, 'x')}=`);
    const calls = await app.callsDuring(async () => {
      for (const id of ids) await takeSeat(ctx, link, id);
    });
    expect(Math.max(...calls.map(({ writeUnits = 0 }) => writeUnits))).toBe(1);

    const probe = vi.fn(async () => 'ok' as const);
    const later = { ...contextAhead(11_000), gateway: { ...ctx.gateway, probe } };
    expect(await Promise.all([1, 2, 3].map(() => pagesWithRoom(later, link)))).toEqual([[], [], []]);
    expect(probe).toHaveBeenCalledTimes(130);
  });
});

describe('a tracking session', () => {
  const roundTrips = async (act: () => Promise<any>) =>
    (await app.callsDuring(() => succeeds(act()))).filter((c) => c.service === 'dynamodb' && c.functionName === 'http')
      .length;

  it('takes two DynamoDB round trips for a PUT or a GET, before, with and after viewers', async () => {
    const session = await openSession();
    const counts = async () => [await roundTrips(session.report), await roundTrips(session.read)];
    expect(await counts()).toEqual([2, 2]);
    const viewer = await app.socket(session.live_url);
    expect(await counts()).toEqual([2, 2]);
    await viewer.close();
    expect(await counts()).toEqual([2, 2]);
  });

  it('sends a fix to a viewer who joined while it was being written', async () => {
    const session = await openSession();
    const fix = await stuckAt({ service: 'dynamodb', when: touches(String(HERE.lat)) }, session.report);
    const viewer = await app.socket(session.live_url);
    await succeeds(fix());
    expect(await viewer.next('location')).toMatchObject(HERE);
  });

  it('takes exactly its allowance of simultaneous fixes', async () => {
    const session = await openSession();
    const replies = await Promise.all(Array.from({ length: 8 }, session.report));
    expect(replies.map(({ status }) => status).sort()).toEqual([204, 204, 204, 204, 204, 429, 429, 429]);
  });

  it('reaches its viewers while the stream is down, and tells the source', async () => {
    const session = await openSession();
    const viewer = await app.socket(session.live_url);
    app.fault({ effect: 'server_error', service: 'kinesis' });
    expect((await session.report()).status).toBe(503);
    expect(await viewer.next('location')).toMatchObject(HERE);
  });

  it('stores neither of its IDs', async () => {
    const session = await openSession();
    await Promise.all([app.socket(session.live_url), app.socket({ source_id: session.source_id }), session.report()]);
    await app.idle();
    const everything = JSON.stringify([
      await app.scan('live'),
      await app.scan('durable'),
      await app.scan('history'),
      app.logs,
    ]);
    expect(everything).toContain(session.id);
    expect([everything.includes(session.source_id), everything.includes(session.client_id)]).toEqual([false, false]);
  });

  it('is one of at most 100 that a user has open', async () => {
    const first = await openSession();
    const ctx = contextAhead();
    await pMap(Array(99), () => createSession(ctx, userWithId(first.owner.id).key, {}), { concurrency: 4 });
    const another = () => first.owner.post('/v1/tracking/sessions');
    expect((await another()).body.error.code).toBe('limit_reached');
    await succeeds(first.end());
    expect((await another()).status).toBe(201);
  });
});

describe('erasing a user', () => {
  it('closes the viewers, and leaves nothing of their links and sessions', async () => {
    const session = await openSession();
    const { owner } = session;
    const [open, revoked] = [await succeeds(owner.post('/v1/share')), await succeeds(owner.post('/v1/share'))];
    await succeeds(owner.delete(`/v1/share/${revoked.share_code}`));
    const viewers = [await app.socket(session.live_url), await app.socket(open.live_url)];
    await succeeds(session.report());
    await app.idle();
    expect(await stored('history', session.id)).toHaveLength(1);

    await succeeds(owner.delete('/v1/user'));
    await Promise.all(viewers.map(({ closed }) => closed));
    await app.idle();
    for (const id of [session.id, open.share_code, revoked.share_code]) expect(await stored('live', id)).toEqual([]);
    expect(await stored('history', session.id)).toMatchObject([{ sk: 'cut-off' }]);
    expect((await session.report()).status).toBe(401);
  });

  it('refuses a link or a session that was still being made', async () => {
    const ana = await app.user();
    const { key } = userWithId(ana.id);
    await ana.optIn();
    await succeeds(ana.delete('/v1/user'));
    await app.idle();
    const before = await stored('live', key);
    await expect(createLink(contextAhead(), key, NEW_PROFILE.settings, {})).rejects.toMatchObject({
      code: 'unavailable',
    });
    await expect(createSession(contextAhead(), key, {})).rejects.toMatchObject({ code: 'unavailable' });
    expect(await stored('live', key)).toEqual(before);
  });
});

describe('share codes', () => {
  it('use all 62 characters equally often', () => {
    const counts = new Map<string, number>();
    for (const character of randomKey(62 * 5000)) counts.set(character, (counts.get(character) ?? 0) + 1);
    expect(counts.size).toBe(62);
    // Seven standard deviations. Taking a byte modulo 62 would put eight characters at 6,055.
    for (const count of counts.values()) expect(Math.abs(count - 5000)).toBeLessThan(500);
  });

  it('are never given out twice, even where few exist', async () => {
    const ana = await app.user();
    await ana.optIn();
    const ctx = contextAhead();
    const cramped = { ...ctx, config: { ...ctx.config, shareCodeLength: 1 } };
    const codes = new Set();
    for (let made = 0; made < 20; made++) {
      codes.add((await createLink(cramped, userWithId(ana.id).key, NEW_PROFILE.settings, {})).share_code);
    }
    expect(codes.size).toBe(20);
  });
});

describe('a stack that closes tracking to all but admins and lengthens codes', () => {
  const closed = useRuntime({ environment: { ADMIN_ONLY: 'tracking', SHARE_CODE_LENGTH: '20' } });

  it('refuses users a session, but not a link', async () => {
    const [ana, admin] = [await closed.user(), await closed.admin()];
    expect((await ana.post('/v1/tracking/sessions')).status).toBe(403);
    expect((await admin.post('/v1/tracking/sessions')).status).toBe(201);
    expect((await ana.post('/v1/share')).body.share_code).toMatch(/^[A-Za-z0-9]{20}$/);
  });
});
