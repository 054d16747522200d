import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient, paginateScan } from '@aws-sdk/lib-dynamodb';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { ENV } from '../../lambdas/platform/names.ts';
import type { FaultRule, Runtime, RuntimeOptions } from '../../local/index.ts';
import { App } from './app.ts';
import { spelledOut } from './stored.ts';
import { ValkeyNode } from './valkey.ts';

type Table = 'durable' | 'live' | 'history';

/** A server that a busy machine has held up for two seconds would take that for overload, and refuse the next requests. */
export const STALL_PROOF_LIMITS = { maxLagMs: 60_000 };

/** The product on a local runtime, with the means to look inside it and to make it fail. ON_SERVERS=N runs it on N servers. */
export class LocalApp extends App {
  runtime!: Runtime;
  #valkey?: ValkeyNode;
  /** What the functions, the outbox and the runtime have logged. A failing test prints its share. */
  readonly logs: { source: string; text: string }[] = [];

  constructor(private readonly options: RuntimeOptions | (() => RuntimeOptions | Promise<RuntimeOptions>) = {}) {
    super(() => this.runtime);
  }

  async start(overrides: RuntimeOptions = {}) {
    const log = (source: string, text: string) => {
      this.logs.push({ source, text });
      console.log(`[${source}] ${text}`);
    };
    const options = typeof this.options === 'function' ? await this.options() : this.options;
    if (process.env.ON_SERVERS && !options.servers) this.#valkey ??= await ValkeyNode.start();
    const { servers: fleet, ...others } = {
      servers: this.#valkey && { count: Number(process.env.ON_SERVERS), valkeyUrl: this.#valkey.url },
      ...options,
      ...overrides,
    } as RuntimeOptions;
    const servers = fleet && { ...fleet, limits: { ...STALL_PROOF_LIMITS, ...fleet.limits } };
    // Loaded late, so that a file on the shared runtime doesn't pay for it.
    const { startRuntime } = await import('../../local/index.ts');
    this.runtime = await startRuntime({ log, servers, ...others });
    return this;
  }

  async stop() {
    await this.runtime?.stop();
    await this.#valkey?.stop();
  }

  /** Stops, then starts on the same port. Only what is in a `dataDir` survives. */
  async restart() {
    await this.runtime.stop();
    await this.start({ port: Number(new URL(this.url).port) });
  }

  /** Resolves when no invocation is running, the stream is drained and no due message waits. */
  idle() {
    return this.runtime.idle();
  }

  /**
   * Brings forward the reminders that are queued for a time, by default that of the first. One that was due soon enough
   * to wait for would never be set if its request were slow.
   */
  remindNow(epochMs?: number) {
    const { queues } = this.runtime;
    for (const { id, queue, body } of queues.pending()) {
      const timer = JSON.parse(body);
      if (timer.job?.kind !== 'remind') continue;
      epochMs ??= timer.dueAt;
      if (timer.dueAt !== epochMs) continue;
      queues.delete(id);
      queues.send(queue, JSON.stringify({ ...timer, dueAt: Date.now() }));
    }
  }

  /** Injects a fault until it is removed or the test ends. */
  fault(rule: FaultRule) {
    return this.runtime.faults.add(rule);
  }

  endFaults() {
    this.runtime.faults.clear();
    this.runtime.stream.resume();
    this.runtime.sockets.loseDisconnects(0);
  }

  /** The AWS calls that the functions make for `act`, and for the work that it sets off. */
  async callsDuring(act: () => unknown) {
    await this.idle();
    const recording = this.runtime.recordCalls();
    await act();
    await this.idle();
    return recording.stop();
  }

  tableName(table: Table) {
    const environment = Object.assign({}, ...['http', 'timers'].map((name) => this.runtime.environment(name)));
    return environment[ENV[`${table}Table`]] as string;
  }

  /** Settings for an SDK client whose calls are not checked, metered or faulted. */
  get awsConfig() {
    return {
      endpoint: this.runtime.awsUrl,
      region: 'us-east-1',
      credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
    };
  }

  /** Every item in a table, expired or not. */
  async scan(table: Table) {
    const client = DynamoDBDocumentClient.from(new DynamoDBClient(this.awsConfig));
    const items: any[] = [];
    for await (const page of paginateScan({ client }, { TableName: this.tableName(table) })) items.push(...page.Items!);
    client.destroy();
    return items.map(spelledOut);
  }
}

/** One runtime for the enclosing file or `describe`. Each test ends with no faults left and the stream running. */
export function useRuntime(options?: ConstructorParameters<typeof LocalApp>[0]) {
  const app = new LocalApp(options);
  beforeAll(async () => void (await app.start()));
  afterEach(() => app.endFaults());
  afterAll(() => app.stop());
  return app;
}
