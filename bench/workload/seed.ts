import pMap from 'p-map';
import type { Context } from '../../lambdas/core/context.ts';
import { NEW_PROFILE, rewriteProfile } from '../../lambdas/core/users/profile.ts';
import { relationshipOf } from '../../lambdas/features/friends/pair.ts';
import { recordKey } from '../../lambdas/features/friends/record.ts';
import { toEntry } from '../../lambdas/features/friends/relationship.ts';
import type { Person } from './people.ts';

const FRIENDS = relationshipOf({ mine: { wants: true }, theirs: { wants: true } });

/** Opts everyone in and writes their friends records whole. The pairs' own items are left out: no update reads them. */
export async function seed(ctx: Context, people: Person[]): Promise<void> {
  const entry = toEntry(FRIENDS, ctx.now());
  const settings = { ...NEW_PROFILE.settings, mode: 'friends' } as const;
  const store = async ({ id, key, name, friends, absentFriends }: Person) => {
    await rewriteProfile(ctx, key, (profile) => ({ ...profile, id, name, nameIssuedAt: 0, settings }));
    const entries = Object.fromEntries([...friends, ...absentFriends].map((friend) => [friend.key, entry]));
    await ctx.durable.put({ ...recordKey(key), ...entries, revision: 1, v: 1 });
  };
  await pMap(people, store, { concurrency: 8 });
}
