import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { devNull } from 'node:os';
import { onTestFinished } from 'vitest';
import { ENV, SERVER_ENV } from '../../lambdas/platform/names.ts';
import { VALKEY_ACCESS } from '../../lib/servers/memory-db.ts';
import { App } from '../support/app.ts';
import { LocalApp, STALL_PROOF_LIMITS } from '../support/runtime.ts';
import { reservePort, type ValkeyNode } from '../support/valkey.ts';

const PASSWORD = 'p@ss/word%41';
const TASK_ROLE = { AccessKeyId: 'test', SecretAccessKey: 'test', Token: 'test', Expiration: '2099-01-01T00:00:00Z' };

/** Says of an AWS call, by its action and its body, whether the program dies before it can learn the answer. */
export type DiesAt = (action: string, body: string) => boolean;

async function listening(server = createServer()) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** Both engines at once, as on AWS: the functions are up throughout, beside servers and switches of their own. */
export async function bothEngines(nodes: ValkeyNode[]) {
  const functions = await new LocalApp({ environment: { [ENV.engineCheckMs]: '100' } }).start();
  onTestFinished(() => functions.stop());
  for (const node of nodes) {
    await node.call('ACL', 'SETUSER', 'nearby', `>${PASSWORD}`, ...VALKEY_ACCESS.split(' '));
  }
  const environment = {
    ...Object.assign({}, ...['socket', 'http', 'timers'].map(functions.runtime.environment)),
    // A task has no keys in its environment, so the bundle must be able to fetch them as it does on Fargate.
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_CONFIG_FILE: devNull,
    [SERVER_ENV.valkeyUrl]: nodes[0].url.replace('//', '//nearby@'),
    [SERVER_ENV.valkeyPassword]: PASSWORD,
    [SERVER_ENV.switchWaitMs]: '700',
    [SERVER_ENV.limits]: JSON.stringify(STALL_PROOF_LIMITS),
  };
  const liveTableActions = new Set<string>();

  /** Runs the built program, whose calls to AWS pass through a proxy that can kill it. */
  async function run(args: string[], overrides: object = {}, diesAt?: DiesAt) {
    const proxy = await listening(
      createServer(async (request, response) => {
        if (request.url === '/credentials') return void response.end(JSON.stringify(TASK_ROLE));
        const body = Buffer.concat(await request.toArray());
        const { method, url, headers } = request;
        const action = String(headers['x-amz-target'] ?? method).replace(/.*\./, '');
        if (body.includes(environment[ENV.liveTable])) liveTableActions.add(action);
        const onward = forward(functions.runtime.awsUrl + url, { method, headers }, (answer) => {
          if (diesAt?.(action, String(body))) child.kill('SIGKILL');
          else answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
        });
        onward.on('error', () => response.destroy()).end(body);
      }),
    );
    const origin = `http://127.0.0.1:${proxy.port}`;
    const urls = { AWS_ENDPOINT_URL: origin, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${origin}/credentials` };
    const env = { ...environment, ...urls, ...overrides };
    const child = spawn(process.execPath, ['dist/server/index.mjs', ...args], { env });
    const lines: string[] = [];
    for (const output of [child.stdout, child.stderr]) output.on('data', (text) => lines.push(String(text)));
    const exited = once(child, 'close').then(([code, signal]) => {
      proxy.server.close().closeAllConnections();
      return code ?? signal;
    });
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await exited;
    });
    return { exited, output: () => lines.join('') };
  }

  let target = functions.runtime as { url: string; socketUrl: string };
  return {
    functions,
    liveTableActions,
    run,
    /** The clients' side, which goes to whichever engine the host names lead to. */
    app: new App(() => ({ url: target.url, socketUrl: target.socketUrl, token: functions.runtime.token })),
    sendClientsTo(engine: typeof target) {
      target = engine;
    },
    switchTo: async (engine: string, diesAt?: DiesAt) => (await run(['switch', engine], {}, diesAt)).exited,

    async startServer(overrides: object = {}) {
      const [port, statusPort] = [String(await reservePort()), String(await reservePort())];
      const server = await run([], { [SERVER_ENV.port]: port, [SERVER_ENV.statusPort]: statusPort, ...overrides });
      const ask = (path: string) => fetch(`http://127.0.0.1:${statusPort}${path}`).catch(() => undefined);
      return {
        ...server,
        url: `http://127.0.0.1:${port}`,
        socketUrl: `ws://127.0.0.1:${port}`,
        /** What the load balancer asks in a stack whose clients are meant for the servers. */
        readyStatus: async () => (await ask('/ready'))?.status,
        /** What it asks in standby. Nothing while the server doesn't listen. */
        isServing: async () => ((await (await ask('/health'))?.json()) as { ready: boolean })?.ready,
      };
    },
  };
}
