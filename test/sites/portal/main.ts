import { account, apiKey, startPortal } from './portal.ts';

const portal = await startPortal({ port: Number(process.argv[2] ?? 4180), layout: process.env.PORTAL_LAYOUT });
console.log(
  `The demo portal is at ${portal.url}\nUser name: ${account.username}\nPassword: ${account.password}\nAPI key: ${apiKey}`,
);
