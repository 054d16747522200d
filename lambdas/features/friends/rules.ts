import { AppError } from '../../../protocol/errors.ts';
import type { FriendChange } from '../../../protocol/friends.ts';
import { relationshipOf, type Side, type Sides } from './pair.ts';
import { entryKeys, type FriendsRecord, keysWith, relationshipWith } from './record.ts';
import { isFriend, statusOf } from './relationship.ts';

const MAX_PENDING = 200;
const MAX_BLOCKS = 5000;
/** With tombstones. Leaves a quarter of DynamoDB's 400 KB free, so that a removal or a block always fits. */
const MAX_ENTRIES = 15_000;

const onlyBlock = ({ blocks, otherId }: Side): Side => (blocks ? { blocks, otherId } : {});

export const put =
  (theirId: string, { close, label }: FriendChange) =>
  ({ mine, theirs }: Sides): Sides => {
    if (mine.blocks) throw new AppError('forbidden', 'You have blocked this user. Unblock them first.');
    const marks = { close: close ?? mine.close, label: label ?? mine.label };
    return { mine: { ...mine, otherId: theirId, wants: true, ...marks }, theirs };
  };

export const remove = ({ mine, theirs }: Sides): Sides => ({ mine: onlyBlock(mine), theirs: onlyBlock(theirs) });

export const block = (theirId: string) => (sides: Sides) =>
  sides.mine.blocks ? sides : { mine: { otherId: theirId, blocks: true }, theirs: onlyBlock(sides.theirs) };

/** A request made during the block stays dropped. */
export const unblock = (sides: Sides): Sides =>
  sides.mine.blocks ? { mine: {}, theirs: onlyBlock(sides.theirs) } : sides;

export const markFriend = (marks: Pick<Side, 'close' | 'muted'>) => (sides: Sides) =>
  isFriend(relationshipOf(sides)) ? { ...sides, mine: { ...sides.mine, ...marks } } : sides;

export const join =
  (myId: string, theirId: string) =>
  ({ mine, theirs }: Sides): Sides => {
    if (mine.blocks || theirs.blocks) throw new AppError('forbidden', 'One of these users has blocked the other.');
    return { mine: { ...mine, otherId: theirId, wants: true }, theirs: { ...theirs, otherId: myId, wants: true } };
  };

/** Another user's block is theirs, and stays: erasure must not be a way round it. */
export const erase = ({ theirs }: Sides): Sides => ({ mine: {}, theirs: onlyBlock(theirs) });

function checkRoom(count: number, limit: number, message: string): void {
  if (count >= limit) throw new AppError('limit_reached', message);
}

export function checkRoomForFriend(friendCount: number, maxFriends: number): void {
  checkRoom(friendCount, maxFriends, `A user can have at most ${maxFriends} friends. One must be removed first.`);
}

function checkRoomForEntry(record: FriendsRecord): void {
  checkRoom(entryKeys(record).length, MAX_ENTRIES, 'Too many friendships changed in the last hour. Try again later.');
}

/** Throws if putting `theirKey` would pass a limit. The answer is the same whether or not they block the caller. */
export function checkRoomToPut(mine: FriendsRecord, theirs: FriendsRecord, theirKey: string, maxFriends: number): void {
  const status = statusOf(relationshipWith(mine, theirKey));
  if (status !== 'none' && status !== 'incoming') return;
  checkRoomForFriend(keysWith(mine, 'friends').length, maxFriends);
  if (status === 'incoming') {
    checkRoomForFriend(keysWith(theirs, 'friends').length, maxFriends);
    return;
  }
  checkRoom(keysWith(mine, 'outgoing').length, MAX_PENDING, `You have ${MAX_PENDING} open requests. Cancel one first.`);
  checkRoom(keysWith(theirs, 'incoming').length, MAX_PENDING, `This user has ${MAX_PENDING} open requests. Try later.`);
  checkRoomForEntry(mine);
  checkRoomForEntry(theirs);
}

export function checkRoomToBlock(mine: FriendsRecord, theirKey: string): void {
  if (statusOf(relationshipWith(mine, theirKey)) !== 'none') return;
  checkRoom(keysWith(mine, 'blocked').length, MAX_BLOCKS, `You have blocked ${MAX_BLOCKS} users. Unblock one first.`);
  checkRoomForEntry(mine);
}
