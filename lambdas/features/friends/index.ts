import type { Feature } from '../../core/feature.ts';
import { isPresenceChange } from '../../core/position-change.ts';
import { friendMessages } from './messages.ts';
import { type FanOutPlan, fanOut, planFanOut } from './nearby/fan-out.ts';
import { foreseeArrivals } from './nearby/foresee-arrivals.ts';
import { payForHastyScan } from './nearby/hasty-scans.ts';
import { tellNewName } from './tell-lists.ts';
/** Friendships and blocks and, in `nearby/`, who is near. */
export const friends: Feature<FanOutPlan> = {
  routes: () => import('./routes.ts'),
  jobs: () => import('./jobs.ts'),
  erasure: () => import('./erase.ts'),
  messages: { user: friendMessages },
  messageCosts: {
    get_nearby: { weight: 'list' },
    set_view: { weight: 'list' },
    subscribe: { weight: 'lookup' },
    unsubscribe: { weight: 'lookup' },
  },
  async beforeWrite(ctx, draft) {
    await payForHastyScan(ctx, draft);
    return planFanOut(ctx, { ...draft, after: await foreseeArrivals(ctx, draft) });
  },
  async onPositionChanged(ctx, change, { plan, otherFeatures }) {
    if (!isPresenceChange(change)) return;
    if (plan) await fanOut(ctx, change, plan, otherFeatures);
    const { before, after, userKey } = change;
    if (after.profile.id && before.profile.name !== after.profile.name) await tellNewName(ctx, userKey);
  },
};
