import { serverNow } from '../state/clock.ts';
import { useMe } from '../state/me.ts';
import { Avatar, Titled } from '../ui/blocks.tsx';
import { formatAgo, formatDistance } from '../ui/format.ts';
import { useEverySecond } from '../ui/hooks.ts';
import { useSteadyRows } from '../ui/steady.ts';
import { useUnits } from '../ui/units.ts';
import { isPlaced, type ListedFriend, useChosenInSight, useSelection } from './selection.ts';

export function useDistanceOf(): (friend: ListedFriend) => string {
  const units = useUnits();
  return ({ distance_meters, approximate }) =>
    distance_meters === undefined ? '' : formatDistance(distance_meters, units, { approximate });
}

/** Nearby friends, of whom those with a place can be chosen. */
export function FriendRows(props: { label: string; friends: ListedFriend[]; onChoose(id?: string): void }) {
  const { session } = useMe();
  const { selectedId } = useSelection();
  const distanceOf = useDistanceOf();
  const rows = useSteadyRows(props.friends, ({ friend_id }) => friend_id);
  const list = useChosenInSight(selectedId);
  useEverySecond();

  return (
    <ul ref={list} class="card" aria-label={props.label}>
      {rows.map(({ key: id, item: friend, gone }) => {
        const selected = id === selectedId;
        const content = (
          <>
            <Avatar id={id} name={friend.friend_name} />
            <Titled title={friend.friend_name}>
              {friend.stale && 'Offline, last seen '}
              {formatAgo(friend.last_updated, serverNow(session) / 1000)}
              {isPlaced(friend) ? friend.approximate && ' · approximate' : ' · distance only'}
            </Titled>
            <span class="figure">{distanceOf(friend)}</span>
          </>
        );
        return (
          <li key={id} inert={gone} data-stale={friend.stale}>
            {isPlaced(friend) ? (
              <button
                type="button"
                class="row"
                aria-pressed={selected}
                onClick={() => props.onChoose(selected ? undefined : id)}
              >
                {content}
              </button>
            ) : (
              <div class="row">{content}</div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
