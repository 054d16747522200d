import { readFile } from 'node:fs/promises';
import nodeModule from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DemoUser } from '../client/demo-users.ts';
import type { NearbyFriendsProps } from '../lib/props.ts';
import { cognito } from './aws/cognito.ts';
import { dynamoDb } from './aws/dynamodb.ts';
import { eventBridge } from './aws/event-bridge.ts';
import { kinesis } from './aws/kinesis.ts';
import { managementApi } from './aws/management-api.ts';
import { Outbox } from './aws/outbox.ts';
import { AwsProxy } from './aws/proxy.ts';
import { Queues } from './aws/queues.ts';
import { secretsManager } from './aws/secrets-manager.ts';
import { ses } from './aws/ses.ts';
import { Sns } from './aws/sns.ts';
import { sqs } from './aws/sqs.ts';
import { Stream } from './aws/stream.ts';
import { openTables } from './aws/tables.ts';
import { composeTemplate } from './compose.ts';
import { devRoutes, ISSUER_PATH } from './dev-routes.ts';
import { type Invoke, LocalFunction } from './functions.ts';
import type { SocketLimits } from './gateway/connection.ts';
import { httpApi } from './gateway/http-api.ts';
import { SocketApi } from './gateway/socket-api.ts';
import { openIssuer } from './issuer.ts';
import { type Log, logToConsole } from './log.ts';
import { newMeter } from './meter.ts';
import { localOptions, notesOn } from './options.ts';
import { close, listen, serve } from './server.ts';
import { Fleet, type FleetOptions } from './servers/fleet.ts';
import { readStack } from './stack.ts';
import { switchIfNeeded } from './switch.ts';
import type { Template } from './template.ts';
import { WEB_PUSH_PATH, webPushRelay } from './web-push.ts';
import type { Webhook } from './webhook.ts';

export type { Call, FaultRule } from './aws/faults.ts';

export interface RuntimeOptions {
  /** The construct's options. */
  options?: NearbyFriendsProps;
  /** Where to post the app's events. It turns them on, if `options` don't. */
  webhook?: Webhook;
  /** Runs always-on servers on this Valkey, in place of the gateways and their functions. */
  servers?: FleetOptions;
  /** Gives up the live items that an earlier run left in a Valkey which has since lost them, or is gone. */
  discardLiveItems?: boolean;
  /** By default, any free port. */
  port?: number;
  /** Where tables, timers and the token key are kept. Without it, all is in memory. */
  dataDir?: string;
  /** Who the page offers to sign in as. */
  demoUsers?: readonly DemoUser[];
  /** Changes the synthesised template before it is read. */
  editTemplate?: (template: Template) => void;
  /** Overrides every function's environment. `undefined` removes a variable. */
  environment?: Record<string, string | undefined>;
  /** Bundles to run in place of the built ones, by function name. */
  bundles?: Record<string, string>;
  socketLimits?: SocketLimits;
  /** Receives the functions' output, the outbox and the runtime's own reports. By default they go to the console. */
  log?: Log;
}

export type Runtime = Awaited<ReturnType<typeof assemble>> & { stop(): Promise<void> };

const POLL_MS = 200;
const IDLE_CHECK_MS = 5;
/** How long `stop` lets disconnects and the stream finish. */
const DRAIN_MS = 3000;

/** The same folder from source, from the bundled CLI and in an installed package. */
const DIST = join(dirname(nodeModule.createRequire(import.meta.url).resolve('nearby-friends/package.json')), 'dist');

