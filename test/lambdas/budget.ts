import { userAccount } from '../../lambdas/core/budget/bill.ts';
import { minuteOf } from '../../lambdas/core/budget/ledger.ts';
import { userWithId } from '../../lambdas/core/users/profile.ts';
import { viewersAccount } from '../../lambdas/features/feeds/accounts.ts';
import type { World } from './world.ts';

const minuteOfUser = (world: World, userId: string) => minuteOf(userAccount(userWithId(userId).key), world.now);

/** Moves the clock on to the start of the user's next minute. */
export const startMinute = (world: World, userId: string) => world.wait(minuteOfUser(world, userId).until - world.now);

/** The same for the viewers of a link with one page of seats, whose minutes depend on its random code. */
export const startViewersMinute = (world: World, shareCode: string) =>
  world.wait(minuteOf(viewersAccount(shareCode, 0), world.now).until - world.now);

/** Starts a minute in which the user has only this much of their budget left. */
export async function spendBudget(world: World, userId: string, left = 0) {
  await startMinute(world, userId);
  await world.ctx.live.put({ ...minuteOfUser(world, userId).key, spent: world.ctx.config.budgetPerMinute - left });
}

export const spentBy = (world: World, userId: string): number =>
  world.tables.get('live', minuteOfUser(world, userId).key)?.spent ?? 0;
