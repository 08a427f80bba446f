import Http from 'system/http';

/**
 * Puts the JSON at `url` in the dictionary key `into`. Throws unless the portal answers 200.
 * @type {import('stepwright').Exec<'url' | 'into'>}
 */
export const exec = async ({ url, into }) => {
  const { status, body } = await Http.send({ url, headers: { authorization: 'Bearer ##API_KEY##' } });
  if (status !== 200) throw new Error(`The portal answered ${status}: ${body}`);
  dictionary[into] = JSON.parse(body);
};
