import { type ChildProcess, execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Valkey } from 'iovalkey';

const SLOTS = 16_384;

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

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await promisify(server.close).call(server);
  return port;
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
    const [port, busPort] = [await freePort(), await freePort()];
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

  async #meet() {
    for (const [index, node] of this.nodes.entries()) {
      for (const { port, busPort } of this.nodes.slice(0, index)) {
        await node.call('CLUSTER', 'MEET', '127.0.0.1', port, busPort);
      }
    }
    const isWhole = async (node: ValkeyNode) => /cluster_state:ok/.test(await node.call('CLUSTER', 'INFO'));
    await until(async () => (await Promise.all(this.nodes.map(isWhole))).every(Boolean), 'the cluster to form');
  }
}
