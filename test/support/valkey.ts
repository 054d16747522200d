import { type ChildProcess, execFile, spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Valkey } from 'iovalkey';

const SLOTS = 16_384;
/** Linux's ephemeral ports begin at 32,768, and those of macOS and Windows at 49,152. */
const LOW_PORTS = { from: 20_000, to: 32_000 };

/** VALKEY_SERVER, or else the first of Valkey and Redis that is installed. */
export const valkeyProgram = [process.env.VALKEY_SERVER, 'valkey-server', 'redis-server'].find(
  (program) => program && spawnSync(program, ['--version']).status === 0,
);

/** For `describe.skipIf`. With REQUIRE_VALKEY, as in CI, it throws instead. */
export function lacksValkey(): boolean {
  if (valkeyProgram) return false;
  if (process.env.REQUIRE_VALKEY) throw new Error('Neither valkey-server nor redis-server is installed.');
  process.stderr.write("Skipping the servers' tests: install valkey-server or redis-server, or set VALKEY_SERVER.\n");
  return true;
}

/** Nothing if the port is taken. */
async function listenOn(port: number) {
  const server = createServer().listen(port, '127.0.0.1').unref();
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

/**
 * A port for a child process, which stays free before that listens and while it restarts. The system never hands out
 * one so low, and this process holds the next port up until it ends, which tells the other workers to choose another.
 */
export async function reservePort(): Promise<number> {
  for (;;) {
    const port = 2 * randomInt(LOW_PORTS.from / 2, LOW_PORTS.to / 2);
    const trial = (await listenOn(port + 1)) && (await listenOn(port));
    if (!trial) continue;
    await promisify(trial.close).call(trial);
    return port;
  }
}

async function until(isDone: () => Promise<unknown>, what: string) {
  for (const deadline = Date.now() + 30_000; !(await isDone().catch(() => false)); await sleep(25)) {
    if (Date.now() > deadline) throw new Error(`Waited in vain for ${what}.`);
  }
}

/** A Valkey or Redis process of the test's own, on loopback. */
export class ValkeyNode {
  process!: ChildProcess;

  private constructor(
    readonly port: number,
    readonly busPort: number,
    private readonly folder: string,
    private readonly settings: Record<string, string | number>,
  ) {}

  /** With `isDurable`, it syncs a log on every write, as MemoryDB does. */
  static async start({ isInCluster = false, isDurable = false } = {}) {
    const [port, busPort] = [await reservePort(), await reservePort()];
    const folder = mkdtempSync(join(tmpdir(), 'nearby-valkey-'));
    const node = new ValkeyNode(port, busPort, folder, {
      ...{ port, bind: '127.0.0.1', dir: folder, save: '' },
      ...(isDurable && { appendonly: 'yes', appendfsync: 'always' }),
      ...(isInCluster && { 'cluster-enabled': 'yes', 'cluster-port': busPort, 'cluster-announce-ip': '127.0.0.1' }),
    });
    await node.restart();
    return node;
  }

  get url() {
    return `valkey://127.0.0.1:${this.port}`;
  }

  /** Runs one command on a connection of its own. */
  async call(command: string, ...args: (string | number)[]): Promise<any> {
    const client = new Valkey({ host: '127.0.0.1', port: this.port, retryStrategy: () => null }).on('error', () => {});
    try {
      return await client.call(command, ...args);
    } finally {
      client.disconnect();
    }
  }

  async restart() {
    const flags = Object.entries(this.settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    this.process = spawn(valkeyProgram!, flags, { stdio: 'ignore' });
    await until(() => this.call('DBSIZE').then(() => true), 'Valkey to start');
  }

  async kill() {
    if (this.process.kill('SIGKILL')) await once(this.process, 'exit');
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Each node that this one lists, as its ID and its slots. One with which it is still shaking hands has a made-up ID. */
async function viewFrom(node: ValkeyNode) {
  const lines: string[] = (await node.call('CLUSTER', 'NODES')).trim().split('\n');
  const entryOf = (line: string) => line.split(' ').toSpliced(1, 7).join(' ');
  return { node, own: entryOf(lines.find((line) => line.includes('myself'))!), all: lines.map(entryOf) };
}

/** Several primaries that share the slots evenly. */
export class ValkeyCluster {
  private constructor(readonly nodes: ValkeyNode[]) {}

  static async start(shards = 3, { isDurable = false } = {}) {
    const nodes: ValkeyNode[] = [];
    for (let shard = 0; shard < shards; shard++) {
      const node = await ValkeyNode.start({ isInCluster: true, isDurable });
      const firstSlot = (index: number) => Math.floor((index * SLOTS) / shards);
      await node.call('CLUSTER', 'ADDSLOTSRANGE', firstSlot(shard), firstSlot(shard + 1) - 1);
      await node.call('CLUSTER', 'SET-CONFIG-EPOCH', shard + 1);
      nodes.push(node);
    }
    const cluster = new ValkeyCluster(nodes);
    await cluster.#meet().catch((error) => cluster.stop().then(() => Promise.reject(error)));
    return cluster;
  }

  get url() {
    return this.nodes[0]!.url;
  }

  /** Adds a primary, and moves its share of the slots to it while the cluster is in use. */
  async addShard({ isDurable = false } = {}) {
    this.nodes.push(await ValkeyNode.start({ isInCluster: true, isDurable }));
    await this.#meet();
    const rebalance = ['--cluster', 'rebalance', `127.0.0.1:${this.nodes[0]!.port}`, '--cluster-use-empty-masters'];
    await promisify(execFile)(valkeyProgram!.replace(/server$/, 'cli'), rebalance);
  }

  async stop() {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  /**
   * A node learns another's slots only from that node itself, and not during their handshake. Gossip puts off their next
   * ping, in a wide cluster for half a minute or more, so each node greets another until that one knows its slots.
   */
  async #meet() {
    const allKnowEachOther = async () => {
      const views = await Promise.all(this.nodes.map(viewFrom));
      const greetings = views.map(({ node, own }) => ({ node, to: views.filter(({ all }) => !all.includes(own)) }));
      for (const { node, to } of greetings) {
        await Promise.all(to.map((it) => node.call('CLUSTER', 'MEET', '127.0.0.1', it.node.port, it.node.busPort)));
      }
      return greetings.every(({ to }) => to.length === 0) && views.every(({ all }) => all.length === views.length);
    };
    await until(allKnowEachOther, "the cluster's nodes to meet");
    const isWhole = async (node: ValkeyNode) => /cluster_state:ok/.test(await node.call('CLUSTER', 'INFO'));
    await until(async () => (await Promise.all(this.nodes.map(isWhole))).every(Boolean), 'the cluster to form');
  }
}
