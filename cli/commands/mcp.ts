import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ignore } from '../../shared/core/errors.ts';
import { packageVersion } from '../../shared/core/package-files.ts';
import { openHome, operatorPolicy, type Home } from '../../shared/runtime/local/home.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { McpRuns } from '../mcp/runs.ts';
import { addTestTool } from '../mcp/test-tool.ts';
import { addTools } from '../mcp/tools.ts';
import { listenForInterruption } from '../terminal.ts';

const instructions = `Stepwright runs workflows of Playwright scripts against real sites, with a model as fallback.
To write a workflow, read get_manual and get_format, and use create_workflow. Then open its site, try snippets, and save_script for each node.
To script a node from the model's steps, run the workflow twice with different data, then use suggest and script. To repair a script, run with debug, try snippets on the paused page, edit the file, and go_on with retry.`;

/** Serves MCP until the client closes stdin. */
export async function mcp({ allowHost = [] }: { allowHost?: string[] }): Promise<number> {
  using opened = await openHome();
  const home: Home = { ...opened, policy: operatorPolicy(allowHost) };
  useOwnTemporaryFolder();
  const { signal } = listenForInterruption('Pausing the runs.');
  const runs = new McpRuns(home, allowHost);
  const server = new McpServer({ name: 'stepwright', version: packageVersion() }, { instructions });
  addTools(server, new LocalRuntime(home), runs);
  addTestTool(server);

  const closed = once(process.stdin, 'end', { signal }).catch(ignore);
  await server.connect(new StdioServerTransport());
  await closed;
  await runs.pauseAll();
  await server.close();
  return 0;
}
