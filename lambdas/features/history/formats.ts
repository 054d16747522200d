import type { HistoryPage, HistoryPoint, HistoryQuery } from '../../../protocol/history.ts';
import { groupBy } from '../../platform/collections.ts';

/** A page of history in the format asked for. Every format repeats its cursor in a `next-cursor` header. */
export function historyResponse(page: HistoryPage, format: HistoryQuery['format']): Response {
  const { type, write } = FORMATS[format];
  const headers = new Headers({ 'content-type': type });
  if (page.next_cursor) headers.set('next-cursor', page.next_cursor);
  if (format !== 'json') headers.set('content-disposition', `attachment; filename="history.${format}"`);
  return new Response(write(page), { headers });
}

const FORMATS = {
  json: { type: 'application/json', write: (page: HistoryPage) => JSON.stringify(page) },
  geojson: { type: 'application/geo+json', write: toGeoJson },
  gpx: { type: 'application/gpx+xml', write: toGpx },
};

function toGeoJson({ points, next_cursor }: HistoryPage): string {
  const features = points.map(({ lat, lng, ...properties }) => ({
    type: 'Feature',
    geometry: { type: 'Point', coordinates: [lng, lat] },
    properties,
  }));
  return JSON.stringify({ type: 'FeatureCollection', features, next_cursor });
}

/** GPX 1.1 has no speed, heading or accuracy. Most readers know Garmin's extension for the first two. */
const GPX_NAMESPACES = [
  'xmlns="http://www.topografix.com/GPX/1/1"',
  'xmlns:gpxtpx="http://www.garmin.com/xmlschemas/TrackPointExtension/v2"',
  'xmlns:nf="urn:nearby-friends:gpx:1"',
].join(' ');

/** A trail holds no text of a user's, only numbers and IDs that the service made, so nothing here needs escaping. */
function toGpx({ points, next_cursor }: HistoryPage): string {
  // Each device has a track of its own, or a reader would draw a zigzag between them.
  const tracks = points.length > 0 ? [...groupBy(points, ({ device_id }) => device_id).values()] : [[]];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<gpx version="1.1" creator="nearby-friends" ${GPX_NAMESPACES}>`,
    ...tracks.flatMap((track) => ['<trk><trkseg>', ...track.map(trackPoint), '</trkseg></trk>']),
    `${element('extensions', element('nf:next_cursor', next_cursor))}</gpx>\n`,
  ].join('\n');
}

function trackPoint({ lat, lng, timestamp, speed, heading, accuracy_meters, device_id }: HistoryPoint): string {
  const time = element('time', new Date(Math.round(timestamp * 1000)).toISOString());
  const motion = element('gpxtpx:speed', speed) + element('gpxtpx:course', heading);
  const extensions = element('gpxtpx:TrackPointExtension', motion) + element('nf:accuracy', accuracy_meters);
  // GPX's longitudes stop short of 180.
  const place = `lat="${decimal.format(lat)}" lon="${decimal.format(lng === 180 ? -180 : lng)}"`;
  return `<trkpt ${place}>${time}${element('src', device_id ?? '')}${element('extensions', extensions)}</trkpt>`;
}

/** GPX's numbers are `xsd:decimal`, which has no exponent. */
const decimal = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: 17 });

function element(name: string, content: string | number = ''): string {
  const text = typeof content === 'number' ? decimal.format(content) : content;
  return text && `<${name}>${text}</${name}>`;
}
