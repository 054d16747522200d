import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalFunction } from '../functions.ts';
import type { Log } from '../log.ts';
import { type Meter, newMeter } from '../meter.ts';
import { isForeign, readBody } from '../server.ts';
import { type Call, Faults } from './faults.ts';
import { AwsError, notEmulated, type Operation, type Reply, type Service, type ServiceName } from './service.ts';

/** A function, or the servers. */
export type AwsCaller = Pick<LocalFunction, 'name' | 'accessKey' | 'role'>;

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
const CREDENTIAL = /Credential=([^/]+)\/\d+\/[^/]+\/([^/]+)\//;
const SERVER_ERROR = new AwsError(500, 'InternalFailure', 'An injected fault.');

/**
 * The one endpoint behind every AWS client. A function's calls, known by its access key, are checked against its role,
 * metered, recorded and open to faults. Any other key is the operator's, whose calls are none of these.
 */
export class AwsProxy {
  readonly faults = new Faults();
  readonly #recordings = new Set<Call[]>();

  constructor(
    private readonly services: Record<ServiceName, Service>,
    private readonly functions: AwsCaller[],
    private readonly meter: Meter,
    private readonly log: Log,
  ) {}

  /** Collects the functions' calls, in the order in which they start, until `stop` returns them. */
  record(): { stop(): Call[] } {
    const calls: Call[] = [];
    this.#recordings.add(calls);
    return {
      stop: () => {
        this.#recordings.delete(calls);
        return calls;
      },
    };
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, accessKey, signedFor = 'an unsigned request'] = CREDENTIAL.exec(request.headers.authorization ?? '') ?? [];
    const serviceName = signedFor as ServiceName;
    const service: Service | undefined = this.services[serviceName];
    const body = await readBody(request, MAX_REQUEST_BYTES);
    let reply: Reply;
    try {
      if (isForeign(request)) throw new AwsError(403, 'AccessDeniedException', 'The Origin or Host is foreign.');
      if (!service) throw notEmulated(signedFor);
      if (!body) throw new AwsError(413, 'RequestEntityTooLarge', 'The request is over 16 MB.');
      const operation = service.parse(request, body);
      const caller = this.functions.find((lambda) => lambda.accessKey === accessKey);
      reply = await (caller ? this.#runAs(caller, serviceName, operation) : operation.run(newMeter(), false));
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      const { status, type, message } = error;
      response.setHeader('x-amzn-errortype', type);
      reply = { status, body: service?.errorBody?.(error) ?? JSON.stringify({ __type: type, message }) };
    }
    response.statusCode = reply.status;
    response.end(reply.body);
  }

  async #runAs(caller: AwsCaller, service: ServiceName, operation: Operation): Promise<Reply> {
    const { action, input } = operation;
    const call: Call = { functionName: caller.name, service, action, input, startMs: performance.now() };
    for (const calls of this.#recordings) calls.push(call);
    const cost = newMeter();
    try {
      const refusal = operation.needs.map(caller.role).find(Boolean);
      if (refusal) {
        this.log('runtime', refusal);
        throw new AwsError(403, 'AccessDeniedException', refusal);
      }
      const reply = await this.#runWithFaults(call, operation, cost);
      call.status = reply.status;
      return reply;
    } catch (error) {
      call.status = error instanceof AwsError ? error.status : 500;
      throw error;
    } finally {
      call.endMs = performance.now();
      call.readUnits = cost.read_units;
      call.writeUnits = cost.write_units;
      for (const name of Object.keys(cost) as (keyof Meter)[]) this.meter[name] += cost[name];
    }
  }

  async #runWithFaults(call: Call, operation: Operation, cost: Meter): Promise<Reply> {
    const fault = this.faults.match(call);
    const effect = fault?.rule.effect;
    if (effect === 'throttle') throw this.services[call.service].throttled;
    if (effect === 'server_error') throw SERVER_ERROR;
    if (effect === 'gone') throw new AwsError(410, 'GoneException', 'An injected fault.');
    if (effect === 'hang') return new Promise(() => {});
    if (effect === 'hold') await fault?.removed;
    if (typeof effect === 'object') await sleep(effect.delayMs, undefined, { ref: false });
    const reply = await operation.run(cost, effect === 'partial');
    if (effect === 'lost_reply') throw SERVER_ERROR;
    return reply;
  }
}
