/** Keeps a user's standing towards their circles' places in their presence, so that it changes in the fix's own write. */
import type { MemberLocation } from '../../../protocol/circles.ts';
import type { Context } from '../../core/context.ts';
import { isPlainlyOutside, isTelling, reachMeters, type Sighting } from '../../core/crossing.ts';
import type { PresenceDraft } from '../../core/position-change.ts';
import type { PlaceWatch, RecordedEvent, WatchedCircle } from '../../core/presence/place-watch.ts';
import type { Presence } from '../../core/presence/presence.ts';
import { isPaused } from '../../core/users/visibility.ts';
import { distanceMeters } from '../../platform/geo/distance.ts';
import { REQUEST_LIFETIME_MS, scheduleIfPossible } from '../../platform/timers.ts';
import { fixesToJudge } from './devices.ts';
import { EVENTS_KEPT_MS } from './events.ts';
import {
  afterSightings,
  afterSilenceUntil,
  clearingAround,
  inOrder,
  isSamePlacing,
  isWithin,
  type Judged,
  withAllPlaces,
  withoutFarPlaces,
} from './judge.ts';
import { type PlacesItem, readPlacesOf } from './store.ts';

/** Confirms the crossings after which no fix came, and queues the events that a request recorded before it died. */
export interface ReviewPlacesJob {
  kind: 'review_places';
  userKey: string;
}

/** Bounds the size of presence. It takes weeks of backlog in one request to reach it, and then the oldest are dropped. */
const MAX_UNQUEUED = 1000;
const TIMER_SLACK_MS = 5000;
/** Many apps state whole seconds, so a fix from just after a pause may seem to be from before it. */
const SECOND_MS = 1000;

const exactShares = ({ circles = [] }: Presence) =>
  circles.flatMap(({ id, exactSince }) => (exactSince === undefined ? [] : { id, exactSince }));

/** The presence that is about to be written, with its fixes judged and any events recorded. */
export async function watchPlaces(ctx: Context, draft: PresenceDraft): Promise<Presence> {
  const { after, now } = draft;
  if (!after.places && exactShares(after).length === 0) return after;
  if (!after.profile.id) return { ...after, places: undefined };

  const watch = afterWaiting(await afterFixes(ctx, stillValid(after, now), draft), now);
  const isNeeded = watch.unqueued || (exactShares(after).length > 0 && watch.at > 0);
  return { ...after, places: isNeeded ? await withTimer(ctx, draft, watch) : undefined };
}

/** Hiding forgets where the user was, so that their next fix is a first one. Events that were recorded stay. */
function stillValid(presence: Presence, now: number): PlaceWatch {
  const { places: watch = { at: 0, circles: [] }, tracks } = presence;
  const { at, unqueued, timerAt } = watch;
  const forgotten = { at, circles: [], unqueued, timerAt };
  if (isPaused(presence.profile.settings, now)) return { ...forgotten, at: Math.max(at, now - SECOND_MS) };
  const isStopped = !tracks[0]?.fix || tracks.some(({ id, restsAt }) => id === watch.device?.id && !restsAt);
  if (isStopped || at <= now - EVENTS_KEPT_MS) return forgotten;

  const shares = exactShares(presence);
  const circles = watch.circles.filter(({ id, exactSince }) =>
    shares.some((share) => share.id === id && share.exactSince === exactSince),
  );
  return circles.length > 0 ? { ...watch, circles } : forgotten;
}

async function afterFixes(ctx: Context, watch: PlaceWatch, draft: PresenceDraft): Promise<PlaceWatch> {
  const shares = exactShares(draft.after);
  const news = shares.length > 0 && fixesToJudge(watch, draft);
  if (!news) return watch;
  const { sightings, last, lagMs, device } = news;
  const judge = (circles: WatchedCircle[]) => circles.map((circle) => afterSightings(circle, sightings));
  if (!last) {
    const judged = judge(watch.circles);
    return withJudged(withoutStaleClearing(watch, judged), judged, draft.now);
  }

  const mustRead = shares.length > watch.circles.length || !staysInClearing(watch, sightings.filter(isTelling));
  const circles = mustRead ? await readAllPlaces(ctx, shares, watch.circles) : watch.circles;
  const judged = judge(circles);
  const far = judged.flatMap(({ circle }) => circle.near).filter(({ standing }) => isPlainlyOutside(standing));
  const clearing = mustRead ? clearingAround(last, far) : far.length === 0 ? watch.clearing : undefined;
  return withJudged({ ...watch, at: last.at, lagMs, device, clearing }, judged, draft.now);
}

