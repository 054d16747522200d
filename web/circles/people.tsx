import type { CircleMember } from '../../client/index.ts';
import { useRaise } from '../drawer.tsx';
import { metersBetween } from '../map/camera.ts';
import { useSelection } from '../map/selection.ts';
import type { MyCircle } from '../state/circles.ts';
import { serverNow } from '../state/clock.ts';
import { useMe } from '../state/me.ts';
import { Avatar, Titled } from '../ui/blocks.tsx';
import { IconButton } from '../ui/controls.tsx';
import { formatDistance } from '../ui/format.ts';
import { useEverySecond } from '../ui/hooks.ts';
import { useSteadyRows } from '../ui/steady.ts';
import { useUnits } from '../ui/units.ts';
import { describeFix, describeStay } from './words.ts';

function MemberRow({ circle, member, onTrail }: { circle: MyCircle; member: CircleMember; onTrail(): void }) {
  const { config, session, position, isBlocked } = useMe();
  const { selectedId, select } = useSelection();
  const raise = useRaise();
  const units = useUnits();
  useEverySecond();
  const { user_id: id, name, location } = member;
  if (!location) {
    const why = circle.isCurrent ? 'Not sharing a position' : 'Unknown until the connection is back';
    return (
      <div class="row">
        <Avatar id={id} name={name} />
        <Titled title={name}>{isBlocked(id) ? 'You blocked them. Unblock them in Friends' : why}</Titled>
      </div>
    );
  }

  const selected = id === selectedId;
  const stay = describeStay(location, circle.places);
  function choose() {
    select(selected ? undefined : id);
    raise(false);
  }
  return (
    <>
      <button type="button" class="row" aria-pressed={selected} onClick={choose}>
        <Avatar id={id} name={name} />
        <Titled title={name}>
          {/* The distance keeps this line's room, so that the row doesn't grow when someone arrives. */}
          <bdi class="line" data-strong={Boolean(stay)}>
            {stay ??
              (position.place
                ? `${formatDistance(metersBetween(position.place, location), units, location)} away`
                : 'On the map')}
          </bdi>
          {describeFix(location, serverNow(session) / 1000)}
        </Titled>
      </button>
      {config.history_hours > 0 && !location.approximate && (
        <IconButton icon="trail" label={`Trail of ${name}`} onClick={onTrail} />
      )}
    </>
  );
}

/** The other members, by name: an order by distance or time would keep changing. */
export function Members({ circle, onTrail }: { circle: MyCircle; onTrail(userId: string): void }) {
  const { user } = useMe();
  const others = circle.members.filter(({ user_id }) => user_id !== user.user_id);
  const rows = useSteadyRows(
    others.toSorted((a, b) => a.name.localeCompare(b.name)),
    ({ user_id }) => user_id,
  );
  return (
    <ul class="card people" aria-label="Members">
      {rows.map(({ key, item, gone }) => (
        <li key={key} inert={gone} data-stale={item.location?.stale ?? true}>
          <MemberRow circle={circle} member={item} onTrail={() => onTrail(key)} />
        </li>
      ))}
    </ul>
  );
}
