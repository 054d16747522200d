import type { Invoke } from '../functions.ts';
import type { Log } from '../log.ts';
import type { Meter } from '../meter.ts';
import type { Route } from '../stack.ts';

export interface GatewaySetup {
  invoke: Invoke;
  meter: Meter;
  log: Log;
}

export interface ProxyResult {
  statusCode?: number;
  headers?: Record<string, string>;
  body?: string;
  isBase64Encoded?: boolean;
}

export type Outcome = { result: ProxyResult | null } | { failure: 'error' | 'timeout' };

/** Invokes a route's function as the gateway does: only with permission, and waiting only so long. */
export function callIntegration(route: Route, event: unknown, { invoke, log }: GatewaySetup): Promise<Outcome> {
  if (!route.permitted) {
    log(
      'runtime',
      `API Gateway is not authorized to perform: lambda:InvokeFunction on the ${route.functionName} function from ${route.key}`,
    );
    return Promise.resolve({ failure: 'error' });
  }
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, route.timeoutMs, { failure: 'timeout' });
    invoke(route.functionName, event)
      .then(
        (result) => resolve({ result: result as ProxyResult | null }),
        () => resolve({ failure: 'error' }),
      )
      .finally(() => clearTimeout(timer));
  });
}

/** Node's raw headers, which alternate names and values, as pairs. */
export const headerPairs = (raw: string[]) =>
  raw.flatMap((name, index): [string, string][] => (index % 2 === 0 ? [[name, raw[index + 1] ?? '']] : []));

export function splitUrl(url = '/'): { path: string; query: string } {
  const [path = '/', ...rest] = url.split('?');
  return { path, query: rest.join('?') };
}
