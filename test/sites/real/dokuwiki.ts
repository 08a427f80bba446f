import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tempFolder, writeFiles } from '../../support/folders.ts';
import { freePort, installed, startDaemon } from './daemon.ts';

const account = { USERNAME: 'clerk', PASSWORD: 'p@ss "word" & more' };
const dataFolders = 'attic cache index locks log media media_attic media_meta meta pages tmp'.split(' ');

/** A DokuWiki that only its one user can read. `data` is the folder of its pages and files. */
export async function startDokuWiki() {
  const [folder, port] = [tempFolder(), await freePort()];
  const data = `${folder}/data`;
  for (const name of dataFolders) fs.mkdirSync(`${data}/${name}`, { recursive: true });
  const hash = createHash('md5').update(account.PASSWORD).digest('hex');
  writeFiles(folder, {
    'before.php': `<?php define('DOKU_CONF', '${folder}/');`,
    'local.php': `<?php $conf['savedir'] = '${data}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;`,
    'acl.auth.php': '*\t@ALL\t0\n*\t@user\t16\n',
    'users.auth.php': `${account.USERNAME}:${hash}:Clerk:clerk@example.com:user\n`,
  });
  const settings = [`auto_prepend_file=${folder}/before.php`, `session.save_path=${data}/tmp`];
  const server = ['-S', `127.0.0.1:${port}`, '-t', installed('/usr/share/dokuwiki')];
  const args = [...settings.flatMap((setting) => ['-d', setting]), ...server];
  await startDaemon('/usr/bin/php', args, { port, env: { PHP_CLI_SERVER_WORKERS: '4' } });
  return { url: `http://127.0.0.1:${port}`, host: `127.0.0.1:${port}`, credentials: account, data };
}
