export const account = '123456789012';
export const region = 'us-east-1';

/** Keeps every AWS client and the CDK on `url`. In the offline cloud, an access key is its holder's name. */
export function offlineEnvironment(url, accessKey = 'admin') {
  return {
    AWS_ENDPOINT_URL: url,
    // moto finds a template's bucket only behind this host name.
    AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: url.replace('127.0.0.1', 'localhost'),
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: 'offline',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
  };
}

/** An environment with none of the developer's own AWS settings, and no proxy. */
export function withoutAws(environment) {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => !/^(AWS_|CDK_|(https?|all)_proxy$)/i.test(name)),
  );
}
