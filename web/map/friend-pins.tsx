import { useMemo } from 'preact/hooks';
import type { Position } from '../../client/index.ts';
import { Avatar, hueOf } from '../ui/blocks.tsx';
import { plural } from '../ui/format.ts';
import { approximateCell, fitted, isInView, MAX_ZOOM, project, type Size, worldPixels } from './camera.ts';
import { type Cluster, clustersOf } from './clusters.ts';
import { useDistanceOf } from './friend-rows.tsx';
import { useMapCamera } from './map.tsx';
import { Marker } from './markers.tsx';
import { type Box, layOutPins, type PinSides } from './pin-layout.ts';
import { type PlacedFriend, useSelection } from './selection.ts';
import { Area, areaLabelBox } from './shapes.tsx';

/** Below this zoom an approximate friend's cell is no wider than a pin, so it is drawn as one. */
const MIN_AREA_ZOOM = Math.log2((48 * 3600) / worldPixels(0));
/** Friends who are still one cluster here are a few steps apart, and zooming further would tell nothing. */
const MAX_OPENED_ZOOM = MAX_ZOOM - 1;
/** Pins are grouped anew this many times for each zoom level, and not on every frame of a pinch. */
const STEPS_PER_ZOOM = 4;

export const extentOf = (friend: PlacedFriend): Position[] => (friend.approximate ? approximateCell(friend) : [friend]);

const idsOf = (friends: PlacedFriend[]) => friends.map(({ friend_id }) => friend_id);
const byId = (a: PlacedFriend, b: PlacedFriend) => (a.friend_id < b.friend_id ? -1 : 1);

/** An estimate of a `.tag` in map.css, which grows with the user's text size. */
function labelSize(name: string, rem: number): Size {
  const fontSize = Math.min(0.75 * rem, 18);
  return { width: Math.min(200, 16 + 0.6 * fontSize * name.length), height: 4 + 1.4 * fontSize };
}

/** Where map.css puts the first button, and the note or the streets' credits. */
const controlsOf = ({ width, height }: Size): Box[] => [
  { x: width - 29, y: 29, width: 38, height: 38 },
  { x: width - 160, y: height - 10, width: 320, height: 20 },
];

/** Friends in one cell have the same position, so they share one area. */
function Areas({ friends, onList }: { friends: PlacedFriend[]; onList(ids: string[]): void }) {
  const { selectedId, select } = useSelection();
  const cells = new Map<string, PlacedFriend[]>();
  for (const friend of friends) {
    const key = `${friend.lat},${friend.lng}`;
    cells.set(key, [...(cells.get(key) ?? []), friend]);
  }
  return [...cells].map(([key, members]) => {
    const shown = members.find(({ friend_id }) => friend_id === selectedId) ?? members[0];
    if (!shown) return null;
    const { friend_id: id, friend_name: name } = shown;
    const others = members.length - 1;
    const onClick = () => (others ? onList(idsOf(members)) : select(id === selectedId ? undefined : id));
    const label = shown.stale ? `${name} (last seen)` : name;
    return <Area key={key} place={shown} hue={hueOf(id)} label={label} others={others} onClick={onClick} />;
  });
}

function Pin(props: Cluster<PlacedFriend> & PinSides & { noun: string; onOpen(): void }) {
  const { selectedId, select } = useSelection();
  const distanceOf = useDistanceOf();
  const [friend] = props.members;
  const { friend_id: id, friend_name: name } = friend;
  const selected = id === selectedId;
  const count = props.members.length;
  const alert = (['Late', 'Silent'] as const).find((worst) => props.members.some((each) => each.alert === worst));
  // Pins take no focus: the list has the same people, in a useful order.
  const shared = { type: 'button', tabIndex: -1, 'data-head': props.head, 'data-alert': alert } as const;
  return (
    <Marker place={props.place}>
      {count > 1 ? (
        <button {...shared} class="pin cluster" aria-label={plural(count, props.noun)} onClick={props.onOpen}>
          <span class="avatar">{count}</span>
        </button>
      ) : (
        <button
          {...shared}
          class="pin"
          data-approximate={friend.approximate}
          data-stale={friend.stale}
          aria-label={[name, distanceOf(friend), alert, friend.stale && 'last seen'].filter(Boolean).join(', ')}
          aria-pressed={selected}
          onClick={() => select(selected ? undefined : id)}
        >
          <Avatar id={id} name={name} />
          {(props.label || selected) && (
            <bdi class="tag" data-side={props.label ?? 'beyond'}>
              {name}
            </bdi>
          )}
        </button>
      )}
    </Marker>
  );
}

/** Every friend, as an area, a pin or part of a cluster. `onList` is given those whom no zoom would tell apart. */
export function FriendPins(props: {
  friends: PlacedFriend[];
  me?: Position;
  noun?: string;
  onList(ids: string[]): void;
}) {
  const { selectedId } = useSelection();
  const { view, steerTo } = useMapCamera();
  const zoom = Math.floor(view.zoom * STEPS_PER_ZOOM) / STEPS_PER_ZOOM;

  const { areas, clusters, rem } = useMemo(() => {
    // By ID, since an order by distance would regroup them as I move.
    const friends = props.friends.toSorted(byId);
    const areas = friends.filter(({ approximate }) => approximate && zoom >= MIN_AREA_ZOOM);
    const pinned = friends.filter((friend) => !areas.includes(friend));
    // The chosen friend stays out of any cluster, and has the first claim to room.
    const selected = pinned.filter(({ friend_id }) => friend_id === selectedId);
    const others = pinned.filter(({ friend_id }) => friend_id !== selectedId);
    const clusters = [...clustersOf(selected, zoom), ...clustersOf(others, zoom)];
    return { areas, clusters, rem: Number.parseFloat(getComputedStyle(document.documentElement).fontSize) };
  }, [props.friends, selectedId, zoom]);

  function open(members: PlacedFriend[]) {
    const closer = fitted(members.flatMap(extentOf), view, MAX_OPENED_ZOOM);
    const comeApart = members.some(({ approximate }) => approximate) || clustersOf(members, MAX_OPENED_ZOOM).length > 1;
    if (closer && comeApart && closer.zoom > view.zoom + 1 / STEPS_PER_ZOOM) steerTo(closer);
    else props.onList(idsOf(members));
  }

  const obstacles = [...controlsOf(view), ...areas.flatMap((friend) => areaLabelBox(view, friend) ?? [])];
  const pins = layOutPins(
    clusters
      .filter(({ place }) => isInView(view, place, -50))
      .map((cluster) => ({
        ...cluster,
        ...project(view, cluster.place),
        name: cluster.members.length > 1 ? undefined : cluster.members[0].friend_name,
      })),
    { obstacles, map: view, me: props.me && project(view, props.me), labelSize: (name) => labelSize(name, rem) },
  );

  return (
    <>
      <Areas friends={areas} onList={props.onList} />
      {pins.map((pin) => (
        // A pin glides when its people move, but not when other people join it.
        <Pin key={idsOf(pin.members).join()} {...pin} noun={props.noun ?? 'friend'} onOpen={() => open(pin.members)} />
      ))}
    </>
  );
}
