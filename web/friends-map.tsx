import { useLayoutEffect, useState } from 'preact/hooks';
import { circle } from './map/camera.ts';
import { extentOf, FriendPins } from './map/friend-pins.tsx';
import { FriendRows } from './map/friend-rows.tsx';
import { MapView } from './map/map.tsx';
import { Marker, MovableMarker } from './map/markers.tsx';
import { isPlaced, type PlacedFriend, useSelection } from './map/selection.ts';
import { RangeRings } from './map/shapes.tsx';
import type { Frame } from './map/use-camera.ts';
import { type Me, useMe } from './state/me.ts';
import { Dialog } from './ui/dialogs.tsx';
import { METERS_PER, plural } from './ui/format.ts';

/** A wider radius would shrink everyone to one dot, so the map frames the friends in its place. */
const MAX_FRAMED_RADIUS_MILES = 25;

function frameOf({ position: { place }, settings }: Me, friends: PlacedFriend[], selectedId?: string): Frame {
  const mine = place ? [place] : [];
  const selected = friends.find(({ friend_id }) => friend_id === selectedId);
  if (selected) return { subject: `friend ${selectedId}`, places: [...mine, ...extentOf(selected)] };
  const miles = settings.radius_miles;
  if (place && (miles <= MAX_FRAMED_RADIUS_MILES || !friends.length)) {
    const ring = circle(place, Math.min(miles, MAX_FRAMED_RADIUS_MILES) * METERS_PER.mi);
    return { subject: `radius ${miles}`, places: [place, ...ring] };
  }
  return { subject: `everyone ${miles} ${mine.length}`, places: [...mine, ...friends.flatMap(extentOf)] };
}

function peopleOn({ scene, everyone, nearby }: Me): PlacedFriend[] {
  if (!scene) return nearby.friends.filter(isPlaced);
  return scene.showsEveryone ? everyone : [];
}

export function FriendsMap() {
  const me = useMe();
  const { selectedId, select } = useSelection();
  // Friends at one spot are listed in a dialog to choose from, which closes once none of them is left.
  const [listedIds, setListedIds] = useState<string[]>();
  const { place, isStale, moveMarker } = me.position;
  const friends = me.connection.status === 'closed' ? [] : peopleOn(me);
  const listed = friends.filter(({ friend_id }) => listedIds?.includes(friend_id));
  useLayoutEffect(() => {
    if (!listed.length) setListedIds(undefined);
  }, [listedIds, listed.length]);

  function choose(id?: string) {
    select(id);
    setListedIds(undefined);
  }

  return (
    <>
      <MapView styleUrl={me.config.map_style_url} frame={me.scene ?? frameOf(me, friends, selectedId)}>
        {place && <RangeRings center={place} radiusMiles={me.scene ? undefined : me.settings.radius_miles} />}
        {me.scene?.layer}
        <FriendPins friends={friends} me={place} onList={setListedIds} />
        {place && moveMarker && <MovableMarker place={place} isStale={isStale} onMove={moveMarker} />}
        {place && !moveMarker && (
          <Marker place={place}>
            <span class="me" role="img" aria-label="Your position" data-stale={isStale} />
          </Marker>
        )}
      </MapView>
      {listedIds && (
        <Dialog title={`${plural(listed.length, 'friend')} here`} onClose={() => setListedIds(undefined)}>
          <FriendRows label="Friends here" friends={listed} onChoose={choose} />
        </Dialog>
      )}
    </>
  );
}
