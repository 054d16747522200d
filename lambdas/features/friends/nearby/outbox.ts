import type { FriendNews, ServerMessage } from '../../../../protocol/server-messages.ts';
import type { Context } from '../../../core/context.ts';
import { type FriendSocket, onScreenSockets } from '../../../core/presence/presence.ts';
import { allFinished } from '../../../platform/parallel.ts';
import { type Push, pushAll, reportGone } from '../../../platform/sockets/push.ts';
import { scheduleIfPossible } from '../../../platform/timers.ts';
import { type Clock, diffVisibility, type NewsPush, pushesOf, type Scenes } from './diff.ts';
import { inFrames } from './frames.ts';
import { asLeanNews } from './lean-list.ts';

export type ViewerAndFriend = [viewerKey: string, friendKey: string];

/** Asks for a mobile push to each viewer. The job checks again that they want it and may see that friend. */
export interface FriendArrivalsJob {
  kind: 'friend_arrivals';
  pairs: ViewerAndFriend[];
}

/** What one change has to tell. */
export interface Outbox {
  pushes: NewsPush[];
  /** Each is wanted only if all of the viewer's `onScreenSockets` prove gone, as after a lost `$disconnect`. */
  alerts: { pair: ViewerAndFriend; onScreenSockets: FriendSocket[] }[];
}

export const emptyOutbox = (): Outbox => ({ pushes: [], alerts: [] });

/** Adds what a viewer must be told of one friend. */
export function addNews(
  outbox: Outbox,
  pair: ViewerAndFriend,
  [before, after]: Scenes,
  clock: Clock,
  newSocketId?: string,
): void {
  const news = diffVisibility(before, after, clock);
  const { viewer } = after;
  outbox.pushes.push(...pushesOf(news, viewer, clock.now, newSocketId));
  if (news?.kind === 'arrival' && viewer.profile.arrivalAlerts) {
    outbox.alerts.push({ pair, onScreenSockets: onScreenSockets(viewer, clock.now) });
  }
}

/** The alerts' pairs whose viewer has nothing on screen but sockets that are `gone`. */
export const pairsOffScreen = (alerts: Outbox['alerts'], gone: Set<string>) =>
  alerts.filter((alert) => alert.onScreenSockets.every(({ id }) => gone.has(id))).map(({ pair }) => pair);

const byFriend = (a: FriendNews, b: FriendNews) =>
  Number(a.friend_id > b.friend_id) - Number(a.friend_id < b.friend_id);

/** A lean socket gets all its news in one frame, or in as few as hold it. */
function framesOf(pushes: NewsPush[]): Push[] {
  const frames: Push[] = [];
  const batches = new Map<string, FriendNews[]>();
  for (const { socket, message } of pushes) {
    if (!socket.isLean) frames.push({ socketId: socket.id, message });
    else if (!batches.get(socket.id)?.push(message)) batches.set(socket.id, [message]);
  }
  for (const [socketId, news] of batches) {
    // The order in which friends were read could tell of those who are not shown.
    const lean = news.sort(byFriend).map(asLeanNews);
    const messages: ServerMessage[] =
      lean.length === 1 ? lean : inFrames(lean).map((part) => ({ type: 'batch', messages: part }));
    for (const message of messages) frames.push({ socketId, message });
  }
  return frames;
}

/** Never throws: the change has been made, and the next list heals whatever is lost here. */
export async function sendOutbox(ctx: Context, { pushes, alerts }: Outbox): Promise<void> {
  const mayBeLost = pushes.every(({ isMove }) => isMove);
  const gone = new Set(await pushAll(ctx, framesOf(pushes), { mayBeLost }));
  const pairs = pairsOffScreen(alerts, gone);
  await allFinished([
    pairs.length > 0 && scheduleIfPossible<FriendArrivalsJob>(ctx, { kind: 'friend_arrivals', pairs }),
    reportGone(ctx, [...gone]),
  ]);
}
