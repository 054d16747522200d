import { type ComponentChildren, createContext, createPortal } from 'preact';
import { useContext, useRef } from 'preact/hooks';
import { IconButton } from '../ui/controls.tsx';
import { formatDistance } from '../ui/format.ts';
import { useUnits } from '../ui/units.ts';
import { type Camera, fromWorld, metersPerPixel, type View, WHOLE_WORLD, worldPixels } from './camera.ts';
import { roundDistanceBelow } from './round-distance.ts';
import { type Frame, useCamera } from './use-camera.ts';
import { useMapLibre, useStreets } from './use-maplibre.ts';

const MAX_SCALE_PIXELS = 100;

const CameraContext = createContext({ view: { ...WHOLE_WORLD, width: 0, height: 0 }, steerTo(_: Camera) {} });
/** `steerTo` moves the camera at the user's wish, so that it stays there. */
export const useMapCamera = () => useContext(CameraContext);
export const useView = () => useMapCamera().view;

/** Squares that are fixed to the ground, so that panning and zooming can be seen where no streets are. */
function Grid({ view }: { view: View }) {
  const pixels = 160 * 2 ** (view.zoom - Math.floor(view.zoom));
  const offset = (center: number, extent: number) => (extent / 2 - center * worldPixels(view.zoom)) % pixels;
  const backgroundPosition = `${offset(view.x, view.width)}px ${offset(view.y, view.height)}px`;
  return <div class="grid" style={{ '--square': `${pixels}px`, backgroundPosition }} />;
}

function Scale({ view }: { view: View }) {
  const units = useUnits();
  const scale = metersPerPixel(view, fromWorld(view));
  const meters = roundDistanceBelow(MAX_SCALE_PIXELS * scale, units);
  return (
    <div class="scale" style={{ width: `${meters / scale}px` }}>
      {formatDistance(meters, units)}
    </div>
  );
}

export function MapView(props: { styleUrl?: string; frame: Frame; children: ComponentChildren }) {
  const container = useRef<HTMLDivElement>(null);
  const { map, settled } = useMapLibre(container);
  const streets = useStreets(map, props.styleUrl);
  const { view, steerTo, zoomBy, recenter } = useCamera(container, map, props.frame);
  const isStill = settled && !map;
  // MapLibre takes the gestures that start anywhere in its canvas's container, and so those that start on a pin.
  const layers = map?.getCanvasContainer() ?? (isStill && container.current);
  return (
    <div class="map" role="application" aria-label="Map" data-streets={streets} data-still={isStill}>
      <Grid view={view} />
      <div ref={container} class="ground" />
      <CameraContext.Provider value={{ view, steerTo }}>
        {layers && view.width > 0 && createPortal(<div class="layers">{props.children}</div>, layers)}
      </CameraContext.Provider>
      <Scale view={view} />
      {streets === 'missing' && <p class="map-note">No street map · positions are to scale</p>}
      {isStill && <p class="map-note">No street map or dragging in this browser</p>}
      <div class="map-buttons">
        <IconButton icon="plus" label="Zoom in" onClick={() => zoomBy(1)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => zoomBy(-1)} />
        <IconButton icon="locate" label="Recentre the map" onClick={recenter} />
      </div>
    </div>
  );
}
