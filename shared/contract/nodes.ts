// Every kind of node. To add one, add it to `declarations` below, and implement it in shared/engine/nodes/.
import { z } from 'zod';
import { anyJson } from '../core/json-format.ts';
import { limits } from '../core/limits.ts';
import { defaultsToKey, optional, required, withDefault, type Fields, type ValuesOf } from './nodes/field.ts';
import * as formats from './nodes/formats.ts';
import { tableEncoding, tableOptions } from './table.ts';

const { text, label, map, userSchema, oneOrMoreNodes } = formats;

interface NodeKind {
  fields: Fields;
  /** The node's step suspends its flow until a time, an answer or the end of its branches. */
  pauses?: true;
}

const commonFields = {
  name: defaultsToKey(label.describe('The display name. Handoffs use its slug. Default: the key.')),
  description: optional(z.string()),
};

const nextNodes = oneOrMoreNodes.describe('Where to go next. A list is paths that run one after the other.');
const next = withDefault(nextNodes, [], { edge: 'next' });
const error = withDefault(oneOrMoreNodes.describe('Where to go when this fails.'), [], { edge: 'error' });
const items = required(formats.listOrPlaceholder, { role: 'template' });
const answerSchema = optional(userSchema.describe('JSON Schema for the answer.'), { role: 'jsonSchema' });
const scriptTimeout = formats.durationUpTo(limits.longestScriptMs);

const table = tableOptions.shape;

const keepPageMs = optional(
  formats
    .durationUpTo(limits.longestWaitMs)
    .describe('How long the live page is kept while the node waits. Default: for as long as it is needed.'),
  { writtenAs: 'keepPage' },
);

const tolerateFailures = withDefault(
  z
    .union([z.boolean(), z.int().nonnegative()], 'must be true, false or how many branches may fail')
    .transform((allowed) => (allowed === true ? Infinity : Number(allowed)))
    .describe('Whether branches may fail, or how many. Default: none.'),
  0,
);

/** How often, and for how long, the script of a browser node or a script node may run. */
const scriptFields = {
  once: optional(
    label.describe(
      'A key, with placeholders. A step whose key this workflow has had before, in any run, does not run.',
    ),
    { role: 'template' },
  ),
  retry: optional(formats.retry),
  timeoutMs: withDefault(scriptTimeout.describe("The script's time limit. Default: 5m."), limits.defaultScriptMs, {
    writtenAs: 'timeout',
  }),
  idempotent: withDefault(z.boolean().describe('The step is safe to run again after an interruption.'), false),
};

