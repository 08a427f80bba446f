import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { synth } from '../support/synth.ts';
import { python } from './offline/install.ts';

// W3005 is a DependsOn that a reference implies already. The CDK writes those, and they do no harm.
const lint = (files) =>
  spawnSync(python, ['-c', 'from cfnlint.runner import main; main()', '--ignore-checks', 'W3005', '--', ...files], {
    encoding: 'utf8',
  });

test('cfn-lint passes the templates, and not one with a misspelt property', () => {
  const { files, template } = synth({ browsers: { aws: 'agentcore' } });
  // The stack has a template, and so does each example.
  const examples = fs.globSync('workflows/*/workflow.yaml');
  expect([files.length, lint(files)]).toMatchObject([examples.length + 1, { status: 0, stdout: '' }]);
  fs.writeFileSync(files[0], JSON.stringify(template).replace('BillingMode', 'BillingMood'));
  expect(lint([files[0]]).stdout).toContain('BillingMood');
});
