// The server's time. A session has it only from its socket, but the page works without one too.
import { ServerClock } from '../../client/clock.ts';
import type { Session } from '../../client/index.ts';

const byReplies = new ServerClock();
const haveHeardTime = new WeakSet<Session>();

/** `fetch` for the API. It notes the `Date` of each reply, which gives the server's time to within a second. */
export const fetchNotingTime: typeof fetch = async (...request) => {
  const response = await fetch(...request);
  const serverMs = Date.parse(response.headers.get('date') ?? '');
  if (serverMs) byReplies.note(serverMs, true);
  return response;
};

/** Epoch milliseconds. Once a session has had a nearby list, it has heard the time, and knows it more exactly. */
export function serverNow(session: Session): number {
  if (session.nearby.get().loaded) haveHeardTime.add(session);
  return haveHeardTime.has(session) ? session.serverNow() : byReplies.now();
}
