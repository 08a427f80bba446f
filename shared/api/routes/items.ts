import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { Item } from '../../contract/items.ts';
import { ItemRecord } from '../../contract/run.ts';
import { ForbiddenError, NotFoundError } from '../../core/errors.ts';
import { details } from '../../runs/access/audit.ts';
import { starterOf } from '../../runs/access/permissions.ts';
import { filterItems, readItem } from '../../runs/items/list.ts';
import { settleItem } from '../../runs/items/settle.ts';
import { isOutOfReach } from '../other-runs.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route, type Call } from '../route.ts';
import { existingRun, runResponse } from '../run-response.ts';

/** Items are stored in pages, so a request can read more of them than of other lists. */
const maxItemsRead = 10_000;

function indexOf({ params: { index = '' } }: Call): number {
  if (/^\d{1,15}$/.test(index)) return Number(index);
  throw new NotFoundError(`There is no item "${index}". Use the index that the list of items gives, such as 0.`);
}

export const itemRoutes = [
  route({
    id: 'listItems',
    method: 'get',
    path: '/runs/{id}/items',
    summary: "The items of a run's batches, in the order of their rows",
    needs: 'read',
    query: z.strictObject({ ...api.itemFilter, ...api.paging }),
    responses: { 200: api.listOf(Item) },
    async handle(call) {
      const { cursor, limit, from, ...filter } = call.query;
      const store = await existingRun(call);
      const last = positionOf(cursor, /^\d{1,15}$/);
      async function* rows(): AsyncGenerator<[string, Item | undefined]> {
        for await (const [index, item] of filterItems(store, filter, last === undefined ? from : Number(last) + 1))
          yield [String(index), item];
      }
      return pageResponse(await pageOf(rows(), limit, maxItemsRead));
    },
  }),
  route({
    id: 'getItem',
    method: 'get',
    path: '/runs/{id}/items/{index}',
    summary: 'An item, with its steps',
    needs: 'read',
    responses: { 200: ItemRecord },
    handle: async (call) => Response.json(await readItem(await existingRun(call), indexOf(call))),
  }),
  route({
    id: 'settleItem',
    method: 'post',
    path: '/runs/{id}/items/{index}/settle',
    summary: 'Says whether the site has an unknown item',
    needs: 'operate',
    audit: {
      action: 'settle',
      detail: async (call) => details.settleItem(await existingRun(call), indexOf(call), call.body.as),
    },
    body: api.SettleBody,
    responses: { 200: ItemRecord },
    async handle(call) {
      const [store, index] = [await existingRun(call), indexOf(call)];
      await settleItem(call.service.stores, store, index, call.body.as, async (sender) => {
        if (await isOutOfReach(call, sender))
          throw new ForbiddenError(
            'A run that this key does not reach has sent the item. Settle it with a key that does.',
          );
      });
      return Response.json(await readItem(store, index));
    },
  }),
  route({
    id: 'retryRun',
    method: 'post',
    path: '/runs/{id}/retry',
    summary: "Starts a linked run of a run's failed and pending items",
    needs: 'operate',
    audit: { action: 'retry', detail: details.retry },
    query: z.strictObject({ wait: api.wait }),
    responses: { 200: api.LinkedRecord, 202: api.LinkedRecord },
    handle: async (call) =>
      runResponse(call, await call.service.retry(await existingRun(call), starterOf(call.caller)), 202),
  }),
];
