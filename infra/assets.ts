import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { DockerImage, FileSystem, Stage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import type { FunctionName } from '../shared/runtime/aws/names.ts';
import { packageFile } from '../shared/core/package-files.ts';

/** Creates a single-file asset from content that is generated during synthesis. */
export function createFileAsset(scope: Construct, id: string, extension: string, content: Buffer | string): Asset {
  const folder = path.join(Stage.of(scope)?.outdir ?? '', 'stepwright');
  const file = path.join(folder, `${scope.node.addr}.${extension}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(file, content);
  return new Asset(scope, id, { path: file });
}

export function functionCode(name: FunctionName): Code {
  return Code.fromAsset(packageFile(`dist/functions/${name}`));
}

/** Returns the runner's bundle together with the files and packages that cannot be bundled. */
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
    // The CDK requires an image name. It never uses the image, because local bundling always succeeds.
    bundling: { image: DockerImage.fromRegistry('scratch'), local: { tryBundle } },
  });
}

function unbundledPackages(): Record<string, string> {
  const require = createRequire(packageFile('package.json'));
  const isolatedVm = require.resolve('isolated-vm');
  const filesOf = (name: string, entry: string, parts: string[]): [string, string][] =>
    parts.map((part) => [`node_modules/${name}/${part}`, path.join(entry, '..', part)]);
  const lambdaBinary = 'prebuilds/linux-x64/isolated-vm.abi137.glibc.node';
  return Object.fromEntries([
    ...filesOf('playwright-core', require.resolve('playwright-core'), ['.']),
    ...filesOf('@sparticuz/chromium', path.dirname(require.resolve('@sparticuz/chromium')), [
      'package.json',
      'build',
      'bin',
    ]),
    ...filesOf('isolated-vm', isolatedVm, ['package.json', 'isolated-vm.js', lambdaBinary]),
    ...filesOf('node-gyp-build', createRequire(isolatedVm).resolve('node-gyp-build'), ['.']),
  ]);
}
