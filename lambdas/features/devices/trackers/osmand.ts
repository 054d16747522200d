import type { DeviceKind } from '../../../../protocol/devices.ts';
import { AppError } from '../../../../protocol/errors.ts';
import type { Fix } from '../../../../protocol/fix.ts';
import { parseJson } from '../../../../protocol/parse.ts';
import { isBlank } from '../../../../protocol/values.ts';
import { type Reading, readEach } from '../../../core/fixes/reading.ts';
import { appFix, asPercent, type Fields, fieldsOf, readBatch } from './app-fix.ts';

const ID_NAMES = ['device_id', 'id', 'deviceid'];
const COORDINATE_NAMES = ['lat', 'lon', 'lng', 'latitude', 'longitude'];

/** A heartbeat has no coordinates at all. One that is missing alone is an error. */
const hasPosition = (fields: Fields) => COORDINATE_NAMES.some((name) => !isBlank(fields[name]));

/** The "OsmAnd protocol": fields in the query or a form, or Traccar Client 9's JSON. */
export function readOsmAnd(query: Fields, body: string, kind: DeviceKind): Reading {
  const posted = postedFields(body);
  if (typeof posted.location === 'object') return readBatch([posted.location].flat(), readJsonLocation);

  return readEach([{ ...query, ...posted }], (fields) => {
    if (!hasPosition(fields)) return undefined;
    const battery_percent = fields.batt ?? fields.battery_percent;
    const charging = fields.charge ?? fields.charging;
    const heading = fields.bearing ?? fields.heading;
    return appFix({ ...fields, battery_percent, charging, heading }, kind === 'traccar' ? 'knots' : 'm/s');
  });
}

function readJsonLocation(location: unknown): Fix | undefined {
  const { timestamp, coords, battery } = fieldsOf(location);
  const { level, is_charging } = fieldsOf(battery);
  const fields = { ...fieldsOf(coords), timestamp, battery_percent: asPercent(level), charging: is_charging };
  return hasPosition(fields) ? appFix(fields) : undefined;
}

/** The fields of a form or of a JSON object. Throws for any other JSON, or for JSON that is broken. */
function postedFields(body: string): Fields {
  if (body.startsWith('['))
    throw new AppError('invalid_request', 'The body is an array. Send a JSON object or a form.');
  return body.startsWith('{') ? fieldsOf(parseJson(body)) : Object.fromEntries(new URLSearchParams(body));
}

/**
 * What a request gives as its device's ID, with the app's own setting first. A former ID can linger in the server URL,
 * to which the app adds its own, and in Traccar Client 9's `location._`, which is never read.
 */
export function deviceIdsIn(query: Record<string, string[]>, body: string): string[] {
  const inQuery = ID_NAMES.flatMap((name) => query[name]?.toReversed() ?? []);
  return [...idsInBody(body), ...inQuery].flatMap((id) => (typeof id === 'string' ? id.trim() : []));
}

function idsInBody(body: string): unknown[] {
  try {
    const fields = postedFields(body);
    return ID_NAMES.map((name) => fields[name]);
  } catch {
    // Such a body stores no fix, but a known device must still get its 200, or the app would send it for ever.
    return ID_NAMES.map((name) => new RegExp(`"${name}"\\s*:\\s*"([^"]*)"`).exec(body)?.[1]);
  }
}
