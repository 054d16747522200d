import { useRef, useState } from 'preact/hooks';
import type { NearbyZone, Position, ZoneGeometry } from '../../client/index.ts';
import { Outline, type ZoneShape } from '../map/shapes.tsx';
import { useMe, useScene } from '../state/me.ts';
import { LoadedRows, Notice, Section, Titled } from '../ui/blocks.tsx';
import { formatDistance } from '../ui/format.ts';
import { useLoaded } from '../ui/hooks.ts';
import { useUnits } from '../ui/units.ts';
import { NoPosition } from './no-position.tsx';
import { Reminders } from './reminders.tsx';
import { Reservations, Reserve } from './reservations.tsx';

function shapeOf(geometry: ZoneGeometry): ZoneShape {
  const members = geometry.type === 'GeometryCollection' ? geometry.geometries : [geometry];
  const rings = members.flatMap(({ type, coordinates }) =>
    type === 'Polygon' ? coordinates : type === 'MultiPolygon' ? coordinates.flat() : [],
  );
  const lines = members.flatMap(({ type, coordinates }) => {
    if (type === 'Point') return [[coordinates]];
    if (type === 'MultiPoint') return coordinates.map((point) => [point]);
    return type === 'LineString' ? [coordinates] : type === 'MultiLineString' ? coordinates : [];
  });
  const places = (line: number[][]) => line.map(([lng = 0, lat = 0]) => ({ lat, lng }));
  return { rings: rings.map(places), lines: lines.map(places) };
}

const NoZones = () => (
  <Notice icon="zone" title="No zones near you" text="Zones, such as car parks, are added by whoever runs this site." />
);

function NearestZones({ place }: { place: Position }) {
  const { client, config } = useMe();
  const units = useUnits();
  const [selectedId, select] = useState<string>();
  const outlines = useRef(new Map<string, ZoneShape>()).current;

  async function search() {
    const found = await client.nearbyZones({ lat: place.lat, lng: place.lng });
    const missing = found.filter(({ zone_id }) => !outlines.has(zone_id));
    // A zone whose outline doesn't come is still listed.
    await Promise.allSettled(
      missing.map(async ({ zone_id }) => outlines.set(zone_id, shapeOf((await client.getZone(zone_id)).geometry))),
    );
    return found.map((zone) => ({ ...zone, rings: [], lines: [], ...outlines.get(zone.zone_id) }));
  }
  // About every 100 m, so that GPS noise doesn't search again and again.
  const zones = useLoaded(search, [place.lat.toFixed(3), place.lng.toFixed(3)]);

  useScene(() => {
    if (!zones.value?.length) return undefined;
    const selected = zones.value.filter(({ zone_id }) => zone_id === selectedId);
    const framed = (selected.length ? selected : zones.value).flatMap(({ rings, lines }) => [...rings, ...lines]);
    return {
      subject: `zones ${selectedId}`,
      places: [place, ...framed.flat()],
      layer: zones.value.map(({ zone_id, rings, lines }) => (
        <Outline key={zone_id} rings={rings} lines={lines} selected={zone_id === selectedId} />
      )),
    };
  }, [zones.value, selectedId]);

  const mayReserve = !config.admin_only.includes('reservations');
  const row = ({ zone_id: id, name, inside, distance_meters }: NearbyZone) => {
    const selected = id === selectedId;
    return (
      <>
        <button type="button" class="row" aria-pressed={selected} onClick={() => select(selected ? undefined : id)}>
          <Titled title={name} />
          <span class="figure">{inside ? "You're in it" : formatDistance(distance_meters, units)}</span>
        </button>
        {selected && mayReserve && <Reserve zoneId={id} onDone={() => select(undefined)} />}
      </>
    );
  };

  return (
    <LoadedRows from={zones} keyOf={({ zone_id }) => zone_id} whenEmpty={<NoZones />}>
      {row}
    </LoadedRows>
  );
}

export function ZonesPanel() {
  const { position } = useMe();
  return (
    <>
      <Reservations />
      <Section title="Nearest zones">
        {position.place ? (
          <NearestZones place={position.place} />
        ) : (
          <NoPosition purpose="Zones are listed by their distance from you." />
        )}
      </Section>
      <Reminders />
    </>
  );
}
