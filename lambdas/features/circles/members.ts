/** Making and deleting circles, and changing who is in them. */
import { MAX_MEMBERS } from '../../../protocol/circles.ts';
import { AppError } from '../../../protocol/errors.ts';
import { isOverBudget } from '../../core/budget/bill.ts';
import type { Context } from '../../core/context.ts';
import { tellStateChanged } from '../../core/state-changed.ts';
import { undoWhereErased } from '../../core/users/erased.ts';
import { beingErased, readProfiles, type User } from '../../core/users/profile.ts';
import { allFinished, inParallel } from '../../platform/parallel.ts';
import { scheduleFirstRepair, scheduleRepair } from '../../platform/timers.ts';
import { announceJoins } from './announce-joins.ts';
import { circleHooks } from './hooks.ts';
import { relistCircle, reserveCircle } from './own-circles.ts';
import { finishSharing } from './sharing.ts';
import {
  type Access,
  type CircleItem,
  type MemberEvent,
  memberOf,
  newCircleId,
  PARALLEL_MEMBERS,
  readCircle,
  rewriteCircle,
} from './store.ts';
import { tellCircleChanged, tellParted } from './tell-members.ts';

/** Finishes a change of members whose request died half-way. */
interface FinishCircleJob {
  kind: 'finish_circle';
  circleId: string;
  /** Those who were about to join. */
  userKeys: string[];
}

type Draft = Omit<CircleItem, 'version'>;

function withMembers(circle: Draft, users: User[], joinedAt: number, askedAt?: number): Draft {
  const added = users.filter(({ key }) => !memberOf(circle, key)).map(({ id, key }) => ({ id, key, joinedAt }));
  if (circle.members.length + added.length > MAX_MEMBERS) {
    throw new AppError('limit_reached', `A circle has at most ${MAX_MEMBERS} members. One must leave first.`);
  }
  const events = added.map((member): MemberEvent => ({ kind: 'joined', member, askedAt }));
  return { ...circle, members: [...circle.members, ...added], untold: [...circle.untold, ...events] };
}

/** An owner's invitations leave with them, and a circle ends with its last member. */
function withoutMembers(circle: CircleItem, userKeys: string[]): Draft {
  const leaving = circle.members.filter(({ key }) => userKeys.includes(key));
  const members = circle.members.filter((member) => !leaving.includes(member));
  return {
    ...circle,
    members,
    invitations: members[0] === circle.members[0] ? circle.invitations : [],
    untold: [...circle.untold, ...leaving.map((member): MemberEvent => ({ kind: 'left', member }))],
    isDeleted: members.length === 0 || undefined,
  };
}

/**
 * Adds users to the circle that `admit` gives, or throws. `admit` may run more than once. `askedAt` is for an admin,
 * who may name users that have never called.
 */
export async function addMembers(
  ctx: Context,
  circleId: string,
  users: User[],
  admit: (stored: CircleItem | undefined) => Draft,
  askedAt?: number,
): Promise<CircleItem> {
  const userKeys = users.map(({ key }) => key);
  await scheduleRepair<FinishCircleJob>(ctx, { kind: 'finish_circle', circleId, userKeys });
  let circle: CircleItem | undefined;
  try {
    await inParallel(userKeys, (key) => reserveCircle(ctx, key, circleId), PARALLEL_MEMBERS);
    circle = await rewriteCircle(ctx, circleId, (stored, version) =>
      withMembers(admit(stored), users, version, askedAt),
    );
  } catch (error) {
    if (error instanceof AppError) await finishCircle(ctx, { circleId, userKeys });
    throw error;
  }
  const erasedKeys = await tellEvents(ctx, circle);
  if (!circle || erasedKeys.some((key) => userKeys.includes(key))) throw beingErased();
  return circle;
}

/** The first of the users is its owner. */
export function createCircle(ctx: Context, name: string, users: User[], askedAt?: number): Promise<CircleItem> {
  const id = newCircleId();
  const empty = { id, name, members: [], invitations: [], untold: [] };
  return addMembers(ctx, id, users, (stored) => stored ?? empty, askedAt);
}

