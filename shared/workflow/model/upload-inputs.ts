import type { WorkflowSummary } from '../../contract/api.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { solePlaceholder } from '../expressions/templates.ts';
import { propertiesOf } from '../schemas/coerce.ts';
import type { Workflow } from './graph.ts';

/** As in `uploads/${variables.file}`, `uploads/{{.file}}`, `'uploads/' + args.file` and `join('uploads', args.file)`. */
const namedUpload = /uploads(?:\/\$\{|\/\{\{|\/?['"] ?[+,]) ?(?:variables|dictionary|args)?\.([\p{L}\p{N}_]+)/gu;

/** The inputs that the workflow's files use as the name of an upload, or with `prefix` as its whole path. */
export function uploadInputsOf({ files }: Bundle, { inputs, nodes }: Workflow): WorkflowSummary['uploadInputs'] {
  const sources = [...files].filter(([path]) => /^(?!built\/).*\.(ya?ml|json|[cm]?[jt]s)$/.test(path));
  const names = new Set(sources.flatMap(([, text]) => [...String(text).matchAll(namedUpload)].map(([, name]) => name)));
  const paths = new Set(
    nodes
      .values()
      .map(
        (node) => node.type === 'batch' && solePlaceholder(node.file ?? '')?.replace(/^(variables|dictionary)\./, ''),
      ),
  );
  return Object.keys(propertiesOf(inputs)).flatMap((input) =>
    paths.has(input) ? [{ input, prefix: 'uploads/' }] : names.has(input) ? [{ input, prefix: '' }] : [],
  );
}
