// The four wire formats, as each provider's API reference gives them. A request that breaks a rule of one is refused.
import { createHash } from 'node:crypto';
import { z } from 'zod';

const text = z
  .string()
  .regex(/\S/)
  .refine((value) => value.isWellFormed());
const object = z.record(z.string(), z.unknown());
const toolName = z.string().regex(/^[\w-]{1,64}$/);
const toolSchema = z.looseObject({ type: z.literal('object') });
const claudeToolSchema = toolSchema.extend({ properties: z.record(z.string().regex(/^[\w.-]{1,64}$/), z.unknown()) });
const typed = (type, shape) => z.strictObject({ type: z.literal(type), ...shape });
const asJson = (input) => (typeof input === 'string' ? input : JSON.stringify(input));
const unit = z.number().min(0).max(1);

/** The id of a Claude model gives its version, such as 4.6. Any other model gives NaN. */
const claudeVersion = (model) => parseFloat(/claude-(?:[a-z]+-)?(\d(?:-\d(?!\d))?)/.exec(model)?.[1].replace('-', '.'));

/** Claude's signature covers the tools and everything that was said before the reasoning, but no cache mark. */
const signatureOf = (tools, parts) =>
  createHash('sha256')
    .update(JSON.stringify([tools, parts.filter(({ cache }) => !cache)]))
    .digest('base64');

function checkClaude({ model, tools, parts, temperature }) {
  if (/^claude-sonnet-4-5/.test(model)) throw new Error(`model: ${model} is retired.`);
  if (claudeVersion(model) >= 4.6 && parts.findLast(({ role }) => role).role === 'assistant')
    throw new Error('This model does not support assistant message prefill.');
  if (claudeVersion(model) >= 4.7 && temperature !== undefined)
    throw new Error('`temperature` is deprecated for this model.');
  for (const [index, { signature }] of parts.entries())
    if (signature && signature !== signatureOf(tools, parts.slice(0, index)))
      throw new Error('Invalid `signature` in `thinking` block. The block is bound to a different conversation.');
}

/** Each part of a conversation becomes `{ role, text }`, `{ call }`, `{ result, text }`, `{ png }`, `{ signature }` or `{ cache }`. */
const anthropic = {
  path: /^\/v1\/messages$/,
  keyOf: (headers) => headers['anthropic-version'] && headers['x-api-key'],
  read(body) {
    const block = (type, shape) => typed(type, { ...shape, cache_control: typed('ephemeral', {}).optional() });
    const content = z.union([
      typed('thinking', { thinking: z.string(), signature: text }),
      block('text', { text }),
      block('image', { source: typed('base64', { media_type: z.literal('image/png'), data: z.base64() }) }),
      block('tool_use', { id: text, name: toolName, input: object }),
      block('tool_result', { tool_use_id: text, content: text }),
    ]);
    const {
      model,
      system = [],
      messages,
      tools = [],
      temperature,
      max_tokens,
    } = z
      .strictObject({
        model: text,
        max_tokens: z.int().positive(),
        temperature: unit.optional(),
        top_p: unit.optional(),
        system: z.array(block('text', { text })).optional(),
        messages: z
          .array(z.strictObject({ role: z.enum(['user', 'assistant']), content: z.array(content).min(1) }))
          .min(1),
        tools: z
          .array(
            z.strictObject({
              name: toolName,
              description: text,
              input_schema: claudeToolSchema,
              strict: z.boolean().optional(),
            }),
          )
          .optional(),
        tool_choice: typed('auto', {}).optional(),
      })
      .parse(body);
    const parts = [{ role: 'system', content: system }, ...messages].flatMap(({ role, content }) =>
      content.flatMap((block) => [
        {
          role,
          text: block.text ?? block.content,
          call: block.id,
          result: block.tool_use_id,
          png: block.source?.data,
          signature: block.signature,
        },
        ...(block.cache_control ? [{ cache: true }] : []),
      ]),
    );
    const offered = Object.fromEntries(tools.map(({ name, input_schema }) => [name, input_schema]));
    return { model, parts, tools: offered, temperature, maxOutputTokens: max_tokens };
  },
  write: ({ text, calls, refusal, reasoning, isCutOff }, { model, tools, parts }) => ({
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: signatureOf(tools, parts) }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map((call) => ({ type: 'tool_use', ...call })),
    ],
    stop_reason: refusal ? 'refusal' : isCutOff ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: 60, cache_read_input_tokens: 40, cache_creation_input_tokens: 0, output_tokens: 10 },
  }),
  error: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
};