/** Removes one member or, with no `userKey`, deletes the circle. Nobody is shown anything more from the first write on. */
export async function removeMembers(ctx: Context, circleId: string, access: Access, userKey?: string): Promise<void> {
  const found = await readCircle(ctx, circleId);
  // The request may be a retry, by someone whom its first attempt took out of the circle.
  if (found?.isDeleted || (userKey && !memberOf(found, userKey))) await tellEvents(ctx, found);
  access(found);
  if (isOverBudget(ctx) && userKey && !memberOf(found, userKey)) return;
  const job: FinishCircleJob = { kind: 'finish_circle', circleId, userKeys: [] };
  await allFinished([scheduleFirstRepair(ctx, job), scheduleRepair(ctx, job)]);
  const circle = await rewriteCircle(ctx, circleId, (stored) => {
    const circle = access(stored);
    const everyone = circle.members.map(({ key }) => key);
    if (!userKey) return withoutMembers(circle, everyone);
    return memberOf(circle, userKey) && withoutMembers(circle, [userKey]);
  });
  await tellEvents(ctx, circle);
}

/** For an erasure, which is tried again until it has finished. */
export async function leaveCircle(ctx: Context, circleId: string, userKey: string): Promise<void> {
  await rewriteCircle(
    ctx,
    circleId,
    (stored) => stored && memberOf(stored, userKey) && withoutMembers(stored, [userKey]),
  );
  await finishCircle(ctx, { circleId, userKeys: [userKey] });
}

export async function renameCircle(ctx: Context, circleId: string, access: Access, name: string): Promise<void> {
  const { members = [] } = (await rewriteCircle(ctx, circleId, (stored) => ({ ...access(stored), name }))) ?? {};
  const keys = members.map(({ key }) => key);
  await allFinished([tellCircleChanged(ctx, circleId, members), tellStateChanged(ctx, keys, 'circles')]);
}

/** After a change that did finish, this only reads. */
export async function finishCircle(ctx: Context, { circleId, userKeys }: Omit<FinishCircleJob, 'kind'>) {
  await tellEvents(ctx, await readCircle(ctx, circleId));
  await inParallel(userKeys, (key) => relistCircle(ctx, key, circleId), PARALLEL_MEMBERS);
}

const eventId = ({ kind, member }: MemberEvent) => `${kind}:${member.key}:${member.joinedAt}`;

/** Does all that follows from the recorded joins and departures, and clears them. Returns whose join an erasure undid. */
async function tellEvents(ctx: Context, circle: CircleItem | undefined): Promise<string[]> {
  if (!circle?.untold.length) return [];
  const { id, members, untold } = circle;
  const joins = untold.filter(({ kind }) => kind === 'joined');
  const departed = untold.filter(({ kind }) => kind === 'left').map(({ member }) => member);
  const keys = [...new Set(untold.map(({ member }) => member.key))];
  if (departed.length > 0) await tellParted(ctx, id, departed);

  await inParallel(keys, (key) => relistCircle(ctx, key, id), PARALLEL_MEMBERS);
  const profiles = await readProfiles(ctx, keys);
  let erasedKeys: string[] = [];
  const writes = joins.map(({ member, askedAt }) => ({ userKey: member.key, since: askedAt }));
  await undoWhereErased(profiles, writes, async (erased) => {
    erasedKeys = erased.map(({ userKey }) => userKey).filter((key) => memberOf(circle, key));
  });
  if (erasedKeys.length > 0) {
    await tellEvents(ctx, await rewriteCircle(ctx, id, (stored) => stored && withoutMembers(stored, erasedKeys)));
    return erasedKeys;
  }

  const afterLeaving = async ({ key }: User) => {
    await finishSharing(ctx, { circleId: id, userKey: key });
    await inParallel(circleHooks(ctx), async (feature) => feature.onMemberLeft?.(ctx, id, key));
  };
  const tellFeatures = (key: string) =>
    inParallel(circleHooks(ctx), async (feature) => feature.onCirclesChanged?.(ctx, key));
  await inParallel(departed, afterLeaving, PARALLEL_MEMBERS);
  await allFinished([
    circle.isDeleted && inParallel(circleHooks(ctx), async (feature) => feature.onCircleDeleted?.(ctx, id)),
    announceJoins(ctx, circle, joins),
    inParallel(keys, tellFeatures, PARALLEL_MEMBERS),
    tellCircleChanged(ctx, id, [...members, ...departed]),
    // The owner's role or invitations may have changed.
    tellStateChanged(ctx, [...keys, ...members.slice(0, 1).map(({ key }) => key)], 'circles'),
  ]);

  const told = untold.map(eventId);
  await rewriteCircle(
    ctx,
    id,
    (stored) => stored && { ...stored, untold: stored.untold.filter((event) => !told.includes(eventId(event))) },
  );
  return [];
}
