import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDbStore } from './aws/dynamodb.ts';
import { createGateway, type Gateway } from './aws/gateway.ts';
import { clientOptions } from './aws/pool.ts';
import type { Queue } from './aws/queue.ts';
import { createStream, type Stream } from './aws/stream.ts';
import type { ClockSkew } from './clock-skew.ts';
import { type Config, type Environment, readConfig } from './config.ts';
import { ENV, EVENT_DESTINATIONS, type EventDestination } from './names.ts';
import type { Item, Key, Store } from './store/store.ts';

/** Only a server has these. Each saves an update a round trip, and neither changes a result. */
export interface Shortcuts {
  /** A live item as this server last wrote it. It may have changed since, so only a conditional write can rely on it. */
  lastWritten(key: Key): Item | undefined;
  /** Prepares for a read of this durable item within the next few milliseconds. It never fails. */
  expectRead(key: Key): Promise<void>;
}

/** Everything outside the process: the clock, the tables, the sockets, the queue and the stream. */
export interface Platform {
  config: Config;
  /** Epoch milliseconds. */
  now: () => number;
  /** Only a server has it. Lambda's clocks are taken to differ by less than a call to a table takes. */
  clockSkew?: ClockSkew;
  /** Backed up and retained, so it never holds a fix. */
  durable: Store;
  live: Store;
  /** Missing when the stack keeps no history, or when this function reaches it only through the stream. */
  history?: Store;
  /** Missing also when the stack keeps history without a stream. */
  stream?: Stream;
  gateway: Gateway;
  queue: Queue;
  /** Only a server has it. While it is true, a request that hides nobody is told to try again. */
  isOverloaded?(): boolean;
  shortcuts?: Shortcuts;
  /** One for each destination that the stack sends events to. */
  eventQueues?: Partial<Record<EventDestination, Queue>>;
}

export function createPlatform(env: Environment = process.env): Platform {
  const dynamoDb = new DynamoDBClient({ ...clientOptions(), cacheMiddleware: true });
  const historyTable = env[ENV.historyTable];
  const fixStream = env[ENV.fixStream];
  return {
    config: readConfig(env),
    now: Date.now,
    durable: new DynamoDbStore(dynamoDb, env[ENV.durableTable] ?? ''),
    live: new DynamoDbStore(dynamoDb, env[ENV.liveTable] ?? ''),
    history: historyTable ? new DynamoDbStore(dynamoDb, historyTable) : undefined,
    stream: fixStream ? createStream(fixStream) : undefined,
    gateway: createGateway(env[ENV.callbackUrl]),
    queue: lazyQueue(env[ENV.timerQueueUrl]),
    eventQueues: Object.fromEntries(
      EVENT_DESTINATIONS.flatMap((to) => {
        const url = env[ENV[`${to}QueueUrl`]];
        return url ? [[to, lazyQueue(url)]] : [];
      }),
    ),
  };
}

/** Few updates need a queue, so its client stays out of the cold start. */
function lazyQueue(url: string | undefined): Queue {
  let queue: Promise<Queue> | undefined;
  return {
    async send(body, delaySeconds) {
      queue ??= import('./aws/queue.ts').then(({ createQueue }) => createQueue(url));
      await (await queue).send(body, delaySeconds);
    },
  };
}
