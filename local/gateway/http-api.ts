import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import { MAX_PAYLOAD_BYTES } from '../functions.ts';
import type { Meter } from '../meter.ts';
import { readBody, sendJson } from '../server.ts';
import type { Api } from '../stack.ts';
import { callIntegration, type GatewaySetup, type ProxyResult, splitUrl } from './integration.ts';

const MAX_HEAD_BYTES = 10_240;
/** Any other body reaches the function in base64, including a form and one with no content type. */
const TEXT_TYPE = /^(?:text\/|application\/(?:json|xml|javascript)\s*(?:;|$))/i;

/** The event of payload format 2.0, with the fields that the handlers read. */
function eventOf(request: IncomingMessage, body: Buffer) {
  const { path: sentPath, query } = splitUrl(request.url);
  // An HTTP API decodes the path, even `rawPath`, and loses whatever follows a `?` that this reveals.
  const { path } = splitUrl(percentDecode(sentPath));
  const joined = Object.entries(request.headersDistinct).map(([name, values]) => [name, values?.join(',')]);
  const { 'transfer-encoding': _, ...headers } = Object.fromEntries(joined);
  const isBase64Encoded = body.length > 0 && !TEXT_TYPE.test(headers['content-type'] ?? '');
  return {
    version: '2.0',
    rawPath: path,
    rawQueryString: query,
    headers: { ...headers, 'content-length': String(body.length) },
    requestContext: { http: { method: request.method }, timeEpoch: Date.now() },
    body: body.length > 0 ? body.toString(isBase64Encoded ? 'base64' : 'utf8') : undefined,
    isBase64Encoded,
  };
}

function sendResult(response: ServerResponse, result: ProxyResult | null, meter: Meter): void {
  if (result?.statusCode === undefined) {
    sendJson(response, 200, result);
    return;
  }
  response.statusCode = result.statusCode;
  for (const [name, value] of Object.entries(result.headers ?? {})) response.setHeader(name, value);
  const body = Buffer.from(result.body ?? '', result.isBase64Encoded ? 'base64' : 'utf8');
  meter.bytes_out += body.length;
  response.end(body);
}

/** API Gateway's HTTP API, with a `$default` route. */
export function httpApi(api: Api, setup: GatewaySetup) {
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    setup.meter.http_requests++;
    const refuse = (status: number, message: string) => sendJson(response, status, { message });
    const body = await readBody(request, MAX_PAYLOAD_BYTES);
    const route = api.routes.get('$default');
    if (!route) return refuse(404, 'Not Found');
    if (`${request.method} ${request.url}${request.rawHeaders.join('')}`.length > MAX_HEAD_BYTES) {
      return refuse(431, 'Request Header Fields Too Large');
    }
    const event = body && eventOf(request, body);
    if (!event || Buffer.byteLength(JSON.stringify(event)) > MAX_PAYLOAD_BYTES) {
      return refuse(413, 'Request Entity Too Large');
    }
    const outcome = await callIntegration(route, event, setup);
    if ('result' in outcome) return sendResult(response, outcome.result, setup.meter);
    return outcome.failure === 'timeout' ? refuse(503, 'Service Unavailable') : refuse(500, 'Internal Server Error');
  };
}
