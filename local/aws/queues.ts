import { createHash, randomUUID } from 'node:crypto';
import type { Invoke } from '../functions.ts';
import type { Log } from '../log.ts';
import type { Meter } from '../meter.ts';
import { arnOf } from '../names.ts';
import { SavedMap } from '../saved-map.ts';
import type { EventSource, Stack } from '../stack.ts';
import { nameIn } from '../template.ts';

/** Lambda starts with five pollers on a queue. */
const UNCAPPED_BATCHES = 5;

interface QueuedMessage {
  id: string;
  queue: string;
  body: string;
  sentAtMs: number;
  visibleAtMs: number;
  receiveCount: number;
  /** The queue that a dead letter came from. */
  source?: string;
}

type Queue = Stack['queues'][number];
type FailureReport = { batchItemFailures?: { itemIdentifier?: string }[] } | null;

export const md5 = (text: string) => createHash('md5').update(text).digest('hex');

/**
 * The stack's SQS queues and Lambda's pollers on them. Messages are saved, so timers outlive a restart. The queue of
 * the function named in `takenOver` has no poller, as servers receive from it.
 */
export class Queues {
  readonly #messages: SavedMap<QueuedMessage>;
  /** The queue of each batch that is with its consumer. */
  readonly #running: string[] = [];

