import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { DockerImage, FileSystem, Stage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import type { FunctionName } from '../shared/runtime/aws/names.ts';
import { packageFile } from '../shared/core/package-files.ts';

/** An asset of one file, whose content is made during synthesis. */
export function assetOf(scope: Construct, id: string, extension: string, content: Buffer | string): Asset {
  const folder = path.join(Stage.of(scope)?.outdir ?? '', 'stepwright');
  const file = path.join(folder, `${scope.node.addr}.${extension}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, content);
  return new Asset(scope, id, { path: file });
}

export function codeOf(name: FunctionName): Code {
  return Code.fromAsset(packageFile(`dist/functions/${name}`));
}

/** The runner's bundle, with what cannot be bundled beside it. */
export function runnerCode(fonts: string | undefined): Code {
  const bundle = packageFile('dist/functions/runner');
  const sources = Object.entries({
    '.': bundle,
    'dist/sandbox': packageFile('dist/sandbox'),
    ...(fonts !== undefined && { fonts }),
    ...unbundledPackages(),
  });
  const tryBundle = (output: string): boolean => {
    for (const [name, source] of sources) {
      fs.cpSync(source, path.join(output, name), { recursive: true, dereference: true });
    }
    return true;
  };
  return Code.fromAsset(bundle, {
    assetHash: sources.map(([name, source]) => `${name} ${FileSystem.fingerprint(source)}`).join('\n'),
    // The CDK wants an image named. It uses none, since copying always succeeds.
    bundling: { image: DockerImage.fromRegistry('scratch'), local: { tryBundle } },
  });
}

function unbundledPackages(): Record<string, string> {
  const own = createRequire(packageFile('package.json'));
  const isolatedVm = own.resolve('isolated-vm');
  const partsOf = (name: string, entry: string, parts: string[]): [string, string][] =>
    parts.map((part) => [`node_modules/${name}/${part}`, path.join(entry, '..', part)]);
  const forLambda = 'prebuilds/linux-x64/isolated-vm.abi137.glibc.node';
  return Object.fromEntries([
    ...partsOf('playwright-core', own.resolve('playwright-core'), ['.']),
    ...partsOf('@sparticuz/chromium', path.dirname(own.resolve('@sparticuz/chromium')), [
      'package.json',
      'build',
      'bin',
    ]),
    ...partsOf('isolated-vm', isolatedVm, ['package.json', 'isolated-vm.js', forLambda]),
    ...partsOf('node-gyp-build', createRequire(isolatedVm).resolve('node-gyp-build'), ['.']),
  ]);
}
