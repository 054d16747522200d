import { render } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { watchDispatch } from '../client/index.ts';
import { HOME_URL, keyIn, useFragment } from './address.ts';
import { Board } from './dispatch/board.tsx';
import { InvalidLink, Loading, Splash, SplashNotice } from './ui/blocks.tsx';
import { useListener, useObserved } from './ui/hooks.ts';

const Ended = () => (
  <SplashNotice
    icon="hidden"
    title="This link has ended"
    text="It was revoked, or its time ran out. Ask for a new one."
  />
);

const Unreachable = () => (
  <SplashNotice icon="alert" title="Not connected" text="The server is out of reach. This page keeps trying." />
);

/** A large fleet's lists cost something to read, so a tab that nobody looks at reads them seldom. */
const startWatch = (key: string) =>
  watchDispatch({
    url: HOME_URL,
    key,
    get pollSeconds() {
      return document.hidden ? 60 : 5;
    },
  });

function Watching({ linkKey }: { linkKey: string }) {
  const watch = useMemo(() => startWatch(linkKey), []);
  const state = useObserved(watch.state);
  const { status, serverTime } = state;
  const hasLoaded = useRef(false);
  hasLoaded.current ||= serverTime !== undefined;

  useListener(document, 'visibilitychange', () => document.hidden || watch.refresh());
  useListener(window, 'online', () => watch.refresh());
  useEffect(() => () => watch.close(), [watch]);

  if (status === 'not_found') return <InvalidLink />;
  if (serverTime !== undefined) return <Board {...state} serverTime={serverTime} />;
  // The SDK drops the lists when the link's time is up, even with no connection.
  if (status === 'ended' || hasLoaded.current) return <Ended />;
  if (status === 'reconnecting') return <Unreachable />;
  return (
    <Splash>
      <Loading />
    </Splash>
  );
}

function Dispatch() {
  const key = keyIn(useFragment().fragment, 'key');
  return key ? <Watching key={key} linkKey={key} /> : <InvalidLink />;
}

render(<Dispatch />, document.body);
