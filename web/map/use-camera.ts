import type { MapLibreMap } from 'maplibre-gl';
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Position } from '../../client/index.ts';
import { allowedZoom, type Camera, fitted, fromWorld, isInView, toWorld, WHOLE_WORLD } from './camera.ts';

const GLIDE_MS = 450;
/** Half a pin: any closer to the edge, and it would be cut. */
const EDGE_PIXELS = 18;

/** What the map should show. A new `subject` brings it into view even after the user has looked elsewhere. */
export interface Frame {
  subject: string;
  places: Position[];
}

/** Follows MapLibre's camera, and keeps the frame in view until the user takes over. With no `map`, it only jumps. */
export function useCamera(element: RefObject<HTMLElement | null>, map: MapLibreMap | undefined, frame: Frame) {
  const [camera, setCamera] = useState(WHOLE_WORLD);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const now = useRef({ target: camera, steered: false, subject: undefined as string | undefined }).current;

  function moveTo(target: Camera, duration = GLIDE_MS) {
    now.target = target;
    if (map) map.easeTo({ center: fromWorld(target), zoom: target.zoom, duration });
    else setCamera(target);
  }

  function recenter(duration?: number) {
    const target = fitted(frame.places, size);
    if (!target) return;
    moveTo(target, now.subject === undefined ? 0 : duration);
    now.steered = false;
    now.subject = frame.subject;
  }

  function steerTo(target: Camera) {
    now.steered = true;
    moveTo(target);
  }

  function zoomBy(levels: number) {
    // A second press during the glide adds to the first.
    const from = map?.isMoving() ? now.target : camera;
    steerTo({ ...from, zoom: allowedZoom(from.zoom + levels) });
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    // The move that follows a single turn of a wheel doesn't name its event.
    map?.on('wheel', () => {
      now.steered = true;
    });
    map?.on('move', ({ originalEvent }) => {
      const moved = { ...toWorld(map.getCenter()), zoom: map.getZoom() };
      if (originalEvent) Object.assign(now, { steered: true, target: moved });
      setCamera(moved);
    });
    // MapLibre starts at its own camera, and there may be no frame to bring it here.
    if (map) moveTo(now.target, 0);
  }, [map]);

  useLayoutEffect(() => {
    if (!size.width) return;
    map?.resize();
    if (!now.steered) recenter(0);
  }, [map, size]);

  useLayoutEffect(() => {
    if (!size.width) return;
    const hasStrayed = (place: Position) => !isInView({ ...now.target, ...size }, place, EDGE_PIXELS);
    if (now.subject !== frame.subject || (!now.steered && frame.places.some(hasStrayed))) recenter();
  }, [frame]);

  return { view: { ...camera, ...size }, steerTo, zoomBy, recenter: () => recenter() };
}
