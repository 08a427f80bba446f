// Carries out a curl command line with fetch. A flag or a piece of shell syntax that is not known here is an error.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { parse } from 'shell-quote';

const options = {
  header: { type: 'string', short: 'H', multiple: true, default: [] },
  data: { type: 'string', short: 'd' },
  'upload-file': { type: 'string' },
  location: { type: 'boolean' },
  'remote-name': { type: 'boolean' },
};

/** Gives what curl would print. Throws for a status of 400 or more. */
export async function curl(line, { cwd, env }) {
  const read = (file) => fs.readFileSync(path.join(cwd, file));
  const counted = line.replace(/\$\(wc -c < (\S+)\)/g, (_all, file) => read(file).length);
  const [program, ...args] = parse(counted, env);
  const { values: flags, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (program !== 'curl' || positionals.length !== 1) throw new Error(`This is not one call of curl: ${line}`);

  const url = new URL(positionals[0]);
  const headers = new Headers(flags.header.map((header) => /^(.*?): (.*)$/.exec(header).slice(1)));
  if (flags.data && !headers.has('content-type')) headers.set('content-type', 'application/x-www-form-urlencoded');
  const response = await fetch(url, {
    headers,
    redirect: flags.location ? 'follow' : 'manual',
    ...(flags.data && { method: 'POST', body: flags.data }),
    ...(flags['upload-file'] && { method: 'PUT', body: read(flags['upload-file']) }),
  });
  if (response.status >= 400) throw new Error(`${line} got ${response.status}: ${await response.text()}`);
  if (!flags['remote-name']) return response.text();
  fs.writeFileSync(path.join(cwd, path.basename(url.pathname)), await response.bytes());
  return '';
}
