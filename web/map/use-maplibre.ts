import type { MapLibreMap } from 'maplibre-gl';
import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { allowedLatitude, allowedZoom, MAX_ZOOM, MIN_ZOOM } from './camera.ts';

async function openMap(container: HTMLElement): Promise<MapLibreMap> {
  // MapLibre is most of the page's weight, so the rest of the page doesn't wait for it.
  const { LngLat, MapLibreMap, getVersion, setWorkerUrl } = await import('maplibre-gl');
  setWorkerUrl(new URL(`./map-worker-${getVersion()}.js`, import.meta.url).href);
  const map = new MapLibreMap({
    container,
    // The camera moves only while there is a style, and the real one may be out of reach.
    style: { version: 8, sources: {}, layers: [] },
    attributionControl: false,
    locale: { 'Map.Title': 'Map. Arrow keys pan; plus and minus zoom.' },
    minZoom: MIN_ZOOM,
    maxZoom: MAX_ZOOM,
    // By default the world must fill the map's height, which leaves far friends off a narrow one.
    transformConstrain: ({ lng, lat }, zoom) => ({
      center: new LngLat(lng, allowedLatitude(lat)),
      zoom: allowedZoom(zoom),
    }),
    trackResize: false,
    // The page's own shapes are drawn for a flat map with north at the top.
    maxPitch: 0,
    dragRotate: false,
    touchPitch: false,
    boxZoom: false,
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  return map;
}

/** MapLibre's map in `container`. Once `settled`, there is none only if it can't run, as without WebGL. */
export function useMapLibre(container: RefObject<HTMLElement | null>) {
  const [state, setState] = useState<{ map?: MapLibreMap; settled: boolean }>({ settled: false });
  useEffect(() => {
    if (!container.current) return;
    const opening = openMap(container.current).catch(() => undefined);
    opening.then((map) => setState({ map, settled: true }));
    return () => opening.then((map) => map?.remove());
  }, []);
  return state;
}

/** Loads the street map, and tries again when the network comes back. */
export function useStreets(map: MapLibreMap | undefined, styleUrl: string | undefined) {
  const [state, setState] = useState<'loading' | 'shown' | 'missing'>('loading');

  useEffect(() => {
    if (!map || !styleUrl) return;
    let shown = false;
    const subscriptions = [
      map.on('error', () => shown || setState('missing')),
      map.on('sourcedata', ({ tile }) => {
        // The streets' makers are credited once there are streets, in the corner that a note has until then.
        if (tile && !shown)
          import('maplibre-gl').then((library) => map.addControl(new library.AttributionControl({ compact: false })));
        shown ||= Boolean(tile);
        if (shown) setState('shown');
      }),
    ];
    const stop = new AbortController();
    const load = async () => {
      const response = await fetch(styleUrl, stop);
      if (!response.ok) throw new Error(`The map style answered ${response.status}.`);
      // A style's own globe, terrain or bearing would move the streets from under the pins.
      const { projection, terrain, center, zoom, bearing, pitch, ...style } = await response.json();
      map.setStyle(style, { diff: false });
    };
    const tryToLoad = () => shown || load().catch(() => setState('missing'));
    tryToLoad();
    addEventListener('online', tryToLoad, stop);
    return () => {
      stop.abort();
      for (const subscription of subscriptions) subscription.unsubscribe();
    };
  }, [map, styleUrl]);

  return state;
}
