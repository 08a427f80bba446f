import { useId, type ReactNode } from 'react';
import { Options } from '../../parts.tsx';
import { useEditor } from '../context.ts';
import { FileEditor } from '../file-editor.tsx';
import { useForm, type ControlProps } from './control.ts';
import { Labelled } from './labelled.tsx';

const starters = {
  page: `module.exports = async ({ page, args }) => {\n  // await page.goto('https://portal.example');\n};\n`,
  flow: `export async function exec(props) {\n  return {};\n}\n`,
};

/** A new node may have no key yet. No node can have the key "-". */
export function pageScriptFolder(key: string): string {
  return `shared/${key || '-'}/`;
}

/** A script's path, and below it the script itself. */
export function ScriptControl(props: ControlProps): ReactNode {
  const { path, schema, isRequired, onChange } = props;
  const value = props.value as string | undefined;
  const [{ source }, { files, setFile }, listId] = [useEditor(), useForm(), useId()];
  const [key, isFlow] = [path[1] ?? '', schema['x-role'] === 'flowScript'];
  const folder = isFlow ? 'src/scripts/' : pageScriptFolder(key);
  const known = source.files.filter((file) => file.startsWith(folder) && /\.[cm]?[jt]s$/.test(file));
  const names = known.map((file) => file.slice(folder.length));
  const file = value && !value.includes('${') ? resolve(folder, value) : undefined;
  const exists = file !== undefined && (source.files.includes(file) || files.has(file));

  const create = (): void => {
    const stem = isFlow ? [key || 'script', ...path.slice(3, -1)].join('-') : 'script';
    let name = value ?? `${stem}.js`;
    for (let number = 2; !value && names.includes(name); number++) name = `${stem}-${number}.js`;
    onChange(name);
    if (!files.has(resolve(folder, name))) setFile(resolve(folder, name), starters[isFlow ? 'flow' : 'page']);
  };
  const detach = (): void => {
    onChange(undefined);
    if (file && !source.files.includes(file) && Object.values(starters).includes(files.get(file) ?? ''))
      setFile(file, undefined);
  };
  return (
    <div className="field">
      <Labelled {...props} label={isFlow ? 'Script path' : 'Script'}>
        <input
          list={listId}
          spellCheck={false}
          value={value ?? ''}
          onChange={({ target }) => onChange(target.value || undefined)}
        />
      </Labelled>
      <datalist id={listId}>
        <Options values={names} />
      </datalist>
      {exists && <FileEditor key={file} file={file} />}
      <div className="row">
        {!exists && (file !== undefined || !value) && (
          <button type="button" onClick={create}>
            {value ? 'Create this file' : 'Write a script'}
          </button>
        )}
        {!value &&
          !isFlow &&
          names.slice(0, 3).map((name) => (
            <button type="button" key={name} onClick={() => onChange(name)}>
              Attach {name}
            </button>
          ))}
        {value && !isRequired && (
          <button type="button" onClick={detach}>
            Detach the script
          </button>
        )}
      </div>
    </div>
  );
}

function resolve(folder: string, written: string): string {
  const parts: string[] = [];
  const path = written.replaceAll('\\', '/').normalize();
  for (const part of (path.startsWith('/home/agent/') ? path.slice('/home/agent/'.length) : folder + path).split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '.' && part !== '') parts.push(part);
  }
  return parts.join('/');
}
