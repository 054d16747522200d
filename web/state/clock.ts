// The server's time. A session has it only from its socket, but the page works without one too.
import { ServerClock } from '../../client/clock.ts';
import type { Session } from '../../client/index.ts';

const byReplies = new ServerClock();

/** `fetch` for the API. It notes the `Date` of each reply, which gives the server's time to within a second. */
export const fetchNotingTime: typeof fetch = async (...request) => {
  const response = await fetch(...request);
  const serverMs = Date.parse(response.headers.get('date') ?? '');
  if (serverMs) byReplies.note(serverMs, true);
  return response;
};

/** Epoch milliseconds. A loaded nearby list shows that the session has heard the time, which it knows more exactly. */
export const serverNow = (session: Session) => (session.nearby.get().loaded ? session.serverNow() : byReplies.now());
