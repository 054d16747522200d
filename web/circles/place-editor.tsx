import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Place, Position } from '../../client/index.ts';
import type { MyCircle } from '../state/circles.ts';
import { useMe, useScene } from '../state/me.ts';
import { Button, Form, NameField, type ReadField, SelectField } from '../ui/controls.tsx';
import { explain, Problem } from '../ui/errors.ts';
import { formatDistance } from '../ui/format.ts';
import { useUnits } from '../ui/units.ts';
import { useMakeOnce } from './make-once.ts';
import { edgeOf, PlaceShape, SpotPicker } from './place-shapes.tsx';
import { PlaceShapes } from './scene.tsx';

const RADII_METERS = [50, 100, 150, 250, 500, 1000, 2000, 5000];
const DEFAULT_RADIUS_METERS = 150;

/** Makes a place, or changes `place`. The map shows the draft. */
export function PlaceEditor({ circle, place, onDone }: { circle: MyCircle; place?: Place; onDone(): void }) {
  const { client, writeCircles, position, user } = useMe();
  const units = useUnits();
  const [spot, setSpot] = useState<Position | undefined>(place && { lat: place.lat, lng: place.lng });
  const [radius_meters, setRadius] = useState(place?.radius_meters ?? DEFAULT_RADIUS_METERS);
  const makeOnce = useMakeOnce<Place>();
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);

  const pick = useCallback(({ lat, lng }: Position) => setSpot({ lat, lng }), []);
  const draft = spot && { ...spot, radius_meters };
  const radii = [...new Set([...RADII_METERS, radius_meters])].sort((a, b) => a - b);
  const { circle_id } = circle;
  // The first tap zooms in on the draft. Later ones only move it, so that the map keeps still under the finger.
  const [jumps, setJumps] = useState(0);
  useScene(
    () => ({
      subject: `draft ${Boolean(draft)} ${radius_meters} ${jumps}`,
      places: draft ? edgeOf(draft) : position.place ? [] : circle.places.flatMap(edgeOf),
      layer: (
        <>
          <PlaceShapes circle={circle} exceptId={place?.place_id} />
          {draft && <PlaceShape place={draft} selected />}
          <SpotPicker onPick={pick} />
        </>
      ),
    }),
    [spot, radius_meters, jumps, circle.places],
  );

  function putAtMyPosition() {
    if (position.place) pick(position.place);
    setJumps(jumps + 1);
  }

  async function save(field: ReadField) {
    if (!draft) throw new Problem('Tap the map first, to say where the place is.');
    const wanted = { name: field('name'), ...draft };
    const change = ({ place_id }: Place) => client.updatePlace(circle_id, place_id, wanted);
    const isIt = (found: Place) =>
      found.created_by === user.user_id &&
      found.lat === draft.lat &&
      found.lng === draft.lng &&
      !circle.places.some(({ place_id }) => place_id === found.place_id);
    const saving = place
      ? change(place)
      : makeOnce({
          make: () => client.createPlace(circle_id, wanted),
          find: async () => (await client.getCircle(circle_id)).places.find(isIt),
          amend: change,
        });
    await writeCircles(saving).catch(explain({ invalid_request: 'Give the place a name, on one line.' }));
    onDone();
  }

  return (
    <section class="section" aria-label={place ? 'Change the place' : 'New place'}>
      <div class="toolbar one-line">
        <h2 ref={heading} tabIndex={-1} aria-live="polite">
          {spot ? 'Tap to move it' : 'Tap the map'}
        </h2>
        <Button onClick={onDone}>Cancel</Button>
      </div>
      <Form submit="Save the place" onSubmit={save}>
        <div class="fields tight">
          <NameField label="Name" required pattern=".*\S.*" defaultValue={place?.name} placeholder="School" />
          <SelectField
            label="Radius"
            options={radii.map((meters) => [String(meters), formatDistance(meters, units)])}
            value={radius_meters}
            onChange={({ currentTarget }) => setRadius(Number(currentTarget.value))}
          />
        </div>
      </Form>
      {position.place && <Button onClick={putAtMyPosition}>Put it where I am</Button>}
      <p class="hint">
        Everyone in the circle sees the place. With a keyboard, Tab to the map, move it with the arrows and press Enter.
      </p>
    </section>
  );
}
