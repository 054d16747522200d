import { setTimeout as sleep } from 'node:timers/promises';
import { type Invoke, MAX_PAYLOAD_BYTES } from '../functions.ts';
import type { Log } from '../log.ts';
import type { EventSource, Stack } from '../stack.ts';
import { nameIn, unsupported } from '../template.ts';
import type { Queues } from './queues.ts';

export const SHARD_ID = 'shardId-000000000000';

/** How many delivered records stay for `replay`. Kinesis keeps a day's worth; a long local run must not grow so. */
const REPLAYABLE_RECORDS = 10_000;
/** More than an event's own fields add to a record. */
const RECORD_OVERHEAD_BYTES = 1024;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

interface StreamRecord {
  partitionKey: string;
  sequenceNumber: string;
  data: string;
}

/** The stack's Kinesis stream, as one shard in memory, and Lambda's poller on it. */
export class Stream {
  readonly name: string | undefined;
  readonly #consumer: EventSource | undefined;
  readonly #stopping = new AbortController();
  #waiting: StreamRecord[] = [];
  #delivered: StreamRecord[] = [];
  #lastSequence = 10n ** 55n;
  #consuming = false;
  #paused = false;

  constructor(
    [spec, ...others]: Stack['streams'],
    private readonly setup: { invoke: Invoke; queues: Queues; log: Log },
  ) {
    if (others.length > 0) throw unsupported('it has more than one stream');
    if (spec?.consumer?.FunctionResponseTypes.length) throw unsupported("its stream's consumer reports failed records");
    this.name = spec?.id;
    this.#consumer = spec?.consumer;
  }

  /** Appends a record, given in base64, and returns its sequence number. */
  put(partitionKey: string, data: string): string {
    const sequenceNumber = String(++this.#lastSequence);
    this.#waiting.push({ partitionKey, sequenceNumber, data });
    return sequenceNumber;
  }

  /** Holds records back from the consumer, as a lagging stream does. */
  pause(): void {
    this.#paused = true;
  }

  resume(): void {
    this.#paused = false;
  }

  /** Delivers again what was delivered before, as Lambda may. */
  replay(): void {
    this.#waiting = this.#delivered.concat(this.#waiting);
    this.#delivered = [];
  }

  get busy(): boolean {
    return this.#consuming || (!this.#paused && this.#consumer !== undefined && this.#waiting.length > 0);
  }

  /** Starts on what is waiting, unless a batch is under way: a shard has one at a time. */
  poll(): void {
    if (this.#consumer && this.busy && !this.#consuming) void this.#consume(this.#consumer);
  }

  stop(): void {
    this.pause();
    this.#stopping.abort();
  }

  async #consume(consumer: EventSource): Promise<void> {
    this.#consuming = true;
    let bytes = 0;
    const candidates = this.#waiting.slice(0, consumer.BatchSize);
    const batch = candidates.filter(({ data }) => {
      bytes += data.length + RECORD_OVERHEAD_BYTES;
      return bytes <= MAX_PAYLOAD_BYTES;
    });
    this.#waiting.splice(0, batch.length);
    await this.#deliver(consumer, batch, 0);
    this.#delivered = this.#delivered.concat(batch).slice(-REPLAYABLE_RECORDS);
    this.#consuming = false;
    if (this.#waiting.length >= consumer.BatchSize) this.poll();
  }

  /** Returns when every record has succeeded or been given up on. */
  async #deliver(consumer: EventSource, records: StreamRecord[], retriesUsed: number): Promise<void> {
    const { signal } = this.#stopping;
    const event = { Records: records.map((kinesis) => ({ kinesis })) };
    for (let retries = retriesUsed; !signal.aborted; retries++) {
      try {
        await this.setup.invoke(consumer.functionName, event);
        return;
      } catch {
        // The function's failure is already in its log.
      }
      if (consumer.BisectBatchOnFunctionError && records.length > 1) {
        // Splitting a batch uses none of its retries.
        const half = Math.ceil(records.length / 2);
        await this.#deliver(consumer, records.slice(0, half), retries);
        return this.#deliver(consumer, records.slice(half), retries);
      }
      if (retries === consumer.MaximumRetryAttempts) return this.#giveUp(consumer, records);
      await sleep(Math.min(FIRST_RETRY_MS * 2 ** retries, LONGEST_RETRY_MS), undefined, { signal }).catch(() => {});
    }
  }

  /** A failure destination is told where the records are, never what they hold. */
  #giveUp(consumer: EventSource, records: StreamRecord[]): void {
    const condition = 'RetryAttemptsExhausted';
    this.setup.log('runtime', `Gave up on ${records.length} stream record(s): ${condition}.`);
    const destination = consumer.DestinationConfig?.OnFailure.Destination;
    if (!destination) return;
    const KinesisBatchInfo = {
      shardId: SHARD_ID,
      startSequenceNumber: records[0]?.sequenceNumber,
      endSequenceNumber: records.at(-1)?.sequenceNumber,
      batchSize: records.length,
      streamArn: consumer.EventSourceArn,
    };
    this.setup.queues.send(nameIn(destination), JSON.stringify({ requestContext: { condition }, KinesisBatchInfo }));
  }
}