  constructor(
    private readonly specs: Queue[],
    private readonly setup: { dataDir: string | undefined; invoke: Invoke; meter: Meter; log: Log; takenOver?: string },
  ) {
    this.#messages = new SavedMap(setup.dataDir, 'queues');
    // What a consumer held when the last run ended need not wait out its visibility time-out.
    for (const message of this.#messages.values()) if (message.receiveCount > 0) message.visibleAtMs = 0;
  }

  has(queue: string): boolean {
    return this.specs.some(({ id }) => id === queue);
  }

  send(queue: string, body: string, delaySeconds = 0): string {
    const id = randomUUID();
    const sentAtMs = Date.now();
    this.#messages.set(id, { id, queue, body, sentAtMs, visibleAtMs: sentAtMs + delaySeconds * 1000, receiveCount: 0 });
    return id;
  }

  /** Sets when a message that a consumer holds comes back. False if the receipt is not that message's latest. */
  changeVisibility(queue: string, receiptHandle: string, seconds: number): boolean {
    const message = this.#messages.get(receiptHandle.split('#')[0] ?? '');
    if (message?.queue !== queue || receiptOf(message) !== receiptHandle) return false;
    this.#messages.set(message.id, { ...message, visibleAtMs: Date.now() + seconds * 1000 });
    return true;
  }

  /** Moves each dead letter back to the queue that it came from, as a new message. */
  redrive(deadLetterQueue: string): void {
    for (const { id, body, source } of this.#messagesIn(deadLetterQueue)) {
      if (!source) continue;
      this.send(source, body);
      this.#messages.delete(id);
    }
  }

  /** Messages that a consumer has yet to finish, due or not. */
  pending(): QueuedMessage[] {
    return this.specs.filter(({ consumer }) => consumer).flatMap(({ id }) => this.#messagesIn(id));
  }

  /** Messages in the queues that nothing consumes. */
  deadLetters(): QueuedMessage[] {
    return this.specs.filter(({ consumer }) => !consumer).flatMap(({ id }) => this.#messagesIn(id));
  }

  /** Shortens every delay and visibility time-out under way. The handlers' clocks don't move. */
  advance(seconds: number): void {
    for (const message of this.#messages.values()) message.visibleAtMs -= seconds * 1000;
  }

  get busy(): boolean {
    return this.#running.length > 0 || this.pending().some(({ visibleAtMs }) => visibleAtMs <= Date.now());
  }

  /** Hands what is due to its consumer. */
  poll(): void {
    for (const queue of this.specs) {
      const due = this.#dueIn(queue);
      if (queue.consumer?.functionName === this.setup.takenOver) continue;
      const atOnce = queue.consumer?.ScalingConfig?.MaximumConcurrency ?? UNCAPPED_BATCHES;
      const running = () => this.#running.filter((id) => id === queue.id).length;
      while (queue.consumer && due.length > 0 && running() < atOnce) {
        void this.#deliver(queue, queue.consumer, due.splice(0, queue.consumer.BatchSize));
      }
    }
  }

  /** What `ReceiveMessage` returns now. */
  receive(queueId: string, count: number) {
    const queue = this.specs.find(({ id }) => id === queueId);
    return (queue ? this.#hold(queue, this.#dueIn(queue).slice(0, count)) : []).map((message) => ({
      MessageId: message.id,
      ReceiptHandle: receiptOf(message),
      Body: message.body,
      MD5OfBody: md5(message.body),
    }));
  }

  delete(receiptHandle: string): void {
    const [id = ''] = receiptHandle.split('#');
    if (this.#messages.has(id)) this.#messages.delete(id);
  }

  #dueIn(queue: Queue): QueuedMessage[] {
    return this.#messagesIn(queue.id).filter((message) => this.#isDeliverable(queue, message));
  }

  /** Hides messages for the queue's visibility time-out. */
  #hold(queue: Queue, due: QueuedMessage[]): QueuedMessage[] {
    const visibleAtMs = Date.now() + queue.VisibilityTimeout * 1000;
    const batch = due.map((message) => ({ ...message, visibleAtMs, receiveCount: message.receiveCount + 1 }));
    for (const message of batch) this.#messages.set(message.id, message);
    return batch;
  }

  #messagesIn(queueId: string): QueuedMessage[] {
    return [...this.#messages.values()].filter(({ queue }) => queue === queueId);
  }

  /** As in SQS, it is the attempt to receive a message that expires it or moves it to the dead-letter queue. */
  #isDeliverable({ MessageRetentionPeriod, RedrivePolicy }: Queue, message: QueuedMessage): boolean {
    if (message.visibleAtMs > Date.now()) return false;
    if (message.sentAtMs + MessageRetentionPeriod * 1000 < Date.now()) {
      this.#messages.delete(message.id);
      return false;
    }
    if (!RedrivePolicy || message.receiveCount < RedrivePolicy.maxReceiveCount) return true;
    this.#messages.set(message.id, {
      ...message,
      queue: nameIn(RedrivePolicy.deadLetterTargetArn),
      source: message.queue,
    });
    this.setup.log('runtime', `A message failed ${message.receiveCount} times and went to the dead-letter queue.`);
    return false;
  }

  async #deliver(queue: Queue, consumer: EventSource, due: QueuedMessage[]): Promise<void> {
    this.#running.push(queue.id);
    const batch = this.#hold(queue, due);
    const finished = await this.#finishedBy(consumer, batch).catch(() => []);
    for (const id of finished) this.#messages.delete(id);
    // The poller's receive and its delete are billed like any other request.
    this.setup.meter.queue_requests += finished.length > 0 ? 2 : 1;
    this.#running.splice(this.#running.indexOf(queue.id), 1);
  }

  /** The IDs that the consumer did not report as failed. By Lambda's rules, one unknown ID fails the whole batch. */
  async #finishedBy(consumer: EventSource, batch: QueuedMessage[]): Promise<string[]> {
    const ids = batch.map(({ id }) => id);
    const result = await this.setup.invoke(consumer.functionName, { Records: batch.map(eventRecordOf) });
    const report = consumer.FunctionResponseTypes.includes('ReportBatchItemFailures')
      ? (result as FailureReport)
      : null;
    const failed = (report?.batchItemFailures ?? []).map(({ itemIdentifier }) => itemIdentifier ?? '');
    return failed.every((id) => ids.includes(id)) ? ids.filter((id) => !failed.includes(id)) : [];
  }
}

const receiptOf = ({ id, receiveCount }: Pick<QueuedMessage, 'id' | 'receiveCount'>) => `${id}#${receiveCount}`;

/** A record of Lambda's event, with the fields that the handlers read. */
const eventRecordOf = ({ id, queue, body, receiveCount }: QueuedMessage) => ({
  messageId: id,
  receiptHandle: receiptOf({ id, receiveCount }),
  body,
  attributes: { ApproximateReceiveCount: String(receiveCount) },
  eventSourceARN: arnOf('sqs', queue),
});
