import { render } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { getConfig, type ViewerState, view } from '../client/index.ts';
import { HOME_URL, keyIn, useFragment } from './address.ts';
import { MapView } from './map/map.tsx';
import { InvalidLink, SplashNotice } from './ui/blocks.tsx';
import { useLoaded, useObserved } from './ui/hooks.ts';
import { frameOfPosition, PositionLayers, PositionSheet } from './viewer/position.tsx';
import { frameOfTrip, TripLayers } from './viewer/trip-map.tsx';
import { TripEnded, TripSheet } from './viewer/trip-sheet.tsx';

function Ended({ reason }: { reason: ViewerState['endReason'] }) {
  const cause = reason && { revoked: 'Its owner stopped sharing.', expired: 'Its time ran out.' }[reason];
  return (
    <SplashNotice icon="hidden" title="This link has ended" text={`${cause ?? ''} The position is no longer shown.`} />
  );
}

const Full = () => (
  <SplashNotice
    icon="people"
    title="This link is full"
    text="It has as many viewers as it allows. Keep this page open, and it joins when someone leaves."
  />
);

function Feed({ credential }: { credential: { shareCode: string } | { clientId: string } }) {
  const viewer = useMemo(() => view({ url: HOME_URL, ...credential }), []);
  useEffect(() => () => viewer.close(), [viewer]);
  const config = useLoaded(() => getConfig({ url: HOME_URL }));
  const { status, location: fix, feed, trip, outcome, endReason } = useObserved(viewer.state);
  if (status === 'not_found') return <InvalidLink />;
  if (status === 'ended') return outcome || trip ? <TripEnded outcome={outcome} /> : <Ended reason={endReason} />;
  if (status === 'full') return <Full />;

  const shown = { fix, isFresh: status === 'live' };
  return (
    <main class="viewer" data-trip={Boolean(trip)}>
      <MapView styleUrl={config.value?.map_style_url} frame={trip ? frameOfTrip(trip, fix) : frameOfPosition(fix)}>
        {trip ? <TripLayers trip={trip} {...shown} /> : <PositionLayers {...shown} />}
      </MapView>
      {trip ? (
        <TripSheet viewer={viewer} status={status} trip={trip} />
      ) : (
        <PositionSheet viewer={viewer} status={status} fix={fix} feed={feed} />
      )}
    </main>
  );
}

function Viewer() {
  const { fragment } = useFragment();
  const [shareCode, clientId] = [keyIn(fragment, 'share'), keyIn(fragment, 'client_id')];
  const credential = shareCode ? { shareCode } : clientId && { clientId };
  return credential ? <Feed key={String(fragment)} credential={credential} /> : <InvalidLink />;
}

render(<Viewer />, document.body);
