// The files of a project that uses the package.
const tsconfig = (file) =>
  JSON.stringify({
    compilerOptions: { strict: true, module: 'nodenext', target: 'es2024', types: ['node'], noEmit: true },
    files: [file],
  });

export const consumerFiles = {
  'cdk.json': JSON.stringify({ app: 'node app.cjs' }),
  // CommonJS, as "cdk init" makes it.
  'app.cjs': `
    const { App, Stack } = require('aws-cdk-lib');
    const { Stepwright } = require('stepwright/cdk');
    new Stepwright(new Stack(new App(), 'Installed'), 'Stepwright', { workflows: 'hello' });`,
  'call.mts': `
    import { Client, type Run } from 'stepwright/client';
    const [url = '', key = ''] = process.argv.slice(2);
    const run: Run = await new Client({ url, key }).run('hello', { inputs: { name: 'Grace' } });
    console.log(JSON.stringify(run.result));`,
  'hello.test.mts': `
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { runWorkflow, type WorkflowResult } from 'stepwright/testing';
    await test('hello', async () => {
      const run: WorkflowResult = await runWorkflow('hello', { inputs: { name: 'Edith' } });
      assert.deepEqual(run.result, { greeting: 'Hello, Edith!' });
    });`,
  'right.mts': `
    import { App, Stack } from 'aws-cdk-lib';
    import { Stepwright } from 'stepwright/cdk';
    import './call.mjs';
    import './hello.test.mjs';
    export const url: string = new Stepwright(new Stack(new App()), 'Stepwright', { workflows: 'hello' }).apiUrl;`,
  'wrong.mts': `
    import { Stack } from 'aws-cdk-lib';
    import { Stepwright } from 'stepwright/cdk';
    import { Client } from 'stepwright/client';
    import { runWorkflow } from 'stepwright/testing';
    const client = new Client({ url: '', key: '' });
    await client.run(7);
    (await client.get('id')).outcom;
    new Stepwright(new Stack(), 'Stepwright', { workflows: 'hello', maxRunners: 'six' });
    (await runWorkflow('hello')).submited;`,
  'right.json': tsconfig('right.mts'),
  'wrong.json': tsconfig('wrong.mts'),
};