const declarations = {
  // The parser completes this kind with checks of its own, in workflow/parse/read-nodes.ts.
  browser: {
    fields: {
      /** Once parsed, the path is relative to the workflow's folder: `shared/login/login.js`. */
      script: optional(text.describe('A page script, relative to shared/<node key>/.')),
      instructions: optional(text.describe('What a model should do on this node. {{.name}} is a variable.')),
      inputs: optional(userSchema.describe("JSON Schema for the script's args. Pin a property with x-source.")),
      transitions: withDefault(z.array(anyJson), []),
      onScriptFailure: optional(
        z
          .enum(['fallback', 'cancel', 'error', 'person'])
          .describe('Default: fallback with instructions, else error with an error edge, else cancel.'),
      ),
      error: withDefault(oneOrMoreNodes.describe('Where to go when the script fails or is interrupted.'), [], {
        edge: 'error',
      }),
      keepPageMs,
      model: optional(formats.model),
      maxTurns: optional(
        formats.count.describe("How many answers the model may give in one step. Default: the workflow's."),
      ),
      ...scriptFields,
    },
  },
  output: {
    fields: {
      outcome: withDefault(label.describe('Default: success. The outcome "failure" makes the run not ok.'), 'success'),
      result: optional(
        anyJson.describe('The result, with ${variables.…} placeholders. Default: the variable output.'),
        {
          role: 'template',
        },
      ),
      schema: optional(userSchema.describe('JSON Schema for the result.'), { role: 'jsonSchema' }),
    },
  },
  script: {
    fields: {
      script: required(text.describe('A flow script, relative to src/scripts/. It may have placeholders.'), {
        role: 'flowScript',
      }),
      props: withDefault(
        map.describe('What exec(props) gets. Each value is expanded, and arrives as text.'),
        {},
        { role: 'template' },
      ),
      next,
      error,
      ...scriptFields,
    },
  },
  assign: {
    fields: {
      set: required(
        map.describe('Dictionary keys and their values, written in order.').transform((set) => Object.entries(set)),
        { role: 'assignments' },
      ),
      next,
    },
  },
  condition: {
    fields: {
      if: required(
        z
          .union([z.string(), z.boolean()], 'must be text, such as "${dictionary.total} > 100"')
          .transform(String)
          .describe("Literals, placeholders and JavaScript's operators."),
        { role: 'condition' },
      ),
      next,
      else: withDefault(nextNodes, [], { edge: 'else' }),
    },
  },
  loop: {
    fields: {
      items,
      as: required(text.describe('The dictionary key that gets each item.')),
      body: required(oneOrMoreNodes.describe('Where to go with each item. Lead back here for the next one.'), {
        edge: 'body',
      }),
      next,
    },
  },
  call: {
    fields: {
      flow: required(label.describe('The node to run from, until its paths end.'), { edge: 'flow' }),
      next,
      error,
    },
  },
  parallel: {
    pauses: true,
    fields: {
      flows: required(z.array(label).min(1).describe('The first node of each branch.'), { edge: 'branch' }),
      tolerateFailures,
      next,
      error,
    },
  },
  each: {
    pauses: true,
    fields: {
      items,
      flow: required(label.describe("The first node of each item's branch."), { edge: 'branch' }),
      concurrency: optional(
        formats
          .countUpTo(limits.branchesAtOnce)
          .describe('How many branches run at once. Default: 15, or 1 if they can open a browser.'),
      ),
      profile: optional(
        text.describe("Each branch's own profile, with placeholders. It must be one of the workflow's profiles."),
        { role: 'template' },
      ),
      tolerateFailures,
      next,
      error,
    },
  },
  batch: {
    pauses: true,
    fields: {
      file: optional(text.describe('A CSV, TSV or XLSX file, such as uploads/claims.xlsx. It may have placeholders.'), {
        role: 'template',
      }),
      items: optional(formats.listOrPlaceholder, { role: 'template' }),
      columns: optional(table.columns),
      sheet: optional(table.sheet, { role: 'template' }),
      encoding: optional(text.describe(`${tableEncoding.description} It may have placeholders.`), { role: 'encoding' }),
      separator: optional(table.separator),
      dateOrder: optional(table.dateOrder),
      decimal: optional(table.decimal),
      itemKey: optional(
        label.describe('What tells one item from all others, in any run, such as claim-${item.id}. It is a once key.'),
        { role: 'template', writtenAs: 'key' },
      ),
      setup: optional(label.describe('The node that prepares the browser for the items, such as a sign-in.'), {
        edge: 'setup',
      }),
      flow: required(label.describe("The first node of each item's path."), { edge: 'flow' }),
      check: optional(label.describe('The node that looks an unknown item up, and returns { found: true or false }.'), {
        edge: 'check',
      }),
      concurrency: withDefault(
        formats
          .countUpTo(limits.branchesAtOnce)
          .describe('How many lanes work at once, each with a browser. Default: 1.'),
        1,
      ),
      attempts: withDefault(formats.count.describe('How often an item that fails is tried. Default: 2.'), 2),
      stopAfter: withDefault(
        formats.count.describe(
          'The batch stops once this many items in a row have failed or become unknown. Default: 5.',
        ),
        5,
      ),
      next,
      error,
    },
  },
  wait: {
    pauses: true,
    fields: {
      for: required(
        z
          .union([z.number(), z.string()], 'must be a duration, such as 30s')
          .describe('Seconds, or text such as 30s, 5m, 2h or 3d. It may have placeholders.'),
        { role: 'waitTime' },
      ),
      keepPageMs,
      next,
    },
  },
  ask: {
    pauses: true,
    fields: {
      question: required(text.describe('What to ask a person. It may have placeholders.'), { role: 'template' }),
      schema: answerSchema,
      answerKey: optional(label.describe('Lets someone answer with no run id. It may have placeholders.'), {
        role: 'template',
        writtenAs: 'key',
      }),
      secret: withDefault(z.boolean().describe('The variable answer is then a token that scripts can fill in.'), false),
      answerTimeoutMs: withDefault(
        formats.durationUpTo(limits.longestWaitMs).describe('How long to wait for the answer. Default: 24h.'),
        limits.defaultAnswerMs,
        { writtenAs: 'timeout' },
      ),
      takeover: withDefault(z.boolean().describe('The person gets the mouse and the keyboard.'), false),
      picture: withDefault(
        z
          .union([z.boolean(), text], 'must be true, page or a selector')
          .transform((what) => what === 'page' || what)
          .describe('Shows the page with the question, or the element that a selector names.'),
        false,
      ),
      keepPageMs,
      next,
      error,
    },
  },
  llm: {
    fields: {
      agent: defaultsToKey(
        label.describe("Whose newest root prompt is sent, and whose response this is. Default: the node's key."),
      ),
      prompts: withDefault(
        z
          .array(z.strictObject({ role: z.enum(['system', 'user', 'assistant']), content: z.string() }))
          .describe('Sent in order. They may have placeholders.'),
        [],
        { role: 'template' },
      ),
      saveAs: optional(text.describe('A dictionary key that gets the answer too.')),
      schema: answerSchema,
      // The parser completes these, in workflow/parse/read-tools.ts.
      tools: withDefault(map.describe('What the model may call, by name.'), {}),
      maxTurns: optional(
        formats.count.describe("How many answers the model may give while it calls tools. Default: the workflow's."),
      ),
      temperature: optional(formats.temperature.describe("How much the answers vary. Default: the provider's.")),
      maxOutputTokens: optional(formats.count.describe('The longest answer, in tokens.')),
      model: optional(formats.model),
      retry: optional(formats.retry),
      timeoutMs: withDefault(
        scriptTimeout.describe('How long the answer may take. Default: 5m.'),
        limits.defaultScriptMs,
        { writtenAs: 'timeout' },
      ),
      next,
      error,
    },
  },
} satisfies Record<string, NodeKind>;

