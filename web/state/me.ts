import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Client, NearbyErrorCode, PublicConfig, Session } from '../../client/index.ts';
import { describeEvent } from '../circles/words.ts';
import { everyoneOf } from '../map/everyone.ts';
import type { Frame } from '../map/use-camera.ts';
import type { Account } from '../sign-in/account.ts';
import { messageOf } from '../ui/errors.ts';
import { type Loaded, useObserved, useWatched } from '../ui/hooks.ts';
import { toast } from '../ui/toasts.tsx';
import { chosenUnits } from '../ui/units.ts';
import { type MyCircle, useCircles } from './circles.ts';
import { serverNow } from './clock.ts';
import { isWithinHours } from './hours.ts';
import { useSession, useSessionEvent } from './live.ts';
import { namedCircle, namedFriends, namedNearby, namesIn } from './names.ts';
import { usePosition } from './position.ts';
import { useReminders } from './reminders.tsx';
import { useReservationChanges } from './reservations.ts';
import { useSettingsChanges } from './settings.ts';
import { type FirstLoad, MyStore } from './store.ts';

/** These last, and would come again with every fix. The list and the header say so instead. */
const SHOWN_ELSEWHERE: NearbyErrorCode[] = ['sharing_off', 'location_unavailable', 'disconnected', 'timeout'];

export interface SignedIn extends FirstLoad {
  config: PublicConfig;
  account: Account;
  client: Client;
}

/** What a panel puts on the map in place of the nearby friends. */
interface Scene extends Frame {
  layer: ComponentChildren;
  /** Keeps the friends' pins, and adds those of my circles' members. */
  showsEveryone?: boolean;
}

/** A list without what has ended by the server's clock. It waits for the nearby list, which brings the exact time. */
function useUnended<Item>(session: Session, list: Loaded<Item[]>, endSeconds: (item: Item) => number): Loaded<Item[]> {
  const hasEnded = (item: Item) => session.nearby.get().loaded && endSeconds(item) <= serverNow(session) / 1000;
  const unended = () => list.value?.filter((item) => !hasEnded(item));
  const count = useWatched(() => unended()?.length);
  return useMemo(() => ({ ...list, value: unended() }), [list, count]);
}

function useNews(session: Session): void {
  useSessionEvent(session, 'friendship', ({ type, friend_name }) => {
    if (type === 'friend_request') toast(`${friend_name} wants to be friends.`);
    if (type === 'friend_added') toast(`You and ${friend_name} are now friends.`);
  });
  useSessionEvent(session, 'placeEvent', (event) => toast(`${describeEvent(event, event.name)}.`, 'alert'));
  useSessionEvent(session, 'error', (error) => {
    if (!SHOWN_ELSEWHERE.includes(error.code)) toast(messageOf(error), 'error');
  });
}

/** All that the panels and the map share. */
export function useMeState(start: SignedIn) {
  const { config, account, client } = start;
  const [scene, setScene] = useState<Scene>();
  const { session, connection, reconnect } = useSession(client, account);
  const store = useMemo(() => new MyStore(client, start), [client]);
  useEffect(() => store.follow(session), [session]);
  useNews(session);

  const stored = useObserved(store.snapshot);
  const user = stored.user.value ?? start.user;
  const settings = stored.settings.value ?? start.settings;
  useLayoutEffect(() => chosenUnits.set(settings.units), [settings.units]);

  const live = useCircles(session, stored.circles);
  const othersIn = (all: MyCircle[] = []) =>
    all.flatMap(({ members }) => members).filter(({ user_id }) => user_id !== user.user_id);
  const names = useMemo(() => namesIn(stored, othersIn(live.circles)), [stored.friends, stored.blocks, live.circles]);
  const circles = useMemo(
    () => ({ ...stored.circles, value: live.circles?.map((circle) => namedCircle(circle, names)) }),
    [stored.circles, names],
  );
  const friends = useMemo(
    () => ({ ...stored.friends, value: stored.friends.value && namedFriends(stored.friends.value, names) }),
    [names],
  );
  const list = useObserved(session.nearby);
  const nearby = useMemo(() => namedNearby(list, names), [list, names]);

  // Nothing is pushed when a time passes, so these follow the server's clock.
  const links = useUnended(session, stored.links, (link) => link.expires_at);
  const reservations = useUnended(session, stored.reservations, (reservation) => reservation.ends_at);
  const isPaused = useWatched(() => (settings.paused_until ?? 0) > serverNow(session) / 1000);
  const isInHours = useWatched(() => !settings.schedule || isWithinHours(settings.schedule, serverNow(session)));
  useReminders(session, stored.reservations);

  const hasLinks = Boolean(links.value?.length);
  const sharesWithCircle = Boolean(circles.value?.some(({ sharing }) => sharing !== 'off'));
  const sharesWithFriends = settings.enabled && !isPaused && isInHours;
  const position = usePosition(session, stored.location, {
    userId: user.user_id,
    markerStart: account.markerStart,
    startsAtMarker: account.startsAtMarker && stored.devices.value?.length === 0 && stored.location.value === null,
    isWanted: sharesWithFriends || ((hasLinks || sharesWithCircle) && !isPaused),
  });
  const everyone = useMemo(
    () => everyoneOf(nearby.friends, othersIn(circles.value), position.place),
    [nearby, circles, position.place?.lat, position.place?.lng],
  );

  // The server doesn't tell this device of a position that it gave itself, nor that such a one has run out.
  useEffect(() => {
    if (nearby.reason === 'no_position') stored.location.reload();
  }, [nearby.reason]);

  // Any call on the session would bring it back from an eviction, which is for the user to ask.
  useEffect(() => {
    if (connection.status === 'open') session.catchUp();
  }, [JSON.stringify(settings), sharesWithFriends, sharesWithCircle, isPaused, links.value?.length]);

  return {
    ...{ config, account, client, session, connection, reconnect, scene, setScene },
    ...{ ...stored, user, settings, friends, links, reservations, circles, nearby, everyone, names, position },
    ...{ isPaused, isInHours, hasLinks, sharesWithFriends, sharesWithCircle },
    /** Whether the last attempt to read who may see me failed, so that what the page shows may no longer be so. */
    isInDoubt: Boolean(stored.settings.error ?? links.error ?? circles.error),
    isBlocked: (id: string) => Boolean(stored.blocks.value?.some(({ user_id }) => user_id === id)),
    write: store.write,
    /** `write`, for a change to a circle, its members or its places. */
    writeCircles: <Result>(change: Promise<Result>) => store.write('circles', change.finally(live.refreshCircles)),
    refreshCircles: live.refreshCircles,
    ...useSettingsChanges(client, store),
    ...useReservationChanges(client, session, store),
  };
}

export type Me = ReturnType<typeof useMeState>;

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error('A panel was rendered outside the signed-in page.');
  return me;
}

/** Shows a scene for as long as the calling panel is open. */
export function useScene(make: () => Scene | undefined, inputs: unknown[]): void {
  const { setScene } = useMe();
  useEffect(() => {
    setScene(make());
    return () => setScene(undefined);
  }, inputs);
}
