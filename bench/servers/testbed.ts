import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { note, UsageError } from '../../cli/output.ts';
import type { Context } from '../../lambdas/core/context.ts';
import { SERVER_ENV, SERVER_NODE_FLAGS } from '../../lambdas/platform/names.ts';
import { type Runtime, startRuntime } from '../../local/index.ts';
import type { Fleet } from '../../local/servers/fleet.ts';
import { ServerProcess } from '../../local/servers/server-process.ts';
import { ValkeyCluster, valkeyProgram } from '../../test/support/valkey.ts';
import { bundleOf } from '../bundles.ts';
import type { ProcessUsage } from '../entries/usage-probe.ts';
import { durableTableOf } from '../live/operator.ts';
import type { Person } from '../workload/people.ts';
import { seed } from '../workload/seed.ts';

/** Running totals of what the servers, Valkey and the emulated AWS services have done. */
export type Totals = Awaited<ReturnType<Testbed['totals']>>;

/** A Valkey cluster, the emulated AWS services, and whichever server processes are being measured. */
export class Testbed {
  servers: ServerProcess[] = [];
  private readonly tokens = new Map<string, string>();

  static async during<T>(act: (testbed: Testbed) => Promise<T>, { shards = 3, isDurable = false } = {}): Promise<T> {
    if (!valkeyProgram) throw new UsageError('Install valkey-server or redis-server, or set VALKEY_SERVER.');
    const cluster = await ValkeyCluster.start(shards, { isDurable });
    const problems: string[] = [];
    const log = (source: string, text: string) => problems.push(`${source}: ${text}`);
    try {
      // A log tells how much is written, for which MemoryDB bills.
      const logged = ['appendonly', 'yes', 'auto-aof-rewrite-percentage', 0];
      for (const node of cluster.nodes) await node.call('CONFIG', 'SET', ...logged);
      const runtime = await startRuntime({ servers: { count: 0, valkeyUrl: cluster.url }, log });
      // The consumer is a Lambda function, the same for every design. Here it would take the servers' cores.
      runtime.stream.pause();
      const testbed = new Testbed(cluster, runtime, runtime.fleet as Fleet, problems);
      return await act(testbed).finally(() => testbed.stopServers().then(runtime.stop));
    } finally {
      await cluster.stop();
    }
  }

  private constructor(
    readonly cluster: ValkeyCluster,
    readonly runtime: Runtime,
    readonly fleet: Fleet,
    /** What the servers and the runtime logged. A healthy run logs nothing. */
    readonly problems: string[],
  ) {}

  /** Stores these people as friends, and signs them in. */
  async enrol(people: Person[]): Promise<void> {
    note(`Storing ${people.length} users`);
    await seed({ durable: durableTableOf(this.runtime), now: Date.now } as unknown as Context, people);
    const sign = async ({ id, name }: Person) =>
      this.tokens.set(id, await this.runtime.token({ sub: id, name, expires_in_seconds: 7200 }));
    await pMap(people, sign, { concurrency: 8 });
  }

  tokenOf = ({ id }: Person) => this.tokens.get(id) ?? '';

  async startServer(bundle: string, env: Record<string, string> = {}): Promise<ServerProcess> {
    const NODE_OPTIONS = `${SERVER_NODE_FLAGS} --import=${await bundleOf('usage-probe')}`;
    const log = (source: string, text: string) => this.problems.push(`${source}: ${text}`);
    const server = await ServerProcess.start(
      bundle,
      { ...this.fleet.environment, [SERVER_ENV.valkeyPrefix]: '', NODE_OPTIONS, ...env },
      'server',
      log,
    );
    this.servers.push(server);
    return server;
  }

  /** Also empties Valkey, so that the next servers start afresh. */
  async stopServers(): Promise<void> {
    await Promise.all(this.servers.splice(0).map((server) => server.stop('SIGKILL')));
    for (const node of this.cluster.nodes) await node.call('FLUSHALL');
  }

  /** Of all the server processes together. */
  async usage(request: 'collect' | 'read' = 'read'): Promise<ProcessUsage> {
    const ask = async ({ child }: ServerProcess): Promise<ProcessUsage> => {
      child.send(request);
      return (await once(child, 'message'))[0];
    };
    const usages = await Promise.all(this.servers.map(ask));
    const sum = (name: keyof ProcessUsage) => usages.reduce((total, usage) => total + usage[name], 0);
    return { cpuMs: sum('cpuMs'), residentBytes: sum('residentBytes'), heapBytes: sum('heapBytes') };
  }

  async totals() {
    const info = (await Promise.all(this.cluster.nodes.map((node) => node.call('INFO', 'all')))).join('\n');
    const sum = (field: string) =>
      [...info.matchAll(new RegExp(`^(?:${field})([\\d.]+)`, 'gm'))].reduce((total, [, n]) => total + Number(n), 0);
    const { read_units, write_units, stream_records, queue_requests } = this.runtime.meter;
    return {
      ms: performance.now(),
      serverCpuMs: (await this.usage()).cpuMs,
      valkeyCpuMs: 1000 * sum('used_cpu_(?:sys|user):'),
      /** Those that scripts make count too. */
      commands: sum('total_commands_processed:'),
      publishes: sum('cmdstat_spublish:calls='),
      bytesToValkey: sum('total_net_input_bytes:'),
      bytesFromValkey: sum('total_net_output_bytes:'),
      bytesWritten: sum('aof_current_size:'),
      valkeyPackets: sum('total_(?:reads|writes)_processed:'),
      valkeyMemoryBytes: sum('used_memory:'),
      ...{ read_units, write_units, stream_records, queue_requests },
    };
  }

  /** Waits until Valkey is getting next to no commands. */
  async quiet(): Promise<void> {
    const commands = async () => (await this.totals()).commands;
    for (let [before, after] = [-Infinity, await commands()]; after - before > 100; ) {
      await sleep(500);
      [before, after] = [after, await commands()];
    }
  }
}
