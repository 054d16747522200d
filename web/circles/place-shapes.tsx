import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Position } from '../../client/index.ts';
import { circle, fromWorld, metersPerPixel, type Point, project, unproject } from '../map/camera.ts';
import { useView } from '../map/map.tsx';
import { Outline } from '../map/shapes.tsx';

/** A press that moves further than this is a drag of the map. */
const TAP_PIXELS = 8;
/** A place that is smaller than this on screen is drawn as a dot. */
const MIN_RADIUS_PIXELS = 6;
/** From further out, a town's places would be one heap of names. */
const MAX_LABELLED_METERS_PER_PIXEL = 100;
const LABEL_GAP_PIXELS = 14;

interface Ground extends Position {
  radius_meters: number;
}

export const edgeOf = (place: Ground) => circle(place, place.radius_meters);

export function PlaceShape({ place, name, selected = false }: { place: Ground; name?: string; selected?: boolean }) {
  const view = useView();
  const { x, y } = project(view, place);
  const pixels = place.radius_meters / metersPerPixel(view, place);
  const isDot = pixels < MIN_RADIUS_PIXELS;
  const top = y + Math.max(pixels, MIN_RADIUS_PIXELS) + LABEL_GAP_PIXELS;
  return (
    <>
      <Outline rings={isDot ? [] : [edgeOf(place)]} lines={isDot || selected ? [[place]] : []} selected={selected} />
      {name && metersPerPixel(view, place) < MAX_LABELLED_METERS_PER_PIXEL && (
        <bdi class="tag place-tag" style={{ left: `${x}px`, top: `${top}px` }}>
          {name}
        </bdi>
      )}
    </>
  );
}

/** Lies over the map, and reports where it is tapped. From the keyboard, Enter picks the cross in the middle. */
export function SpotPicker({ onPick }: { onPick(spot: Position): void }) {
  const view = useView();
  const element = useRef<HTMLDivElement>(null);
  const pressedAt = useRef<Point | undefined>(undefined);

  // Enter may follow an arrow key within one frame, and must pick where the map is by then.
  useLayoutEffect(() => {
    const stop = new AbortController();
    const canvas = element.current?.closest('.map')?.querySelector('canvas');
    canvas?.addEventListener('keydown', ({ key }) => key === 'Enter' && onPick(fromWorld(view)), stop);
    return () => stop.abort();
  }, [view.x, view.y, onPick]);

  function onPointerUp({ clientX, clientY, offsetX, offsetY, isPrimary }: PointerEvent) {
    const from = isPrimary && pressedAt.current;
    pressedAt.current = undefined;
    if (from && Math.hypot(clientX - from.x, clientY - from.y) < TAP_PIXELS) {
      onPick(unproject(view, { x: offsetX, y: offsetY }));
    }
  }

  return (
    <div
      ref={element}
      class="spot-picker"
      onPointerDown={({ clientX, clientY, isPrimary, button }) => {
        // A second finger makes it a pinch.
        pressedAt.current = isPrimary && button === 0 ? { x: clientX, y: clientY } : undefined;
      }}
      onPointerUp={onPointerUp}
    />
  );
}
