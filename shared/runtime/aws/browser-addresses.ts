import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { addressesIn, type BrowserAddresses } from '../../browser/providers/remote/names.ts';
import { connect, type RetryPolicy } from './clients.ts';
import { secretReference } from './function-settings.ts';

/** Many people can read a function's settings, so those only name the secret that has a CDP address. */
export function stackBrowserAddresses(retries: RetryPolicy): BrowserAddresses {
  const settings = addressesIn(process.env);
  return async (name) => {
    const setting = await settings(name);
    if (!setting?.startsWith(secretReference)) return setting;
    const command = new GetSecretValueCommand({ SecretId: setting.slice(secretReference.length) });
    return (await connect(SecretsManagerClient, retries).send(command)).SecretString;
  };
}
