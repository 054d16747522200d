/** The way in for a source ID's fixes, whether it is a courier's or a session's own. */
import { AppError } from '../../../protocol/errors.ts';
import type { Context } from '../../core/context.ts';
import { type Delivery, isSocketTrack, trackIdOf } from '../../core/fixes/delivery.ts';
import { type DeviceTrack, withoutFix } from '../../core/fixes/device-tracks.ts';
import { latestTimeOf, timeOf } from '../../core/fixes/fix-times.ts';
import type { Admit, CommitFixes } from '../../core/fixes/record-fixes.ts';
import type { PositionChange } from '../../core/position-change.ts';
import { compareAndSwap } from '../../platform/store/compare-and-swap.ts';
import { feedKey, sessionItems, type TrackingFeed, tracksOf } from '../feeds/feed.ts';
import { readAudience, type Seat } from '../feeds/seats.ts';
import { asCarrier } from '../feeds/view.ts';
import { type Carrier, legsOf } from '../trips/carrier.ts';
import { COURIER_FRESH_MS, type CourierItem, courierItems, courierKey, readCourier } from '../trips/courier-item.ts';
import { afterFixes, type Leg, legFor } from '../trips/leg.ts';
import { ownTracks } from '../trips/sight.ts';
import { courierOf, scopeOf } from '../trips/terms.ts';
import { type Source, sessionIdWith, unknownKey } from './keys.ts';
import { recordLegs, tellMilestones } from './milestones.ts';
import { stillOpen } from './sessions.ts';
import { type FixWrite, tellOfCouriersFix, tellOfFix } from './tell-viewers.ts';

type SessionWithSeats = TrackingFeed & { seats: Seat[] };

type CourierChange = PositionChange & { write: FixWrite } & (
    | { courier: CourierItem }
    | { session: TrackingFeed; before: SessionWithSeats }
  );

export const unknownCourierKey = () =>
  new AppError('unauthorized', "The courier's source ID is wrong, or the courier has been deleted. Ask for a new one.");

async function readWithSeats(ctx: Context, sessionId: string | undefined): Promise<SessionWithSeats | undefined> {
  const { feed, seats = [] } = sessionId ? await readAudience(ctx, sessionId) : {};
  return feed?.kind === 'session' ? { ...feed, seats } : undefined;
}

/** A session's first source ID names it. One from a repeated creation takes a look-up. */
const findSession = async (ctx: Context, { id }: Source) =>
  (await readWithSeats(ctx, id)) ?? readWithSeats(ctx, await sessionIdWith(ctx, 'source', id));

function takingFixes(session: SessionWithSeats | undefined, now: number): SessionWithSeats {
  if (!session) throw unknownKey('source');
  if (!courierOf(stillOpen(session, now))) return session;
  throw new AppError('unauthorized', "This session now follows a courier. Report with the courier's source_id.");
}

/** Throws unless the source may write. Returns it with the ID of what it writes to. */
export async function checkSource(ctx: Context, source: Source): Promise<Source> {
  if (!source.isCourier) return { id: takingFixes(await findSession(ctx, source), ctx.now()).id };
  if (await readCourier(ctx, source.id)) return source;
  throw unknownCourierKey();
}

/** Commits fixes in two round trips, unless another write comes in between them. */
export const toSource = (source: Source): CommitFixes<CourierChange> =>
  (source.isCourier ? toCourier : toSession)(source);

const toSession =
  (source: Source): CommitFixes<CourierChange> =>
  async (ctx, admit, delivery) => {
    const first = takingFixes(await findSession(ctx, source), ctx.now());
    const { id } = first;
    const read = async (attempt: number) => (attempt === 0 ? first : readWithSeats(ctx, id));
    const decide = async (stored: SessionWithSeats | undefined) => {
      const before = takingFixes(stored, ctx.now());
      const legs = before.destination ? [legFor(id, scopeOf(before), legsOf(before))] : [];
      const carrier = { ...before, tracks: tracksOf(before) };
      const input = { admit, delivery, freshMs: before.locationTtlSeconds * 1000, userKey: before.ownerKey };
      const { update, fixes } = await withFixes(ctx, { id }, carrier, legs, input);
      return { update: { ...update, remove: [...(update.remove ?? []), 'last', 'order', 'source'] }, before, fixes };
    };
    const { item, before, fixes } = await compareAndSwap(ctx, sessionItems, feedKey(id), decide, { read });
    const session = item as TrackingFeed;
    const write = { before: asCarrier(before), after: asCarrier(session), ...seqsOf(ctx, session) };
    return { owner: { kind: 'courier', key: id }, fixes, write, session, before };
  };

