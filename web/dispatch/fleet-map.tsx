import { useMemo } from 'preact/hooks';
import { type DispatchTrip, getConfig, type Position } from '../../client/index.ts';
import { HOME_URL } from '../address.ts';
import { FriendPins } from '../map/friend-pins.tsx';
import { MapView } from '../map/map.tsx';
import { type PlacedFriend, SelectionContext } from '../map/selection.ts';
import { Dots } from '../map/shapes.tsx';
import { DestinationShape } from '../trips/destination.tsx';
import { useLoaded } from '../ui/hooks.ts';
import { nameOfTrip, type Round } from './rounds.ts';

const destinationsOf = (trips: DispatchTrip[]): Position[] => trips.flatMap(({ destination }) => destination ?? []);

const placesOf = ({ location, trips }: Round): Position[] => [
  ...(location ? [location] : []),
  ...destinationsOf(trips),
];

function pinOf({ id, name, location, alert }: Round, isLive: boolean): PlacedFriend[] {
  if (!location) return [];
  const { lat, lng, timestamp, stale } = location;
  const person = { friend_id: id, friend_name: name, approximate: false, last_updated: timestamp };
  return [{ ...person, lat, lng, alert, stale: stale || !isLive }];
}

interface Props {
  rounds: Round[];
  chosen?: Round;
  /** Changes when the user asks to see something else. */
  subject: string;
  isLive: boolean;
  onChoose(id?: string): void;
  /** Is given the couriers whom no zoom would tell apart, as at a depot. */
  onList(ids: string[]): void;
}

/** A pin for each courier and a dot for each destination. The chosen one's destinations are drawn in full. */
export function FleetMap({ rounds, chosen, subject, isLive, onChoose, onList }: Props) {
  const config = useLoaded(() => getConfig({ url: HOME_URL }));
  const { pins, late, others } = useMemo(() => {
    const trips = rounds.flatMap((round) => round.trips);
    return {
      pins: rounds.flatMap((round) => pinOf(round, isLive)),
      late: destinationsOf(trips.filter(({ late }) => late)),
      others: destinationsOf(trips.filter(({ late }) => !late)),
    };
  }, [rounds, isLive]);
  return (
    <SelectionContext.Provider value={{ selectedId: chosen?.id, select: onChoose }}>
      <MapView
        styleUrl={config.value?.map_style_url}
        frame={{ subject, places: (chosen ? [chosen] : rounds).flatMap(placesOf) }}
      >
        <Dots places={others} />
        <Dots places={late} tone="danger" />
        {chosen?.trips.map(
          (trip) =>
            trip.destination && (
              <DestinationShape key={trip.session_id} destination={trip.destination} name={nameOfTrip(trip)} />
            ),
        )}
        <FriendPins friends={pins} noun="courier" onList={onList} />
      </MapView>
    </SelectionContext.Provider>
  );
}
