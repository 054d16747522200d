import fc from 'fast-check';
import { changeProfile } from '../../../lambdas/core/users/change-profile.ts';
import { userWithId } from '../../../lambdas/core/users/profile.ts';
import { connectLean } from '../../lambdas/lean-app.ts';
import { World, type WorldSocket, type WorldUser } from '../../lambdas/world.ts';

export const CENTRE = { lat: 59.9, lng: 10.7 };

/** One thing that a user does. */
export type Act = { kind: string; [field: string]: any };

export interface Plan {
  centre?: typeof CENTRE;
  /** Ana's, beyond sharing with her friends. */
  settings?: object;
  /** A link of Ana's, which Ben holds. */
  link?: object;
  /** Whether Ben's app takes lean messages. */
  isLean?: boolean;
  /** What Ana does first, while Ben watches. */
  opening?: Act[];
  turns: [ana: Act, ben: Act][];
}

/**
 * Every act begins on this beat, whatever the one before it cost. No lifetime in the product is a multiple of it, so
 * the milliseconds that a handler takes never decide what is fresh.
 */
const BEAT_MS = 7000;

const offset = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer({ min: -150, max: 150 })).map((n) => n / 1000);
const miles = fc.oneof(
  fc.integer({ min: 1, max: 20 }).map((n) => n / 10),
  fc.integer({ min: 2, max: 12 }),
  fc.constant(12_500),
);
const act = (weight: number, kind: string, fields: object = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) as fc.Arbitrary<Act>,
});

/** What Ben does to find Ana. */
export const probe = fc.oneof(
  act(8, 'move', { north: offset, east: offset }),
  act(4, 'set', { settings: fc.record({ radius_miles: miles }) }),
  act(4, 'search', { north: offset, east: offset, miles }),
  act(3, 'send', { type: fc.constantFrom('get_nearby', 'subscribe', 'subscribe', 'subscribe', 'unsubscribe') }),
  act(2, 'request', { method: fc.constant('GET'), path: fc.constantFrom('/v1/friends', '/v1/friends/nearby') }),
  act(1, 'request', { method: fc.constant('PUT'), path: fc.constant('/v1/friends/ana') }),
  act(2, 'view', { live: fc.boolean(), pushesMoves: fc.boolean() }),
  act(1, 'close'),
  act(1, 'wait', { beats: fc.constantFrom(5, 10, 110) }),
);

class Player {
  readonly sockets: WorldSocket[] = [];
  readonly answers: unknown[] = [];
  isLean = false;

  constructor(
    private readonly world: World,
    readonly user: WorldUser,
    private readonly centre: typeof CENTRE,
  ) {}

  async #send(message: { type: string; [field: string]: unknown }) {
    if (!this.sockets.at(-1)?.isOpen)
      this.sockets.push(await (this.isLean ? connectLean(this.user) : this.user.connect()));
    await this.sockets.at(-1)!.ask(message);
  }

  async #request(method: string, path: string, body?: object) {
    this.answers.push(await this.user.request(method, path, body));
  }

  #at({ north, east }: Act) {
    const lng = this.centre.lng + east;
    return { lat: this.centre.lat + north, lng: lng > 180 ? lng - 360 : lng };
  }

  async do(act: Act) {
    const report = (fix: object) => this.#send({ type: 'location_update', ...fix });
    const ways = {
      fix: () =>
        act.via === 'http' ? this.#request('POST', `/v1/locations${act.query ?? ''}`, act.fix) : report(act.fix),
      move: () => report(this.#at(act)),
      search: () => {
        const { lat, lng } = this.#at(act);
        return this.#request('GET', `/v1/friends/nearby?lat=${lat}&lng=${lng}&radius=${act.miles}`);
      },
      set: () => this.#request('PUT', '/v1/user/location-sharing', act.settings),
      send: () => this.#send({ type: act.type, friend_id: 'ana' }),
      view: () => this.#send({ type: 'set_view', live: act.live, ...(this.isLean && { push_moves: act.pushesMoves }) }),
      stop: () => this.#send({ type: 'stop_location' }),
      request: () => this.#request(act.method, act.path),
      close: () => this.sockets.at(-1)?.close(),
      wait: () => (this.world.now += act.beats * BEAT_MS),
      rest() {},
    };
    await ways[act.kind]();
  }
}

/** All that Ben receives, turn by turn: pushes, answers, mobile alerts and a link's messages. */
export async function play({
  centre = CENTRE,
  settings,
  link,
  opening = [],
  turns,
  isLean = false,
}: Plan): Promise<unknown[]> {
  const world = await World.open();
  // In such a stack, arrivals are also queued ahead of the write that causes them.
  if (isLean) world.eventTypes.push('friend.arrived');
  const player = async (id: string) => new Player(world, await world.user(id), centre);
  const [ana, ben, cy] = [await player('ana'), await player('ben'), await player('cy')];
  ben.isLean = isLean;
  const nextBeat = () => (world.now += BEAT_MS - (world.now % BEAT_MS));

  for (const { user } of [ana, cy]) {
    await user.set({ mode: 'friends', ...(user === ana.user && settings) });
    await user.request('PUT', '/v1/friends/ben');
    await ben.user.request('PUT', `/v1/friends/${user.id}`);
  }
  await ben.user.set({ mode: 'friends' });
  await changeProfile(world.ctx, userWithId('ben').key, (profile) => ({ ...profile, arrivalAlerts: true }));
  const code =
    link && (await ana.user.request('POST', '/v1/share', { ...link, expires_in_seconds: 7000 })).body.share_code;
  const viewer = code && (await world.connect({ share: code }));

  function received() {
    const alerts = world.queued.splice(0).map(({ body }) => JSON.parse(body).job);
    // A lean socket's plain messages stay, as they are what it holds. Its frames are what it is judged by.
    const messages = [...ben.sockets, ...(viewer ? [viewer] : [])].map((each) =>
      (each.frames ?? each.messages).splice(0),
    );
    const all = {
      messages,
      bytes: messages.flat().map((message) => Buffer.byteLength(JSON.stringify({ ...message, request_id: 0 }))),
      answers: ben.answers.splice(0),
      alerts: alerts.filter(
        (job) => /^(friend|confirm|recheck)_arrivals$/.test(job.kind) && (job.pairs.length > 0 || job.viewer),
      ),
    };
    // Of the clock's values, only the milliseconds within a beat are left out.
    const blur = (name: string, value: any) => {
      if (name === 'request_id') return undefined;
      return name === 'seq' || name === 'at'
        ? Math.floor(value / BEAT_MS)
        : name === 'timestamp'
          ? Math.floor(value)
          : value;
    };
    return JSON.parse(JSON.stringify(all, blur));
  }

  nextBeat();
  await ben.do({ kind: 'move', north: 0.01, east: 0 });
  for (const act of opening) await ana.do(act);
  const transcript = [received()];
  for (const [index, [hers, his]] of turns.entries()) {
    nextBeat();
    await ana.do(hers);
    // A second friend in the list shows whether its order gives anything away.
    if (index % 4 === 0) await cy.do({ kind: 'move', north: 0.004, east: -0.003 });
    world.now += 1000 - (world.now % 1000);
    await ben.do(his);
    if (viewer) {
      await viewer.ask({ type: 'get_location' });
      ben.answers.push(await world.request('GET', `/v1/share/${code}/location`));
    }
    transcript.push(received());
  }
  return transcript;
}
