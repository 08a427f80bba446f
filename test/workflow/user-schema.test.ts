import { expect, test } from 'vitest';
import { checkSchema, describeMismatches, mismatches } from '../../shared/workflow/schemas/user-schema.ts';

const cents = { type: 'number', multipleOf: 0.01 };
const tree = { type: 'object', properties: { child: { $ref: '#' } } };
const anchored = (type) => ({ properties: { a: { $ref: '#it' } }, definitions: { [type]: { $id: '#it', type } } });
const closed = { $schema: 'https://json-schema.org/draft/2020-12/schema', unevaluatedProperties: false };

test.each([
  [cents, 19.99, ''],
  [cents, 1234567.89, ''],
  [cents, 0.075, 'it must be multiple of 0.01, but is 0.075'],
  [tree, { child: { child: 1 } }, 'it.child.child must be object, but is 1'],
  [anchored('string'), { a: 1 }, 'it.a must be string, but is 1'],
  [anchored('number'), { a: 1 }, ''],
  [closed, { extra: 1 }, 'it.extra is not allowed'],
  [{ const: 3 }, 4, 'it must be 3, but is 4'],
  [{ const: null }, 0, 'it must be null, but is 0'],
  [{ const: { constructor: [], b: 1 } }, { b: 1, constructor: [] }, ''],
  [{ enum: ['1', {}] }, 1, 'it must be one of "1", {}, but is 1'],
  [{ enum: ['1', {}] }, { valueOf: 1 }, 'it must be one of "1", {}, but is an object'],
  [{ uniqueItems: true }, [{ toString: 1 }, { toString: 2 }], ''],
  [{ uniqueItems: true }, [{ toString: 1 }, 1, { toString: 1 }], 'it.2 must not repeat an earlier item'],
  [{ uniqueItems: false }, [1, 1], ''],
])('the schema %j validates %j', (schema, value, expected) => {
  expect(describeMismatches('it', mismatches(schema, value))).toBe(expected);
});

test.each([
  [{ $schema: 'http://json-schema.org/draft-04/schema#' }, /draft-04.*Leave out \$schema/],
  [{ format: 'phone' }, /unknown format "phone" at .*use a pattern/],
])('%j is rejected with a remedy', (schema, message) => {
  expect(checkSchema(schema).errors).toEqual([{ path: [], message: expect.stringMatching(message) }]);
});