const bedrock = {
  path: /^\/model\/([^/]+)\/converse$/,
  keyOf: ({ authorization = '' }) =>
    /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d{8}\/[\w-]+\/bedrock\/aws4_request/.exec(authorization)?.[1],
  read(body, path) {
    const one = (name, value) => z.strictObject({ [name]: value });
    const model = decodeURIComponent(bedrock.path.exec(path)[1]);
    if (model.startsWith('anthropic.') && claudeVersion(model) >= 4)
      throw new Error(`Invocation of model ID ${model} with on-demand throughput isn't supported.`);
    if (!claudeVersion(model) && body.toolConfig?.tools.some(({ toolSpec }) => 'strict' in toolSpec))
      throw new Error("This model doesn't support the strict field. Remove strict and try again.");
    const content = z.union([
      one('reasoningContent', one('reasoningText', z.strictObject({ text: z.string(), signature: text }))),
      one('text', text),
      one('cachePoint', typed('default', {})),
      one('image', z.strictObject({ format: z.literal('png'), source: one('bytes', z.base64()) })),
      one('toolUse', z.strictObject({ toolUseId: text, name: toolName, input: object })),
      one('toolResult', z.strictObject({ toolUseId: text, content: z.array(one('text', text)) })),
    ]);
    const toolSpec = z.strictObject({
      name: toolName,
      description: text,
      inputSchema: one('json', claudeToolSchema),
      strict: z.boolean().optional(),
    });
    const {
      system = [],
      messages,
      toolConfig,
      inferenceConfig: { temperature, maxTokens } = {},
    } = z
      .strictObject({
        system: z.array(one('text', text)).optional(),
        messages: z
          .array(z.strictObject({ role: z.enum(['user', 'assistant']), content: z.array(content).min(1) }))
          .refine(
            (all) => all.every(({ role }, index) => role === (index % 2 ? 'assistant' : 'user')),
            'Roles must alternate.',
          ),
        toolConfig: z
          .strictObject({
            tools: z.array(one('toolSpec', toolSpec)).min(1),
            toolChoice: one('auto', object).optional(),
          })
          .optional(),
        inferenceConfig: z
          .strictObject({ maxTokens: z.int().positive(), temperature: unit, topP: unit })
          .partial()
          .optional(),
        additionalModelRequestFields: object.optional(),
        additionalModelResponseFieldPaths: z.array(text).optional(),
      })
      .parse(body);
    const parts = [{ role: 'system', content: system }, ...messages].flatMap(({ role, content }) =>
      content.map(({ text, toolUse, toolResult, image, cachePoint, reasoningContent }) =>
        cachePoint
          ? { cache: true }
          : {
              role,
              text: text ?? toolResult?.content[0].text,
              call: toolUse?.toolUseId,
              result: toolResult?.toolUseId,
              png: image?.source.bytes,
              signature: reasoningContent?.reasoningText.signature,
            },
      ),
    );
    const tools = (toolConfig?.tools ?? []).map(({ toolSpec }) => [toolSpec.name, toolSpec.inputSchema.json]);
    if (!toolConfig && parts.some(({ call }) => call))
      throw new Error('The toolConfig field must be defined when using toolUse and toolResult content blocks.');
    return { model, parts, tools: Object.fromEntries(tools), temperature, maxOutputTokens: maxTokens };
  },
  write: ({ text, calls, refusal, reasoning, isCutOff }, { tools, parts }) => ({
    output: {
      message: {
        role: 'assistant',
        content: [
          ...(reasoning
            ? [{ reasoningContent: { reasoningText: { text: reasoning, signature: signatureOf(tools, parts) } } }]
            : []),
          ...(text ? [{ text }] : []),
          ...calls.map(({ id, ...call }) => ({ toolUse: { toolUseId: id, ...call } })),
        ],
      },
    },
    stopReason: refusal
      ? 'content_filtered'
      : isCutOff
        ? 'model_context_window_exceeded'
        : calls.length > 0
          ? 'tool_use'
          : 'end_turn',
    usage: { inputTokens: 60, cacheReadInputTokens: 40, outputTokens: 10, totalTokens: 110 },
    metrics: { latencyMs: 1 },
  }),
  error: (message) => ({ message }),
};

const bearer = ({ authorization = '' }) => /^Bearer (.+)/.exec(authorization)?.[1];
const openAiError = (message) => ({ error: { message, type: 'invalid_request_error', param: null, code: null } });
const functionShape = { name: toolName, description: text, parameters: toolSchema, strict: z.boolean().optional() };
const pngUrl = z
  .string()
  .startsWith('data:image/png;base64,')
  .transform((url) => url.split(',')[1]);

