// The modules and globals of a script, beside Node's own. `code(work)` gives the code of the error that `work` throws.
export const nodeCases = {
  'fs: write, append and read': async ({ fs, folder }) => {
    const file = `${folder}/a.txt`;
    fs.writeFileSync(file, 'Zoë');
    fs.appendFileSync(file, Buffer.from('!'));
    fs.writeFileSync(file, '2e', { flag: 'a', encoding: 'hex' });
    return [
      fs.readFileSync(file, 'utf8'),
      fs.readFileSync(file, { encoding: 'base64' }),
      Buffer.isBuffer(fs.readFileSync(file)),
      fs.statSync(file).size,
    ];
  },
  'fs: directories': async ({ fs, folder }) => {
    fs.mkdirSync(`${folder}/a/b`, { recursive: true });
    fs.mkdirSync(`${folder}/a/b`, { recursive: true });
    fs.writeFileSync(`${folder}/a/b/c.txt`, '');
    fs.cpSync(`${folder}/a`, `${folder}/copy`, { recursive: true });
    fs.renameSync(`${folder}/a`, `${folder}/moved`);
    fs.copyFileSync(`${folder}/moved/b/c.txt`, `${folder}/d.txt`);
    const before = fs.readdirSync(folder, { recursive: true }).sort();
    fs.rmSync(`${folder}/moved`, { recursive: true });
    fs.rmSync(`${folder}/none`, { force: true });
    return [
      before,
      fs.readdirSync(folder, { withFileTypes: true }).map((entry) => [entry.name, entry.isFile(), entry.isDirectory()]),
    ];
  },
  'fs: error codes': async ({ fs, folder, code }) => {
    const [file, directory, none] = [`${folder}/f`, `${folder}/d`, `${folder}/none`];
    fs.writeFileSync(file, '');
    fs.mkdirSync(`${directory}/inner`, { recursive: true });
    return [
      () => fs.readFileSync(none),
      () => fs.readFileSync(directory),
      () => fs.readFileSync(`${file}/x`),
      () => fs.readFileSync(`${folder}/${'n'.repeat(300)}`),
      () => fs.writeFileSync(`${none}/x`, ''),
      () => fs.writeFileSync(directory, ''),
      () => fs.writeFileSync(file, '', { flag: 'wx' }),
      () => fs.writeFileSync(file, {}),
      () => fs.mkdirSync(directory),
      () => fs.mkdirSync(file, { recursive: true }),
      () => fs.readdirSync(file),
      () => fs.rmdirSync(directory),
      () => fs.rmdirSync(file),
      () => fs.rmSync(directory),
      () => fs.unlinkSync(none),
      () => fs.renameSync(none, file),
      () => fs.renameSync(file, directory),
      () => fs.renameSync(directory, file),
      () => fs.renameSync(directory, `${directory}/inner/x`),
      () => fs.accessSync(none),
      () => fs.copyFileSync(file, file, fs.constants.COPYFILE_EXCL),
      () => fs.readFileSync(undefined),
    ].map(code);
  },
  'fs: an error message': async ({ fs, folder }) =>
    fs.promises
      .readFile(`${folder}/none`)
      .catch(({ message, syscall, errno }) => [message.replace(folder, ''), syscall, errno]),
  'fs: promises and callbacks': async ({ fs, folder }) => {
    await require('node:fs/promises').writeFile(`${folder}/p.txt`, 'Promised');
    const read = (name) =>
      new Promise((resolve) => fs.readFile(`${folder}/${name}`, 'utf8', (error, text) => resolve(error?.code ?? text)));
    return [
      await read('p.txt'),
      await read('none'),
      fs.statSync(`${folder}/none`, { throwIfNoEntry: false }) ?? 'nothing',
    ];
  },
  'fs: streams': async ({ fs, folder }) => {
    fs.writeFileSync(`${folder}/in.txt`, 'abcdéf');
    const out = fs
      .createReadStream(`${folder}/in.txt`, { start: 1, end: 5 })
      .pipe(fs.createWriteStream(`${folder}/out.txt`));
    await new Promise((resolve) => out.on('finish', resolve));
    return [
      fs.readFileSync(`${folder}/out.txt`, 'utf8'),
      await Array.fromAsync(fs.createReadStream(`${folder}/none`)).catch((error) => error.code),
    ];
  },
  'path and url': async () => {
    const [path, url] = [require('path'), require('node:url')];
    return [
      path.join('/a', '../b', 'c.txt'),
      path.parse('/a/b.tar.gz'),
      path.relative('/a/b', '/a/c'),
      url.fileURLToPath(url.pathToFileURL('/a b/#é%')),
    ];
  },
  'URL and URLSearchParams': async () => {
    const url = new URL('../é x?a=1#h', 'https://user@Bücher.example:443/a/b/');
    url.searchParams.append('b', 'x y&z');
    return [url.href, url.origin, [...url.searchParams], URL.canParse('nope'), JSON.stringify(url)];
  },
  'Buffer, atob and btoa': async ({ code }) => [
    ...['hex', 'base64', 'base64url', 'latin1', 'utf16le'].map((encoding) => Buffer.from('ÿ?>é!').toString(encoding)),
    Buffer.from('w78_Pg', 'base64url').toString(),
    require('buffer').Buffer === Buffer,
    atob(btoa('ÿ!')),
    [() => btoa('€'), () => atob('*')].map((work) => code(work) !== 'no error'),
  ],
  TextDecoder: async ({ code }) => {
    const streaming = new TextDecoder();
    return [
      new TextDecoder('windows-1252').decode(new Uint8Array([0x80, 0xe9, 0x93])),
      new TextDecoder('shift_jis').decode(new Uint8Array([0x93, 0xfa]).buffer),
      new TextDecoder().decode(new TextEncoder().encode('\uFEFFBOM')),
      streaming.decode(new Uint8Array([0xc3]), { stream: true }) + streaming.decode(new Uint8Array([0xa9])),
      code(() => new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([0xff]))),
      code(() => new TextDecoder('klingon')),
    ];
  },
  'structuredClone and Intl': async () => {
    const copy = structuredClone({ map: new Map([[1, new Set([2])]]), date: new Date(5), bytes: new Uint8Array([3]) });
    return [[...copy.map.get(1)], copy.date.getTime(), [...copy.bytes], (1234.5).toLocaleString('de-DE')];
  },
  timers: async () => {
    const seen = [];
    clearTimeout(setTimeout(() => seen.push('cleared'), 0));
    queueMicrotask(() => seen.push('microtask'));
    await new Promise((resolve) => setTimeout((word) => resolve(seen.push(word)), 5, 'timeout'));
    await new Promise((resolve) => {
      const timer = setInterval(() => seen.push('tick') === 4 && resolve(clearInterval(timer)), 5);
    });
    return seen;
  },
};
