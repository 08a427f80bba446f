// Writes the JSON Schema that editors use for workflow files.
import fs from 'node:fs';
import { editorSchema } from '../shared/workflow/parse/editor-schema.ts';

fs.writeFileSync('schema/workflow.schema.json', `${JSON.stringify(editorSchema(), null, 2)}\n`);
