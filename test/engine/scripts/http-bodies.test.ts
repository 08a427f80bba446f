import { expect, test } from 'vitest';
import { responseOf, runExec } from '../../support/engine.ts';
import { site } from '../../support/site.ts';

const reply = (type, bytes) => (_request, response) =>
  void response.setHeader('content-type', type).end(Buffer.from(bytes, 'latin1'));
const zip = 'PK\x03\x04\xff\xfe\x80\x00\xe9';

test('text is read in the charset that its reply names', async () => {
  const routes = {
    '/json': reply('application/json; charset=ISO-8859-15', '"M\xfcller, 5 \xa4"'),
    '/0': reply('text/html; charset="Shift_JIS"', '\x90\xbf\x8b\x81\x8f\x91'),
    '/1': reply('text/csv; charset=windows-1252', '\x80'),
    '/2': reply('text/plain; charset=utf8mb4', '\xc3\xa9'),
    '/3': reply('nonsense', '\xc3\xa9'),
  };
  const exec = () =>
    Promise.all([
      Http.getJson(`${dictionary.site}/json`),
      ...[0, 1, 2, 3].map((n) => Http.get(`${dictionary.site}/${n}`)),
    ]);
  expect(await responseOf(exec, { site: await site(routes) })).toEqual(['Müller, 5 €', '請求書', '€', 'é', 'é']);
});

test('bytes are saved whole', async () => {
  const exec = `import { getBytes, send } from 'system/http';
    import fs from 'system/files';
    export async function exec() {
      fs.writeFileSync('downloads/a.zip', await getBytes(dictionary.site));
      fs.writeFileSync('downloads/b.zip', (await send({ url: dictionary.site, method: 'POST', responseType: 'bytes' })).body);
    }`;
  const { download } = await runExec(exec, { site: await site({ '/': reply('application/zip', zip) }) });
  for (const name of ['a.zip', 'b.zip']) expect((await download(name)).toString('latin1')).toBe(zip);
});

test('a body that cannot be given whole is refused, and the status can still be read', async () => {
  const cutOff = (head) => (_request, response) =>
    void response.socket.end(`HTTP/1.1 200 OK\r\nConnection: close\r\n${head}`);
  const routes = {
    '/zip': reply('application/zip', zip),
    '/labelled': reply('application/zip; charset=ISO-8859-1', zip),
    '/unlabelled': reply('text/csv', 'M\xfcller'),
    '/short': cutOff('Content-Length: 9\r\n\r\nPK'),
    '/chunks': cutOff('Transfer-Encoding: chunked\r\n\r\n2\r\nPK\r\n'),
  };
  const exec = async () => [
    (await Http.send({ url: `${dictionary.site}/zip` })).status,
    ...(await Promise.all(
      ['zip', 'labelled', 'unlabelled', 'short', 'chunks'].map((path) =>
        Http.send({ url: `${dictionary.site}/${path}` })
          .then(({ body }) => body)
          .catch(({ message }) => message),
      ),
    )),
  ];
  const [remedy, failed] = [/not utf-8 text. Read it with Http.getBytes/, /failed/].map((each) =>
    expect.stringMatching(each),
  );
  expect(await responseOf(exec, { site: await site(routes) })).toEqual([200, remedy, remedy, remedy, failed, failed]);
});

test('a POST that gets no reply says that its outcome is unknown, and a GET does not', async () => {
  const exec = () =>
    Promise.all([Http.post, Http.get].map((send) => send(dictionary.site).catch(({ message }) => message)));
  const messages = await responseOf(exec, {
    site: await site({ '/': (_request, response) => void response.destroy() }),
  });
  expect(messages.map((message) => message.includes('its outcome is unknown'))).toEqual([true, false]);
});

test('neither bytes nor a wrong charset give a script a credential', async () => {
  const routes = {
    '/utf8': reply('text/plain; charset=ISO-8859-1', 'Gr\xc3\xbcn-horse'),
    '/latin1': reply('text/plain; charset=ISO-8859-1', 'Gr\xfcn-horse'),
  };
  const exec = () =>
    Promise.all(
      [Http.getBytes, Http.get].flatMap((get) =>
        ['utf8', 'latin1'].map((path) => get(`${dictionary.site}/${path}`).catch(({ message }) => message)),
      ),
    );
  const refused = expect.stringContaining('holds a credential');
  const options = { site: await site(routes), credentials: { KEY: 'Grün-horse' } };
  expect(await responseOf(exec, options)).toEqual([refused, refused, refused, '##KEY##']);
});
