import { allFinished } from '../../platform/parallel.ts';
import { announce } from '../announce.ts';
import type { Context } from '../context.ts';
import type { Intent, PresenceChange, RecordedFixes } from '../position-change.ts';
import type { Presence } from './presence.ts';
import { commitPresence } from './presence-store.ts';
import { queueReview } from './review-timer.ts';

type Edit<Result> = (presence: Presence, now: number) => Result | Promise<Result>;

/** Writes a change of presence, with each feature's amendments. `announce` must follow. */
export async function writePresenceChange(
  ctx: Context,
  userKey: string,
  edit: Edit<{ presence?: Presence; fixes?: RecordedFixes }>,
  options?: { mayGuess: boolean },
): Promise<PresenceChange> {
  const decide = async (before: Presence, now: number, version: number) => {
    const { presence, fixes } = await edit(before, now);
    if (!presence) return { fixes };
    let after: Presence = { ...presence, reviewAt: await queueReview(ctx, userKey, presence, now) };
    const plans = [];
    for (const feature of ctx.features) {
      const amended =
        feature.beforeWrite && (await feature.beforeWrite(ctx, { userKey, before, after, now, version, fixes }));
      after = amended?.presence ?? after;
      plans.push(amended?.plan);
    }
    return { presence: after, fixes, plans, alongside: allFinished(plans) };
  };
  const { decision, ...write } = await commitPresence(ctx, userKey, decide, options);
  return { ...write, owner: { kind: 'user', key: userKey }, fixes: decision.fixes, plans: decision.plans };
}

/** Changes presence and tells everyone whom it concerns. `edit` may run more than once, and may return nothing. */
export async function changePresence(
  ctx: Context,
  userKey: string,
  edit: Edit<Presence | undefined>,
  intent: Intent = {},
) {
  const change = await writePresenceChange(ctx, userKey, async (before, now) => ({
    presence: await edit(before, now),
  }));
  await announce(ctx, { ...change, ...intent });
  return change;
}