/** Runs the built stack on one loopback port. */
export async function startRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  const cleanups: (() => unknown)[] = [];
  async function cleanUp() {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= cleanUp());
  try {
    return { ...(await assemble(options, (cleanup) => cleanups.push(cleanup))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(options: RuntimeOptions, onStop: (cleanup: () => unknown) => void) {
  const { dataDir, log = logToConsole } = options;
  const parts = JSON.parse(await readFile(join(DIST, 'local/templates.json'), 'utf8'));
  const template = composeTemplate(parts, localOptions(options.options, options.webhook));
  for (const note of notesOn(options.options)) log('runtime', note);
  options.editTemplate?.(template);

  const gateway = await listen(options.port ?? 0);
  onStop(() => close(gateway.server));
  const aws = await listen(0);
  onStop(() => close(aws.server));
  const issuerUrl = gateway.url + ISSUER_PATH;
  const stack = readStack(template, { gateway: gateway.url, aws: aws.url, issuer: issuerUrl });

  // The tables come first: their lock guards the whole data folder.
  const tables = await openTables(stack.tables, dataDir);
  onStop(tables.close);

  const meter = newMeter();
  const functions = stack.functions.map((spec) => {
    const bundle = options.bundles?.[spec.name] ?? join(DIST, 'lambdas', spec.name, 'index.mjs');
    return new LocalFunction(spec, { bundle, awsUrl: aws.url, overrides: options.environment ?? {}, meter, log });
  });
  onStop(() => Promise.all(functions.map((lambda) => lambda.stop())));
  const functionNamed = (name: string) => {
    const lambda = functions.find((lambda) => lambda.name === name);
    if (!lambda) throw new Error(`The stack has no function named ${name}.`);
    return lambda;
  };
  const invoke: Invoke = (name, event) => functionNamed(name).invoke(event);

  const bundle = join(DIST, 'server/index.mjs');
  const fleet = options.servers && new Fleet(options.servers, { functions, bundle, dataDir, log });
  onStop(() => fleet?.stop());

  const issuer = await openIssuer(issuerUrl, dataDir);
  const outbox = new Outbox(log);
  const sns = new Sns(outbox, dataDir);
  const queues = new Queues(stack.queues, { dataDir, invoke, meter, log, takenOver: fleet && 'timers' });
  const stream = new Stream(stack.streams, { invoke, queues, log });
  const sockets = new SocketApi(stack.socketApi, { invoke, meter, log }, options.socketLimits);
  const events: unknown[] = [];
  const services = {
    dynamodb: dynamoDb(tables),
    kinesis: kinesis(stream),
    sqs: sqs(queues),
    events: eventBridge(events),
    secretsmanager: secretsManager(options.webhook?.secret),
    sns,
    ses: ses(outbox),
    'cognito-idp': cognito(outbox, gateway.url, dataDir),
    'execute-api': managementApi(stack.socketApi, sockets),
  };
  const proxy = new AwsProxy(services, fleet ? [...functions, fleet.caller] : functions, meter, log);

  const dev = devRoutes(issuer, meter, { outbox, events }, options.demoUsers ?? []);
  const api = fleet?.balancer.handle ?? httpApi(stack.httpApi, { invoke, meter, log });
  const relay = webPushRelay(outbox);
  serve(
    aws.server,
    (request, response) => (request.url === WEB_PUSH_PATH ? relay(request, response) : proxy.handle(request, response)),
    log,
  );
  if (dataDir) {
    const { environment } = functionNamed('http');
    const [valkeyUrl, discardsLiveItems] = [options.servers?.valkeyUrl, options.discardLiveItems];
    await switchIfNeeded({ dataDir, tables, environment, valkeyUrl, discardsLiveItems, bundle, log });
  }
  serve(gateway.server, (request, response) => (request.url?.startsWith('/dev/') ? dev : api)(request, response), log);
  gateway.server.on('upgrade', (request, socket, head) => (fleet?.balancer ?? sockets).upgrade(request, socket, head));
  await fleet?.start();

  const poll = () => {
    stream.poll();
    queues.poll();
  };
  const poller = setInterval(poll, POLL_MS);

  /** Work that sits in a socket's buffer makes nothing look busy, so all must be idle on several checks in a row. */
  async function settles(withinMs: number): Promise<boolean> {
    const deadline = Date.now() + withinMs;
    for (let quiet = 0; quiet < 3; await sleep(IDLE_CHECK_MS)) {
      if (Date.now() > deadline) return false;
      poll();
      const isBusy = [...functions, stream, queues, sockets].some(({ busy }) => busy) || (await fleet?.isBusy());
      quiet = isBusy ? 0 : quiet + 1;
    }
    return true;
  }

  onStop(async () => {
    clearInterval(poller);
    proxy.faults.clear();
    sockets.stop();
    await settles(DRAIN_MS);
    stream.stop();
  });

  return {
    url: gateway.url,
    socketUrl: `${gateway.url.replace('http', 'ws')}/${stack.socketApi.stage}`,
    /** Every AWS service. With a key that is no function's, calls are not checked, metered, recorded or faulted. */
    awsUrl: aws.url,
    /** What `POST /dev/token` does. */
    token: issuer.sign,
    /** Live totals: copy them to compare later. */
    meter,
    outbox: outbox.messages,
    /** What `GET /dev/events` lists. */
    events,
    faults: proxy.faults,
    recordCalls: () => proxy.record(),
    sockets,
    /** Missing unless the runtime was started with `servers`. */
    fleet,
    stream,
    queues,
    sns,
    invoke,
    /** A function's whole environment, with its access key and the local endpoint. */
    environment: (functionName: string) => functionNamed(functionName).environment,
    /** Resolves when no invocation is running, the stream is drained or paused, and no due message waits. */
    async idle(withinMs = 60_000): Promise<void> {
      if (!(await settles(withinMs))) throw new Error(`The runtime was still busy after ${withinMs} ms.`);
    },
  };
}
