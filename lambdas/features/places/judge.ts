/** Applies the rule for crossings to all the places of a user's circles. These are pure functions. */
import {
  type Area,
  afterSighting,
  afterSilence,
  isPlainlyOutside,
  isTelling,
  OUTSIDE,
  type Sighting,
} from '../../core/crossing.ts';
import type { NearPlace, RecordedEvent, WatchedCircle } from '../../core/presence/place-watch.ts';
import { distanceMeters, type Position } from '../../platform/geo/distance.ts';
import type { PlacesItem, StoredPlace } from './store.ts';

export interface Judged {
  circle: WatchedCircle;
  events: RecordedEvent[];
}

/** More than any two points on Earth are apart. */
const EVERYWHERE_METERS = 30_000_000;

const nearPlace = ({ id, placedAt, lat, lng, radiusMeters }: StoredPlace): NearPlace => ({
  id,
  placedAt,
  lat,
  lng,
  radiusMeters,
});

export const isSamePlacing = (a: NearPlace, b: NearPlace) => a.id === b.id && a.placedAt === b.placedAt;

/** The circle with every one of its present places in `near`. Those that are new to the user have no standing. */
export function withAllPlaces(circle: WatchedCircle, item: PlacesItem | undefined): WatchedCircle {
  const near = (item?.places ?? []).map(
    (place) =>
      circle.near.find((known) => isSamePlacing(known, place)) ?? {
        ...nearPlace(place),
        standing: place.placedAt <= circle.version ? OUTSIDE : undefined,
      },
  );
  return { ...circle, version: item?.version ?? 0, near };
}

/** Judges fixes, oldest first, by the places in `near`. */
export function afterSightings(circle: WatchedCircle, sightings: Sighting[]): Judged {
  const events: RecordedEvent[] = [];
  // A fix from before sharing became exact causes nothing. If it is the newest, members see it, so it may set the state.
  const newest = sightings.findLast(isTelling);
  const counted = sightings.filter((sighting) => sighting.at >= circle.exactSince || sighting === newest);
  const near = circle.near.map((place) => {
    let { standing } = place;
    for (const sighting of counted) {
      const next = afterSighting(place, sighting.at < circle.exactSince ? undefined : standing, sighting);
      standing = next.standing;
      if (next.crossing) events.push({ ...next.crossing, circleId: circle.id, placeId: place.id });
    }
    return { ...place, standing };
  });
  return { circle: { ...circle, near }, events };
}

/** Confirms the crossings that have gone uncontradicted until `time`. */
export function afterSilenceUntil(circle: WatchedCircle, time: number): Judged {
  const events: RecordedEvent[] = [];
  const near = circle.near.map((place) => {
    const { standing, crossing } = place.standing ? afterSilence(place.standing, time) : {};
    if (crossing) events.push({ ...crossing, circleId: circle.id, placeId: place.id });
    return { ...place, standing };
  });
  return { circle: { ...circle, near }, events };
}

export const withoutFarPlaces = (circle: WatchedCircle): WatchedCircle => ({
  ...circle,
  near: circle.near.filter(({ standing }) => !isPlainlyOutside(standing)),
});

/** To about 10 m, which keeps presence short. */
const shortened = ({ lat, lng }: Position): Position => ({
  lat: Number(lat.toFixed(4)),
  lng: Number(lng.toFixed(4)),
});

/** The largest area around `centre` that none of the places reaches into. It has no room if one holds the centre. */
export function clearingAround(centre: Position, places: Area[]): Area {
  const at = shortened(centre);
  const gaps = places.map((place) => distanceMeters(at, place) - place.radiusMeters);
  return { ...at, radiusMeters: Math.floor(Math.min(EVERYWHERE_METERS, ...gaps)) };
}

export const isWithin = (area: Area, position: Position) => distanceMeters(area, position) < area.radiusMeters;

/** By time. Someone who goes straight from one place to another leaves first. */
export const inOrder = (events: RecordedEvent[]) =>
  events.toSorted((a, b) => a.at - b.at || Number(a.event === 'enter') - Number(b.event === 'enter'));