const openai = {
  path: /^\/v1\/responses$/,
  keyOf: bearer,
  read(body) {
    const content = z.union([
      typed('input_text', { text }),
      typed('output_text', { text }),
      typed('input_image', { image_url: pngUrl, detail: text.optional() }),
    ]);
    const item = z.union([
      z.strictObject({
        type: z.literal('message').optional(),
        role: z.enum(['system', 'developer', 'user', 'assistant']),
        content: z.array(content).or(text),
        id: text.optional(),
      }),
      typed('function_call', { call_id: text, name: toolName, arguments: z.string(), id: text.optional() }),
      typed('function_call_output', { call_id: text, output: text }),
    ]);
    const {
      model,
      input,
      tools = [],
      temperature,
      max_output_tokens,
    } = z
      .strictObject({
        model: text,
        input: z.array(item),
        store: z.literal(false),
        reasoning: z.strictObject({ effort: text, summary: text.optional() }).optional(),
        temperature: z.number().min(0).max(2).optional(),
        top_p: unit.optional(),
        max_output_tokens: z.int().min(16).optional(),
        include: z.array(text).optional(),
        // Without `strict: false`, OpenAI makes every parameter required.
        tools: z.array(typed('function', { ...functionShape, strict: z.literal(false) })).optional(),
        tool_choice: z.literal('auto').optional(),
      })
      .parse(body);
    const parts = input.flatMap(({ type, role, content, call_id, output }) => {
      if (call_id) return type === 'function_call' ? { call: call_id } : { result: call_id, text: output };
      return [content].flat().map((part) => ({
        role: role.replace('developer', 'system'),
        text: typeof part === 'string' ? part : part.text,
        png: part.image_url,
      }));
    });
    const offered = Object.fromEntries(tools.map(({ name, parameters }) => [name, parameters]));
    return { model, parts, tools: offered, temperature, maxOutputTokens: max_output_tokens };
  },
  write({ text, calls, refusal, isCutOff }, { model }) {
    const content = refusal ? [{ type: 'refusal', refusal: 'No.' }] : [{ type: 'output_text', text, annotations: [] }];
    return {
      id: 'resp_1',
      object: 'response',
      created_at: 1,
      status: 'completed',
      model,
      error: null,
      incomplete_details: isCutOff ? { reason: 'max_output_tokens' } : null,
      output: [
        ...(text || refusal ? [{ type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content }] : []),
        ...calls.map(({ id, name, input }) => ({
          type: 'function_call',
          id: `fc_${id}`,
          call_id: id,
          name,
          arguments: asJson(input),
          status: 'completed',
        })),
      ],
      usage: {
        input_tokens: 100,
        input_tokens_details: { cached_tokens: 40 },
        output_tokens: 10,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: 110,
      },
    };
  },
  error: openAiError,
};

const chatCompletions = {
  path: /^\/v1\/chat\/completions$/,
  keyOf: bearer,
  read(body) {
    const content = z.union([
      typed('text', { text }),
      typed('image_url', { image_url: z.strictObject({ url: pngUrl }) }),
    ]);
    const call = typed('function', { id: text, function: z.strictObject({ name: toolName, arguments: z.string() }) });
    const message = z.union([
      z.strictObject({ role: z.enum(['system', 'user']), content: z.array(content).or(text) }),
      z.strictObject({
        role: z.literal('assistant'),
        content: z.string().nullable(),
        tool_calls: z.array(call).optional(),
      }),
      z.strictObject({ role: z.literal('tool'), tool_call_id: text, content: text }),
    ]);
    const {
      model,
      messages,
      tools = [],
      temperature,
      max_tokens,
    } = z
      .strictObject({
        model: text,
        temperature: z.number().min(0).max(2).optional(),
        top_p: unit.optional(),
        max_tokens: z.int().positive().optional(),
        messages: z
          .array(message)
          .refine(
            (all) => all.every(({ role }, index) => role !== 'user' || all[index - 1]?.role !== 'user'),
            'Roles must alternate.',
          ),
        tools: z.array(typed('function', { function: z.strictObject(functionShape) })).optional(),
        tool_choice: z.literal('auto').optional(),
      })
      .parse(body);
    const parts = messages.flatMap(({ role, content, tool_calls = [], tool_call_id }) => [
      ...[content || []].flat().map((part) => ({
        role,
        text: typeof part === 'string' ? part : part.text,
        png: part.image_url?.url,
        result: tool_call_id,
      })),
      ...tool_calls.map(({ id }) => ({ call: id })),
    ]);
    return {
      model,
      parts,
      temperature,
      maxOutputTokens: max_tokens,
      tools: Object.fromEntries(tools.map(({ function: { name, parameters } }) => [name, parameters])),
    };
  },
  write({ text = null, calls, refusal, isCutOff }, { model }) {
    const tool_calls = calls.map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: asJson(input) },
    }));
    const finish_reason = refusal ? 'content_filter' : isCutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop';
    return {
      id: 'chatcmpl-1',
      object: 'chat.completion',
      created: 1,
      model,
      choices: [
        {
          index: 0,
          message: { role: 'assistant', content: text, refusal: null, tool_calls },
          finish_reason,
          logprobs: null,
        },
      ],
      usage: {
        prompt_tokens: 100,
        prompt_tokens_details: { cached_tokens: 40 },
        completion_tokens: 10,
        total_tokens: 110,
      },
    };
  },
  error: openAiError,
};

export const wires = { anthropic, bedrock, openai, 'openai-compatible': chatCompletions };

/** Every provider demands the result of each call, in order, before anything else is said. */
export function checkConversation(request) {
  const { parts } = request;
  checkClaude(request);
  const open = [];
  for (const { call, result, role, cache } of parts) {
    if (call) open.push(call);
    else if (result ? open.shift() !== result : !cache && role !== 'assistant' && open.length > 0)
      throw new Error('A tool call lacks its result.');
  }
  if (open.length > 0) throw new Error('A tool call lacks its result.');
  if (parts.filter(({ cache }) => cache).length > 4) throw new Error('There are more than 4 cache points.');
}