export type NodeType = keyof typeof declarations;
export const nodeTypes = Object.keys(declarations) as NodeType[];

/** A parsed node of each kind, as in `Nodes['loop']`. */
export type Nodes = {
  [Type in NodeType]: { type: Type; key: string } & ValuesOf<
    typeof commonFields & (typeof declarations)[Type]['fields']
  >;
};

function withCommonFields(type: NodeType): NodeKind {
  const typeField = type === 'browser' ? optional(z.literal(type)) : required(z.literal(type));
  return { ...declarations[type], fields: { type: typeField, ...commonFields, ...declarations[type].fields } };
}

export const nodeKinds = Object.fromEntries(nodeTypes.map((type) => [type, withCommonFields(type)])) as Record<
  NodeType,
  NodeKind
>;

/** One entry in a browser node's `transitions`. */
export const transitionFields = {
  to: required(label.describe('The key of the next node.'), { edge: 'transition' }),
  description: optional(z.string().describe('When to take this transition.')),
  selector: optional(text.describe('Take this transition when a matching element is visible.')),
  schema: optional(userSchema.describe("JSON Schema for the handoff's output.")),
};

/** One entry in an `llm` node's `tools`. It has either `flow`, or `script` and the fields below that. */
export const toolFields = {
  description: required(text.describe('Tells the model what the tool does, and when to call it.')),
  schema: optional(userSchema.describe("JSON Schema for the tool's arguments. Default: it has none."), {
    role: 'jsonSchema',
  }),
  flow: optional(label.describe('The node to run from, until its paths end.'), { edge: 'tool' }),
  script: optional(text.describe('A flow script, relative to src/scripts/. Its exec gets the arguments.'), {
    role: 'flowScript',
  }),
  props: declarations.script.fields.props,
  ...scriptFields,
};

/** The `x-source` of a browser node's input, which pins where its value comes from. */
export const inputSource = z.discriminatedUnion(
  'from',
  [
    z.strictObject({ from: z.literal('workflow_input') }),
    z.strictObject({ from: z.literal('node_output'), node: oneOrMoreNodes }),
    z.strictObject({ from: z.literal('llm') }),
    z.strictObject({ from: z.literal('dictionary'), path: text.optional() }),
  ],
  'must be workflow_input, node_output, dictionary or llm',
);
