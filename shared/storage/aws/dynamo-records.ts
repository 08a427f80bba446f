import {
  BatchWriteItemCommand,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
  type AttributeValue,
  type DynamoDBClient,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { backOff, inParallel } from '../../core/async.ts';
import { ignoreNamed, ServiceError } from '../../core/errors.ts';
import type { Change, Clause, Item, Key, Query, Records, Row } from '../ports.ts';
import { Expressions, toAttribute, toAttributes } from './expressions.ts';

type Attributes = Record<string, AttributeValue>;

const batchSize = 25;
const batchTries = 30;
const ignoreFailedCondition = ignoreNamed('ConditionalCheckFailedException');

/** Records in a table with the keys `pk` and `sk`. Every read is consistent. */
export class DynamoRecords implements Records {
  readonly #client: DynamoDBClient;
  readonly #table: string;

  constructor(client: DynamoDBClient, table: string) {
    this.#client = client;
    this.#table = table;
  }

  async get(key: Key): Promise<Item | undefined> {
    const command = new GetItemCommand({ TableName: this.#table, Key: keyOf(key), ConsistentRead: true });
    const { Item } = await this.#client.send(command);
    return Item && rowOf(Item).item;
  }

  async query(partition: string, query: Query = {}): Promise<{ sort: string; item: Item }[]> {
    const { prefix, from, descending = false, limit } = query;
    const expressions = new Expressions();
    const conditions = [`pk = ${expressions.value(partition)}`];
    if (prefix) conditions.push(`begins_with(sk, ${expressions.value(prefix)})`);
    if (from) conditions.push(`sk ${descending ? '<=' : '>='} ${expressions.value(from)}`);

    const rows: { sort: string; item: Item }[] = [];
    let nextKey: Attributes | undefined;
    do {
      const { Items = [], LastEvaluatedKey } = await this.#client.send(
        new QueryCommand({
          TableName: this.#table,
          KeyConditionExpression: conditions.join(' AND '),
          ...expressions.parameters,
          ConsistentRead: true,
          ScanIndexForward: !descending,
          Limit: limit && limit - rows.length,
          ExclusiveStartKey: nextKey,
        }),
      );
      for (const attributes of Items) rows.push(rowOf(attributes));
      nextKey = LastEvaluatedKey;
    } while (nextKey && rows.length !== limit);
    return rows;
  }

  async put(key: Key, item: Item, clauses: Clause[] = []): Promise<boolean> {
    const expressions = new Expressions();
    const command = new PutItemCommand({
      TableName: this.#table,
      Item: { ...toAttributes(item), ...keyOf(key) },
      ConditionExpression: expressions.condition(clauses),
      ...expressions.parameters,
    });
    return (await this.#client.send(command).catch(ignoreFailedCondition)) !== undefined;
  }

  async putAll(rows: Row[]): Promise<void> {
    const requests = rows.map((row) => ({ PutRequest: { Item: { ...toAttributes(row.item), ...keyOf(row) } } }));
    const batches: WriteRequest[][] = [];
    while (requests.length > 0) batches.push(requests.splice(0, batchSize));
    await inParallel(batches, (batch) => this.#writeBatch(batch));
  }

  async update(key: Key, change: Change, clauses: Clause[] = []): Promise<Item | undefined> {
    const expressions = new Expressions();
    const command = new UpdateItemCommand({
      TableName: this.#table,
      Key: keyOf(key),
      UpdateExpression: expressions.update(change),
      ConditionExpression: expressions.condition(clauses),
      ...expressions.parameters,
      ReturnValues: 'ALL_NEW',
    });
    const updated = await this.#client.send(command).catch(ignoreFailedCondition);
    return updated?.Attributes && rowOf(updated.Attributes).item;
  }

  async delete(keys: Key[]): Promise<void> {
    const requests = keys.map((key) => ({ DeleteRequest: { Key: keyOf(key) } }));
    while (requests.length > 0) await this.#writeBatch(requests.splice(0, batchSize));
  }

  /** DynamoDB reports a throttled batch as a success, with a list of the unprocessed items. */
  async #writeBatch(requests: WriteRequest[]): Promise<void> {
    for (let tries = 0; tries < batchTries; await backOff(tries++)) {
      const command = new BatchWriteItemCommand({ RequestItems: { [this.#table]: requests } });
      requests = (await this.#client.send(command)).UnprocessedItems?.[this.#table] ?? [];
      if (requests.length === 0) return;
    }
    throw new ServiceError('ThrottlingException', 'DynamoDB kept throttling a batch of writes. Try again.', true);
  }
}

function keyOf({ partition, sort }: Key): Attributes {
  return { pk: toAttribute(partition), sk: toAttribute(sort) };
}

function rowOf(attributes: Attributes): { sort: string; item: Item } {
  const { pk: _pk, sk, ...item } = unmarshall(attributes);
  return { sort: sk as string, item };
}
