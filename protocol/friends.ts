import * as z from 'zod';
import { latitude, longitude } from './fix.ts';
import { radiusMiles } from './settings.ts';
import { blankable, flag, name, nextCursor, paging, rejection, userId, userIdParam } from './values.ts';

export const nearbyQuery = z.object({
  radius: blankable(radiusMiles).describe("Miles, from 0.1 to 12,500. The user's own unless given."),
  lat: blankable(latitude).describe('With `lng`: look from here, and not from my own position.'),
  lng: blankable(longitude).describe('With `lat`.'),
});

export const listQuery = z.object(paging(1000));
export type ListQuery = z.output<typeof listQuery>;

export const friendChange = z.strictObject({
  close: z.boolean().optional().describe('Whether they see me in `close_friends` mode. Left as it is if missing.'),
  label: blankable(name).describe('My own name for someone I ask, listed while the request waits. They never see it.'),
});

export type FriendChange = z.output<typeof friendChange>;

export const friendStatus = z.object({
  friend_id: z.string(),
  status: z.enum(['requested', 'friends']).describe('`friends` once each has put the other.'),
});
export type FriendStatus = z.output<typeof friendStatus>;

export const friend = z.object({
  friend_id: z.string(),
  friend_name: z.string(),
  avatar_url: z.string().optional(),
  close: z.boolean().describe('Whether I marked them close.'),
  subscribed: z.boolean().describe('False after my `unsubscribe`.'),
  label: z.string().optional().describe('In `outgoing`: the name that I gave with my request.'),
});
export type Friend = z.output<typeof friend>;

export const friendList = z.object({
  friends: z.array(friend),
  incoming: z.array(friend).describe('Those who have asked me.'),
  outgoing: z.array(friend).describe('A name shows only once its owner has accepted.'),
  next_cursor: nextCursor,
});
export type FriendList = z.output<typeof friendList>;

const block = z.object({
  user_id: z.string(),
  name: z.string().optional().describe('What I knew them by when I blocked them, until their data is erased.'),
});
export type Block = z.output<typeof block>;

export const blockList = z.object({ blocks: z.array(block), next_cursor: nextCursor });
export type BlockList = z.output<typeof blockList>;

export const adminFriendParams = userIdParam.extend({ friend_id: userId });
export const adminBlockParams = userIdParam.extend({ user_id: userId });

export const closeMark = z.strictObject({
  close: flag.describe('Whether this friend sees the user in `close_friends` mode.'),
});

const MAX_IMPORT_PAIRS = 1000;

const PAIR_FORM = 'Each pair must be an array of two user IDs, of 1 to 128 characters each.';

/** A fault in one of the two has only an index for a name, so all faults get the one message. */
const pairedId = userId.catch('');
export const userPair = z
  .tuple([pairedId, pairedId], { error: PAIR_FORM })
  .refine((ids) => ids.every(Boolean), PAIR_FORM);

/** Pairs are checked one by one, so that a bad one is rejected alone. */
const pairs = z.array(z.unknown().describe('Two user IDs, such as ["a","b"].')).default([]);

export const friendshipImport = z
  .strictObject({ add: pairs, remove: pairs })
  .refine(
    ({ add, remove }) => add.length + remove.length <= MAX_IMPORT_PAIRS,
    `At most ${MAX_IMPORT_PAIRS} pairs fit in add and remove together. Split the request.`,
  );

export const importResult = z.object({ added: z.int(), removed: z.int(), rejected: z.array(rejection) });
export type ImportResult = z.output<typeof importResult>;
