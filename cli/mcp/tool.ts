import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

/** A tool's result that is more than one text. */
export class Content {
  readonly parts: CallToolResult['content'];

  constructor(...parts: CallToolResult['content']) {
    this.parts = parts;
  }
}

export type AddTool = <Shape extends z.ZodRawShape>(
  name: string,
  effect: 'reads' | 'acts',
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => unknown,
) => void;

/** A result is sent as it is if it is text or `Content`, and otherwise as JSON. */
export function toolsOf(server: McpServer): AddTool {
  return (name, effect, description, shape, run) => {
    const inputSchema: z.ZodType = z.strictObject(shape);
    server.registerTool(
      name,
      { description, inputSchema, annotations: { readOnlyHint: effect === 'reads' } },
      async (input) => {
        const result = await run(input as Parameters<typeof run>[0]);
        if (result instanceof Content) return { content: result.parts };
        const text = typeof result === 'string' ? result : JSON.stringify(result, null, 1);
        return { content: [{ type: 'text', text }] };
      },
    );
  };
}