const staysInClearing = ({ clearing }: PlaceWatch, sightings: Sighting[]) =>
  clearing !== undefined &&
  sightings.every((sighting) => distanceMeters(clearing, sighting) + reachMeters(sighting) < clearing.radiusMeters);

async function readAllPlaces(ctx: Context, shares: ReturnType<typeof exactShares>, known: WatchedCircle[]) {
  const items = await readPlacesOf(
    ctx,
    shares.map(({ id }) => id),
  );
  return shares.map((share) =>
    withAllPlaces(
      known.find(({ id }) => id === share.id) ?? { ...share, version: 0, near: [] },
      items.find(({ circleId }) => circleId === share.id),
    ),
  );
}

function afterWaiting(watch: PlaceWatch, now: number): PlaceWatch {
  const judged = watch.circles.map((circle) => afterSilenceUntil(circle, now - (watch.lagMs ?? 0)));
  return withJudged(withoutStaleClearing(watch, judged), judged, now);
}

/** The clearing was drawn without any place that has just been left. */
function withoutStaleClearing(watch: PlaceWatch, judged: Judged[]): PlaceWatch {
  const hasLeft = judged.some(({ events }) => events.some(({ event }) => event === 'leave'));
  return hasLeft ? { ...watch, clearing: undefined } : watch;
}

function withJudged(watch: PlaceWatch, judged: Judged[], now: number): PlaceWatch {
  const isKept = ({ at }: RecordedEvent) => at > now - EVENTS_KEPT_MS;
  const events = [...(watch.unqueued ?? []), ...inOrder(judged.flatMap(({ events }) => events))].filter(isKept);
  return {
    ...watch,
    circles: judged.map(({ circle }) => withoutFarPlaces(circle)),
    unqueued: events.length > 0 ? events.slice(-MAX_UNQUEUED) : undefined,
  };
}

/** Queues a timer unless one will come in time. That is before the write, so a crash costs a timer and never loses one. */
async function withTimer(ctx: Context, { userKey, now }: PresenceDraft, watch: PlaceWatch): Promise<PlaceWatch> {
  const never = Number.POSITIVE_INFINITY;
  const pending = watch.circles.flatMap(({ near }) => near.flatMap(({ standing }) => standing?.pending ?? []));
  const dueAt = Math.min(
    watch.unqueued ? now + REQUEST_LIFETIME_MS : never,
    ...pending.map(({ dueAt }) => dueAt + (watch.lagMs ?? 0)),
  );
  const queuedAt = watch.timerAt !== undefined && watch.timerAt > now ? watch.timerAt : undefined;
  // Each fix takes its own time to arrive, which must not cost a new timer each.
  const isCovered = dueAt === never || (queuedAt !== undefined && queuedAt <= dueAt + TIMER_SLACK_MS);
  const job: ReviewPlacesJob = { kind: 'review_places', userKey };
  return { ...watch, timerAt: !isCovered && (await scheduleIfPossible(ctx, job, dueAt)) ? dueAt : queuedAt };
}

/** After a circle's places have changed: forgets those that have moved or gone, and makes the next fix read the rest. */
export function withPlacesChanged(watch: PlaceWatch, { circleId, places, version }: PlacesItem): PlaceWatch {
  const circles = watch.circles.map((circle) =>
    circle.id === circleId && circle.version < version
      ? { ...circle, near: circle.near.filter((known) => places.some((place) => isSamePlacing(known, place))) }
      : circle,
  );
  return { ...watch, circles, clearing: undefined };
}

/** Where a member is, among one circle's places. Of several that overlap, it is the smallest. */
export function placeOfMember(
  { places: watch, tracks: [shown] }: Presence,
  circleId: string,
  openSince: number,
): Pick<MemberLocation, 'place_id' | 'place_since'> | undefined {
  const near = watch?.circles.find(({ id }) => id === circleId)?.near ?? [];
  const [place] = near
    .filter(({ standing }) => standing?.insideSince !== undefined)
    // While another device stands in for the one that is judged, the place must still fit the position that is shown.
    .filter((area) => shown?.id === watch?.device?.id || (shown?.fix && isWithin(area, shown.fix)))
    .sort((a, b) => a.radiusMeters - b.radiusMeters);
  const since = place?.standing?.insideSince ?? 0;
  return place && { place_id: place.id, place_since: since >= openSince ? since / 1000 : undefined };
}