const toCourier =
  (source: Source): CommitFixes<CourierChange> =>
  async (ctx, admit, delivery) => {
    const { item, before, fixes } = await compareAndSwap(ctx, courierItems, courierKey(source.id), async (before) => {
      if (!before || before.isDeleted) throw unknownCourierKey();
      const input = { admit, delivery, freshMs: COURIER_FRESH_MS };
      return { ...(await withFixes(ctx, source, before, legsOf(before), input)), before };
    });
    const courier = item as CourierItem;
    // A courier's trail is read only through their sessions, so it keeps nothing from the latest time with none.
    const busySince = Math.min(...legsOf(courier).map(({ since }) => since));
    const wasBusy = (at: number) => at <= (courier.idleSince ?? 0) || latestTimeOf(at, delivery.arrivedAt) > busySince;
    const toKeep = fixes.toKeep.filter((fix) => wasBusy(timeOf(fix)));
    const write = { before, after: courier, ...seqsOf(ctx, courier) };
    return { owner: { kind: 'courier', key: source.id }, fixes: { ...fixes, toKeep }, write, courier };
  };

const seqsOf = (ctx: Context, { version }: Carrier) => ({ seq: version, removalSeq: Math.max(ctx.now(), version) });

async function withFixes(
  ctx: Context,
  source: Source,
  carrier: Carrier,
  legs: Leg[],
  { admit, delivery, ...rules }: { admit: Admit; delivery: Delivery; freshMs: number; userKey?: string },
) {
  // Where viewers see only some fixes, what becomes of one must not depend on where an earlier, hidden one was.
  const hidesSome = source.isCourier === true || legs.length > 0;
  const tracks = tracksFor(delivery, carrier.tracks ?? [], hidesSome);
  const { log, fixes } = await admit(
    { rate: carrier.rate, tracks },
    { ...rules, showsStale: true, takesCoarse: hidesSome },
  );
  // A second device, such as a tablet at the depot, says nothing of the trips while it doesn't give the position.
  const sightings = log.tracks[0]?.id === trackIdOf(delivery) ? fixes.toJudge : [];
  const judged = legs.map((leg) =>
    afterFixes(leg, ownTracks(leg, log).length > 0 ? sightings : [], delivery.arrivedAt),
  );
  const change = await recordLegs(ctx, source, carrier, judged);
  return { update: { ...change, set: { ...change.set, ...log } }, fixes };
}

/**
 * A new socket is usually the same phone after a reconnect, so it doesn't wait for an earlier one to fall silent. With
 * `neverWaits`, no new device waits for any other. Nor is a new device ever taken for an idle one that lies nearby, since
 * an app that starts anew for each fix leaves a line of those behind.
 */
function tracksFor(delivery: Delivery, tracks: DeviceTrack[], neverWaits: boolean): DeviceTrack[] {
  if (tracks.some(({ id }) => id === trackIdOf(delivery))) return tracks;
  return tracks.map((track, rank) => {
    if (rank > 0) return withoutFix(track);
    const givesWay = neverWaits || (delivery.via === 'socket' && isSocketTrack(track));
    return givesWay ? { ...track, isTravelling: false } : track;
  });
}

const isCourierChange = (change: PositionChange): change is CourierChange => change.owner.kind === 'courier';

/** Sends the newest fix to the viewers who may see it, also to one who joined while it was being written. */
export async function publishToSessions(ctx: Context, change: PositionChange): Promise<void> {
  if (!isCourierChange(change)) return;
  if ('courier' in change) {
    await tellOfCouriersFix(ctx, change.courier, change.write);
    return tellMilestones(ctx, { id: change.courier.id, isCourier: true }, change.courier);
  }
  const { session, before } = change;
  const { seats } = session.joins === before.joins ? before : await readAudience(ctx, session.id);
  await tellOfFix(ctx, session, seats, change.write);
  await tellMilestones(ctx, { id: session.id }, session);
}
