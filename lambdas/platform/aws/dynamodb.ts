import {
  type AttributeValue,
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { chunks, inParallel } from '../parallel.ts';
import type { Change, Condition, Item, Key, Range, Store } from '../store/store.ts';
import { untilProcessed } from './calls.ts';
import { expressions } from './expressions.ts';

const PARALLEL_BATCHES = 10;

type Attributes = Record<string, AttributeValue>;

const toWire = (attributes: object): Attributes => marshall(attributes, { removeUndefinedValues: true });
const keyOnWire = ({ pk, sk }: Key): Attributes => ({ pk: { S: pk }, sk: { S: sk } });
const fromWire = (attributes: Attributes) => unmarshall(attributes) as Item;

/**
 * A DynamoDB table. It retries what a batch leaves undone. It converts items itself, because the SDK's document client
 * can't cache its middleware, and so builds it anew for each call.
 */
export class DynamoDbStore implements Store {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly name: string,
  ) {}

  async get(key: Key, { consistent = true } = {}) {
    const command = new GetItemCommand({ TableName: this.name, Key: keyOnWire(key), ConsistentRead: consistent });
    const { Item } = await this.client.send(command);
    return Item && fromWire(Item);
  }

  async getMany(keys: Key[], { consistent = true } = {}) {
    const items: Item[] = [];
    await inBatches(keys.map(keyOnWire), 100, async (Keys) => {
      const command = new BatchGetItemCommand({ RequestItems: { [this.name]: { Keys, ConsistentRead: consistent } } });
      const { Responses, UnprocessedKeys } = await this.client.send(command);
      items.push(...(Responses?.[this.name] ?? []).map(fromWire));
      return UnprocessedKeys?.[this.name]?.Keys ?? [];
    });
    return items;
  }

  async page(pk: string, { from, to, after, limit, consistent = true }: Range = {}) {
    const bounds =
      from && to ? ' AND sk BETWEEN :from AND :to' : from ? ' AND sk >= :from' : to ? ' AND sk <= :to' : '';
    const { Items = [], LastEvaluatedKey } = await this.client.send(
      new QueryCommand({
        TableName: this.name,
        KeyConditionExpression: `pk = :pk${bounds}`,
        ExpressionAttributeValues: toWire({ ':pk': pk, ...(from && { ':from': from }), ...(to && { ':to': to }) }),
        ExclusiveStartKey: after ? keyOnWire({ pk, sk: after }) : undefined,
        Limit: limit,
        ConsistentRead: consistent,
      }),
    );
    return { items: Items.map(fromWire), last: LastEvaluatedKey?.sk?.S };
  }

  async put(item: Item, condition?: Condition) {
    const command = new PutItemCommand({ TableName: this.name, Item: toWire(item), ...expressions(condition) });
    return (await unlessConditionFails(this.client.send(command))) !== undefined;
  }

  async update(key: Key, change: Change, condition?: Condition) {
    const command = new UpdateItemCommand(this.writeTo(key, condition, change));
    return (await unlessConditionFails(this.client.send(command))) !== undefined;
  }

  async updateAndGet(key: Key, change: Change, condition?: Condition) {
    const command = new UpdateItemCommand({ ...this.writeTo(key, condition, change), ReturnValues: 'ALL_NEW' });
    const result = await unlessConditionFails(this.client.send(command));
    return result?.Attributes && fromWire(result.Attributes);
  }

  async delete(key: Key, condition?: Condition) {
    const command = new DeleteItemCommand(this.writeTo(key, condition));
    return (await unlessConditionFails(this.client.send(command))) !== undefined;
  }

  putMany(items: Item[]) {
    return this.writeMany(items.map((item) => ({ PutRequest: { Item: toWire(item) } })));
  }

  deleteMany(keys: Key[]) {
    return this.writeMany(keys.map((key) => ({ DeleteRequest: { Key: keyOnWire(key) } })));
  }

  private writeTo(key: Key, condition?: Condition, change?: Change) {
    return { TableName: this.name, Key: keyOnWire(key), ...expressions(condition, change) };
  }

  private writeMany(requests: WriteRequest[]): Promise<void> {
    return inBatches(requests, 25, async (batch) => {
      const command = new BatchWriteItemCommand({ RequestItems: { [this.name]: batch } });
      return (await this.client.send(command)).UnprocessedItems?.[this.name] ?? [];
    });
  }
}

async function inBatches<T>(work: T[], size: number, send: (batch: T[]) => Promise<T[]>): Promise<void> {
  await inParallel(chunks(work, size), (batch) => untilProcessed(batch, send), PARALLEL_BATCHES);
}

async function unlessConditionFails<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Error && error.name === 'ConditionalCheckFailedException') return undefined;
    throw error;
  }
}
