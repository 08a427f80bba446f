export const workflowPath = (name: string, rest = ''): string => `/workflows/${encodeURIComponent(name)}${rest}`;
export const nodePath = (name: string, key: string, rest = ''): string =>
  workflowPath(name, `/nodes/${encodeURIComponent(key)}${rest}`);
export const versionPath = (name: string, version: string, rest = ''): string =>
  workflowPath(name, `/versions/${encodeURIComponent(version)}${rest}`);
export const filePath = (id: string, path: string): string => runPath(id, `/files/-?${new URLSearchParams({ path })}`);
export const credentialsPath = (profile: string, key?: string): string =>
  `/profiles/${encodeURIComponent(profile)}/credentials${key === undefined ? '' : `/${encodeURIComponent(key)}`}`;
export const runPath = (id: string, rest = ''): string => `/runs/${encodeURIComponent(id)}${rest}`;
