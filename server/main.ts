// With no argument, this runs a server. `switch servers` or `switch functions` moves the live items, and exits.
import { logProblem } from '../lambdas/platform/log.ts';
import { ENGINES, ENV, LOG_EVENTS, SERVER_ENV } from '../lambdas/platform/names.ts';
import { untilDeregistering } from './deregistration.ts';
import { tuneGarbageCollector } from './garbage-collector.ts';
import { logLoad } from './load-log.ts';
import { startServer } from './server.ts';
import { standBy } from './switch/standby.ts';
import { openLiveStores } from './switch/stores.ts';
import { switchTo } from './switch/switch.ts';

const { env } = process;

tuneGarbageCollector();

// These are the lines that Lambda would write, so that the same filters and queries serve both engines.
for (const level of ['info', 'error'] as const) {
  const write = console[level];
  console[level] = (message) => write(JSON.stringify({ level: level.toUpperCase(), message }));
}

// Node would print the error's message, which may quote a position or a token.
process.on('uncaughtException', (error) => {
  logProblem(LOG_EVENTS.fault, error, { during: 'server', code: (error as NodeJS.ErrnoException).code });
  process.exit(1);
});

// As a container's first process, Node would ignore SIGTERM. The local runtime starts it as a child, and may end first.
let stop = (): unknown => process.exit(1);
process.on('SIGTERM', () => stop());
process.on('disconnect', () => process.exit(0));

const password = env[SERVER_ENV.valkeyPassword];
if (password) {
  const url = new URL(env[SERVER_ENV.valkeyUrl] ?? '');
  url.password = encodeURIComponent(password);
  env[SERVER_ENV.valkeyUrl] = url.href;
}

async function serve(): Promise<void> {
  // A server that is told of no live table has no other engine to give way to.
  if (env[ENV.liveTable]) {
    const stores = await openLiveStores(env);
    await standBy(env, stores);
    stores.leaveValkey();
  }
  const { drain, load, ...ports } = await startServer(env);
  stop = () => drain().then(() => process.exit(0));
  process.send?.(ports);
  if (!env[SERVER_ENV.targetGroupArn]) return;
  logLoad(load);
  await untilDeregistering(env, ports.port);
  console.info({ event: 'deregistering' });
  await stop();
}

const command = process.argv.slice(2).join(' ');
const to = ENGINES.find((engine) => command === `switch ${engine}`);
if (to) {
  await switchTo(env, await openLiveStores(env), to);
  process.exit(0);
} else if (command) {
  console.error('Give no argument to run a server, or one of: switch servers, switch functions.');
  process.exit(2);
} else await serve();
